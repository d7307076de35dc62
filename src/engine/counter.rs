//! Freshness for a report that does not say which spec it is about.
//!
//! Its marker, usually the member's `observedGeneration`, moves whenever the member sees a new spec. So the ledger
//! keeps the spec and the marker that were last accepted together, and a new spec waits for a new marker.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use crate::{
    api::Reason,
    fold::{FREE_A_REPORT, Freshness, GRACE, Ledger, Mark, MarkKey, Render, Rollout, Timer, Tracker},
    report::{FreshnessCheck, Outcome, Report, Resource, ShortDigest, Verdict},
};

const LOOSE_MARKER_PATIENCE: SignedDuration = SignedDuration::from_mins(5);
const UNDATED_PATIENCE: SignedDuration = SignedDuration::from_secs(15);
pub const UNCONFIRMED_AFTER: SignedDuration = SignedDuration::from_mins(10);
/// For an agent to correct a report that it has just made. The hub's times are cut to the second.
pub const MOMENT: SignedDuration = SignedDuration::from_secs(3);

pub enum Currency {
    Current,
    /// A newer report is expected.
    Old(Verdict),
    /// There is no telling. Bad news is believed, and good news is not.
    Unverifiable(Verdict),
}

/// What the hub knows of a copy's last edit.
#[derive(Clone, Copy)]
pub struct Edit {
    /// Of its template.
    pub at: Option<Timestamp>,
    /// How long to wait where the ledger does not cover the copy, and the hub dates its report before its spec.
    pub patience: SignedDuration,
    /// The time of the report may be that of another resource's news.
    pub shares_report: bool,
}

impl Edit {
    pub const UNDATED: Self = Self { at: None, patience: SignedDuration::ZERO, shares_report: false };
}

pub fn freshness(report: &Report, resource: &Resource, edit: Edit, tracker: &mut Tracker) -> Currency {
    match resource.freshness_check {
        FreshnessCheck::Stated => return Currency::Current,
        FreshnessCheck::NeverUpdated => return of_create_only(report, resource, tracker),
        FreshnessCheck::ByMarker
        | FreshnessCheck::ByLooseMarker
        | FreshnessCheck::ByMarkerAlone
        | FreshnessCheck::StatedEarly => {}
    }
    tracker.check(MarkKey::of(report, resource), |before, after, timer| {
        let proofs = before.proofs;
        let before = before.freshness;
        after.freshness = before.accepted().map_or(before, Freshness::Accepted);
        after.proofs.rollout = proofs.rollout;
        after.proofs.highest = proofs.highest.max(counter_of(resource).unwrap_or(0));
        // After a conflict an agent resends the status that it had read. A recreated object counts from 1 too, so this
        // wait has an end.
        let has_fallen = resource.freshness_check == FreshnessCheck::ByMarker
            && counter_of(resource).is_some_and(|counter| counter < proofs.highest);
        if has_fallen && report.sent_at.is_some_and(|sent_at| timer.is_within(UNCONFIRMED_AFTER, sent_at)) {
            return Currency::Old(resent());
        } else if has_fallen {
            after.proofs.highest = counter_of(resource).unwrap_or(0);
        }
        let Some((spec, marker)) = spec_and_marker(resource) else { return Currency::Current };

        let check = resource.freshness_check;
        let is_first_look = before.spec().is_none();
        let is_new_spec = before.spec() != Some(spec);
        let is_the_report_before =
            before.marker() == Some(marker) || is_of_old_pods(report, resource, proofs.rollout, edit);
        let freshness = if is_first_look && check == FreshnessCheck::ByMarkerAlone {
            after.freshness = Freshness::Undated { marker };
            first_look_at_undated(report, before, marker)
        } else if is_first_look && check == FreshnessCheck::StatedEarly {
            first_look_at_early(report, resource, timer)
        } else if before.is_relapse(spec, marker) && check != FreshnessCheck::StatedEarly {
            wait_since_sent(report, UNCONFIRMED_AFTER, timer)
        } else if !is_first_look && is_new_spec && is_the_report_before {
            wait_for_marker(resource, before, after, timer)
        } else if (is_new_spec || before.marker().is_none()) && report.predates_spec() {
            wait_since_sent(report, edit.patience, timer)
        } else if is_new_spec && may_predate_edit(report, resource, before, proofs.rollout, edit) {
            after.freshness = before.marker().map_or(Freshness::Undated { marker }, |_| after.freshness);
            wait_since_sent(report, UNDATED_PATIENCE, timer)
        } else {
            Currency::Current
        };
        if matches!(freshness, Currency::Current) {
            after.freshness = after.freshness.accepting(spec, marker);
            after.proofs.rollout = rollout_of(resource);
        }
        freshness
    })
}

