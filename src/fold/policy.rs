//! How many clusters must be Healthy, and which feeds do not count. Policy lives in
//! annotations, because Clusternet drops spec fields that it does not know.

use super::{AssessedFeed, Problem};
use crate::api::{
    Reason,
    annotations::{Annotations, IGNORE_HEALTH, MIN_HEALTHY},
    status::ResourceId,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Policy {
    minimum: Minimum,
    ignored: Vec<FeedPattern>,
    /// The first part that could not be read. That part then has its strictest value.
    invalid: Option<Invalid>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
enum Invalid {
    #[error("{MIN_HEALTHY} is {0:?}, not a count such as \"3\" or a percentage such as \"90%\"")]
    Minimum(String),
    #[error("{IGNORE_HEALTH} has {0:?}, not Kind/namespace/name or Kind/name")]
    Feed(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Minimum {
    #[default]
    All,
    Count(usize),
    Percent(usize),
}

#[derive(Clone, Debug, PartialEq)]
struct FeedPattern {
    kind: String,
    namespace: String,
    name: String,
}

impl Policy {
    pub fn parse(annotations: &Annotations) -> Self {
        let minimum = annotations.min_healthy.as_deref().map_or(Ok(Minimum::All), Minimum::parse);
        let ignored: Result<Vec<_>, _> = entries(&annotations.ignore_health).map(FeedPattern::parse).collect();
        let invalid = [minimum.as_ref().err(), ignored.as_ref().err()].into_iter().flatten().next().cloned();
        Self { minimum: minimum.unwrap_or_default(), ignored: ignored.unwrap_or_default(), invalid }
    }

    pub fn problem(&self) -> Option<Problem> {
        self.invalid.as_ref().map(|invalid| Problem::new(Reason::InvalidAnnotation, invalid.to_string()))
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

    pub fn apply_to(&self, feed: &mut AssessedFeed) {
        feed.is_ignored = self.ignores(&feed.id);
    }

    fn ignores(&self, feed: &ResourceId) -> bool {
        self.ignored.iter().any(|pattern| pattern.matches(feed))
    }
}

fn entries(list: &Option<String>) -> impl Iterator<Item = &str> {
    list.as_deref().unwrap_or_default().split([',', '\n']).map(str::trim).filter(|entry| !entry.is_empty())
}

impl Minimum {
    fn parse(text: &str) -> Result<Self, Invalid> {
        let minimum = match text.trim().strip_suffix('%') {
            Some(digits) => digits.parse().ok().filter(|percent| *percent <= 100).map(Self::Percent),
            None => text.trim().parse().ok().map(Self::Count),
        };
        minimum.ok_or_else(|| Invalid::Minimum(text.to_owned()))
    }
}

impl FeedPattern {
    fn parse(entry: &str) -> Result<Self, Invalid> {
        let (kind, namespace, name) = match entry.split('/').collect::<Vec<_>>()[..] {
            [kind, namespace, name] => (kind, namespace, name),
            [kind, name] => (kind, "", name),
            _ => return Err(Invalid::Feed(entry.to_owned())),
        };
        if kind.is_empty() || name.is_empty() {
            return Err(Invalid::Feed(entry.to_owned()));
        }
        Ok(Self { kind: kind.to_owned(), namespace: namespace.to_owned(), name: name.to_owned() })
    }

    fn matches(&self, feed: &ResourceId) -> bool {
        self.kind.eq_ignore_ascii_case(&feed.kind) && self.namespace == *feed.namespace && self.name == *feed.name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_minimum(text: &str) -> Policy {
        Policy::parse(&Annotations { min_healthy: Some(text.into()), ..Annotations::default() })
    }

    fn ignoring(text: &str) -> Policy {
        Policy::parse(&Annotations { ignore_health: Some(text.into()), ..Annotations::default() })
    }

    #[test]
    fn the_required_number_is_rounded_up_and_at_least_one() {
        for (text, total, required) in
            [("75%", 4, 3), ("76%", 4, 4), (" 3 ", 4, 3), ("0", 4, 1), ("9", 4, 9), ("100%", 0, 1)]
        {
            let policy = with_minimum(text);
            assert_eq!((policy.required(total), policy.invalid), (required, None), "{text}");
        }
    }

    #[test]
    fn what_cannot_be_read_is_named() {
        for text in ["", "most", "-1", "101%", "1.5", "99999999999999999999999"] {
            assert!(with_minimum(text).problem().unwrap().message.contains(MIN_HEALTHY), "{text}");
        }
        for text in ["web", "a/b/c/d", "Ingress/shop/"] {
            assert!(ignoring(text).problem().unwrap().message.contains(IGNORE_HEALTH), "{text}");
        }
    }

    #[test]
    fn feeds_are_ignored_by_kind_namespace_and_name() {
        let policy = ignoring("ingress/shop/web, Namespace/shop,");
        assert!(policy.ignores(&ResourceId::new("networking.k8s.io/v1", "Ingress", "shop", "web")));
        assert!(policy.ignores(&ResourceId::new("v1", "Namespace", "", "shop")));
        assert!(!policy.ignores(&ResourceId::new("v1", "Service", "shop", "web")));
    }
}
