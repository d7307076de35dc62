//! `Hub`, once, for whatever sends works.

use std::{collections::BTreeSet, sync::Arc, task::Poll};

use super::{
    parts::Parts,
    selections::Selections,
    source::WorkSource,
    view::view,
    work::{Work, Works},
};
use crate::{
    api::{
        HubError, Reason,
        annotations::Annotations,
        object::Key,
        status::{FoldedStatus, ResourceId},
    },
    engine::{
        Application, Change, Clusters, Collection, Context, Dirty, Finding, Found, Hub, HubInfo, HubKind, Impact,
        Narrowing, Need, Plan, Publisher, Read, Remarks, Request, Role, Selection, Target, Version, WatchState,
        WatchedKind, World, Write, ours::is_essential,
    },
    fold::{Problem, Tracker, View},
    report::{Report, Way},
};

pub struct WorkHub<S> {
    pub(in crate::hubs) source: S,
    pub(in crate::hubs) works: Works,
    selections: Selections,
}

impl<S: WorkSource> WorkHub<S> {
    pub fn new(source: S) -> Self {
        Self { source, works: Works::default(), selections: Selections::default() }
    }

    pub fn works_of(&self, application: &Application, world: World) -> Vec<&Work> {
        self.parts(application, world).works
    }

    fn parts(&self, application: &Application, world: World) -> Parts<'_> {
        if application.is_selection() {
            let (works, owners) = self.selections.of(&application.key, &self.works);
            Parts::of_selected(works, owners, &self.works, &self.source)
        } else if self.find(application, world).is_some() {
            Parts::of_application(application, &self.works, &self.source)
        } else {
            Parts::default()
        }
    }

    fn selection(rollup: &Key) -> Application {
        Application { kind: S::SELECTION, key: rollup.clone() }
    }

    fn put_work(&mut self, key: &Key, new: Option<Arc<Work>>, dirty: &mut Dirty) {
        let old = self.works.put(key, new.clone());
        if old == new {
            return;
        }
        let (before, after) = self.selections.put_work(key, new.as_deref(), &self.source);
        if let Some(gone) = &old {
            dirty
                .answered
                .extend(before.difference(&after).map(|rollup| (Self::selection(rollup), gone.cluster.clone())));
        }
        // A work that comes, goes or has a new spec can add a cluster or a feed.
        let is_only_a_report = matches!((&old, &new), (Some(old), Some(new)) if old.has_the_spec_of(new));
        let impact = if is_only_a_report { Impact::ONE_CLUSTER } else { Impact::Anything };
        for rollup in before.union(&after) {
            dirty.mark_application(Self::selection(rollup), impact);
        }

        let mut owners: Vec<&Application> = old.iter().chain(&new).filter_map(|work| work.owner.as_ref()).collect();
        owners.dedup();
        for owner in owners {
            self.mark_owner(owner, impact, dirty);
        }
        if let (Some(old), Some(new)) = (&old, &new)
            && new.report.is_new_spec_of(&old.report)
        {
            let wholes = old.owner.iter().flat_map(|owner| self.source.nesting().wholes(owner));
            let applications = after.iter().map(Self::selection).chain(wholes);
            dirty.replaced.extend(applications.map(|application| (application, old.report.clone())));
        }
    }

    /// Marks every application that an owner's works are a part of.
    fn mark_owner(&self, owner: &Application, impact: Impact, dirty: &mut Dirty) {
        for whole in self.source.nesting().wholes(owner) {
            // The rollups that select a work itself are marked when it changes.
            if impact == Impact::Anything || whole != *owner {
                for rollup in self.selections.around(&whole, &self.works) {
                    dirty.mark_application(Self::selection(rollup), impact);
                }
            }
            dirty.mark_application(whole, impact);
        }
        for rollup in self.selections.of_owner(owner) {
            dirty.mark_application(Self::selection(rollup), impact);
        }
    }

    /// The kinds without which these owners cannot be judged.
    fn kinds_for<'a>(owners: impl IntoIterator<Item = &'a Application>) -> BTreeSet<HubKind> {
        let of_owners = owners.into_iter().flat_map(|owner| owner.kind.intent_kinds).copied();
        S::INFO.kinds().filter(|kind| is_essential(kind)).chain(of_owners).collect()
    }

    fn all_kinds(&self) -> impl Iterator<Item = WatchedKind> {
        S::INFO.kinds().map(WatchedKind::from).chain(self.source.template_kinds())
    }

    fn collections(&self, kinds: impl Iterator<Item = WatchedKind>, only: Option<&Application>) -> Vec<Collection> {
        let mut collections = Vec::new();
        for kind in kinds {
            let narrowings = match (only, S::RELAYS) {
                (_, Some(relays)) if kind.spec.role == Role::Lease => relays.narrowings(),
                (None, _) if let Role::Settings(name) = kind.spec.role => vec![Narrowing::named("", name)],
                (Some(application), _) => self.source.narrow(&kind, application),
                (None, _) => vec![Narrowing::default()],
            };
            collections.extend(narrowings.into_iter().map(|narrowing| Collection::new(kind.clone(), narrowing)));
        }
        collections
    }

    /// What is wrong with the request as a whole.
    fn objection(&self, request: Request) -> Option<Problem> {
        let selection = self.selections.get(&request.application.key).filter(|_| request.application.is_selection());
        if let Some(Err(error)) = selection.map(|selection| &selection.selector) {
            return Some(Problem::new(Reason::InvalidSelector, format!("the selector is invalid: {error}")));
        }
        if request.listed.is_empty() && self.source.events().is_some_and(|events| events.is_lossy) {
            let message = "the broker dropped answers to a resync, so clusters may be missing; asking again. \
                           If this lasts, name the clusters in spec.clusters, or raise the broker's queue limit";
            return Some(Problem::new(Reason::Resyncing, message));
        }
        let works = S::INFO.kind_for(Role::Report)?;
        let is_absent = *request.world.watches.of(works) == WatchState::NotInstalled;
        is_absent.then(|| Problem::new(Reason::SourceMissing, format!("this hub does not serve {works}")))
    }
}

