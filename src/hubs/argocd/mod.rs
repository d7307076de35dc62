//! Argo CD. An ApplicationSet makes an Application for each cluster, and one controller on the hub compares each with
//! its cluster. The hub has no manifests, no counts of replicas, and no sign of a dead member.

mod application;
mod checks;
mod kinds;
mod set;
mod status;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use jiff::SignedDuration;

use self::{checks::Settings, set::Set};
use super::works::{EventState, Flat, Intent, Nesting, Owner, Relays, Surroundings, Work, WorkSource, work_change};
use crate::{
    api::{
        Reason,
        gate::Source,
        object::{Key, Labels},
        status::whole_second,
    },
    engine::{Application, ApplicationKind, Change, HubInfo, HubKind, Narrowing, Read, Role, WatchedKind, put},
    fold::{Problem, Timer, name_some},
    report::{Outcome, Verdict, Way},
};

/// `reconciledAt` moves every two to five minutes at the default period.
const LEAST_PATIENCE: SignedDuration = SignedDuration::from_mins(10);
const PERIODS_OF_PATIENCE: i32 = 5;
const USUAL_NAMESPACE: &str = "argocd";

pub enum Reduced {
    Set(Option<Box<Set>>),
    Settings(Option<Settings>),
    Cluster(Option<Labels>),
}

const INFO: &HubInfo = &HubInfo {
    id: kinds::HUB,
    source: Some(Source::ArgoCd),
    kinds: &[
        (kinds::APPLICATIONS, |object, pool| work_change(object.map(|object| application::read(object, pool)), pool)),
        (kinds::SETS, |object, _| Change::new(Reduced::Set(object.map(Set::of).map(Box::new)))),
        (kinds::SETTINGS, |object, _| Change::new(Reduced::Settings(object.and_then(Settings::of)))),
        (kinds::CLUSTER_SECRETS, |object, _| {
            Change::new(Reduced::Cluster(object.map(|object| object.metadata.label_map())))
        }),
    ],
    templates: &[],
    applications: &[kinds::SET, kinds::APPLICATION],
    any_kind: None,
    reconcilers: &[],
    answers_from: None,
};

#[derive(Default)]
pub struct ArgoCd {
    sets: BTreeMap<Key, Set>,
    settings: BTreeMap<Key, Settings>,
    /// The labels of each cluster's Secret.
    clusters: BTreeMap<Key, Labels>,
}

impl ArgoCd {
    /// The settings in the owner's namespace, or else those of the installation that serves every namespace.
    fn settings_for(&self, owner: &Key) -> Option<&Settings> {
        let of = |namespace: &str| self.settings.iter().find(|(key, _)| *key.namespace == *namespace);
        of(&owner.namespace)
            .or(of(USUAL_NAMESPACE))
            .or(self.settings.first_key_value().filter(|_| self.settings.len() == 1))
            .map(|(_, settings)| settings)
    }

    fn of_set(&self, owner: &Application, set: &Set, works: &[&Work]) -> Intent {
        let names: BTreeSet<&str> = works.iter().map(|work| &*work.name).collect();
        let deleted = set.listed.iter().filter(|name| !names.contains(&***name)).count();
        let clusters =
            self.clusters.iter().filter(|(key, _)| key.namespace == owner.key.namespace).map(|(_, labels)| labels);
        let none =
            works.is_empty().then(|| Problem::new(Reason::NotScheduled, format!("{} has no Application", owner.id())));
        let mut intent = Intent {
            clusters: Some(works.iter().map(|work| work.cluster.clone()).collect()),
            shortfall: deleted.max(set.least_applications(clusters).saturating_sub(works.len())),
            blocker: set.problem.clone().or(none),
            ..Intent::unstated()
        };
        for work in works {
            let verdict = if !set.values.iter().all(|value| work.values.binary_search(value).is_ok()) {
                let advice = if set.is_create_only { ", which is create-only; edit the Application" } else { "" };
                Verdict::progressing(
                    Reason::AwaitingRender,
                    format!("{} lacks the last edit of its set{advice}", work.name),
                )
            } else if set.in_no_step.contains(&work.name) && reason_of(work) == Some(&Reason::OutOfSync) {
                let message =
                    format!("no step of the RollingSync matches {}, so it is never synced; add one", work.name);
                Verdict::progressing(Reason::OutOfSync, message)
            } else if set.waiting.contains(&work.name) && reason_of(work) == Some(&Reason::OutOfSync) {
                Verdict::awaiting_rollout()
            } else {
                continue;
            };
            intent.waiting_works.insert(work.name.clone(), verdict);
        }
        intent
    }
}

fn reason_of(work: &Work) -> Option<&Reason> {
    match &work.report.resources.first()?.outcome {
        Outcome::Applied => None,
        Outcome::Pending(verdict)
        | Outcome::Failed(verdict)
        | Outcome::Outdated(verdict)
        | Outcome::Limited(verdict) => Some(&verdict.reason),
    }
}

