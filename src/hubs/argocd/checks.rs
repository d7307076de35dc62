//! Which custom kinds Argo CD checks. It calls any other Healthy, and its Applications do not say which is which.

use jiff::SignedDuration;
use serde_json::Value;
use wildmatch::WildMatch;

use crate::api::{json::Json, names::alternatives, object::Object, parse_duration, status::ResourceId};

/// Widely used kinds that Argo CD 3.4 has a check for. A kind that is missing here is only taken to be unchecked.
const CHECKED: [(&str, &str); 28] = [
    ("*.cnrm.cloud.google.com", "*"),
    ("*.crossplane.io", "*"),
    ("*.upbound.io", "*"),
    ("acid.zalan.do", "postgresql"),
    ("apps.kruise.io", "CloneSet DaemonSet StatefulSet"),
    ("apps.openshift.io", "DeploymentConfig"),
    ("argoproj.io", "AnalysisRun ApplicationSet CronWorkflow Experiment Rollout Workflow"),
    ("bitnami.com", "SealedSecret"),
    ("cert-manager.io", "Certificate ClusterIssuer Issuer"),
    ("cluster.x-k8s.io", "Cluster Machine MachineDeployment MachinePool"),
    ("elasticsearch.k8s.elastic.co", "Elasticsearch"),
    ("external-secrets.io", "ClusterExternalSecret ClusterSecretStore ExternalSecret PushSecret SecretStore"),
    ("flagger.app", "Canary"),
    ("gateway.networking.k8s.io", "GRPCRoute Gateway HTTPRoute"),
    ("helm.toolkit.fluxcd.io", "HelmRelease"),
    ("kafka.strimzi.io", "Kafka KafkaConnect KafkaConnector KafkaTopic KafkaUser"),
    ("karpenter.sh", "NodePool"),
    ("keda.sh", "ScaledJob ScaledObject"),
    ("kustomize.toolkit.fluxcd.io", "Kustomization"),
    ("monitoring.coreos.com", "Prometheus"),
    ("networking.gke.io", "ManagedCertificate"),
    ("opentelemetry.io", "OpenTelemetryCollector"),
    ("operators.coreos.com", "Subscription"),
    ("postgresql.cnpg.io", "Cluster"),
    ("projectcontour.io", "HTTPProxy"),
    ("rabbitmq.com", "RabbitmqCluster"),
    ("route.openshift.io", "Route"),
    ("serving.knative.dev", "Service"),
];
/// Widely used kinds that are only configuration, so that there is nothing to check.
const WITHOUT_HEALTH: [(&str, &str); 5] = [
    ("monitoring.coreos.com", "PodMonitor Probe PrometheusRule ServiceMonitor"),
    ("networking.istio.io", "*"),
    ("security.istio.io", "*"),
    ("traefik.io", "*"),
    ("argoproj.io", "AnalysisTemplate AppProject WorkflowTemplate"),
];
const KEY_PREFIX: &str = "resource.customizations.health.";

/// Whether Argo CD has a built-in check for the kind, or the kind has no health to check.
pub fn needs_no_custom_check(id: &ResourceId) -> bool {
    let covers = |(group, kinds): &(&str, &str)| {
        (*kinds == "*" || kinds.split(' ').any(|kind| *kind == *id.kind)) && WildMatch::new(group).matches(id.group())
    };
    CHECKED.iter().chain(&WITHOUT_HEALTH).any(covers)
}

/// What is kept of `argocd-cm`.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// Patterns of `group/Kind`.
    checked: Vec<String>,
    /// Zero if polling is off.
    pub polls_every: Option<SignedDuration>,
}

impl Settings {
    pub fn of(object: &Object) -> Option<Self> {
        let data = (object.metadata.name == "argocd-cm").then(|| object.data.value())?;
        let keys = data.as_object().into_iter().flatten().filter_map(|(key, _)| key.strip_prefix(KEY_PREFIX));
        let mut checked: Vec<String> =
            keys.map(|name| if name == "all" { "*".to_owned() } else { name.replacen('_', "/", 1) }).collect();
        let older: Value = serde_saphyr::from_str(data["resource.customizations"].text()).unwrap_or_default();
        let with_script =
            older.as_object().into_iter().flatten().filter(|(_, settings)| settings["health.lua"].is_string());
        checked.extend(with_script.flat_map(|(name, _)| alternatives(name)));
        Some(Self { checked, polls_every: parse_duration(data["timeout.reconciliation"].text()).ok() })
    }

    pub fn checks(&self, id: &ResourceId) -> bool {
        let name = format!("{}/{}", id.group(), id.kind);
        self.checked.iter().any(|pattern| WildMatch::new(pattern).matches(&name))
    }
}

#[test]
fn a_check_for_several_kinds_covers_each() {
    let data = serde_json::json!({"resource.customizations": "'example.com/{Widget,Gadget}': {health.lua: return hs}"});
    let json = serde_json::json!({"metadata": {"name": "argocd-cm"}, "data": data}).to_string();
    let settings = Settings::of(&serde_json::from_str(&json).unwrap()).unwrap();

    let checks = |kind: &str| settings.checks(&ResourceId::new("example.com/v1", kind, "", "x"));
    assert_eq!(["Widget", "Gadget", "Gizmo"].map(checks), [true, true, false]);
}