fn resent() -> Verdict {
    Verdict::awaiting_report().adding(format!("its agent has resent an earlier one. If this lasts, {FREE_A_REPORT}"))
}

/// A Deployment's first status has no counter, which then stands for 0.
fn counter_of(resource: &Resource) -> Option<u64> {
    let counter = resource.observation.status()?.counters.observed_generation.unsigned_abs();
    (counter > 0 || resource.sent().kind.always_observes()).then_some(counter)
}

fn rollout_of(resource: &Resource) -> Option<Rollout> {
    let pods = resource.sent().pods.filter(|_| resource.sent().names_its_rollouts)?;
    Some(Rollout { pods: pods.short(), name: resource.observation.status()?.rollout?.short() })
}

/// The pod template has changed, and the report still names the rollout of the one before.
fn is_of_old_pods(report: &Report, resource: &Resource, accepted: Option<Rollout>, edit: Edit) -> bool {
    let (Some(accepted), Some(reported)) = (accepted, rollout_of(resource)) else { return false };
    // A time later than the report that carries it comes from a clock that is ahead, and shows nothing.
    let has_progressed = resource
        .progressed_at()
        .is_some_and(|at| edit.at.is_some_and(|edited_at| at >= edited_at) && Some(at) <= report.reported_at);
    resource.freshness_check == FreshnessCheck::ByMarker
        && accepted.pods != reported.pods
        && accepted.name == reported.name
        && !has_progressed
}

/// The last progress is dated before an edit that has changed the pods, or may have. The cluster's clock may be behind,
/// so this is only a reason to wait a little.
fn may_predate_edit(
    report: &Report,
    resource: &Resource,
    before: Freshness,
    accepted: Option<Rollout>,
    edit: Edit,
) -> bool {
    let (Some(progressed_at), Some(edited_at), Some(sent_at)) = (resource.progressed_at(), edit.at, report.sent_at)
    else {
        return false;
    };
    if progressed_at >= edited_at || report.generation <= 1 || sent_at.duration_since(edited_at) >= GRACE {
        return false;
    }
    if before.spec().is_some() {
        return accepted.zip(rollout_of(resource)).is_some_and(|(accepted, reported)| accepted.pods != reported.pods);
    }
    let marker = spec_and_marker(resource).map(|(_, marker)| marker);
    let has_moved = before.marker().is_some_and(|seen| Some(seen) != marker);
    !has_moved && (edit.shares_report || !report.follows_spec())
}

fn awaited_if(is_awaited: bool) -> Currency {
    if is_awaited { Currency::Old(Verdict::awaiting_report()) } else { Currency::Current }
}

fn wait_since_sent(report: &Report, patience: SignedDuration, timer: &mut Timer) -> Currency {
    awaited_if(report.sent_at.is_some_and(|sent_at| timer.is_within(patience, sent_at)))
}

/// A work that was never edited has only one spec to be about.
fn first_look_at_undated(report: &Report, before: Freshness, marker: ShortDigest) -> Currency {
    let has_moved = before.marker().is_some_and(|seen| seen != marker);
    if report.generation <= 1 || has_moved { Currency::Current } else { Currency::Unverifiable(Verdict::undated()) }
}

