//! Which changes of a status deserve an Event.

use kube::runtime::events::{Event, EventType};

use crate::api::status::{Condition, FoldedStatus, Health, READY, STALLED, WORKLOAD_SYNCED};

/// Events mark transitions only, as Warnings when things get worse. A rollout is not worse.
pub fn between(before: &FoldedStatus, after: &FoldedStatus) -> Vec<Event> {
    let trouble = |status: &FoldedStatus| {
        status.summary.as_ref().and_then(|summary| summary.health).filter(|health| *health >= Health::Unknown)
    };
    // A reason that is no health names a fault of the object itself, such as an invalid annotation.
    let fault = |status: &FoldedStatus| {
        let is_routine = |reason: &str| {
            Health::WORST_FIRST.iter().any(|health| health.as_str() == reason)
                || ["Resyncing", "NoMatchingWorks"].contains(&reason)
        };
        status.condition(READY).map(|ready| ready.reason.clone()).filter(|reason| !is_routine(reason))
    };
    let mut events = Vec::new();
    let stage = |status: &FoldedStatus| (status.state(), trouble(status), fault(status));
    if let Some(ready) = after.condition(READY).filter(|_| stage(before) != stage(after)) {
        let has_stalled = after.holds(STALLED) && !before.holds(STALLED);
        let is_worse = has_stalled
            || trouble(after) > trouble(before)
            || (fault(after).is_some() && fault(after) != fault(before));
        let reason = match trouble(after) {
            _ if has_stalled => STALLED,
            Some(health) if ready.holds() && is_worse => health.as_str(),
            _ if ready.holds() => READY,
            _ => &ready.reason,
        };
        // A first status is no transition, and a first start would otherwise make an Event for every object.
        if is_worse || before.state().is_some() {
            events.push(event(is_worse, reason, ready));
        }
    }
    let hold = |status: &FoldedStatus| {
        status.condition(WORKLOAD_SYNCED).filter(|synced| !synced.holds()).map(|synced| synced.reason.clone())
    };
    if let Some(synced) = after.condition(WORKLOAD_SYNCED).filter(|_| hold(before) != hold(after)) {
        // A Subscription is often applied a moment before its feeds.
        events.push(event(!synced.holds() && synced.reason != "ManifestMissing", &synced.reason, synced));
    }
    events
}

fn event(is_worse: bool, reason: &str, condition: &Condition) -> Event {
    Event {
        type_: if is_worse { EventType::Warning } else { EventType::Normal },
        reason: reason.to_owned(),
        note: Some(condition.message.clone()),
        action: "Fold".to_owned(),
        secondary: None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::status::{RECONCILING, Summary};

    fn status(state: &str, health: Health) -> FoldedStatus {
        let condition = |name: &str| Condition {
            type_: name.into(),
            status: if name == state { "True" } else { "False" }.into(),
            reason: health.to_string(),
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
                events.iter().map(|event| format!("{:?} {}", event.type_, event.reason)).collect::<String>(),
                expected
            );
        }
    }
}
