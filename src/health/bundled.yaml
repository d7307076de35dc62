# Rules for kinds that the generic rule misreads. A user's HealthRule for the same kind wins.
---
# Argo Rollouts sums itself up in phase. Releases before 1.0 have only conditions and counters.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: argo-rollout}
spec:
  group: argoproj.io
  kind: Rollout
  suspended: >-
    spec.?paused.orValue(false) || size(status.?pauseConditions.orValue([])) > 0
  inProgress: >-
    has(status.workloadObservedGeneration) && metadata.?annotations[?'rollout.argoproj.io/workload-generation']
    .orValue(status.workloadObservedGeneration) != status.workloadObservedGeneration
  failed: >-
    status.?phase.orValue('') == 'Degraded' || status.?abort.orValue(false) ||
    status.?conditions.orValue([]).exists(c, c.?reason.orValue('') in ['InvalidSpec', 'ProgressDeadlineExceeded', 'RolloutAborted'])
  current: >-
    has(status.phase) ? status.phase == 'Healthy' :
    status.?conditions.orValue([]).exists(c, c.type == 'Available' && c.status == 'True') &&
    [status.?replicas.orValue(0), status.?updatedReplicas.orValue(0), status.?availableReplicas.orValue(0)].all(n, n == spec.?replicas.orValue(1))
---
# An inconclusive run waits for a person to decide.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: argo-analysisrun}
spec:
  group: argoproj.io
  kind: AnalysisRun
  suspended: >-
    status.?phase.orValue('') == 'Inconclusive'
  failed: >-
    status.?phase.orValue('') in ['Failed', 'Error']
  current: >-
    status.?phase.orValue('') == 'Successful'
---
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: argo-experiment}
spec:
  group: argoproj.io
  kind: Experiment
  suspended: >-
    status.?phase.orValue('') == 'Inconclusive'
  failed: >-
    status.?phase.orValue('') in ['Failed', 'Error']
  current: >-
    status.?phase.orValue('') == 'Successful'
---
# A CronWorkflow has conditions only when something is wrong.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: argo-cronworkflow}
spec:
  group: argoproj.io
  kind: CronWorkflow
  suspended: >-
    spec.?suspend.orValue(false)
  failed: >-
    status.?conditions.orValue([]).exists(c, c.type in ['SpecError', 'SubmissionError'] && c.status == 'True')
  current: >-
    true
---
# ResourcesUpToDate says that every Application was generated.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: argo-applicationset}
spec:
  group: argoproj.io
  kind: ApplicationSet
  inProgress: >-
    status.?conditions.orValue([]).exists(c, c.type == 'RolloutProgressing' && c.status == 'True') &&
    !status.?conditions.orValue([]).exists(c, c.type == 'ErrorOccurred' && c.status == 'True')
  failed: >-
    status.?conditions.orValue([]).exists(c, c.type == 'ErrorOccurred' && c.status == 'True') ||
    status.?conditions.orValue([]).exists(c, c.type == 'ResourcesUpToDate' && c.status == 'False')
  current: >-
    status.?conditions.orValue([]).exists(c, c.type == 'ResourcesUpToDate' && c.status == 'True')
---
# Ready is False with alarming reasons during a normal first issuance. Issuing=False means that one failed.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: cert-manager-certificate}
spec:
  group: cert-manager.io
  kind: Certificate
  inProgress: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Issuing' && c.status == 'True') &&
    !status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
  failed: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'False' &&
    !(c.?reason.orValue('') in ['DoesNotExist', 'InProgress', 'Pending', 'TemporaryCertificate'])) ||
    status.?conditions.orValue([]).exists(c, c.type == 'Issuing' && c.status == 'False') &&
    !status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
  current: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
---
# After a failed upgrade Flux rolls back, and Ready=False then has the reason RollbackSucceeded.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: flux-helmrelease}
spec:
  group: helm.toolkit.fluxcd.io
  kind: HelmRelease
  suspended: >-
    spec.?suspend.orValue(false)
  failed: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Stalled' && c.status == 'True') ||
    status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'False' &&
    !(c.?reason.orValue('') in ['Progressing', 'DependencyNotReady', 'SourceNotReady']))
  current: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True') &&
    !status.?conditions.orValue([]).exists(c, c.type == 'Reconciling' && c.status == 'True')
