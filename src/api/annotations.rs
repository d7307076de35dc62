//! The annotations that users set for statusfold.

pub const MIN_HEALTHY: &str = "statusfold.io/min-healthy-clusters";
pub const IGNORE_HEALTH: &str = "statusfold.io/ignore-health";
pub const TRUST_SOURCE: &str = "statusfold.io/trust-source";
/// On a Subscription whose source workloads are to get a status.
pub const WORKLOAD_STATUS: &str = "statusfold.io/workload-status";
/// On a feed, where a gate's `revision` looks for it.
pub const REVISION: &str = "statusfold.io/revision";

/// The annotations that say how an application is judged.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotations {
    pub min_healthy: Option<String>,
    pub ignore_health: Option<String>,
    pub trust_source: Option<String>,
}

impl Annotations {
    /// Takes from `other` each annotation that is not set here.
    pub fn or(self, other: &Self) -> Self {
        let other = other.clone();
        Self {
            min_healthy: self.min_healthy.or(other.min_healthy),
            ignore_health: self.ignore_health.or(other.ignore_health),
            trust_source: self.trust_source.or(other.trust_source),
        }
    }

    pub fn also_ignoring(self, more: Option<&str>) -> Self {
        let Some(more) = more else { return self };
        Self { ignore_health: Some(format!("{},{more}", self.ignore_health.unwrap_or_default())), ..self }
    }

    pub fn of(object: &super::object::Object) -> Self {
        let all = object.metadata.annotations.value();
        let get = |name: &str| all[name].as_str().map(str::to_owned);
        Self { min_healthy: get(MIN_HEALTHY), ignore_health: get(IGNORE_HEALTH), trust_source: get(TRUST_SOURCE) }
    }
}
