//! The envelope of any hub object. It borrows from the response and leaves the large
//! parts undecoded, so that a wrong type in one object cannot fail a whole list.

use std::{borrow::Cow, collections::BTreeMap, fmt};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use super::Text;

pub type Labels = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    /// Empty for a cluster-scoped object.
    pub namespace: Text,
    pub name: Text,
}

impl Key {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.namespace {
            "" => write!(f, "{}", self.name),
            namespace => write!(f, "{namespace}/{}", self.name),
        }
    }
}

/// A part of an object that has not been decoded yet.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Part<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Part<'a> {
    pub fn json(self) -> &'a str {
        self.0.map_or("", RawValue::get)
    }

    /// `None` if the part has another shape. The decoder's error is dropped, since it quotes values.
    pub fn decode<T: Deserialize<'a> + Default>(self) -> Option<T> {
        match self.0 {
            Some(raw) => serde_json::from_str(raw.get()).ok(),
            None => Some(T::default()),
        }
    }

    /// For a spec or a status: it is there, and is no object. That must not read as its absence.
    pub fn is_damaged(self) -> bool {
        self.0.is_some_and(|raw| !raw.get().starts_with('{'))
    }

    pub fn value(self) -> Value {
        self.decode().unwrap_or_default()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Object<'a> {
    #[serde(borrow)]
    pub metadata: Metadata<'a>,
    #[serde(borrow)]
    pub spec: Part<'a>,
    #[serde(borrow)]
    pub status: Part<'a>,
    /// A Manifest's workload.
    #[serde(borrow)]
    pub template: Part<'a>,
    /// A ConfigMap's.
    #[serde(borrow)]
    pub data: Part<'a>,
    /// The sync that an Application is asked for.
    #[serde(borrow)]
    pub operation: Part<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata<'a> {
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    #[serde(borrow)]
    pub namespace: Cow<'a, str>,
    #[serde(borrow)]
    pub uid: Cow<'a, str>,
    #[serde(borrow)]
    pub resource_version: Cow<'a, str>,
    pub generation: i64,
    pub creation_timestamp: Option<Timestamp>,
    deletion_timestamp: Option<Timestamp>,
    #[serde(borrow)]
    pub labels: Part<'a>,
    #[serde(borrow)]
    pub annotations: Part<'a>,
    #[serde(borrow)]
    pub owner_references: Part<'a>,
    #[serde(borrow)]
    pub finalizers: Part<'a>,
    #[serde(borrow)]
    managed_fields: Part<'a>,
}

impl<'a> Metadata<'a> {
    pub fn key(&self) -> Key {
        Key::new(&self.namespace, &self.name)
    }

    pub fn label_map(&self) -> Labels {
        self.labels.decode().unwrap_or_default()
    }

    /// Differs when the object is deleted and created again.
    pub fn identity(&self) -> [&str; 3] {
        [&self.uid, &self.namespace, &self.name]
    }

    pub fn is_deleting(&self) -> bool {
        self.deletion_timestamp.is_some()
    }

    pub fn writes(&self) -> ManagedFields<'a> {
        ManagedFields(self.managed_fields.decode().unwrap_or_default())
    }
}

/// `managedFields`: who last wrote which part, by the hub's clock and to the second.
pub struct ManagedFields<'a>(Vec<FieldsEntry<'a>>);

/// One manager's last write, and the fields that it owns.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct FieldsEntry<'a> {
    #[serde(borrow)]
    pub manager: Cow<'a, str>,
    time: Option<Timestamp>,
    #[serde(borrow)]
    subresource: Cow<'a, str>,
    #[serde(borrow, rename = "fieldsV1")]
    fields: Part<'a>,
}

impl FieldsEntry<'_> {
    /// Whether the manager owns the field at this path, or something beneath it.
    pub fn owns(&self, path: &[&str]) -> bool {
        self.fields_at(path).is_some()
    }

    pub fn is_of_status(&self) -> bool {
        self.subresource == "status"
    }

    /// The names of the fields that the manager owns directly beneath this path.
    pub fn fields_under(&self, path: &[&str]) -> Vec<String> {
        let members = self.fields_at(path).and_then(Part::decode::<BTreeMap<String, Part>>).unwrap_or_default();
        members.keys().filter_map(|key| key.strip_prefix("f:")).map(str::to_owned).collect()
    }

    fn fields_at(&self, path: &[&str]) -> Option<Part<'_>> {
        let mut fields = self.fields;
        for name in path {
            let members: BTreeMap<&str, Part> = fields.decode()?;
            (_, fields) = members.into_iter().find(|(key, _)| key.strip_prefix("f:") == Some(name))?;
        }
        Some(fields)
    }

    /// Whether the manager is named as we and our shards are. Anyone may choose such a name, so nothing is removed,
    /// and no edit is overlooked, on this alone.
    pub fn is_named_like_us(&self) -> bool {
        self.manager.split('-').next() == Some(super::NAME)
    }
}

impl<'a> ManagedFields<'a> {
    pub fn iter(&self) -> impl Iterator<Item = &FieldsEntry<'a>> {
        self.0.iter()
    }

    pub fn latest(&self, wanted: impl Fn(&FieldsEntry) -> bool) -> Option<Timestamp> {
        self.iter().filter(|write| wanted(write)).filter_map(|write| write.time).max()
    }

    /// The last write of the spec. An entry with no list of fields counts, since a dump may have had those cut out.
    pub fn of_spec(&self) -> Option<Timestamp> {
        self.latest(|write| write.subresource.is_empty() && (write.owns(&["spec"]) || write.fields.json().is_empty()))
    }

    pub fn of_status(&self) -> Option<Timestamp> {
        self.latest(|write| write.is_of_status())
    }
}
