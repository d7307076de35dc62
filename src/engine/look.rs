//! What commands may ask of the engine. Looking changes nothing.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;

use super::{
    application::Application,
    assessments::fold_application,
    config::Config,
    finding::Finding,
    gate::Gate,
    inputs::WatchStates,
    inspect,
    kinds::{Role, WatchedKind},
    ours,
    read::Read,
    reconciler::Runs,
    registry::Hubs,
    signal::WatchState,
    state::Engine,
    stored::Stored,
    target::Target,
    watches::Lapse,
};
use crate::{
    api::{HubError, object::Key, status::ResourceId},
    fold::{Confirmation, Folded, Member, Question},
    health::Rules,
    report::Route,
};

/// For questions whose answer does not depend on the time.
const ANY_TIME: Timestamp = Timestamp::UNIX_EPOCH;

impl Engine {
    pub fn hubs(&self) -> &Hubs {
        &self.hubs
    }

    pub fn watch_states(&self) -> &WatchStates {
        &self.watch_states
    }

    pub fn rules(&self) -> &Rules {
        self.rules.compiled()
    }

    pub fn rule_keys(&self) -> impl Iterator<Item = &Key> {
        self.rules.keys()
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// All that gets a folded status: applications that store one, the rollups and gates, then what was discovered.
    pub fn subjects(&self) -> Vec<Target> {
        let applications = self.hubs.iter().flat_map(|hub| self.shown(hub, ANY_TIME)).map(Target::Application);
        let (mut subjects, discovered): (Vec<_>, Vec<_>) = applications.partition(|target| target.kind().is_some());
        subjects.extend(self.gates.iter().map(|(key, _)| Target::Gate(key.clone())));
        subjects.extend(discovered);
        subjects
    }

    pub fn stored(&self, target: &Target) -> Option<&Stored> {
        self.publisher.stored(target)
    }

    pub fn gate(&self, target: &Target) -> Option<&Gate> {
        let Target::Gate(key) = target else { return None };
        self.gates.get(key).map(|entry| &entry.gate)
    }

    /// Whether some rollup is about an event source, to which only the controller is connected.
    /// Whether only its stored status can be shown. Events reach only the controller, and `confirm` needs its routes to
    /// the members, unless this reader was given routes of its own, or asks them itself.
    pub fn needs_the_controller(&self, target: &Target) -> bool {
        let Some(application) = self.applications_behind(target).into_iter().next() else { return false };
        let is_out_of_sight = application.has_stored_status() && !self.config.scope.covers(&application.key.namespace);
        let is_unread = self.hubs.of(application).is_some_and(|hub| !self.reads(hub.info().id));
        let routes = &self.config.routes;
        // A dump has no routes at all, and is folded as it is.
        let lacks_routes = routes.uses_proxy && routes.contexts.is_empty() && !routes.has_token;
        let must_confirm = self.gate(target).is_some_and(|gate| gate.release.must_confirm);
        is_out_of_sight || is_unread || (must_confirm && lacks_routes && !self.config.asked.must_confirm)
    }

    pub fn shows_a_stored_status(&self) -> bool {
        self.gates.iter().any(|(key, _)| self.needs_the_controller(&Target::Gate(key.clone())))
    }

    pub fn id_of(&self, target: &Target) -> ResourceId {
        match target {
            Target::Application(application) => {
                self.hubs.of(application).map_or(target.id(), |hub| hub.id_of(application))
            }
            Target::Gate(_) | Target::Object(..) | Target::Rule(_) => target.id(),
        }
    }

    /// Everything that a command could be asked about.
    pub fn names(&self) -> Vec<(Target, ResourceId)> {
        let parts = self.hubs.iter().flat_map(|hub| hub.nameable(self.world(ANY_TIME))).map(Target::Application);
        self.subjects().into_iter().chain(parts).map(|target| (target.clone(), self.id_of(&target))).collect()
    }

    /// Whether a look at the target would have to run users' rules first.
    pub fn awaits_rules(&self, target: &Target) -> bool {
        self.judgement_for(target, ANY_TIME).is_some()
    }

    pub fn exists(&self, target: &Target) -> bool {
        match target {
            Target::Application(application) => {
                self.hubs.of(application).is_some_and(|hub| hub.find(application, self.world(ANY_TIME)).is_some())
            }
            Target::Gate(_) | Target::Object(..) | Target::Rule(_) => self.stored(target).is_some(),
        }
    }

    /// Whether the target's own object and the rules are current. A fold itself says what else it cannot see.
    pub fn sees(&self, target: &Target) -> bool {
        self.watch_states.inputs(target.kind().into_iter().chain([ours::RULES])).is_current()
    }

    /// Whether the rules are current, and the essential kinds of each hub that stores statuses.
    pub fn sees_the_hub(&self) -> bool {
        let stores = self.hubs.iter().filter(|hub| hub.info().stores_statuses());
        let needed = stores.flat_map(|hub| hub.info().kinds()).filter(|kind| ours::is_essential(kind));
        self.watch_states.inputs(needed.chain([ours::RULES])).is_current()
    }

    /// `None` if there is no such object, or its source has not been heard from yet.
    pub fn fold(&self, target: &Target, now: Timestamp) -> Option<Folded> {
        let world = self.world(now);
        match target {
            Target::Gate(key) => self.gates.fold(key, &self.hubs, world, &self.publisher),
            Target::Application(application) => {
                fold_application(self.hubs.of(application)?, application, world, &self.publisher)
            }
            Target::Object(..) | Target::Rule(_) => None,
        }
    }

    /// Each answers with a `Vec<Difference>`.
    pub fn differences(&self, target: &Target) -> Vec<Read> {
        let of = |application| Some(self.hubs.of(application)?.differences(application, self.world(ANY_TIME)));
        self.applications_behind(target).into_iter().filter_map(of).flatten().collect()
    }

    /// For each member that has a route, a copy that could be read there.
    pub fn trial_reads(&self, now: Timestamp) -> Vec<(Arc<Route>, Read)> {
        let mut reads = BTreeMap::new();
        for folded in self.subjects().iter().filter_map(|target| self.fold(target, now)) {
            let rows = folded.feeds.iter().flat_map(|feed| &feed.rows);
            for row in rows.filter(|row| row.confirmation != Confirmation::NotAsked) {
                let (Some(route), Some(sent)) = (&folded.fleet.members[row.member].route, &row.sent) else { continue };
                let question =
                    Question { route: route.clone(), about: Some((sent.clone(), row.occasion)), is_lasting: false };
                reads.entry(route.clone()).or_insert_with(|| inspect::read(question, self.rules()));
            }
        }
        reads.into_iter().collect()
    }

    /// The members of any application to which there is no route.
    pub fn unrouted_members(&self, now: Timestamp) -> Vec<Member> {
        let subjects = self.subjects();
        let folds = subjects.iter().filter_map(|target| self.fold(target, now));
        let members = folds.flat_map(|folded| folded.fleet.members);
        members.filter(|member| member.route.is_none()).collect()
    }

    /// What each hub finds wrong with its own objects.
    pub fn findings(&self, now: Timestamp) -> Vec<Finding> {
        let mut found = Vec::new();
        for hub in self.hubs.iter() {
            let with_status = |application: Application| {
                let status = self.picture(&Target::Application(application.clone()), now)?.status;
                Some((application, status))
            };
            let statuses: Vec<_> = self.shown(hub, now).into_iter().filter_map(with_status).collect();
            found.extend(hub.findings(&statuses, self.world(now), &self.publisher));
        }
        found
    }

    /// Whether every watch has listed or failed, and all that follows from the lists has been read.
    pub fn has_settled(&self) -> bool {
        let is_reading =
            self.reads_in_flight > 0 || self.lanes.has_waiting(|reconciler| reconciler.runs == Runs::Always);
        self.watches.have_settled() && self.dirty.is_empty() && !is_reading
    }

    /// The last error of each watch that has never listed.
    pub fn start_errors(&self) -> impl Iterator<Item = (&WatchedKind, &HubError)> {
        self.watches.start_errors()
    }

    /// Every watched kind that is not current.
    pub fn lapses(&self) -> BTreeMap<WatchedKind, Lapse> {
        self.watches.lapses()
    }

    /// Whether the API server is known to serve the reports of no hub. It takes discovery to know that.
    pub fn is_no_hub(&self) -> bool {
        let mut reports = self.hubs.kinds().filter(|kind| kind.role == Role::Report);
        reports.all(|kind| *self.watch_states.of(kind) == WatchState::NotInstalled)
    }

    /// Whether the kind is always watched, rather than only while a gate or discovery asks for its hub.
    pub fn always_watches(&self, kind: &WatchedKind) -> bool {
        kind.spec.hub.and_then(|id| self.hubs.get(id)).is_none_or(|hub| hub.info().stores_statuses())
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
