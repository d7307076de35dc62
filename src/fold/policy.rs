//! How many clusters must be Healthy, which feeds do not count, and for which kinds the source's word is enough.

use wildmatch::WildMatch;

use super::{AssessedFeed, Problem, Row};
use crate::{
    api::{
        Reason,
        annotations::{Annotations, IGNORE_HEALTH, MIN_HEALTHY, TRUST_SOURCE},
        status::{Health, ResourceId},
    },
    report::Verdict,
};

/// Room for some hundreds of names.
const MAX_ANNOTATION_BYTES: usize = 8192;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Policy {
    minimum: Minimum,
    ignored: Vec<FeedPattern>,
    trust: Trust,
    /// The first part that could not be read. That part then has its strictest value.
    invalid: Option<Invalid>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Invalid {
    #[error("{MIN_HEALTHY} is {0:?}, not a count such as \"3\" or a percentage such as \"90%\"")]
    Minimum(String),
    #[error("{IGNORE_HEALTH} has {0:?}, not Kind/namespace/name or Kind/name")]
    Feed(String),
    #[error("{IGNORE_HEALTH} names {0} without its namespace; write Kind/namespace/name")]
    NoNamespace(ResourceId),
    #[error("{0} is longer than the limit of {MAX_ANNOTATION_BYTES} bytes; a * can stand for many names")]
    TooLong(&'static str),
    #[error("{TRUST_SOURCE} has {0:?}, not \"true\" or kinds such as \"Ingress,Job\"")]
    Trust(String),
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
    kind: WildMatch,
    /// `None` for a cluster-scoped object.
    namespace: Option<WildMatch>,
    name: WildMatch,
}

/// The kinds for which the source's word counts where we cannot verify it.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Trust {
    #[default]
    None,
    Kinds(Vec<String>),
    All,
}

impl Policy {
    pub fn parse(annotations: &Annotations) -> Self {
        let texts = [
            (MIN_HEALTHY, &annotations.min_healthy),
            (IGNORE_HEALTH, &annotations.ignore_health),
            (TRUST_SOURCE, &annotations.trust_source),
        ];
        if let Some((name, _)) =
            texts.iter().find(|(_, text)| text.as_ref().is_some_and(|text| text.len() > MAX_ANNOTATION_BYTES))
        {
            return Self { invalid: Some(Invalid::TooLong(name)), ..Self::default() };
        }
        let minimum = annotations.min_healthy.as_deref().map_or(Ok(Minimum::All), Minimum::parse);
        let ignored = annotations.ignore_health.as_deref().unwrap_or_default();
        let ignored: Result<Vec<_>, _> = entries(ignored).map(FeedPattern::parse).collect();
        let trust = annotations.trust_source.as_deref().map_or(Ok(Trust::None), Trust::parse);
        let errors = [minimum.as_ref().err(), ignored.as_ref().err(), trust.as_ref().err()];
        let invalid = errors.into_iter().flatten().next().cloned();
        Self {
            minimum: minimum.unwrap_or_default(),
            ignored: ignored.unwrap_or_default(),
            trust: trust.unwrap_or_default(),
            invalid,
        }
    }

    /// An object's own annotation wins over the flag.
    pub fn or_trusting(mut self, annotations: &Annotations, flag: &Trust) -> Self {
        if annotations.trust_source.is_none() {
            self.trust = flag.clone();
        }
        self
    }

    pub fn problem(&self, feeds: &[AssessedFeed]) -> Option<Problem> {
        let invalid = self.invalid.clone().or_else(|| self.lacks_namespace(feeds))?;
        Some(Problem::new(Reason::InvalidAnnotation, invalid.to_string()))
    }

    /// Finds an entry that matches nothing only because it leaves out the namespace.
    fn lacks_namespace(&self, feeds: &[AssessedFeed]) -> Option<Invalid> {
        let unused = self.ignored.iter().filter(|pattern| !feeds.iter().any(|feed| pattern.matches(&feed.id)));
        for pattern in unused.filter(|pattern| pattern.namespace.is_none()) {
            if let Some(feed) = feeds.iter().find(|feed| pattern.matches_kind_and_name(&feed.id)) {
                return Some(Invalid::NoNamespace(feed.id.clone()));
            }
        }
        None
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

    /// Marks an ignored feed, and takes the source's word for the rows that are trusted.
    pub fn apply_to(&self, feed: &mut AssessedFeed) {
        feed.is_ignored |= self.ignores(&feed.id);
        let is_excused = |id: &ResourceId| self.trust.covers(&id.kind) || self.ignores(id);
        let has_only_excused_parts = |row: &Row| {
            let comparison = row.sent.as_ref().and_then(|sent| sent.comparison.as_ref());
            comparison.is_some_and(|comparison| comparison.unchecked.iter().all(is_excused))
        };
        let is_trusted = self.trust.covers(&feed.id.kind);
        for row in
            feed.rows.iter_mut().filter(|row| row.is_only_unverified && (is_trusted || has_only_excused_parts(row)))
        {
            let message = format!("taken on its source's word, despite {}", row.verdict.reason);
            row.verdict = Verdict::new(Health::Healthy, Reason::Trusted, message);
        }
    }

    fn ignores(&self, feed: &ResourceId) -> bool {
        self.ignored.iter().any(|pattern| pattern.matches(feed))
    }
}

fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', '\n']).map(str::trim).filter(|entry| !entry.is_empty())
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

impl Trust {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        match text.trim().to_lowercase().as_str() {
            "true" | "*" => Ok(Self::All),
            "false" | "" => Ok(Self::None),
            _ if entries(text).all(is_kind) => Ok(Self::Kinds(entries(text).map(str::to_owned).collect())),
            _ => Err(Invalid::Trust(text.to_owned())),
        }
    }

    fn covers(&self, kind: &str) -> bool {
        match self {
            Self::None => false,
            Self::Kinds(kinds) => kinds.iter().any(|trusted| trusted.eq_ignore_ascii_case(kind)),
            Self::All => true,
        }
    }
}

fn is_kind(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic()) && text.chars().all(|c| c.is_ascii_alphanumeric())
}

