//! The command line: one file per command, and what they share.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "commands read the clock and files")]

mod args;
mod completions;
mod crds;
mod doctor;
mod drift;
mod dump;
mod feedback;
mod files;
mod fold;
mod health;
mod live;
mod manifests;
mod name;
mod next;
mod outline;
mod output;
mod overview;
mod rules;
mod run;
mod status;
mod stored;
mod ui;
mod view;
mod wait;
mod writers;

use std::{ffi::OsString, io::Write, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::args::{Failure, HubArgs};
use crate::report::printable;

/// Folds each cluster's report into one true status on the hub of a multi-cluster fleet.
#[derive(Parser)]
#[command(name = "statusfold", version)]
#[command(after_help = "Examples:
  statusfold status -A                 Every application
  statusfold status shop -n retail     Which clusters are wrong, and why
  statusfold wait shop --timeout 10m   Gate a pipeline
  statusfold doctor                    Check the hub's set-up")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    hub: HubArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Run the controller
    Run(run::Run),
    /// Install or print the CRDs
    #[command(subcommand)]
    Crds(crds::Crds),
    /// Show feeds and clusters, worst first, folded from the live hub
    Status(status::Status),
    /// Wait until ready. Exit 0 ready, 1 stalled or overtaken, 3 timed out, 2 any other error
    Wait(wait::Wait),
    /// Serve a read-only page of the whole fleet, on this machine only
    Ui(ui::Ui),
    /// Fold saved objects, with no hub
    Fold(fold::Fold),
    /// Show the health of each saved object
    Health(health::Health),
    /// Print the feedback rules that make an OCM work's health verifiable
    Feedback(feedback::Feedback),
    /// Wrap plain objects in Clusternet's Manifests, to keep them in Git
    Manifests(manifests::Manifests),
    /// Make HealthRules from Argo CD's health checks
    #[command(subcommand)]
    Rules(rules::RulesCommand),
    /// Find what on this hub stops status from being right. Exit 1 if anything does
    Doctor(doctor::Doctor),
    /// Print a shell's completion script
    Completions(completions::Completions),
}

/// Runs the program. The first argument is its name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let Cli { command, hub } = match parse(arguments.into_iter().collect()) {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            return ExitCode::from(if usage.use_stderr() { 2 } else { 0 });
        }
    };
    match execute(command, &hub) {
        Ok(code) => ExitCode::from(code),
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {}", printable(&error.to_string(), 2048));
            ExitCode::from(2)
        }
    }
}

fn parse(arguments: Vec<OsString>) -> Result<Cli, clap::Error> {
    let is_plugin = arguments.first().is_some_and(|program| next::is_kubectl_plugin(program));
    let command = if is_plugin { Cli::command().bin_name(next::AS_PLUGIN) } else { Cli::command() };
    Cli::from_arg_matches(&command.try_get_matches_from(arguments)?)
}

fn execute(command: Command, hub: &HubArgs) -> Result<u8, Failure> {
    // One thread is enough, since the API server is the bottleneck, and costs the least memory.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(16)
        .thread_stack_size(8 << 20)
        .build()?;
    let result = runtime.block_on(async {
        match command {
            Command::Run(run) => run.execute(hub).await,
            Command::Crds(crds) => crds.execute(hub).await,
            Command::Status(status) => status.execute(hub).await,
            Command::Wait(wait) => wait.execute(hub).await,
            Command::Fold(fold) => fold.execute(),
            Command::Health(health) => health.execute(),
            Command::Ui(ui) => ui.execute(hub).await,
            Command::Feedback(feedback) => feedback.execute(hub).await,
            Command::Manifests(manifests) => manifests.execute(),
            Command::Rules(rules) => rules.execute(),
            Command::Doctor(doctor) => doctor.execute(hub).await,
            Command::Completions(completions) => completions.execute(Cli::command()),
        }
    });
    runtime.shutdown_background();
    result
}

#[test]
fn every_command_has_examples_and_each_of_them_parses() {
    let root = Cli::command();
    for command in root.get_subcommands().chain([&root]) {
        let help = command.get_after_help().unwrap_or_else(|| panic!("{command} has no example")).to_string();
        for line in help.lines().skip(1) {
            let example = line[line.find("statusfold ").unwrap()..].split(['|', '>', ')']).next().unwrap();
            let words = example.split("  ").next().unwrap().split_whitespace();
            assert!(parse(words.map(OsString::from).collect()).is_ok(), "{line}");
        }
    }
}
