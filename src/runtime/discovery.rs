//! What the API server serves, and what the caller may do with it. Anyone who is logged in may ask both.

use k8s_openapi::api::authorization::v1::{ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec};
use kube::api::PostParams;

use super::client::{CALL_TIMEOUT, Client};
use crate::api::{
    HubError,
    json::Json,
    names::{Names, api_path},
};

/// What an access review asks about. `resource` may be followed by a slash and a subresource.
pub fn permission(verb: &str, group: &str, resource: &str, namespace: &str) -> ResourceAttributes {
    let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
    ResourceAttributes {
        verb: Some(verb.to_owned()),
        group: Some(group.to_owned()),
        resource: Some(resource.to_owned()),
        subresource: Some(subresource.to_owned()),
        namespace: Some(namespace.to_owned()),
        ..ResourceAttributes::default()
    }
}

impl Client {
    /// `None` if the kind is not served.
    pub async fn plural_of(&self, names: &Names<'_>) -> Result<Option<String>, HubError> {
        let group = self.get(&api_path(&names.api_version())).await?.unwrap_or_default();
        let resources = group["resources"].items().iter().filter(|resource| resource["kind"] == names.kind);
        // A subresource, such as `deployments/status`, is listed with the same kind.
        let plural = resources.map(|resource| resource["name"].text()).find(|name| !name.contains('/'));
        Ok(plural.map(str::to_owned))
    }

    pub async fn may_watch(&self, group: &str, plural: &str, namespace: &str) -> Result<bool, HubError> {
        Ok(self.may("list", group, plural, namespace).await? && self.may("watch", group, plural, namespace).await?)
    }

    pub async fn may(&self, verb: &str, group: &str, resource: &str, namespace: &str) -> Result<bool, HubError> {
        let spec = SelfSubjectAccessReviewSpec {
            resource_attributes: Some(permission(verb, group, resource, namespace)),
            ..SelfSubjectAccessReviewSpec::default()
        };
        let review = SelfSubjectAccessReview { spec, ..SelfSubjectAccessReview::default() };
        let answer = self.typed(CALL_TIMEOUT, self.all().create(&PostParams::default(), &review)).await?;
        Ok(answer.status.is_some_and(|status| status.allowed))
    }
}
