//! How many clusters must be Healthy, and which feeds do not count. Policy lives in
//! annotations, because Clusternet drops spec fields that it does not know.

use crate::api::status::ResourceId;

pub const MIN_HEALTHY: &str = "statusfold.io/min-healthy-clusters";
pub const IGNORE_HEALTH: &str = "statusfold.io/ignore-health";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Policy {
    minimum: Minimum,
    /// Kind, namespace and name.
    ignored: Vec<[String; 3]>,
    /// What could not be read. The rest of the policy then has its strictest value.
    pub invalid: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Minimum {
    #[default]
    All,
    Count(usize),
    Percent(usize),
}

impl Policy {
    pub fn parse(min_healthy: Option<&str>, ignore_health: Option<&str>) -> Self {
        let minimum = min_healthy.map_or(Ok(Minimum::All), parse_minimum);
        let entries =
            ignore_health.unwrap_or_default().split([',', '\n']).map(str::trim).filter(|entry| !entry.is_empty());
        let ignored: Result<Vec<_>, String> = entries.map(parse_feed).collect();
        let invalid = minimum.as_ref().err().or(ignored.as_ref().err()).cloned();
        Self { minimum: minimum.unwrap_or_default(), ignored: ignored.unwrap_or_default(), invalid }
    }

    /// Never less than one: an empty fleet runs nothing.
    pub fn required(&self, total: usize) -> usize {
        let required = match self.minimum {
            Minimum::All => total,
            Minimum::Count(count) => count,
            Minimum::Percent(percent) => total.saturating_mul(percent).div_ceil(100),
        };
        required.max(1)
    }

    pub fn ignores(&self, feed: &ResourceId) -> bool {
        self.ignored.iter().any(|[kind, namespace, name]| {
            kind.eq_ignore_ascii_case(&feed.kind) && **namespace == *feed.namespace && **name == *feed.name
        })
    }
}

fn parse_minimum(text: &str) -> Result<Minimum, String> {
    let minimum = match text.trim().strip_suffix('%') {
        Some(digits) => digits.parse().ok().filter(|percent| *percent <= 100).map(Minimum::Percent),
        None => text.trim().parse().ok().map(Minimum::Count),
    };
    minimum
        .ok_or_else(|| format!("{MIN_HEALTHY} is {text:?}, not a count such as \"3\" or a percentage such as \"90%\""))
}

fn parse_feed(entry: &str) -> Result<[String; 3], String> {
    match entry.split('/').collect::<Vec<_>>()[..] {
        [kind, namespace, name] if !kind.is_empty() && !name.is_empty() => {
            Ok([kind, namespace, name].map(str::to_owned))
        }
        [kind, name] if !kind.is_empty() && !name.is_empty() => Ok([kind, "", name].map(str::to_owned)),
        _ => Err(format!("{IGNORE_HEALTH} has {entry:?}, not Kind/namespace/name or Kind/name")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_required_number_is_rounded_up_and_at_least_one() {
        for (text, total, required) in
            [("75%", 4, 3), ("76%", 4, 4), (" 3 ", 4, 3), ("0", 4, 1), ("9", 4, 9), ("100%", 0, 1)]
        {
            let policy = Policy::parse(Some(text), None);
            assert_eq!((policy.required(total), policy.invalid), (required, None), "{text}");
        }
    }

    #[test]
    fn what_cannot_be_read_is_named() {
        for text in ["", "most", "-1", "101%", "1.5", "99999999999999999999999"] {
            assert!(Policy::parse(Some(text), None).invalid.unwrap().contains(MIN_HEALTHY), "{text}");
        }
        for text in ["web", "a/b/c/d", "Ingress/shop/"] {
            assert!(Policy::parse(None, Some(text)).invalid.unwrap().contains(IGNORE_HEALTH), "{text}");
        }
    }

    #[test]
    fn feeds_are_ignored_by_kind_namespace_and_name() {
        let policy = Policy::parse(None, Some("ingress/shop/web, Namespace/shop,"));
        assert!(policy.ignores(&ResourceId::new("networking.k8s.io/v1", "Ingress", "shop", "web")));
        assert!(policy.ignores(&ResourceId::new("v1", "Namespace", "", "shop")));
        assert!(!policy.ignores(&ResourceId::new("v1", "Service", "shop", "web")));
    }
}
