//! One model of a fleet for every hub, which knows the truth, against the engine itself.
//!
//! `HISTORIES=1000` runs more for each hub. `SEED=7 TRACE=1` prints every write of one.

mod agenda;
mod fleet;
mod history;
mod hubs;
mod member;
mod replica;
mod truth;

use std::ops::Range;

use self::history::History;

const BY_DEFAULT: u64 = 16;

fn number_in(variable: &str) -> Option<u64> {
    std::env::var(variable).ok().map(|number| number.parse().unwrap())
}

fn seeds() -> Range<u64> {
    let first = number_in("SEED");
    let count = number_in("HISTORIES").unwrap_or(if first.is_some() { 1 } else { BY_DEFAULT });
    first.unwrap_or(0)..first.unwrap_or(0) + count
}

fn hub_named(name: &str) -> &'static hubs::Entry {
    hubs::ALL.iter().find(|hub| hub.name == name).unwrap()
}

/// `most_unnamed` is how many of the default histories have a false green with no revision named. It may only fall.
fn simulate(name: &str, most_unnamed: usize) {
    let hub = hub_named(name);
    let mut broken = Vec::new();
    let mut unnamed = Vec::new();
    let mut passes = 0;
    let mut advised = 0;
    let mut with_unnamed = 0;
    for seed in seeds() {
        match History::new(hub, seed).run() {
            Ok(outcome) => {
                passes += outcome.passes;
                advised += usize::from(outcome.has_needed_advice);
                with_unnamed += usize::from(outcome.has_unnamed);
                unnamed.extend(outcome.has_unnamed_false_green.then_some(seed));
            }
            Err(promise) => broken.push(format!("seed {seed} {promise}")),
        }
    }
    println!(
        "{name}: seeds {:?}, {passes} passes, {advised} Ready only by advice, {} of {with_unnamed} falsely green with no revision named",
        seeds(),
        unnamed.len()
    );
    assert!(broken.is_empty(), "{} histories broke a promise:\n{}", broken.len(), broken.join("\n"));
    unnamed.retain(|seed| *seed < BY_DEFAULT);
    assert!(unnamed.len() <= most_unnamed, "{unnamed:?}");
}

#[test]
fn on_clusternet_a_named_revision_is_ready_only_when_it_runs_and_always_in_the_end() {
    simulate("Clusternet", 0);
}

/// The hub has a report that crossed the send, the member says that it lags, and the next read of it hangs.
#[test]
fn a_members_bad_news_is_not_passed_over_when_its_next_read_fails() {
    assert_eq!(History::new(hub_named("Clusternet"), 7398).run().err(), None);
}

/// The report on the first of two edits crosses the second, and the agent then stops while its member rolls out the first.
#[test]
fn the_first_word_of_an_agent_that_stopped_in_a_rollout_does_not_pass_the_next_edit() {
    assert_eq!(History::new(hub_named("Clusternet"), 19616).run().err(), None);
}

#[test]
fn on_ocm_a_named_revision_is_ready_only_when_it_runs_and_always_in_the_end() {
    simulate("OCM", 0);
}

#[test]
fn on_kubefleet_a_named_revision_is_ready_only_when_it_runs_and_always_in_the_end() {
    simulate("KubeFleet", 0);
}

#[test]
fn on_karmada_a_named_revision_is_ready_only_when_it_runs_and_always_in_the_end() {
    simulate("Karmada", 0);
}

#[test]
fn the_controllers_lease_does_not_vouch_for_a_pull_agent_whose_own_is_missing() {
    assert_eq!(History::new(hub_named("Karmada"), 6308).run().err(), None);
}

#[test]
fn on_argo_cd_a_named_revision_is_ready_only_when_it_runs_and_always_in_the_end() {
    simulate("Argo CD", 1);
}
