//! Which changes of a status deserve an Event.

use std::{collections::HashSet, time::Duration};

use super::{kinds::HubKind, target::Target};
use crate::{
    api::{
        Reason, Text,
        status::{Condition, FoldedStatus, Health, READY, STALLED, WORKLOAD_SYNCED},
    },
    fold::name_some,
};

pub struct Event {
    pub target: Target,
    pub kind: HubKind,
    pub uid: Text,
    pub transition: Transition,
}

pub struct Transition {
    pub is_warning: bool,
    pub reason: Reason,
    pub message: String,
}

/// Events mark transitions only, as Warnings when things get worse. A rollout is not worse.
pub fn between(before: &FoldedStatus, after: &FoldedStatus) -> Vec<Transition> {
    of_readiness(before, after).into_iter().chain(of_workload_sync(before, after)).collect()
}

pub fn departed(before: &[Text], after: &[Text]) -> Vec<Text> {
    let after: HashSet<&Text> = after.iter().collect();
    before.iter().filter(|name| !after.contains(name)).cloned().collect()
}

/// A cluster that leaves changes no verdict, so only an Event can tell of it.
pub fn of_departure(clusters: &[Text]) -> Option<Transition> {
    let message = format!("no longer meant to run in {}", name_some(clusters));
    (!clusters.is_empty()).then_some(Transition { is_warning: false, reason: Reason::ClusterLeft, message })
}

/// How long it was not Ready, if it has just become so.
pub fn rollout_duration(before: &FoldedStatus, after: &FoldedStatus) -> Option<Duration> {
    let before = before.condition(READY)?;
    let after = after.condition(READY)?;
    let duration = after.last_transition_time.duration_since(before.last_transition_time);
    (after.is_true() && !before.is_true()).then(|| duration.try_into().unwrap_or_default())
}

fn of_readiness(before: &FoldedStatus, after: &FoldedStatus) -> Option<Transition> {
    let ready = after.condition(READY)?;
    if (before.state(), trouble(before), fault(before)) == (after.state(), trouble(after), fault(after)) {
        return None;
    }
    let has_stalled = after.is_true(STALLED) && !before.is_true(STALLED);
    let has_new_fault = fault(after).is_some() && fault(after) != fault(before);
    let is_warning = has_stalled || has_new_fault || trouble(after) > trouble(before);
    // A first status is no transition, and a first start would otherwise make an Event for every object.
    if !is_warning && before.state().is_none() {
        return None;
    }
    let reason = match trouble(after) {
        _ if has_stalled => Reason::Stalled,
        Some(health) if ready.is_true() && is_warning => health.into(),
        _ if ready.is_true() => Reason::Ready,
        _ => ready.reason.clone(),
    };
    Some(Transition { is_warning, reason, message: ready.message.clone() })
}

fn trouble(status: &FoldedStatus) -> Option<Health> {
    status.summary.as_ref()?.health.filter(|health| *health >= Health::Unknown)
}

/// A fault of the object itself, such as an invalid annotation.
fn fault(status: &FoldedStatus) -> Option<&Reason> {
    let reason = &status.condition(READY)?.reason;
    let is_routine = reason.is_a_health()
        || matches!(
            reason,
            Reason::Resyncing
                | Reason::NoMatchingWorks
                | Reason::Soaking
                | Reason::AwaitingSchedule
                | Reason::AwaitingRollout
                | Reason::TargetMissing
        );
    if is_routine { None } else { Some(reason) }
}

fn of_workload_sync(before: &FoldedStatus, after: &FoldedStatus) -> Option<Transition> {
    let hold = |synced: &Condition| (!synced.is_true()).then(|| synced.reason.clone());
    let synced = after.condition(WORKLOAD_SYNCED)?;
    if before.condition(WORKLOAD_SYNCED).and_then(hold) == hold(synced) {
        return None;
    }
    // A Subscription is often applied a moment before its feeds.
    let is_warning = !synced.is_true() && !matches!(synced.reason, Reason::ManifestMissing | Reason::AwaitingRender);
    Some(Transition { is_warning, reason: synced.reason.clone(), message: synced.message.clone() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::status::{RECONCILING, Summary};

    fn status(state: &str, health: Health) -> FoldedStatus {
        let condition = |name: &str| Condition {
            type_: name.into(),
            status: if name == state { "True" } else { "False" }.into(),
            reason: health.into(),
            ..Condition::default()
        };
        let summary = Summary { health: Some(health), ..Summary::default() };
        FoldedStatus {
            conditions: vec![condition(READY), condition(state)],
            summary: Some(summary),
            ..FoldedStatus::default()
        }
    }

    #[test]
    fn only_transitions_make_events_and_only_trouble_warns() {
        use Health::*;
        for (before, after, expected) in [
            ((READY, Healthy), (READY, Healthy), ""),
            ((READY, Healthy), (RECONCILING, Progressing), "Normal Progressing"),
            ((RECONCILING, Progressing), (RECONCILING, Suspended), ""),
            ((READY, Healthy), (RECONCILING, Unknown), "Warning Unknown"),
            ((READY, Healthy), (READY, Degraded), "Warning Degraded"),
            ((RECONCILING, Degraded), (STALLED, Degraded), "Warning Stalled"),
            ((STALLED, Degraded), (RECONCILING, Unknown), "Normal Unknown"),
            ((STALLED, Degraded), (READY, Healthy), "Normal Ready"),
        ] {
            let events = between(&status(before.0, before.1), &status(after.0, after.1));
            assert_eq!(
                events
                    .iter()
                    .map(|event| format!("{} {}", if event.is_warning { "Warning" } else { "Normal" }, event.reason))
                    .collect::<String>(),
                expected
            );
        }
    }
}