fn first_look_at_early(report: &Report, resource: &Resource, timer: &mut Timer) -> Currency {
    let is_just_made = |timer: &mut Timer| report.reported_at.is_some_and(|at| timer.is_within(MOMENT, at));
    awaited_if(is_outdated(resource) || (report.generation > 1 && is_just_made(timer)))
}

fn is_outdated(resource: &Resource) -> bool {
    matches!(resource.outcome, Outcome::Outdated(_) | Outcome::Pending(_))
}

fn wait_for_marker(resource: &Resource, before: Freshness, after: &mut Mark, timer: &mut Timer) -> Currency {
    // The wait is for the feedback to catch up with the agent, so it starts once the agent has applied the spec.
    if resource.freshness_check == FreshnessCheck::StatedEarly && is_outdated(resource) {
        return awaited_if(true);
    }
    let since = before.awaited_since().unwrap_or(timer.now);
    if let Some(accepted) = before.accepted() {
        after.freshness = Freshness::Awaited { accepted, since };
    }
    match resource.freshness_check {
        FreshnessCheck::StatedEarly => awaited_if(timer.is_within(GRACE, since)),
        FreshnessCheck::ByLooseMarker => awaited_if(timer.is_within(LOOSE_MARKER_PATIENCE, since)),
        _ if timer.is_within(UNCONFIRMED_AFTER, since) => awaited_if(true),
        _ => Currency::Old(Verdict::progressing(
            Reason::RevisionUnconfirmed,
            "no report on the new spec for 10 minutes. If the edit changed nothing once defaulted, \
             undo it or make one that does; otherwise check the agent",
        )),
    }
}

/// The cluster keeps the first content that it was sent.
fn of_create_only(report: &Report, resource: &Resource, tracker: &mut Tracker) -> Currency {
    let copy = resource.sent().storable_digest(report.generation).short();
    tracker.check(MarkKey::of(report, resource), |before, after, _| {
        after.render = if report.generation <= 1 { Render::First { copy } } else { before.render };
        if after.render.copy() == Some(copy) {
            return Currency::Current;
        }
        let message = "its updateStrategy is CreateOnly and the work was edited, so the cluster may run the earlier \
                       spec; use the strategy Update, or trust-source";
        Currency::Unverifiable(Verdict::unknown(Reason::RevisionUnverifiable, message))
    })
}

/// Folds are coalesced, so a report can come and go between two of them. This notes the last report before a change
/// of spec, which is the one that later reports must differ from.
pub fn note_replaced(ledger: &mut Ledger, report: &Report) {
    for resource in &report.resources {
        if matches!(resource.freshness_check, FreshnessCheck::Stated | FreshnessCheck::NeverUpdated) {
            continue;
        }
        let Some((spec, marker)) = spec_and_marker(resource) else { continue };
        let mark = Arc::make_mut(ledger.marks.entry(MarkKey::of(report, resource)).or_default());
        let has_fallen = counter_of(resource).is_some_and(|counter| counter < mark.proofs.highest);
        mark.proofs.highest = mark.proofs.highest.max(counter_of(resource).unwrap_or(0));
        if mark.freshness.marker() != Some(marker) && !mark.freshness.is_relapse(spec, marker) && !has_fallen {
            // One from before its spec is about an earlier one, which a rollback may be sending again.
            if resource.freshness_check == FreshnessCheck::ByMarker && report.generation > 1 && !report.follows_spec() {
                mark.freshness = Freshness::Undated { marker };
                mark.proofs.rollout = None;
            } else {
                mark.freshness = mark.freshness.accepting(spec, marker);
                mark.proofs.rollout = rollout_of(resource);
            }
        }
    }
}

fn spec_and_marker(resource: &Resource) -> Option<(ShortDigest, ShortDigest)> {
    let marker = resource.observation.status()?.marker?;
    Some((resource.sent().spec_digest().short(), marker.short()))
}
