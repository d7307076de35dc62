//! Every reason that statusfold gives in a row, a condition or an Event. Reasons are public, and are never renamed.

use std::{borrow::Cow, cmp::Ordering, fmt};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Text;

const MAX_CHARS: usize = 64;

macro_rules! reasons {
    ($($name:ident),* $(,)?) => {
        /// `docs/reasons.md` explains each.
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
        pub enum Reason {
            /// A Healthy row usually has none.
            #[default]
            None,
            /// Another system's own reason, passed on.
            Foreign(Text),
            $($name,)*
        }

        impl Reason {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            pub fn as_str(&self) -> &str {
                match self {
                    Self::None => "",
                    Self::Foreign(name) => name,
                    $(Self::$name => stringify!($name),)*
                }
            }
        }
    };
}

reasons! {
    // Of Ready, Reconciling and Stalled, and of Events.
    Healthy, Suspended, Progressing, Unknown, Degraded, Ready, Stalled, TooFewClusters, InvalidAnnotation,
    InvalidSelector, InvalidSpec, TargetMissing, NotScheduled, UnreadableIntent, RevisionNotStamped, Soaking,
    ClusterLeft, NoMatchingWorks, SourceMissing, SourceUnavailable, Resyncing,
    // Of WorkloadStatusSynced.
    Synced, StagedOverride, RenderUnstable, RenderUnpredictable, OtherShard, ManifestMissing, InvalidTemplate,
    WriteRefused, SharedManifest, StatusLeftBehind,
    // Of a HealthRule.
    Compiled, InvalidExpression, Superseded,
    // Of a row: the cluster.
    ClusterNotReady, HeartbeatMissed, ClusterMissing, Unverified, MemberUnreadable, AwaitingConfirmation, MemberDiffers,
    // Of a row: delivery and freshness.
    NotDelivered, AwaitingApply, ApplyFailed, AwaitingRetry, AwaitingSchedule, ReplicasUnscheduled, AwaitingRender,
    AwaitingRollout, AwaitingReport, RevisionUnconfirmed, ReportLost, RevisionUnverifiable, AwaitingRevision, AwaitingSnapshot,
    WorkComplete, OutOfSync, NothingRendered, ChartNotFound, AwaitingStatus, SuspendDispatching,
    // Of a row: the report.
    UnreadableReport, IncompleteReport, NoFeedback, StatusFeedbackSyncFailed, NotTrackable, StatusTrimmed, ReportOnly,
    SourceUnsure, NoStatus, NeverApplied, NoRule, RuleFailed, Trusted,
    // Of a row: the resource's own health.
    RollingOut, ReplicasUnavailable, ReplicasSurplus, NoReplicasAvailable, ReplicaFailure, ProgressDeadlineExceeded,
    Paused, Terminating, JobRunning, JobFailed, LastRunFailed, PodPending, PodFailed, ContainerFailing, Unschedulable,
    AwaitingAddress, VolumeUnbound, VolumeLost, AwaitingAutoscaler, AutoscalerFailing, BudgetFailing, NotAvailable,
    NotEstablished, DefinitionRefused, ReleasePending, ReleaseUnknown, ReleaseFailed, StatusNotReady, StatusFailed,
}

impl Reason {
    /// From a stored status or from a cluster. Only letters and digits are kept.
    pub fn parse(text: &str) -> Self {
        let name: String = text.chars().filter(char::is_ascii_alphanumeric).take(MAX_CHARS).collect();
        match Self::ALL.iter().find(|known| known.as_str() == name) {
            Some(known) => known.clone(),
            None if name.is_empty() => Self::None,
            None => Self::Foreign(name.into()),
        }
    }

    /// Whether every resource that was sent together has it, so that none of them is to blame by itself.
    pub fn is_about_a_whole_delivery(&self) -> bool {
        matches!(self, Self::ApplyFailed | Self::AwaitingRetry)
    }

    /// Whether this says only that we cannot tell, so that `trust-source` may take the source's word.
    pub fn is_lack_of_proof(&self) -> bool {
        matches!(
            self,
            Self::IncompleteReport
                | Self::NoFeedback
                | Self::NotTrackable
                | Self::StatusTrimmed
                | Self::NoRule
                | Self::RevisionUnverifiable
        )
    }

    /// Whether a Healthy row with this reason is worth showing.
    pub fn is_a_remark(&self) -> bool {
        matches!(self, Self::Trusted | Self::LastRunFailed)
    }

    /// Whether this only repeats the worst health of the rows, rather than name a fault of the whole object.
    pub fn is_a_health(&self) -> bool {
        matches!(self, Self::Healthy | Self::Suspended | Self::Progressing | Self::Unknown | Self::Degraded)
    }
}

/// By name, so that the order of the list above never shows in a status.
impl Ord for Reason {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl PartialOrd for Reason {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Reason {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::parse(&String::deserialize(deserializer)?))
    }
}

/// A plain string, since other systems' reasons are passed on.
impl JsonSchema for Reason {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Reason".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}

#[test]
fn the_manual_lists_exactly_these_reasons() {
    use std::collections::BTreeSet;

    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reasons.md")).unwrap();
    let first_cells = manual.lines().filter(|line| line.starts_with("| `")).filter_map(|line| line.split('|').nth(1));
    let listed: BTreeSet<&str> = first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    let known: BTreeSet<&str> = Reason::ALL.iter().map(Reason::as_str).collect();
    assert_eq!(listed.symmetric_difference(&known).collect::<Vec<_>>(), [&""; 0]);
}