---
# Active=False only means that there is no load. Fallback means that a trigger keeps failing.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: keda-scaledobject}
spec:
  group: keda.sh
  kind: ScaledObject
  suspended: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Paused' && c.status == 'True')
  failed: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'False') ||
    status.?conditions.orValue([]).exists(c, c.type == 'Fallback' && c.status == 'True') ||
    status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'Unknown' && c.?reason.orValue('') == 'PartialTriggerError')
  current: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
---
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: keda-scaledjob}
spec:
  group: keda.sh
  kind: ScaledJob
  suspended: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Paused' && c.status == 'True')
  failed: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'False') ||
    status.?conditions.orValue([]).exists(c, c.type == 'Fallback' && c.status == 'True') ||
    status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'Unknown' && c.?reason.orValue('') == 'PartialTriggerError')
  current: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
---
# A partition holds the update part-way on purpose.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: kruise-cloneset}
spec:
  group: apps.kruise.io
  kind: CloneSet
  suspended: >-
    spec.?updateStrategy.?paused.orValue(false) ||
    has(status.expectedUpdatedReplicas) && status.expectedUpdatedReplicas < spec.?replicas.orValue(1) &&
    status.?updatedReplicas.orValue(0) >= status.expectedUpdatedReplicas && status.?updatedReplicas.orValue(0) < spec.?replicas.orValue(1)
  failed: >-
    status.?conditions.orValue([]).exists(c, c.type in ['FailedScale', 'FailedUpdate'] && c.status == 'True') &&
    status.?updatedAvailableReplicas.or(status.?updatedReadyReplicas).orValue(0) < spec.?replicas.orValue(1)
  current: >-
    status.?updatedAvailableReplicas.or(status.?updatedReadyReplicas).orValue(0) >= spec.?replicas.orValue(1) && status.?replicas.orValue(0) <= spec.?replicas.orValue(1)
---
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: kruise-statefulset}
spec:
  group: apps.kruise.io
  kind: StatefulSet
  suspended: >-
    spec.?updateStrategy.?rollingUpdate.?paused.orValue(false) ||
    status.?updatedReplicas.orValue(0) < spec.?replicas.orValue(1) &&
    status.?updatedReplicas.orValue(0) >= spec.?replicas.orValue(1) - spec.?updateStrategy.?rollingUpdate.?partition.orValue(0)
  failed: >-
    status.?conditions.orValue([]).exists(c, c.type in ['FailedCreatePod', 'FailedUpdatePod'] && c.status == 'True')
  current: >-
    status.?readyReplicas.orValue(0) >= spec.?replicas.orValue(1) && status.?updatedReplicas.orValue(0) >= spec.?replicas.orValue(1)
---
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: kruise-daemonset}
spec:
  group: apps.kruise.io
  kind: DaemonSet
  suspended: >-
    spec.?updateStrategy.?rollingUpdate.?paused.orValue(false) ||
    type(spec.?updateStrategy.?rollingUpdate.?partition.orValue(0)) == int && status.?updatedNumberScheduled.orValue(0) < status.?desiredNumberScheduled.orValue(0) &&
    status.?updatedNumberScheduled.orValue(0) >= status.?desiredNumberScheduled.orValue(0) - spec.?updateStrategy.?rollingUpdate.?partition.orValue(0)
  current: >-
    has(status.observedGeneration) &&
    [status.?updatedNumberScheduled.orValue(0), status.?numberAvailable.orValue(0)].all(n, n >= status.?desiredNumberScheduled.orValue(0))
---
# As with a CronJob, an old run should not block a release.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: kruise-advancedcronjob}
spec:
  group: apps.kruise.io
  kind: AdvancedCronJob
  suspended: >-
    spec.?paused.orValue(false)
  current: >-
    true
---
# CloudNativePG writes its phase as a sentence, and stays Ready while hibernated.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: cnpg-cluster}
spec:
  group: postgresql.cnpg.io
  kind: Cluster
  suspended: >-
    status.?conditions.orValue([]).exists(c, c.type == 'cnpg.io/hibernation' && c.status == 'True') ||
    metadata.?annotations[?'cnpg.io/reconciliationLoop'].orValue('') == 'disabled'
  failed: >-
    ['Failing over', 'Unable to', 'unrecoverable', 'cannot'].exists(words, status.?phase.orValue('').contains(words))
  current: >-
    status.?phase.orValue('') == 'Cluster in healthy state'
