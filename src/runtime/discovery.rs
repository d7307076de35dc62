//! What the API server serves, and what the caller may do with it. Anyone who is logged in may ask both.

use k8s_openapi::api::authorization::v1::{ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec};
use kube::api::PostParams;

use super::client::{CALL_TIMEOUT, Client};
use crate::api::{
    HubError,
    json::Json,
    names::{Names, api_path},
};

impl Client {
    /// `None` if the kind is not served.
    pub async fn plural_of(&self, names: &Names<'_>) -> Result<Option<String>, HubError> {
        let group = self.get(&api_path(&names.api_version())).await?.unwrap_or_default();
        let mut resources = group["resources"].items().iter().filter(|resource| resource["kind"] == names.kind);
        Ok(resources
            .find(|resource| !resource["name"].text().contains('/'))
            .map(|resource| resource["name"].text().to_owned()))
    }

    pub async fn may_watch(&self, group: &str, plural: &str, namespace: &str) -> Result<bool, HubError> {
        Ok(self.may("list", group, plural, namespace).await? && self.may("watch", group, plural, namespace).await?)
    }

    /// `resource` may be followed by a slash and a subresource.
    pub async fn may(&self, verb: &str, group: &str, resource: &str, namespace: &str) -> Result<bool, HubError> {
        let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
        let [verb, group, resource, subresource, namespace] =
            [verb, group, resource, subresource, namespace].map(|text| Some(text.to_owned()));
        let attributes =
            ResourceAttributes { verb, group, resource, subresource, namespace, ..ResourceAttributes::default() };
        let spec = SelfSubjectAccessReviewSpec {
            resource_attributes: Some(attributes),
            ..SelfSubjectAccessReviewSpec::default()
        };
        let review = SelfSubjectAccessReview { spec, ..SelfSubjectAccessReview::default() };
        let answer = self.typed(CALL_TIMEOUT, self.all().create(&PostParams::default(), &review)).await?;
        Ok(answer.status.is_some_and(|status| status.allowed))
    }
}