/// A stopped controller freezes every Application as it is.
fn frozen(work: &Work, settings: Option<&Settings>, timer: &mut Timer) -> Option<Verdict> {
    let period = settings.and_then(|settings| settings.polls_every);
    // Under these, `reconciledAt` stands still although the controller runs.
    let is_explained =
        reason_of(work).is_some_and(|reason| ["Terminating", "InvalidSpecError"].contains(&reason.as_str()));
    let is_polling_off = period.is_some_and(|period| period.is_zero());
    if is_explained || is_polling_off {
        return None;
    }
    let reconciled_at = work.report.reported_at?;
    let patience = period.unwrap_or_default().saturating_mul(PERIODS_OF_PATIENCE).max(LEAST_PATIENCE);
    let message = format!(
        "Argo CD has not looked at {} since {}; check its application controller",
        work.name,
        whole_second(reconciled_at)
    );
    (!timer.is_within(patience, reconciled_at)).then(|| Verdict::unknown(Reason::HeartbeatMissed, message))
}

fn unchecked(work: &Work, settings: Option<&Settings>) -> Option<Verdict> {
    let resources = &work.report.resources.first()?.sent().comparison.as_ref()?.unchecked;
    let resources = resources.iter().filter(|id| !settings.is_some_and(|settings| settings.checks(id)));
    let kinds = Vec::from_iter(resources.map(|id| &*id.kind).collect::<BTreeSet<_>>());
    let message = format!(
        "Argo CD has no health check for {}; add one to argocd-cm, or name it in trust-source",
        name_some(&kinds)
    );
    (!kinds.is_empty()).then(|| Verdict::unknown(Reason::NotTrackable, message))
}

impl WorkSource for ArgoCd {
    type Change = Reduced;
    const INFO: &'static HubInfo = INFO;
    const SELECTION: &'static ApplicationKind = &ApplicationKind::selection(kinds::HUB);
    const RARE_KINDS: &'static [HubKind] = &[];
    const RELAYS: Option<&'static Relays> = None;

    fn apply(&mut self, _: &WatchedKind, key: &Key, change: Reduced) -> Vec<Application> {
        match change {
            Reduced::Set(new) => {
                let old = put(&mut self.sets, key, new.map(|new| *new));
                let is_news = old.as_ref() != self.sets.get(key);
                if is_news { vec![Application { kind: kinds::SET, key: key.clone() }] } else { Vec::new() }
            }
            Reduced::Settings(new) => {
                put(&mut self.settings, key, new);
                self.owners()
            }
            Reduced::Cluster(new) => {
                put(&mut self.clusters, key, new);
                self.owners()
            }
        }
    }

    fn intent(&self, owner: &Application, surroundings: Surroundings) -> Intent {
        let mut intent = match self.sets.get(&owner.key).filter(|_| owner.is(kinds::SET)) {
            Some(set) => self.of_set(owner, set, &surroundings.works),
            None => Intent::unstated(),
        };
        let settings = self.settings_for(&owner.key);
        for work in &surroundings.works {
            if let Some(verdict) = frozen(work, settings, surroundings.timer) {
                intent.waiting_works.insert(work.name.clone(), verdict);
            }
            if let Some(verdict) = unchecked(work, settings) {
                intent.limits.insert(work.cluster.clone(), verdict);
            }
        }
        intent
    }

    fn owners(&self) -> Vec<Application> {
        self.sets.keys().map(|key| Application { kind: kinds::SET, key: key.clone() }).collect()
    }

    fn find(&self, application: &Application) -> Option<Owner<'_>> {
        let set = self.sets.get(&application.key).filter(|_| application.is(kinds::SET))?;
        Some(Owner { created_at: set.created_at, labels: Some(&set.labels) })
    }

    fn nesting(&self) -> &dyn Nesting {
        &Flat
    }

    fn template_kinds(&self) -> Vec<WatchedKind> {
        Vec::new()
    }

    fn narrow(&self, kind: &WatchedKind, application: &Application) -> Vec<Narrowing> {
        let Key { namespace, name } = &application.key;
        if let Role::Settings(name) = kind.spec.role {
            let namespaces = BTreeSet::from([&**namespace, USUAL_NAMESPACE]);
            return namespaces.into_iter().map(|namespace| Narrowing::named(namespace, name)).collect();
        }
        // Only an owner reference ties an Application to its set.
        let is_of_a_set = kind.spec == kinds::APPLICATIONS && application.is(kinds::SET);
        vec![if is_of_a_set { Narrowing::in_namespace(namespace) } else { Narrowing::named(namespace, name) }]
    }

    fn read_differences(&self, _: &Work) -> Option<Read> {
        None
    }

    fn way_to(&self, _: &str) -> Option<Way> {
        None
    }

    fn events(&self) -> Option<&EventState> {
        None
    }
}
