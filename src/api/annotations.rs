//! The annotations that users set for statusfold.

pub const MIN_HEALTHY: &str = "statusfold.io/min-healthy-clusters";
pub const IGNORE_HEALTH: &str = "statusfold.io/ignore-health";

/// Those that say how an application is judged.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotations {
    pub min_healthy: Option<String>,
    pub ignore_health: Option<String>,
}

impl Annotations {
    pub fn of(object: &super::object::Object) -> Self {
        let all = object.metadata.annotations.value();
        let get = |name: &str| all[name].as_str().map(str::to_owned);
        Self { min_healthy: get(MIN_HEALTHY), ignore_health: get(IGNORE_HEALTH) }
    }
}
