//! HealthRule: how to read the status of one kind.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::status::Condition;

/// CEL expressions over metadata and spec, as sent, and status, as reported. They are tested in the
/// order suspended, inProgress, failed, current; no match is Progressing.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "statusfold.io", version = "v1alpha1", kind = "HealthRule", status = "HealthRuleStatus")]
#[kube(doc = "How statusfold reads the status of one kind. It wins over built-in and bundled rules.")]
#[serde(rename_all = "camelCase")]
pub struct HealthRuleSpec {
    /// The kind's API group; empty for the core group. Here and in kind, * stands for any text.
    #[serde(default)]
    pub group: String,
    #[schemars(length(min = 1))]
    pub kind: String,
    /// True when the object is Suspended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suspended: Option<String>,
    /// True when the object is Progressing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_progress: Option<String>,
    /// True when the object is Degraded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed: Option<String>,
    /// True when the object is Healthy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub current: Option<String>,
    /// A string that explains a verdict other than Healthy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// An Argo CD health script, in place of the CEL fields.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lua: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct HealthRuleStatus {
    /// The generation that this status describes; -1 until statusfold has written it.
    pub observed_generation: i64,
    /// Ready says whether the rule compiles and is in use.
    pub conditions: Vec<Condition>,
}
