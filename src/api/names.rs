//! The names of a kind, and where the API server serves it.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Names<'a> {
    pub group: &'a str,
    pub version: &'a str,
    pub kind: &'a str,
    /// Empty where only the server's discovery knows it.
    pub plural: &'a str,
}

impl Names<'_> {
    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.to_owned() } else { format!("{}/{}", self.group, self.version) }
    }

    /// The collection's URL path; an empty namespace means all, or none.
    pub fn path(&self, namespace: &str) -> String {
        collection_path(&self.api_version(), namespace, self.plural)
    }
}

/// The name that `kubectl get` and RBAC errors use.
impl fmt::Display for Names<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if self.plural.is_empty() { self.kind } else { self.plural };
        if self.group.is_empty() { f.write_str(name) } else { write!(f, "{name}.{}", self.group) }
    }
}

pub fn api_path(api_version: &str) -> String {
    if group_of(api_version).is_empty() { format!("/api/{api_version}") } else { format!("/apis/{api_version}") }
}

pub fn collection_path(api_version: &str, namespace: &str, plural: &str) -> String {
    match namespace {
        "" => format!("{}/{plural}", api_path(api_version)),
        _ => format!("{}/namespaces/{namespace}/{plural}", api_path(api_version)),
    }
}

pub fn group_of(api_version: &str) -> &str {
    api_version.rsplit_once('/').map_or("", |(group, _)| group)
}

/// `a{b,c}` is `ab` and `ac`.
pub fn alternatives(pattern: &str) -> Vec<String> {
    let parts = pattern.split_once('{').and_then(|(start, rest)| Some((start, rest.split_once('}')?)));
    let Some((start, (choices, end))) = parts else { return vec![pattern.to_owned()] };
    choices.split(',').map(|choice| format!("{start}{choice}{end}")).collect()
}
