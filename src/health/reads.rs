//! A part of a status that a rule reads.

use super::facts::Facts;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Read {
    /// A dotted path under the status; empty for all of it.
    Field {
        path: String,
        is_compound: bool,
    },
    Condition {
        name: String,
        member: String,
    },
}

impl Read {
    /// As OCM's feedback rules take it.
    pub fn json_path(&self) -> String {
        match self {
            Self::Field { path, .. } if path.is_empty() => ".status".to_owned(),
            Self::Field { path, .. } => format!(".status.{path}"),
            Self::Condition { name, member } => format!(r#".status.conditions[?(@.type=="{name}")].{member}"#),
        }
    }

    /// Whether it is a list or an object, rather than one value.
    pub fn is_compound(&self) -> bool {
        matches!(self, Self::Field { is_compound: true, .. })
    }

    pub(super) fn field(path: &[impl AsRef<str>], is_compound: bool) -> Self {
        let path = Vec::from_iter(path.iter().map(AsRef::as_ref)).join(".");
        Self::Field { is_compound: is_compound || path.is_empty(), path }
    }

    /// Whether it is at the path of `outer`, or beneath it.
    pub(super) fn is_inside(&self, outer: &Self) -> bool {
        self.json_path()
            .strip_prefix(&outer.json_path())
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    }

    pub(super) fn note_if_unreported(&self, facts: &Facts) {
        let is_reported = match self {
            Self::Field { path, .. } => facts.is_reported(path),
            Self::Condition { name, member } => facts.is_reported(&format!("conditions.{name}.{member}")),
        };
        if !is_reported {
            facts.note_gap(self.json_path().strip_prefix(".status.").unwrap_or("*"));
        }
    }
}

#[cfg(test)]
pub fn shown(reads: impl IntoIterator<Item = Read>) -> String {
    let show = |read: Read| read.json_path() + if read.is_compound() { "[]" } else { "" };
    reads.into_iter().map(show).collect::<Vec<_>>().join(" ").replace(r#"[?(@.type=="#, "(").replace(")]", ")")
}