---
# A package is usable once it is both Installed and Healthy. Installed=False also covers a pull in progress.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: crossplane-provider}
spec:
  group: pkg.crossplane.io
  kind: Provider
  failed: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Healthy' && c.status == 'False') ||
    status.?conditions.orValue([]).exists(c, c.type == 'Installed' && c.status == 'False' && c.?message.orValue('').contains('cannot'))
  current: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Installed' && c.status == 'True') &&
    status.?conditions.orValue([]).exists(c, c.type == 'Healthy' && c.status == 'True')
---
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: crossplane-configuration}
spec:
  group: pkg.crossplane.io
  kind: Configuration
  failed: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Healthy' && c.status == 'False') ||
    status.?conditions.orValue([]).exists(c, c.type == 'Installed' && c.status == 'False' && c.?message.orValue('').contains('cannot'))
  current: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Installed' && c.status == 'True') &&
    status.?conditions.orValue([]).exists(c, c.type == 'Healthy' && c.status == 'True')
---
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: crossplane-function}
spec:
  group: pkg.crossplane.io
  kind: Function
  failed: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Healthy' && c.status == 'False') ||
    status.?conditions.orValue([]).exists(c, c.type == 'Installed' && c.status == 'False' && c.?message.orValue('').contains('cannot'))
  current: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Installed' && c.status == 'True') &&
    status.?conditions.orValue([]).exists(c, c.type == 'Healthy' && c.status == 'True')
---
# Gateway API reports per parent. Any reason for Accepted=False but Pending is a refusal.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: gateway-httproute}
spec:
  group: gateway.networking.k8s.io
  kind: HTTPRoute
  failed: >-
    status.?parents.orValue([]).exists(p, p.?conditions.orValue([]).exists(c,
    c.type in ['Accepted', 'ResolvedRefs'] && c.status == 'False' && c.?reason.orValue('') != 'Pending' &&
    c.?observedGeneration.orValue(0) >= metadata.?generation.orValue(0)))
  current: >-
    size(status.?parents.orValue([])) > 0 && status.parents.all(p,
    p.?conditions.orValue([]).exists(c, c.type == 'Accepted' && c.?observedGeneration.orValue(0) >= metadata.?generation.orValue(0)) &&
    p.conditions.all(c, c.status == 'True' || !(c.type in ['Accepted', 'ResolvedRefs', 'Programmed'])))
---
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: gateway-grpcroute}
spec:
  group: gateway.networking.k8s.io
  kind: GRPCRoute
  failed: >-
    status.?parents.orValue([]).exists(p, p.?conditions.orValue([]).exists(c,
    c.type in ['Accepted', 'ResolvedRefs'] && c.status == 'False' && c.?reason.orValue('') != 'Pending' &&
    c.?observedGeneration.orValue(0) >= metadata.?generation.orValue(0)))
  current: >-
    size(status.?parents.orValue([])) > 0 && status.parents.all(p,
    p.?conditions.orValue([]).exists(c, c.type == 'Accepted' && c.?observedGeneration.orValue(0) >= metadata.?generation.orValue(0)) &&
    p.conditions.all(c, c.status == 'True' || !(c.type in ['Accepted', 'ResolvedRefs', 'Programmed'])))
---
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: gateway-tlsroute}
spec:
  group: gateway.networking.k8s.io
  kind: TLSRoute
  failed: >-
    status.?parents.orValue([]).exists(p, p.?conditions.orValue([]).exists(c,
    c.type in ['Accepted', 'ResolvedRefs'] && c.status == 'False' && c.?reason.orValue('') != 'Pending' &&
    c.?observedGeneration.orValue(0) >= metadata.?generation.orValue(0)))
  current: >-
    size(status.?parents.orValue([])) > 0 && status.parents.all(p,
    p.?conditions.orValue([]).exists(c, c.type == 'Accepted' && c.?observedGeneration.orValue(0) >= metadata.?generation.orValue(0)) &&
    p.conditions.all(c, c.status == 'True' || !(c.type in ['Accepted', 'ResolvedRefs', 'Programmed'])))