impl<S: WorkSource> Hub for WorkHub<S> {
    fn info(&self) -> &'static HubInfo {
        S::INFO
    }

    fn watches(&self, need: Need, world: World) -> Vec<Collection> {
        let Some(works) = S::INFO.kind_for(Role::Report) else { return Vec::new() };
        if let Some(events) = self.source.events() {
            let kinds = if events.has_driver { vec![works, events.clusters] } else { Vec::new() };
            return kinds.into_iter().map(Collection::all).collect();
        }
        // The other kinds are watched once the kind of works is served, and stay so if its watch fails later.
        let is_present = || {
            let mut others = S::INFO.kinds().filter(|kind| *kind != works);
            world.watches.has(works) || others.any(|kind| *world.watches.of(kind) != WatchState::Unwatched)
        };
        match need {
            Need::Nothing => Vec::new(),
            Need::IfPresent if !is_present() => vec![Collection::all(works)],
            // A selector can reach owners and dependencies that its labels do not show.
            Need::One(application) if !application.is_selection() => {
                let kinds = Self::kinds_for([application]).into_iter().map(WatchedKind::from);
                let settings =
                    S::INFO.kinds().filter(|kind| matches!(kind.role, Role::Settings(_))).map(WatchedKind::from);
                self.collections(kinds.chain(settings).chain(self.source.template_kinds()), Some(application))
            }
            Need::IfPresent | Need::All | Need::One(_) => self.collections(self.all_kinds(), None),
        }
    }

    fn apply(&mut self, kind: &WatchedKind, key: &Key, change: Change, context: &mut Context) {
        let dirty = &mut *context.dirty;
        let change = match change.take() {
            Ok(work) => return self.put_work(key, work, dirty),
            Err(other) => other,
        };
        let Ok(change) = change.take() else { return };
        let owners = self.source.apply(kind, key, change);
        if self.source.events().is_some() || matches!(kind.spec.role, Role::Settings(_)) {
            dirty.mark_hub(S::INFO.id);
        }
        // An owner can name a kind of template that is not watched yet.
        let has_templates = S::INFO.kind_for(Role::Template).is_some();
        dirty.has_new_needs |= has_templates && kind.spec.role == Role::Intent && !owners.is_empty();
        for owner in owners {
            for rollup in self.selections.put_owner(&owner, &self.source) {
                dirty.mark_application(Self::selection(&rollup), Impact::Anything);
            }
            self.mark_owner(&owner, Impact::Anything, dirty);
        }
    }

    fn select(&mut self, rollup: &Key, selection: Option<&Selection>) -> Option<Application> {
        self.selections.remove(rollup, &self.source);
        self.selections.add(rollup, selection?, &self.works, &self.source);
        Some(Self::selection(rollup))
    }

    fn applications(&self, world: World) -> BTreeSet<Application> {
        let of_works = self.works.by_owner.groups().flatten().cloned();
        let owners = self.source.owners().into_iter().chain(of_works);
        let mut listed: BTreeSet<Application> =
            owners.filter_map(|owner| self.source.nesting().listed_as(&owner)).collect();
        listed.retain(|application| self.find(application, world).is_some());
        listed
    }

    fn nameable(&self, world: World) -> BTreeSet<Application> {
        self.applications(world).into_iter().chain(self.source.owners()).collect()
    }

    fn find(&self, application: &Application, world: World) -> Option<Found<'_>> {
        let is_listed = self.source.nesting().listed_as(application).as_ref() == Some(application);
        let found = |created_at, labels| Found { created_at, labels, is_listed, annotations: Annotations::default() };
        if let Some(owner) = self.source.find(application) {
            return Some(found(owner.created_at, owner.labels));
        }
        // Works stand for their owner only where its own object cannot be seen.
        if application.kind.intent_kinds.first().is_some_and(|kind| world.watches.has(*kind)) {
            return None;
        }
        let first = self.works.of(application).min_by_key(|work| work.created_at)?;
        Some(found(first.created_at, first.labels.as_deref()))
    }

    fn id_of(&self, application: &Application) -> ResourceId {
        self.source.nesting().id(application)
    }

    fn reports(&self, target: &Target, world: World) -> Vec<&Report> {
        let Target::Application(application) = target else { return Vec::new() };
        self.works_of(application, world).into_iter().map(|work| &work.report).collect()
    }

    fn view<'a>(&'a self, request: Request<'a>, tracker: &mut Tracker) -> Poll<View<'a>> {
        let watches = request.world.watches;
        // Any kind of the hub may hold an owner that has no work yet.
        if self.all_kinds().any(|kind| *watches.of(kind) == WatchState::Syncing) {
            return Poll::Pending;
        }
        let parts = self.parts(request.application, request.world);
        let needed = Self::kinds_for(parts.owners.iter().chain([request.application]));
        watches.inputs(needed).limit(|| {
            let mut view = view(&self.source, &self.works, &parts, request, tracker);
            view.fleet.blocker = self.objection(request).or(view.fleet.blocker);
            Poll::Ready(view)
        })
    }

    fn remarks(&self, _: &Application, _: &FoldedStatus, _: World) -> Remarks {
        let may_miss_a_cluster = self.source.events().is_some_and(|events| !events.is_listed);
        let remark = "a cluster that has never spoken is not counted; name the clusters in spec.clusters";
        Remarks { conditions: Vec::new(), remark: may_miss_a_cluster.then(|| remark.to_owned()) }
    }

    fn way_to(&self, cluster: &Key) -> Option<Way> {
        self.source.way_to(&cluster.name)
    }

    fn clusters(&self) -> &Clusters {
        &self.works.clusters
    }

    fn heartbeats_mut(&mut self, role: Role) -> Option<&mut Clusters> {
        match role {
            Role::Cluster => Some(&mut self.works.clusters),
            Role::Lease => Some(&mut self.works.leases),
            _ => None,
        }
    }

    fn differences(&self, application: &Application, world: World) -> Vec<Read> {
        let has_drift = |work: &&Work| work.report.resources.iter().any(|resource| resource.drift.is_some());
        let drifted = self.works_of(application, world).into_iter().filter(has_drift);
        drifted.filter_map(|work| self.source.read_differences(work)).collect()
    }

    fn needed_kinds(&self, application: &Application, world: World, _: &Publisher) -> Vec<HubKind> {
        let owners = self.works_of(application, world).into_iter().filter_map(|work| work.owner.as_ref());
        Self::kinds_for(owners).into_iter().filter(|kind| kind.is_from_api() && !S::RARE_KINDS.contains(kind)).collect()
    }

    fn findings(&self, _: &[(Application, FoldedStatus)], _: World, _: &Publisher) -> Vec<Finding> {
        Vec::new()
    }

    // These hubs have no reconciler of their own.

    fn on_changed(&mut self, _: &Application, _: Impact, _: &mut Dirty) {}

    fn targets(&self) -> Vec<Target> {
        Vec::new()
    }

    fn plan(&mut self, _: &Target, _: &mut Context) -> Plan {
        Plan::gone()
    }

    fn on_read(&mut self, _: Change, _: &mut Context) {}

    fn on_written(&mut self, _: &Write, _: Result<Version, &HubError>, _: &mut Dirty) {}

    fn stand_by(&mut self) {}
}