impl FeedPattern {
    fn parse(entry: &str) -> Result<Self, Invalid> {
        let (kind, namespace, name) = match entry.split('/').collect::<Vec<_>>()[..] {
            [kind, "", name] | [kind, name] => (kind, None, name),
            [kind, namespace, name] => (kind, Some(namespace), name),
            _ => return Err(Invalid::Feed(entry.to_owned())),
        };
        let is_namespace = |text: &str| text.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '*'));
        let is_name = !name.is_empty() && !name.contains([' ', '?', ';', '%']);
        if !is_kind(&kind.replace('*', "x")) || !namespace.is_none_or(is_namespace) || !is_name {
            return Err(Invalid::Feed(entry.to_owned()));
        }
        Ok(Self {
            kind: WildMatch::new_case_insensitive(kind),
            namespace: namespace.map(WildMatch::new),
            name: WildMatch::new(name),
        })
    }

    fn matches(&self, feed: &ResourceId) -> bool {
        let is_in_namespace = match &self.namespace {
            Some(namespace) => namespace.matches(&feed.namespace),
            None => feed.namespace.is_empty(),
        };
        is_in_namespace && self.matches_kind_and_name(feed)
    }

    fn matches_kind_and_name(&self, feed: &ResourceId) -> bool {
        self.kind.matches(&feed.kind) && self.name.matches(&feed.name)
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
    fn what_cannot_be_read_or_can_never_match_is_named() {
        for text in ["", "most", "-1", "101%", "1.5", "99999999999999999999999"] {
            assert!(with_minimum(text).problem(&[]).unwrap().message.contains(MIN_HEALTHY), "{text}");
        }
        for text in
            ["web", "a/b/c/d", "Ingress/shop/", "apps/Deployment/web", "Deployment.apps/shop/web", "Job/a/b Job"]
        {
            assert!(ignoring(text).problem(&[]).unwrap().message.contains(IGNORE_HEALTH), "{text}");
        }
        assert_eq!(Trust::parse("Job/shop/migrate"), Err(Invalid::Trust("Job/shop/migrate".into())));
    }

    #[test]
    fn feeds_are_ignored_by_kind_namespace_and_name() {
        let policy = ignoring("ingress/shop/web, Namespace/shop, Job/*/migrate-*, */lab/*,");

        for (kind, namespace, name, is_ignored) in [
            ("Ingress", "shop", "web", true),
            ("Namespace", "", "shop", true),
            ("Service", "shop", "web", false),
            ("Job", "shop", "migrate-7", true),
            ("Job", "shop", "report", false),
            ("Service", "lab", "web", true),
        ] {
            assert_eq!(policy.ignores(&ResourceId::new("v1", kind, namespace, name)), is_ignored, "{kind} {name}");
        }
    }
}
