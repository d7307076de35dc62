//! The hubs that the engine was given, and what can be told from their tables.

use std::any::Any;

use serde_json::Value;

use super::{
    application::{Application, ApplicationKind, TargetRef},
    hub::Hub,
    kinds::{HubId, HubKind, Reduce, Role, WatchedKind},
    ours,
};
use crate::api::names::group_of;

pub struct Hubs(Vec<Box<dyn Hub>>);

impl Hubs {
    pub fn new(hubs: Vec<Box<dyn Hub>>) -> Self {
        Self(hubs)
    }

    pub fn iter(&self) -> impl Iterator<Item = &dyn Hub> {
        self.0.iter().map(AsRef::as_ref)
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Box<dyn Hub>> {
        self.0.iter_mut()
    }

    pub fn get(&self, id: HubId) -> Option<&dyn Hub> {
        self.iter().find(|hub| hub.info().id == id)
    }

    pub(super) fn get_mut(&mut self, id: HubId) -> Option<&mut Box<dyn Hub>> {
        self.iter_mut().find(|hub| hub.info().id == id)
    }

    pub fn of(&self, application: &Application) -> Option<&dyn Hub> {
        self.get(application.kind.hub)
    }

    /// For a command that is about one hub.
    pub fn downcast<H: Hub>(&self) -> Option<&H> {
        self.iter().find_map(|hub| (hub as &dyn Any).downcast_ref())
    }

    fn watched(&self) -> impl Iterator<Item = &'static (HubKind, Reduce)> {
        ours::WATCHED.iter().chain(self.iter().flat_map(|hub| hub.info().kinds))
    }

    /// Every kind that is read from an API server, but for templates.
    pub fn kinds(&self) -> impl Iterator<Item = HubKind> {
        self.watched().map(|(kind, _)| *kind).filter(|kind| kind.is_from_api() && kind.is_watchable())
    }

    pub fn reducer(&self, kind: HubKind) -> Option<Reduce> {
        self.watched().find(|(known, _)| *known == kind).map(|(_, reduce)| *reduce)
    }

    /// What a saved object is. One of a kind that is in no table may be a template.
    pub fn identify(&self, api_version: &str, kind: &str, labels: &Value) -> Option<WatchedKind> {
        let group = group_of(api_version);
        // An object of one of Kubernetes' core kinds is a hub's own only by its label.
        let is_labelled =
            |known: HubKind| known.selector.split_once('=').is_some_and(|(label, value)| labels[label] == value);
        let is_its = |known: &HubKind| {
            known.is_from_api()
                && (known.names.kind, known.names.group) == (kind, group)
                && (!group.is_empty() || is_labelled(known))
        };
        if let Some(known) = self.watched().map(|(known, _)| *known).find(is_its) {
            return Some(known.into());
        }
        let templates = self.iter().find_map(|hub| hub.info().kind_for(Role::Template))?;
        WatchedKind::found(templates, api_version, kind)
    }

    pub fn application_kinds(&self) -> impl Iterator<Item = &'static ApplicationKind> {
        self.iter().flat_map(|hub| hub.info().applications).copied()
    }

    pub fn named_kind(&self, target: &TargetRef) -> Option<&'static ApplicationKind> {
        self.application_kinds().find(|kind| kind.is_named(&target.kind, target.group.as_deref()))
    }

    pub fn resolve(&self, target: &TargetRef) -> Option<Application> {
        match self.named_kind(target) {
            Some(kind) => Some(Application::new(kind, &target.key.namespace, &target.key.name)),
            None => self.resolve_any_kind(target),
        }
    }

    pub fn resolve_any_kind(&self, target: &TargetRef) -> Option<Application> {
        self.iter().find_map(|hub| hub.info().any_kind).map(|resolve| resolve(target))
    }
}
