//! Which objects of a kind to list or watch.

use std::collections::BTreeSet;

use super::kinds::WatchedKind;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Collection {
    pub kind: WatchedKind,
    pub narrowing: Narrowing,
}

impl Collection {
    pub fn new(kind: impl Into<WatchedKind>, narrowing: Narrowing) -> Self {
        Self { kind: kind.into(), narrowing }
    }

    pub fn all(kind: impl Into<WatchedKind>) -> Self {
        Self::new(kind, Narrowing::default())
    }
}

/// Empty parts select everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Narrowing {
    pub namespace: String,
    pub name: String,
    pub labels: String,
}

impl Narrowing {
    pub fn in_namespace(namespace: &str) -> Self {
        Self { namespace: namespace.to_owned(), ..Self::default() }
    }

    pub fn named(namespace: &str, name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::in_namespace(namespace) }
    }

    /// With more labels to select by, and more parameters. Empty ones are left out.
    pub fn query(&self, labels: &str, parameters: &[(&str, &str)]) -> String {
        let labels = [labels, &self.labels].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(",");
        let name = if self.name.is_empty() { String::new() } else { format!("metadata.name={}", self.name) };
        let all =
            parameters.iter().copied().chain([("labelSelector", labels.as_str()), ("fieldSelector", name.as_str())]);
        form_urlencoded::Serializer::new(String::new())
            .extend_pairs(all.filter(|(_, value)| !value.is_empty()))
            .finish()
    }

    /// A value that no label can have is left out, since the server would refuse the selector.
    pub fn labelled<'a>(label: &str, values: impl IntoIterator<Item = &'a str>) -> Self {
        let is_valid = |value: &&str| {
            let is_edge = |c: char| c.is_ascii_alphanumeric();
            value.len() <= 63
                && value.starts_with(is_edge)
                && value.ends_with(is_edge)
                && value.chars().all(|c| is_edge(c) || "-_.".contains(c))
        };
        let values: BTreeSet<&str> = values.into_iter().filter(is_valid).collect();
        let labels = match values.len() {
            0 => format!("{label},!{label}"),
            // A request line has a limit.
            1..=200 => format!("{label} in ({})", Vec::from_iter(values).join(",")),
            _ => label.to_owned(),
        };
        Self { labels, ..Self::default() }
    }
}
