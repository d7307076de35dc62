//! The reads that answer one question: the object, and unless it is well, its ReplicaSet and its pods.

use std::sync::Arc;

use serde_json::Value;

use super::{
    collection::Narrowing,
    kinds::Change,
    read::{Place, Read, Step},
    selector::parse_selector,
};
use crate::{
    api::{
        HubError, Reason, Text,
        json::Json,
        names::{api_path, collection_path},
        status::{Counters, Health, ResourceId},
    },
    fold::{Question, Sight},
    health::{self, Rules},
    report::{Evidence, Kind, Leaves, Likeness, Reading, Route, Sent, Verdict, printable, stamp_in},
};

const DEPLOYMENT_REVISION: &str = "deployment.kubernetes.io/revision";

pub struct Answer {
    pub question: Question,
    /// `None` for a member that was asked only whether it is alive.
    pub result: Result<Option<Sight>, ReadFailure>,
}

pub struct ReadFailure {
    pub cause: Text,
    /// The member, or the way to it, is down, rather than refusing.
    pub is_silence: bool,
}

impl From<HubError> for ReadFailure {
    fn from(error: HubError) -> Self {
        let (cause, is_silence) = match error {
            HubError::Unreachable { cause, .. } => (cause, true),
            HubError::Refused(refusal) => (refusal.message, refusal.code >= 500),
        };
        Self { cause: printable(&cause, 400).into(), is_silence }
    }
}

pub fn read(question: Question, rules: &Rules) -> Read {
    let route = question.route.clone();
    let Some((sent, _)) = question.about.clone() else {
        return get(&route, "/readyz".into(), String::new(), move |answer| {
            Step::Done(Change::new(Answer { question, result: answer.map(|_| None).map_err(ReadFailure::from) }))
        });
    };
    let mut parts: Vec<ResourceId> =
        sent.comparison.iter().flat_map(|comparison| comparison.workloads.iter().rev().cloned()).collect();
    let first = parts.pop().map_or(sent, |id| Arc::new(Sent::named(id)));
    start(Inspection { question, sent: first, parts, worst: Verdict::healthy(), rules: rules.clone() })
}

fn start(inspection: Inspection) -> Read {
    let route = inspection.question.route.clone();
    let id = &inspection.sent.id;
    if !is_safe_in_a_path(id) {
        let cause = "its name cannot be part of a request";
        return get(&route, "/readyz".into(), String::new(), move |_| inspection.fail(HubError::refused(400, cause)));
    }
    if inspection.sent.kind != Kind::Custom {
        let plural = plural_of(&id.kind);
        return inspection.object(plural);
    }
    get(&route, api_path(&id.api_version), String::new(), move |answer| {
        let is_its = |entry: &&Value| entry["kind"] == *inspection.sent.id.kind && !entry["name"].text().contains('/');
        let plural_in = |list: Value| Some(list["resources"].items().iter().find(is_its)?["name"].text().to_owned());
        match answer.map(plural_in) {
            Ok(Some(plural)) => Step::Read(inspection.object(plural)),
            Ok(None) => inspection.fail(HubError::refused(404, "it does not serve this kind")),
            Err(error) => inspection.fail(error),
        }
    })
}

/// A name comes from a manifest, and must not lead the request to another object, least of all a Secret.
fn is_safe_in_a_path(id: &ResourceId) -> bool {
    let is_plain =
        |text: &str| !text.starts_with('.') && text.chars().all(|c| c.is_ascii_alphanumeric() || "-._:".contains(c));
    let names = id.api_version.splitn(2, '/').chain([&*id.kind, &id.namespace, &id.name]);
    names.into_iter().all(is_plain)
        && !id.name.is_empty()
        && (!id.group().is_empty() || plural_of(&id.kind) != "secrets")
}

/// For Kubernetes' own kinds.
fn plural_of(kind: &str) -> String {
    let kind = kind.to_lowercase();
    match kind.strip_suffix('y') {
        Some(stem) => format!("{stem}ies"),
        None if kind.ends_with("ss") => format!("{kind}es"),
        None if kind.ends_with('s') => kind,
        None => format!("{kind}s"),
    }
}

fn get(
    route: &Arc<Route>,
    path: String,
    labels: String,
    then: impl FnOnce(Result<Value, HubError>) -> Step + Send + 'static,
) -> Read {
    Read {
        place: Place::Member(route.clone()),
        path,
        narrowing: Narrowing { labels, ..Narrowing::default() },
        then: Box::new(then),
    }
}

struct Inspection {
    question: Question,
    /// The object that is being read.
    sent: Arc<Sent>,
    /// Where the copy stands for several objects: those that are still to be read, and the worst verdict so far.
    parts: Vec<ResourceId>,
    worst: Verdict,
    rules: Rules,
}

/// What the object alone shows.
struct Appearance {
    verdict: Verdict,
    counters: Counters,
    likeness: Likeness,
}

impl Inspection {
    fn fail(self, error: HubError) -> Step {
        Step::Done(Change::new(Answer { question: self.question, result: Err(error.into()) }))
    }

    fn see(mut self, mut sight: Sight) -> Step {
        if self.question.about.as_ref().is_some_and(|(whole, _)| whole.comparison.is_some()) {
            let verdict = sight.verdict();
            if verdict.health > self.worst.health {
                self.worst = verdict.after(&self.sent.id);
            }
            if let Some(next) = self.parts.pop() {
                return Step::Read(start(Self { sent: Arc::new(Sent::named(next)), ..self }));
            }
            sight = Sight::Has { verdict: self.worst, counters: Counters::default(), is_exact: true };
        }
        Step::Done(Change::new(Answer { question: self.question, result: Ok(Some(sight)) }))
    }

