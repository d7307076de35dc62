//! A Manifest: the template Clusternet renders each cluster's copy from.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use super::kinds::{CONFIG_LABEL, CREATOR_LABEL};
use crate::{
    api::{
        NAME, Text,
        object::{FieldsEntry, Object},
        status::ResourceId,
    },
    report::{Digest, Sent, has_time_to_live},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Manifest {
    /// From its labels, which are what a feed is resolved by.
    pub id: ResourceId,
    pub uid: Digest,
    pub resource_version: Text,
    pub generation: i64,
    pub is_deleting: bool,
    /// `None` if the template is not a Kubernetes object.
    pub template: Option<Arc<Sent>>,
    /// JSON of `template.status`.
    status: Box<str>,
    /// The field managers of that status.
    pub status_managers: Vec<Text>,
    /// The last write of the template's other fields.
    pub edited_at: Option<Timestamp>,
    /// Clusternet renders it again only if it has a Base's label.
    pub has_base: bool,
    /// What is wrong with it as a Job; `doctor` names that.
    pub job_fault: Option<JobFault>,
    /// The template has the label without which no agent reports on it.
    pub has_creator: bool,
    /// Of the uids of the Subscriptions that Clusternet has labelled it with.
    pub subscriptions: Vec<Digest>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JobFault {
    /// The shadow API has stored the selector that its dry run was given, which no member accepts.
    HasGeneratedSelector,
    /// The member deletes it once it has finished, and the agent creates it again.
    Expires,
}

impl JobFault {
    fn of(template: &Value) -> Option<Self> {
        if template["kind"] != "Job" {
            return None;
        }
        let spec = &template["spec"];
        if spec["manualSelector"] != true && spec["selector"]["matchLabels"].is_object() {
            return Some(Self::HasGeneratedSelector);
        }
        has_time_to_live(template).then_some(Self::Expires)
    }
}

impl Manifest {
    pub fn of(object: &Object) -> Option<Self> {
        let labels = object.metadata.label_map();
        let writes = object.metadata.writes();
        let config = |key: &str| labels.get(&format!("{CONFIG_LABEL}{key}")).map(String::as_str);
        let api_version = match (config("group").unwrap_or_default(), config("version")?) {
            ("", version) => version.to_owned(),
            (group, version) => format!("{group}/{version}"),
        };
        let template = object.template.value();
        let has_creator = template["metadata"]["labels"][CREATOR_LABEL].is_string();
        Some(Self {
            id: ResourceId::new(
                &api_version,
                config("kind")?,
                config("namespace").unwrap_or_default(),
                config("name")?,
            ),
            uid: Digest::of(&*object.metadata.uid),
            resource_version: object.metadata.resource_version.as_ref().into(),
            generation: object.metadata.generation,
            is_deleting: object.metadata.is_deleting(),
            status: template["status"].to_string().into(),
            job_fault: JobFault::of(&template),
            template: Sent::of(template, |_| false).map(Into::into),
            status_managers: writes
                .iter()
                .filter(|write| !write.fields_under(&["template", "status"]).is_empty())
                .map(|write| write.manager.as_ref().into())
                .collect(),
            edited_at: writes.latest(is_an_edit),
            has_base: labels.values().any(|kind| kind == "Base"),
            has_creator,
            subscriptions: labels
                .iter()
                .filter(|(_, kind)| *kind == "Subscription")
                .map(|(uid, _)| Digest::of(uid))
                .collect(),
        })
    }

    pub fn status(&self) -> Value {
        serde_json::from_str(&self.status).unwrap_or_default()
    }

    /// Whether nobody but `manager` has written any of the status.
    pub fn has_status_only_from(&self, manager: &str) -> bool {
        !self.status_managers.is_empty() && self.status_managers.iter().all(|other| **other == *manager)
    }

    /// Whether some of the status is from us, from a shard, or from someone with such a name.
    pub fn has_status_from_a_statusfold(&self) -> bool {
        self.status_managers.iter().any(|manager| manager.starts_with(NAME)) && !self.status().is_null()
    }

    pub fn set_status(&mut self, status: &Value) {
        self.status = status.to_string().into();
    }

    pub fn has_the_template_of(&self, other: &Self) -> bool {
        self.id == other.id
            && self.uid == other.uid
            && self.template == other.template
            && self.edited_at == other.edited_at
    }
}

fn is_an_edit(write: &FieldsEntry) -> bool {
    write.owns(&["template"]) && write.fields_under(&["template"]) != ["status"]
}
