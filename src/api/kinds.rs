//! The kinds that statusfold reads from a hub, and where the API server serves them.

use super::rollup::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum HubKind {
    Subscription,
    Description,
    HelmRelease,
    Manifest,
    Localization,
    Globalization,
    ClusternetCluster,
    HealthRule,
    StatusRollup,
    OcmWork,
    OcmReplicaSet,
    OcmCluster,
    FleetWork,
    FleetCluster,
    FleetClusterSnapshot,
    FleetSnapshot,
    KarmadaWork,
    KarmadaCluster,
}

pub struct Names {
    pub group: &'static str,
    pub version: &'static str,
    pub kind: &'static str,
    pub plural: &'static str,
}

impl HubKind {
    /// What a Subscription's status is folded from, beside the rules.
    pub const CLUSTERNET: [Self; 7] = [
        Self::Subscription,
        Self::Description,
        Self::HelmRelease,
        Self::Manifest,
        Self::Localization,
        Self::Globalization,
        Self::ClusternetCluster,
    ];

    /// What the driver of a rollup source reads: its works, its clusters, then the rest.
    pub fn of_source(source: Source) -> &'static [Self] {
        match source {
            Source::Ocm => &[Self::OcmWork, Self::OcmCluster, Self::OcmReplicaSet],
            Source::KubeFleet => {
                &[Self::FleetWork, Self::FleetCluster, Self::FleetClusterSnapshot, Self::FleetSnapshot]
            }
            Source::Karmada => &[Self::KarmadaWork, Self::KarmadaCluster],
            Source::CloudEvents => &[],
        }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        let drivers = Source::ALL.into_iter().flat_map(Self::of_source).copied();
        Self::CLUSTERNET.into_iter().chain([Self::HealthRule, Self::StatusRollup]).chain(drivers)
    }

    /// The rollup source whose driver reads this kind.
    pub fn source(self) -> Option<Source> {
        Source::ALL.into_iter().find(|source| Self::of_source(*source).contains(&self))
    }

    pub fn identify(api_version: &str, kind: &str) -> Option<Self> {
        let group = group_of(api_version);
        Self::all().find(|known| (known.names().group, known.names().kind) == (group, kind))
    }

    pub fn names(self) -> Names {
        const APPS: (&str, &str) = ("apps.clusternet.io", "v1alpha1");
        const OURS: (&str, &str) = ("statusfold.io", "v1alpha1");
        const OCM_WORK: &str = "work.open-cluster-management.io";
        // KubeFleet's v1 lacks the back-reported status.
        const PLACEMENT: (&str, &str) = ("placement.kubernetes-fleet.io", "v1beta1");
        let ((group, version), kind, plural) = match self {
            Self::Subscription => (APPS, "Subscription", "subscriptions"),
            Self::Description => (APPS, "Description", "descriptions"),
            Self::HelmRelease => (APPS, "HelmRelease", "helmreleases"),
            Self::Manifest => (APPS, "Manifest", "manifests"),
            Self::Localization => (APPS, "Localization", "localizations"),
            Self::Globalization => (APPS, "Globalization", "globalizations"),
            Self::ClusternetCluster => (("clusters.clusternet.io", "v1beta1"), "ManagedCluster", "managedclusters"),
            Self::HealthRule => (OURS, "HealthRule", "healthrules"),
            Self::StatusRollup => (OURS, "StatusRollup", "statusrollups"),
            Self::OcmWork => ((OCM_WORK, "v1"), "ManifestWork", "manifestworks"),
            Self::OcmReplicaSet => ((OCM_WORK, "v1alpha1"), "ManifestWorkReplicaSet", "manifestworkreplicasets"),
            Self::OcmCluster => (("cluster.open-cluster-management.io", "v1"), "ManagedCluster", "managedclusters"),
            Self::FleetWork => (PLACEMENT, "Work", "works"),
            Self::FleetCluster => (("cluster.kubernetes-fleet.io", "v1beta1"), "MemberCluster", "memberclusters"),
            Self::FleetClusterSnapshot => (PLACEMENT, "ClusterResourceSnapshot", "clusterresourcesnapshots"),
            Self::FleetSnapshot => (PLACEMENT, "ResourceSnapshot", "resourcesnapshots"),
            Self::KarmadaWork => (("work.karmada.io", "v1alpha1"), "Work", "works"),
            Self::KarmadaCluster => (("cluster.karmada.io", "v1alpha1"), "Cluster", "clusters"),
        };
        Names { group, version, kind, plural }
    }

    pub fn api_version(self) -> String {
        format!("{}/{}", self.names().group, self.names().version)
    }

    /// The collection's URL path; an empty namespace means all, or none.
    pub fn path(self, namespace: &str) -> String {
        let (api, plural) = (self.api_version(), self.names().plural);
        match namespace {
            "" => format!("/apis/{api}/{plural}"),
            _ => format!("/apis/{api}/namespaces/{namespace}/{plural}"),
        }
    }

    pub fn is_cluster(self) -> bool {
        matches!(self, Self::ClusternetCluster | Self::OcmCluster | Self::FleetCluster | Self::KarmadaCluster)
    }

    /// Whether objects of this kind are reduced to `Report`s.
    pub fn carries_reports(self) -> bool {
        matches!(self, Self::Description | Self::HelmRelease | Self::OcmWork | Self::FleetWork | Self::KarmadaWork)
    }
}

/// The name that `kubectl get` and RBAC errors use.
impl std::fmt::Display for HubKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", self.names().plural, self.names().group)
    }
}

pub fn group_of(api_version: &str) -> &str {
    api_version.rsplit_once('/').map_or("", |(group, _)| group)
}
