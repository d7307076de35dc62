//! The engine's notes → the log and the metrics.

use std::{collections::BTreeSet, sync::Arc};

use super::metrics::Metrics;
use crate::engine::{Event, Note, Role, Skip, Target, WatchedKind, ours::ROLLUPS};

#[derive(Default)]
pub struct Reporter {
    pub metrics: Arc<Metrics>,
    /// For the page: the targets that have been folded since it last looked. `None` collects nothing.
    pub folded: Option<BTreeSet<Target>>,
    has_warned_of_stock_crd: bool,
}

impl Reporter {
    pub fn event(&self, event: &Event) {
        tracing::info!(object = %event.target.key(), reason = %event.transition.reason, "{}", event.transition.message);
    }

    pub fn note(&mut self, note: Note) {
        let metrics = &self.metrics;
        match note {
            Note::Leading(is_leader) => {
                metrics.set_leader(is_leader);
                if is_leader {
                    tracing::info!("leading");
                } else {
                    tracing::warn!("no longer leading; standing by");
                }
            }
            Note::Written(kind, latency) => {
                metrics.count_write(kind, "ok");
                if let Some(latency) = latency {
                    metrics.observe_latency(kind, latency);
                }
            }
            Note::WriteFailed { kind, error, .. } if error.is_conflict() => metrics.count_write(kind, "conflict"),
            Note::WriteFailed { kind, target, error, failures } => {
                metrics.count_write(kind, "error");
                if failures.is_power_of_two() {
                    tracing::warn!(kind = kind.names.kind, object = %target.key(), %error, failures, "a write failed; retrying");
                }
            }
            Note::Skipped(kind, Skip::Held) => metrics.count_skip(kind, "held"),
            Note::Skipped(kind, Skip::Unchanged) => metrics.count_skip(kind, "unchanged"),
            Note::Overwritten { target, is_by_twin } => {
                let is_first = metrics.count_overwrite();
                if is_first && is_by_twin {
                    tracing::warn!(object = %target.key(), "another statusfold, with other flags or another version, overwrites this status; see `statusfold doctor`");
                } else if is_first {
                    tracing::warn!(
                        object = %target.key(),
                        "something else overwrites this status; it is repaired each time. {}See `statusfold doctor`",
                        target.reconciler().if_overwritten
                    );
                }
            }
            Note::StockCrd(kind) => {
                if !std::mem::replace(&mut self.has_warned_of_stock_crd, true) {
                    tracing::warn!(
                        "the CRD {kind} is not extended, so health and conditions are dropped; run `statusfold crds install`"
                    );
                }
            }
            Note::MemberRead(is_answered) => metrics.count_member_read(if is_answered { "ok" } else { "error" }),
            Note::Folded(target) => {
                if let Some(folded) = &mut self.folded {
                    folded.insert(target);
                }
            }
            Note::Gauges(target, gauges) => metrics.applications().set(&target, gauges.as_deref()),
            Note::BecameReady(kind, duration) => metrics.observe_rollout(&kind, duration),
            Note::WatchIsCurrent(kind, is_current) => metrics.set_watch_stale(&kind, !is_current),
            Note::WatchFailed(kind) => metrics.count_watch_error(&kind),
            Note::WatchKeepsFailing(kind, error) => {
                tracing::warn!(%kind, %error, "cannot watch; what depends on it is unverified until it recovers");
            }
            Note::WatchRecovered(kind) => tracing::info!(%kind, "watching again"),
            Note::WatchStopped(kind) => metrics.watch_stopped(&kind),
            Note::NotInstalled(kind) => warn_not_installed(kind),
        }
    }
}

fn warn_not_installed(kind: WatchedKind) {
    if kind.spec.hub.is_some() && kind.spec.role == Role::Subject {
        tracing::info!("the CRD {kind} is not installed, so its hub is not followed");
    } else if kind.spec == ROLLUPS {
        tracing::warn!("statusfold's own CRDs are not installed; run `statusfold crds install`");
    } else {
        tracing::debug!(%kind, "not installed");
    }
}
