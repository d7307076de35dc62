//! What commands may ask of the engine. Looking changes nothing.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{Config, Engine, Inputs, Target};
use crate::{
    api::{HubError, gate::Source, object::Key, status::ResourceId},
    fold::{Folded, Problem},
    health::Rules,
    hubs::{
        Application, HubKind, Index, Stored,
        gate::Subject,
        rollup::{Scope, Work},
    },
};

impl Engine {
    pub fn index(&self) -> &Index {
        &self.index
    }

    pub fn rules(&self) -> &Rules {
        self.rules.compiled()
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// All that gets a folded status: the Subscriptions, the rollups and gates, then what was discovered.
    pub fn subjects(&self) -> Vec<Target> {
        let subscriptions = self.index.clusternet.subscriptions.keys().cloned().map(Target::Subscription);
        let mut subjects: Vec<Target> =
            subscriptions.chain(self.index.gates.keys().cloned().map(Target::Gate)).collect();
        for source in Source::ALL {
            subjects.extend(self.shown_applications(source).into_iter().map(Target::Application));
        }
        subjects
    }

    pub(super) fn shown_applications(&self, source: Source) -> BTreeSet<Application> {
        let scope = &self.config.scope;
        let mut applications = match &scope.only {
            Some(Target::Application(only)) if only.source() == Some(source) => BTreeSet::from([only.clone()]),
            None if scope.discovers(&self.index) => self.index.applications(source),
            _ => BTreeSet::new(),
        };
        applications
            .retain(|application| scope.shows(application, &self.index) && self.index.find(application).is_some());
        applications
    }

    pub fn stored(&self, target: &Target) -> Option<&Stored> {
        match target {
            Target::Subscription(key) => self.index.clusternet.subscriptions.get(key).map(|found| &found.stored),
            Target::Gate(key) => self.index.gates.get(key).map(|found| &found.stored),
            Target::Rule(key) => self.index.rules.get(key).map(|found| &found.stored),
            Target::Application(_) | Target::Workload(_) => None,
        }
    }

    pub fn id_of(&self, target: &Target) -> ResourceId {
        self.world(Timestamp::default()).id_of(target)
    }

    /// Everything that a command could be asked about.
    pub fn names(&self) -> Vec<(Target, ResourceId)> {
        let templates = self.index.intents(Source::Karmada).owners().into_iter().map(Target::Application);
        self.subjects().into_iter().chain(templates).map(|target| (target.clone(), self.id_of(&target))).collect()
    }

    /// Whether a look at the target would have to run users' rules first.
    pub fn awaits_rules(&self, target: &Target) -> bool {
        self.judgement_for(target).is_some()
    }

    pub fn exists(&self, target: &Target) -> bool {
        match target {
            Target::Application(application) => self.index.find(application).is_some(),
            _ => self.stored(target).is_some(),
        }
    }

    /// Whether everything that the target is folded from is current. Another hub's kinds report on themselves.
    pub fn sees_inputs_of(&self, target: &Target) -> bool {
        let is_seen = self.index.watch_state(target.kind()).is_current() && Inputs::of_rules(&self.index).is_current();
        match self.subscription_behind(target).filter(|key| self.index.clusternet.subscriptions.contains_key(*key)) {
            Some(key) => is_seen && self.sees_clusternet() && !self.predictions.is_fetching(key),
            None => is_seen,
        }
    }

    pub fn sees_clusternet(&self) -> bool {
        Inputs::of_clusternet(&self.index).is_current()
    }

    /// The Subscription that the target is, or is a gate on.
    pub(super) fn subscription_behind<'a>(&'a self, target: &'a Target) -> Option<&'a Key> {
        match (target, self.index.gates.get(target.key()).map(|gate| &gate.subject)) {
            (Target::Subscription(key), _) => Some(key),
            (Target::Gate(_), Some(Subject::Application(application))) if application.source().is_none() => {
                Some(&application.key)
            }
            _ => None,
        }
    }

    /// `None` if there is no such object, or its source has not been heard from yet.
    pub fn fold(&self, target: &Target, now: Timestamp) -> Option<Folded> {
        let world = self.world(now);
        match target {
            Target::Subscription(key) => self.subscriptions.fold(key, &self.workloads, world),
            Target::Gate(key) => {
                self.gates.conclude(key, self.gates.assess(key, &self.applications, &self.subscriptions, world)?, world)
            }
            Target::Application(application) => self.applications.fold(application, &self.subscriptions, world),
            Target::Workload(_) | Target::Rule(_) => None,
        }
    }

    /// Why no Manifest of this Subscription may be written now.
    pub fn hold(&self, key: &Key, now: Timestamp) -> Option<Problem> {
        self.subscriptions.hold(key, self.world(now)).0
    }

    /// The works that a target is folded from.
    pub fn works_of(&self, target: &Target) -> Vec<&Work> {
        let application = match (target, self.index.gates.get(target.key()).map(|gate| &gate.subject)) {
            (Target::Application(application), _) | (Target::Gate(_), Some(Subject::Application(application))) => {
                application
            }
            (Target::Gate(key), Some(Subject::Works(selection))) => {
                let (works, owners) = self.gates.selections.of(key, &self.index);
                let works = works.into_iter().map(|(_, work)| work).collect();
                return Scope::of_selected(&self.index, selection.source, works, owners).works;
            }
            _ => return Vec::new(),
        };
        application
            .source()
            .map(|source| Scope::of_application(&self.index, application, source).works)
            .unwrap_or_default()
    }

    /// Whether every watch has listed or failed, and all that follows from the lists has been read.
    pub fn has_settled(&self) -> bool {
        self.watches.have_settled() && self.dirty.is_empty() && self.predictions.is_idle()
    }

    /// The last error of each watch that has never listed.
    pub fn start_errors(&self) -> impl Iterator<Item = (HubKind, &HubError)> {
        self.watches.start_errors()
    }

    pub fn has_reached_hub(&self) -> bool {
        self.watches.has_any_listed()
    }

    /// Why this process cannot do its job yet, or any more.
    pub fn unreadiness(&self) -> Option<String> {
        self.watches.unreadiness()
    }

    /// Whether something that it needs has been unreadable for long, so that another process may do better.
    pub fn is_blind(&self) -> bool {
        self.watches.has_lost_any()
    }

    /// The objects that have a change that has not been looked at.
    pub fn waiting(&self) -> impl Iterator<Item = &Target> {
        self.lanes.waiting()
    }
}
