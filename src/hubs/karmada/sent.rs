//! Whether a work has what was last asked for: today's template, policy and overrides.

use super::{
    binding::Binding,
    index::Karmada,
    kinds,
    policy::{OverridePolicy, Policy, overrides_digest},
    template::Template,
};
use crate::{
    api::{Reason, object::Key},
    fold::{GRACE, Problem},
    hubs::works::{Revision, Surroundings, Work},
    report::{Digest, Verdict},
};

pub struct Asked<'a> {
    index: &'a Karmada,
    pub binding: &'a Binding,
    pub template: Option<&'a Template>,
    policy: Option<&'a Policy>,
}

impl<'a> Asked<'a> {
    pub fn of(index: &'a Karmada, key: &Key, binding: &'a Binding) -> Self {
        let policy = binding.policy.as_ref().and_then(|policy| index.policies.get(&policy.key));
        Self { index, binding, template: index.templates.get(key), policy }
    }

    fn is_lazy(&self) -> bool {
        self.policy.is_some_and(|policy| policy.is_lazy)
    }

    pub fn policy_problem(&self) -> Option<Problem> {
        let is_behind = self.policy?.placement != self.binding.placement && !self.is_lazy();
        let message = format!("the binding of {} lacks the last edit of its policy", self.binding.resource);
        is_behind.then(|| Problem::new(Reason::AwaitingSchedule, message))
    }

    /// Why the work is not known to have what was asked for.
    pub fn lacked_by(&self, work: &Work, surroundings: &mut Surroundings) -> Option<Verdict> {
        let Revision::Template { uid, generation, overrides } = work.revision else { return None };
        let sent = work.report.resources.first()?.sent();
        let share = self.binding.clusters.as_ref()?.get(&work.cluster).copied().flatten();
        // An override applies after the share, and may change it.
        let has_another_share =
            overrides.is_none() && sent.replicas.zip(share).is_some_and(|(sent, share)| sent != share);
        let is_of_another_template = uid.zip(self.binding.template_uid).is_some_and(|(sent, bound)| sent != bound);
        let lacks_an_edit = self.template.is_some_and(|template| {
            let has_another_stamp =
                template.revision != sent.revision && (template.revision.is_some() || overrides.is_none());
            has_another_stamp || self.is_older(template, work, uid, generation, surroundings)
        });
        let lacking = if has_another_share || is_of_another_template || lacks_an_edit {
            "template"
        } else if self.overrides_for(work, surroundings).is_some_and(|wanted| wanted != overrides) {
            "overrides"
        } else {
            return None;
        };
        let advice = match &self.binding.policy {
            _ if self.binding.is_suspended => "dispatching is suspended",
            None if self.binding.required_by.is_empty() && surroundings.has(kinds::POLICIES) => {
                "no policy selects it any more"
            }
            _ => "if this lasts, look for a failed override in the binding's Events",
        };
        Some(Verdict::progressing(Reason::AwaitingRender, format!("its Work lacks the latest {lacking}; {advice}")))
    }

    fn is_older(
        &self,
        template: &Template,
        work: &Work,
        uid: Option<Digest>,
        generation: Option<i64>,
        surroundings: &mut Surroundings,
    ) -> bool {
        let is_edited_since = template.edited_at > work.report.sent_at;
        // Under a Lazy policy, Karmada's own writes to a template are meant to reach no work.
        if self.is_lazy() && !is_edited_since {
            return false;
        }
        match generation.filter(|_| template.generation > 0) {
            // A template that was created again counts from 1.
            Some(sent) if uid.is_some_and(|uid| uid != template.uid) => sent != template.generation,
            Some(sent) => sent < template.generation,
            None if template.generation > 0 || self.binding.template_version.is_empty() => false,
            None if template.version != self.binding.template_version => {
                !template.has_status || template.edited_at > self.binding.made_at
            }
            // The binding has the edit. It may change nothing in the work, so this wait has an end.
            None => is_edited_since && template.edited_at.is_some_and(|at| surroundings.timer.is_within(GRACE, at)),
        }
    }

    /// `None` if it cannot be told, and `Some(None)` if there should be none.
    fn overrides_for(&self, work: &Work, surroundings: &Surroundings) -> Option<Option<Digest>> {
        if !surroundings.has(kinds::OVERRIDES) && !surroundings.has(kinds::CLUSTER_OVERRIDES) {
            return None;
        }
        let resource = &self.binding.resource;
        let cluster = surroundings.clusters.get(&Key::new("", &work.cluster))?;
        let labels = self.template.map(|template| &template.labels).or(work.labels.as_deref())?;
        let in_its_namespace =
            self.index.overrides.of(&resource.namespace.to_string()).filter(|_| !resource.namespace.is_empty());
        let policies = self.index.overrides.of(&String::new()).chain(in_its_namespace).map(|(_, policy)| policy);
        let covering = policies.filter(|policy: &&OverridePolicy| policy.covers(resource, labels));
        Some(overrides_digest(covering.flat_map(|policy| policy.entries_for(&work.cluster, cluster))))
    }
}
