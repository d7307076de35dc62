//! An application → its rows, once for all the gates on it.

use std::{collections::HashMap, task::Poll};

use super::{
    application::Application,
    counter,
    hub::{Hub, Request},
    ours,
    publisher::Publisher,
    stage,
    target::Target,
    world::World,
};
use crate::{
    api::Reason,
    fold::{self, Folded, Ledger, Rows, Terms, Tracker},
    report::Report,
};

/// `None` while the application's hub is still being listed.
pub fn assess(hub: &dyn Hub, request: Request, ledger: &Ledger) -> Option<Rows> {
    let world = request.world;
    let mut tracker = Tracker { must_read_again: world.config.asked.must_confirm, ..Tracker::new(ledger, world.now) };
    let Poll::Ready(mut view) = world.watches.inputs([ours::RULES]).limit(|| hub.view(request, &mut tracker)) else {
        return None;
    };
    for member in &mut view.fleet.members {
        member.route = world.config.routes.to(&member.cluster, || hub.way_to(&member.cluster));
    }
    let mut rows = fold::assess(view, tracker, world.rules, world.sightings);
    if rows.fleet.blocker.as_ref().is_some_and(|blocker| blocker.reason == Reason::SourceUnavailable) {
        // The marks of copies that we cannot see are still needed.
        rows.ledger.marks = ledger.marks.clone();
    }
    Some(rows)
}

/// The application's own status. `None` if it does not exist, or its hub is still being listed.
pub fn fold_application(
    hub: &dyn Hub,
    application: &Application,
    world: World,
    publisher: &Publisher,
) -> Option<Folded> {
    let found = hub.find(application, world)?;
    let memory = publisher.get(&Target::Application(application.clone()));
    let mut rows = assess(hub, Request::new(application, world), &memory.ledger)?;
    if let Some(selector) = &world.config.asked.cluster_selector {
        stage::keep(&mut rows, selector, &[hub]);
    }
    let remarks = hub.remarks(application, &memory.status, world);
    let terms = Terms {
        generation: memory.generation(),
        remark: remarks.remark,
        conditions: remarks.conditions,
        room: memory.room(world.now),
        ..world.config.terms(&found.annotations)
    };
    Some(fold::conclude(rows, &terms, memory.basis(world)))
}

/// What the gates on one application share.
#[derive(Default)]
pub struct Shared {
    /// Only of applications that store no ledger themselves.
    ledgers: HashMap<Application, Ledger>,
    /// Of each application that has several gates, until it changes.
    rows: HashMap<Application, Rows>,
}

impl Shared {
    pub fn ledger(&self, application: &Application) -> Option<&Ledger> {
        self.ledgers.get(application)
    }

    pub fn rows(&self, application: &Application, world: World) -> Option<Rows> {
        self.rows.get(application)?.at(world.now)
    }

    pub fn keep(&mut self, application: &Application, rows: &Rows, gates: usize) {
        if !application.has_stored_status() {
            self.ledgers.insert(application.clone(), rows.ledger.clone().compacted());
        }
        if gates > 1 {
            self.rows.insert(application.clone(), rows.clone());
        }
    }

    pub fn invalidate(&mut self, application: &Application) {
        self.rows.remove(application);
    }

    /// The application's last gate is gone.
    pub fn release(&mut self, application: &Application) {
        self.ledgers.remove(application);
        self.rows.remove(application);
    }

    pub fn note_replaced(&mut self, application: &Application, report: &Report) {
        if let Some(ledger) = self.ledgers.get_mut(application) {
            counter::note_replaced(ledger, report);
        }
    }
}