    fn object(self, plural: String) -> Read {
        let id = &self.sent.id;
        let path = format!("{}/{}", collection_path(&id.api_version, &id.namespace, &plural), id.name);
        // A proxy says 404 too, of a cluster or a path.
        let absence = format!("\"{}\" not found", id.name);
        get(&self.question.route.clone(), path, String::new(), move |answer| match answer {
            Ok(object) if object["metadata"]["name"] == *self.sent.id.name => self.compare(&object),
            Ok(_) => self.fail(HubError::refused(502, "its answer is not the object")),
            Err(HubError::Refused(refusal))
                if refusal.code == 404
                    && refusal.message.starts_with(&plural)
                    && refusal.message.ends_with(&absence) =>
            {
                let absent = Verdict::progressing(Reason::MemberDiffers, "the member does not have it");
                let sight = if self.sent.can_expire { Sight::MayHaveExpired(absent) } else { Sight::Lacks(absent) };
                self.see(sight)
            }
            Err(error) => self.fail(error),
        })
    }

    fn compare(self, object: &Value) -> Step {
        let sent = &self.sent;
        let stamp = stamp_in(&object["metadata"]["annotations"]);
        let mut likeness = sent.leaves.as_ref().map_or(Likeness::Same, |leaves| leaves.likeness(&Leaves::of(object)));
        let difference = match (&sent.revision, stamp) {
            (Some(wanted), found) if sent.leaves.is_some() && found.as_ref() != Some(wanted) => {
                Some(format!("the member has revision {}, not {wanted}", found.as_deref().unwrap_or("none")))
            }
            _ => (likeness == Likeness::Different)
                .then(|| "the member has other images or data than were sent".to_owned()),
        };
        if let Some(message) = difference {
            return self.see(Sight::Lacks(Verdict::progressing(Reason::MemberDiffers, message)));
        }
        if let Some(wanted) = sent.replicas
            && let Some(there) = object["spec"]["replicas"].as_i64()
            && there != i64::from(wanted)
        {
            likeness = Likeness::Unsure;
        }
        let counters = match Evidence::of(sent.kind, Reading::Whole(object["status"].clone())) {
            Evidence::Status(status) => status.counters,
            _ => Counters::default(),
        };
        let appearance = Appearance { verdict: health::judge_in_member(object, &self.rules), counters, likeness };
        // Until its controller has seen the spec, the newest pods are those of the revision before.
        let has_pods_to_blame = appearance.verdict.health > Health::Suspended
            && !matches!(appearance.verdict.reason, Reason::AwaitingReport | Reason::Terminating);
        let selector =
            parse_selector(&object["spec"]["selector"]).ok().filter(|_| has_pods_to_blame).map(|all| all.to_string());
        let annotation = |name: &str| object["metadata"]["annotations"][name].text().to_owned();
        match (sent.kind, selector) {
            (Kind::Pod, _) => self.finish(appearance, health::pods::cause(std::slice::from_ref(object))),
            (Kind::Deployment, Some(selector)) => self.replica_set(
                appearance,
                selector,
                object["metadata"]["uid"].clone(),
                annotation(DEPLOYMENT_REVISION),
            ),
            (Kind::StatefulSet, Some(selector)) => {
                let revision = object["status"]["updateRevision"].text();
                self.pods(appearance, format!("{selector},controller-revision-hash={revision}"), None)
            }
            (Kind::DaemonSet, Some(selector)) => {
                let generation = annotation("deprecated.daemonset.template.generation");
                self.pods(appearance, format!("{selector},pod-template-generation={generation}"), None)
            }
            (Kind::Job | Kind::ReplicaSet, Some(selector)) => self.pods(appearance, selector, None),
            _ => self.finish(appearance, None),
        }
    }

    fn replica_set(self, appearance: Appearance, selector: String, owner: Value, revision: String) -> Step {
        let path = collection_path("apps/v1", &self.sent.id.namespace, "replicasets");
        Step::Read(get(&self.question.route.clone(), path, selector.clone(), move |answer| {
            let is_current = |set: &&Value| {
                let metadata = &set["metadata"];
                metadata["annotations"][DEPLOYMENT_REVISION] == *revision
                    && metadata["ownerReferences"].items().iter().any(|its| its["uid"] == owner)
            };
            let list = answer.unwrap_or_default();
            let Some(set) = list["items"].items().iter().find(is_current) else { return self.finish(appearance, None) };
            let refused = Some(set["status"].condition("ReplicaFailure")).filter(|failure| failure.is_true());
            let refused = refused.map(|failure| Verdict::progressing(Reason::ReplicaFailure, failure.explanation()));
            let hash = set["metadata"]["labels"]["pod-template-hash"].text();
            self.pods(appearance, format!("{selector},pod-template-hash={hash}"), refused)
        }))
    }

    fn pods(self, appearance: Appearance, selector: String, without_pods: Option<Verdict>) -> Step {
        let path = collection_path("v1", &self.sent.id.namespace, "pods");
        Step::Read(get(&self.question.route.clone(), path, selector, move |answer| {
            let cause = health::pods::cause(answer.unwrap_or_default()["items"].items());
            self.finish(appearance, cause.or(without_pods))
        }))
    }

    fn finish(self, appearance: Appearance, cause: Option<Verdict>) -> Step {
        let verdict = match cause {
            Some(cause) if cause.health >= appearance.verdict.health => cause,
            Some(cause) => appearance.verdict.adding(&cause.message),
            None => appearance.verdict,
        };
        self.see(match appearance.likeness {
            Likeness::Same => Sight::Has { verdict, counters: appearance.counters, is_exact: true },
            Likeness::Wider => Sight::Has { verdict, counters: appearance.counters, is_exact: false },
            Likeness::Unsure | Likeness::Different => Sight::HasSimilar(verdict),
        })
    }
}