---
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: gateway-tcproute}
spec:
  group: gateway.networking.k8s.io
  kind: TCPRoute
  failed: >-
    status.?parents.orValue([]).exists(p, p.?conditions.orValue([]).exists(c,
    c.type in ['Accepted', 'ResolvedRefs'] && c.status == 'False' && c.?reason.orValue('') != 'Pending' &&
    c.?observedGeneration.orValue(0) >= metadata.?generation.orValue(0)))
  current: >-
    size(status.?parents.orValue([])) > 0 && status.parents.all(p,
    p.?conditions.orValue([]).exists(c, c.type == 'Accepted' && c.?observedGeneration.orValue(0) >= metadata.?generation.orValue(0)) &&
    p.conditions.all(c, c.status == 'True' || !(c.type in ['Accepted', 'ResolvedRefs', 'Programmed'])))
---
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: gateway-udproute}
spec:
  group: gateway.networking.k8s.io
  kind: UDPRoute
  failed: >-
    status.?parents.orValue([]).exists(p, p.?conditions.orValue([]).exists(c,
    c.type in ['Accepted', 'ResolvedRefs'] && c.status == 'False' && c.?reason.orValue('') != 'Pending' &&
    c.?observedGeneration.orValue(0) >= metadata.?generation.orValue(0)))
  current: >-
    size(status.?parents.orValue([])) > 0 && status.parents.all(p,
    p.?conditions.orValue([]).exists(c, c.type == 'Accepted' && c.?observedGeneration.orValue(0) >= metadata.?generation.orValue(0)) &&
    p.conditions.all(c, c.status == 'True' || !(c.type in ['Accepted', 'ResolvedRefs', 'Programmed'])))
---
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: gateway-backendtlspolicy}
spec:
  group: gateway.networking.k8s.io
  kind: BackendTLSPolicy
  failed: >-
    status.?ancestors.orValue([]).exists(p, p.?conditions.orValue([]).exists(c,
    c.type in ['Accepted', 'ResolvedRefs'] && c.status == 'False' && c.?reason.orValue('') != 'Pending' &&
    c.?observedGeneration.orValue(0) >= metadata.?generation.orValue(0)))
  current: >-
    size(status.?ancestors.orValue([])) > 0 && status.ancestors.all(p,
    p.?conditions.orValue([]).exists(c, c.type == 'Accepted' && c.?observedGeneration.orValue(0) >= metadata.?generation.orValue(0)) &&
    p.conditions.all(c, c.status == 'True' || !(c.type in ['Accepted', 'ResolvedRefs', 'Programmed'])))
---
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: gateway-gateway}
spec:
  group: gateway.networking.k8s.io
  kind: Gateway
  failed: >-
    ([status] + status.?listeners.orValue([])).exists(p, p.?conditions.orValue([]).exists(c,
    c.type in ['Accepted', 'ResolvedRefs'] && c.status == 'False' && c.?reason.orValue('') != 'Pending'))
  current: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Programmed' && c.status == 'True' &&
    c.?observedGeneration.orValue(0) >= metadata.?generation.orValue(0))
---
# Initialized means that the primary runs and no canary has been tried.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: flagger-canary}
spec:
  group: flagger.app
  kind: Canary
  suspended: >-
    spec.?suspend.orValue(false)
  failed: >-
    status.?phase.orValue('') == 'Failed'
  current: >-
    status.?phase.orValue('') in ['Initialized', 'Succeeded']
---
# The check itself is fine while its machines are not, and only the counters say so.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: capi-machinehealthcheck}
spec:
  group: cluster.x-k8s.io
  kind: MachineHealthCheck
  failed: >-
    status.?conditions.orValue([]).exists(c, c.type == 'RemediationAllowed' && c.status == 'False')
  current: >-
    status.?currentHealthy.orValue(0) >= status.?expectedMachines.orValue(0)
---
# The phase is Ready whatever Ceph thinks of its own health.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: rook-cephcluster}
spec:
  group: ceph.rook.io
  kind: CephCluster
  failed: >-
    status.?ceph.?health.orValue('') == 'HEALTH_ERR' || status.?phase.orValue('') == 'Failure' || status.?state.orValue('') == 'Error'
  current: >-
    status.?ceph.?health.orValue('') == 'HEALTH_OK'
  message: >-
    status.ceph.health + ': ' + status.?message.orValue('')
---
# Older releases append conditions, so the last one counts.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: eso-clusterexternalsecret}
spec:
  group: external-secrets.io
  kind: ClusterExternalSecret
  failed: >-
    size(status.?conditions.orValue([])) > 0 && [status.conditions[size(status.conditions) - 1]].all(c,
    (c.type == 'Ready') != (c.status == 'True'))
  current: >-
    size(status.?conditions.orValue([])) > 0
