//! The application reconciler. It assesses an application once for all the gates on it, and folds the ones that
//! were discovered.

use std::collections::HashMap;

use super::{Effect, Inputs, Plan, Subscriptions, Target, World, memory::Memory};
use crate::{
    api::{Text, annotations::Annotations},
    fold::{self, Assessment, Folded, Ledger, Terms, Tracker},
    hubs::{
        Application, counter,
        rollup::{self, Scope},
    },
    report::Report,
};

#[derive(Default)]
pub struct Applications {
    /// Of each application that has a gate, but for Subscriptions, which keep their own.
    ledgers: HashMap<Application, Ledger>,
    /// Of each that has several gates, until it changes.
    assessments: HashMap<Application, Assessment>,
    discovered: HashMap<Application, Memory>,
}

/// `None` while the application's hub is still being listed.
pub fn assess(
    application: &Application,
    listed: &[Text],
    ledger: &Ledger,
    subscriptions: &Subscriptions,
    world: World,
) -> Option<Assessment> {
    match application.source() {
        Some(source) => {
            assess_works(Scope { listed, ..Scope::of_application(world.index, application, source) }, ledger, world)
        }
        None => subscriptions.assess_for_gate(&application.key, world),
    }
}

pub fn assess_works<'a>(scope: Scope<'a>, ledger: &Ledger, world: World<'a>) -> Option<Assessment> {
    let mut tracker = Tracker::new(ledger, world.now);
    let mut view = rollup::view(world.index, scope, &mut tracker)?;
    Inputs::of_rules(world.index).apply_to(&mut view);
    Some(fold::assess(view, tracker, world.rules))
}

impl Applications {
    pub fn ledger(&self, application: &Application) -> Option<&Ledger> {
        self.ledgers.get(application)
    }

    pub fn shared(&self, application: &Application, world: World) -> Option<Assessment> {
        self.assessments.get(application)?.at(world.now)
    }

    pub fn keep(&mut self, application: &Application, assessment: &Assessment, gates: usize) {
        if application.source().is_some() {
            self.ledgers.insert(application.clone(), assessment.ledger.clone());
        }
        if gates > 1 {
            self.assessments.insert(application.clone(), assessment.clone());
        }
    }

    pub fn invalidate(&mut self, application: &Application) {
        self.assessments.remove(application);
    }

    /// Its last gate is gone.
    pub fn release(&mut self, application: &Application) {
        self.ledgers.remove(application);
        self.assessments.remove(application);
    }

    pub fn note_replaced(&mut self, application: &Application, report: &Report) {
        let of_discovered = self.discovered.get_mut(application).map(|memory| &mut memory.ledger);
        for ledger in self.ledgers.get_mut(application).into_iter().chain(of_discovered) {
            counter::note_replaced(ledger, report);
        }
    }

    pub fn discovered(&self) -> impl Iterator<Item = &Application> {
        self.discovered.keys()
    }

    pub fn fold(&self, application: &Application, subscriptions: &Subscriptions, world: World) -> Option<Folded> {
        let nothing = Memory::default();
        let memory = self.discovered.get(application).unwrap_or(&nothing);
        let assessment = assess(application, &[], &memory.ledger, subscriptions, world)?;
        let terms = Terms { room: fold::MAX_OBJECT_BYTES, ..world.config.terms(&Annotations::default()) };
        Some(fold::conclude(assessment, &terms, memory.basis(world)))
    }

    pub fn plan(
        &mut self,
        application: &Application,
        subscriptions: &Subscriptions,
        world: World,
        effects: &mut Vec<Effect>,
    ) -> Option<Plan> {
        if world.index.find(application).is_none() || !world.config.scope.shows(application, world.index) {
            self.discovered.remove(application);
            return None;
        }
        let Some(folded) = self.fold(application, subscriptions, world) else { return Some(Plan::default()) };
        let memory = self.discovered.entry(application.clone()).or_default();
        Some(memory.remember(folded, &Target::Application(application.clone()), world, effects))
    }
}
