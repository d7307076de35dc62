//! Flagger keeps its target at zero replicas, and looks for a new spec about once a minute. Until it has, its Canary's
//! good word is about the release before, and no pod has run this one.

use super::{Delivery, Feed, MarkKey, Rollout, Slot, Tracker};
use crate::{
    api::{Reason, json::Json},
    report::{Digest, Verdict},
};

/// Why a Canary's status is not about its target's present pods.
pub fn lag(slot: &Slot, feeds: &[Feed], tracker: &mut Tracker) -> Option<Verdict> {
    let canary = slot.delivery()?;
    let id = &canary.resource.sent().id;
    if &*id.kind != "Canary" || id.group() != "flagger.app" {
        return None;
    }
    let named = canary.resource.sent().body()["spec"]["targetRef"].clone();
    let target = feeds.iter().find(|feed| {
        named["kind"] == *feed.id.kind && named["name"] == *feed.id.name && feed.id.namespace == id.namespace
    })?;
    let copy: &Delivery = target.slots.iter().filter(|other| other.member == slot.member).find_map(Slot::delivery)?;
    let status = canary.resource.observation.status()?.value();
    let applied = Some(status["lastAppliedSpec"].text()).filter(|digest| !digest.is_empty())?;
    let now = Rollout { pods: copy.resource.sent().pods?.short(), name: Digest::of(applied).short() };
    tracker.check(MarkKey::of(canary.report, canary.resource), |before, after, _| {
        let lagging = before.proofs.rollout.filter(|known| known.pods != now.pods && known.name == now.name);
        after.proofs.rollout = lagging.or(Some(now));
        lagging.map(|_| {
            Verdict::progressing(Reason::AwaitingReport, "Flagger has not seen the new spec of its target yet")
        })
    })
}