---
# printableStatus is the summary that kubectl shows.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: kubevirt-virtualmachine}
spec:
  group: kubevirt.io
  kind: VirtualMachine
  suspended: >-
    status.?printableStatus.orValue('') in ['Stopped', 'Paused']
  failed: >-
    ['Err', 'BackOff'].exists(word, status.?printableStatus.orValue('').contains(word))
  current: >-
    status.?ready.orValue(false)
  message: >-
    'is ' + status.printableStatus
---
# Succeeded means that the guest has shut down.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: kubevirt-virtualmachineinstance}
spec:
  group: kubevirt.io
  kind: VirtualMachineInstance
  suspended: >-
    status.?phase.orValue('') == 'Succeeded' || status.?conditions.orValue([]).exists(c, c.type == 'Paused' && c.status == 'True')
  failed: >-
    status.?phase.orValue('') == 'Failed'
  current: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
---
# Available has the third value Degraded while only some pods are ready.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: prometheus-prometheus}
spec:
  group: monitoring.coreos.com
  kind: Prometheus
  suspended: >-
    spec.?paused.orValue(false)
  failed: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Reconciled' && c.status == 'False')
  current: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Available' && c.status == 'True') &&
    status.?updatedReplicas.orValue(0) >= status.?replicas.orValue(0)
---
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: prometheus-alertmanager}
spec:
  group: monitoring.coreos.com
  kind: Alertmanager
  suspended: >-
    spec.?paused.orValue(false)
  failed: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Reconciled' && c.status == 'False')
  current: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Available' && c.status == 'True') &&
    status.?updatedReplicas.orValue(0) >= status.?replicas.orValue(0)
---
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: prometheus-thanosruler}
spec:
  group: monitoring.coreos.com
  kind: ThanosRuler
  suspended: >-
    spec.?paused.orValue(false)
  failed: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Reconciled' && c.status == 'False')
  current: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Available' && c.status == 'True') &&
    status.?updatedReplicas.orValue(0) >= status.?replicas.orValue(0)
---
# Ready pods are counted in a string such as "1/3". A sidecar has none.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: otel-opentelemetrycollector}
spec:
  group: opentelemetry.io
  kind: OpenTelemetryCollector
  current: >-
    !status.?scale.?statusReplicas.hasValue() || status.scale.statusReplicas.startsWith(string(status.scale.?replicas.orValue(0)) + '/')
  message: >-
    status.scale.statusReplicas + ' replicas ready'
---
# An upgrade that awaits manual approval leaves the installed operator running.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: olm-subscription}
spec:
  group: operators.coreos.com
  kind: Subscription
  failed: >-
    status.?conditions.orValue([]).exists(c, c.type in ['CatalogSourcesUnhealthy', 'InstallPlanFailed', 'InstallPlanMissing', 'ResolutionFailed', 'BundleUnpackFailed'] && c.status == 'True')
  current: >-
    status.?state.orValue('') == 'AtLatestKnown' || has(status.installedCSV) &&
    status.?conditions.orValue([]).exists(c, c.type == 'InstallPlanPending' && c.status == 'True' && c.?reason.orValue('') == 'RequiresApproval')
---
# Its conditions blame missing endpoints during a normal start.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: rabbitmq-rabbitmqcluster}
spec:
  group: rabbitmq.com
  kind: RabbitmqCluster
  failed: >-
    status.?conditions.orValue([]).exists(c, c.type == 'ReconcileSuccess' && c.status == 'False')
  current: >-
    status.?conditions.orValue([]).exists(c, c.type == 'AllReplicasReady' && c.status == 'True') &&
    status.?conditions.orValue([]).exists(c, c.type == 'ClusterAvailable' && c.status == 'True')
---
# An old model keeps the service Ready while a new one fails to load.
apiVersion: statusfold.io/v1alpha1
kind: HealthRule
metadata: {name: kserve-inferenceservice}
spec:
  group: serving.kserve.io
  kind: InferenceService
  suspended: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Stopped' && c.status == 'True')
  failed: >-
    status.?modelStatus.?transitionStatus.orValue('') in ['BlockedByFailedLoad', 'InvalidSpec']
  current: >-
    status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True') &&
    status.?modelStatus.?transitionStatus.orValue('UpToDate') == 'UpToDate'
