//! What operators mean by the words in their statuses.

use crate::api::status::Health;

/// Each also matches with one of `ENDINGS`, but not as the start of another word: "errand" is no error.
const FAILING: &str = "fail err error invalid degrade unhealthy broken crash crashloop denied reject refuse forbidden unauthorized \
    exception fatal abort exceed timeout timedout misconfigured misconfiguration conflict unable cannot unschedulable \
    unreachable backoff expired lost missing unsupported stall terminal critical faulted blocked incompatible insufficient \
    cancel cancelled down offline dead disconnected pressure oom evict corrupt mismatch unsatisfied unresolved bad";
const ENDINGS: [&str; 9] = ["", "s", "d", "es", "ed", "ing", "ure", "ures", "ion"];
const WORKING: &str = "pending progress creating provisioning updating upgrading reconciling initializing initialising installing \
    starting waiting awaiting deploying scaling deleting terminating processing syncing building preparing restarting restoring \
    migrating configuring applying issuing queued scheduling rolling stopping recovering resizing bootstrapping unready \
    promoting finalizing pausing resuming importing cloning validating verifying setting warming spinning booting draining launching inprogress outofsync";
const RESTING: &str = "paused suspend hibernate hibernating hibernation stopped halted";
/// These match only as they are.
const GOOD: &str = "ready available healthy running active succeeded successful success successfully complete completed bound \
    established deployed installed synced synchronized reconciled provisioned created ok green online valid applied accepted \
    programmed admitted approved done finished current stable up operational connected configured started passed published enabled \
    serving listening streaming insync uptodate normal steady live alive fulfilled satisfied resolved verified allocated attached";
/// The object has been taken in, which does not say that it runs.
const PRELIMINARY: [&str; 5] = ["Valid", "Accepted", "Admitted", "Approved", "Configured"];
const NEGATING: &str = "no not non never without";

/// `ReconcileError`, `HEALTH_OK` and `in progress` all become lower-case words.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in text.chars().take(512) {
        if c.is_ascii_uppercase() && after_lower {
            spaced.push(' ');
        }
        after_lower = c.is_ascii_lowercase();
        spaced.push(if c.is_ascii_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
    }
    let joined = spaced.replace("timed out", "timedout").replace("back off", "backoff").replace("not found", "missing");
    // Neither of these is down.
    let joined =
        joined.replace("scaling down", "scaling").replace("scaled down", "scaled").replace("scale down", "scale");
    let joined =
        joined.replace("out of sync", "outofsync").replace("out of date", "outofsync").replace("in sync", "insync");
    joined.split_whitespace().map(str::to_owned).collect()
}

fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|entry| entry == word)
}

fn has_stem(words: &[String], stems: &str) -> bool {
    let is_negated = |at: usize| words[..at].iter().rev().take(2).any(|word| is_among(word, NEGATING));
    words.iter().enumerate().any(|(at, word)| {
        stems.split_whitespace().any(|stem| word.strip_prefix(stem).is_some_and(|ending| ENDINGS.contains(&ending)))
            && !is_negated(at)
    })
}

pub fn sounds_failed(text: &str) -> bool {
    has_stem(&words(text), FAILING)
}

/// The health that a phase, a reason or a condition's type speaks of.
pub fn meaning(text: &str) -> Option<Health> {
    let words = words(text);
    let is_good = words.iter().any(|word| is_among(word, GOOD));
    let has_any = |list: &str| words.iter().any(|word| is_among(word, list));
    if has_stem(&words, FAILING) || words == ["red"] {
        Some(Health::Degraded)
    } else if has_stem(&words, RESTING) {
        Some(Health::Suspended)
    } else if has_stem(&words, WORKING)
        || has_any("yellow warn unavailable")
        || (is_good && (has_any("partial partially") || has_any(NEGATING)))
    {
        Some(Health::Progressing)
    } else {
        is_good.then_some(Health::Healthy)
    }
}

pub fn is_preliminary(condition: &str) -> bool {
    PRELIMINARY.contains(&condition)
}

/// Whether a reason says that a part is not meant to be there.
pub fn is_optional(reason: &str) -> bool {
    let words = words(reason).concat();
    let signs = [
        "disabled",
        "notenabled",
        "notconfigured",
        "notrequired",
        "notneeded",
        "notapplicable",
        "skipped",
        "unmanaged",
    ];
    signs.iter().any(|sign| words.contains(sign))
}

/// Whether objects of this kind end, so that "Running" means "not done".
pub fn is_a_run(kind: &str) -> bool {
    let words = words(kind);
    let ends = words
        .last()
        .is_some_and(|last| is_among(last, "job run workflow experiment backup restore migration build test task"));
    ends && !words.iter().any(|word| is_among(word, "cron scheduled scaled"))
}
