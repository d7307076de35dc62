//! `statusfold fold`.

use std::path::PathBuf;

use clap::Args;
use jiff::Timestamp;

use super::{
    args::{Failure, FoldArgs},
    dump::Dump,
    output::{self, Format},
    view,
};
use crate::{
    engine::{Discovery, WatchScope},
    hubs::Options,
};

#[derive(Args)]
#[command(after_help = "Examples:
  statusfold fold -f dump.yaml
  statusfold fold -f saved/ --now 2026-03-02T10:00:00Z -o json")]
pub struct Fold {
    /// Files or folders of YAML or JSON; - for standard input
    #[arg(short, long, required = true, num_args = 1.., value_name = "PATH")]
    filename: Vec<PathBuf>,
    /// The time to judge heartbeats by, such as 2026-03-02T10:00:00Z [default: the newest in the dump]
    #[arg(long, value_name = "TIME")]
    now: Option<Timestamp>,
    /// Also fold the applications of OCM, KubeFleet, Karmada and Argo CD [default: only where there is nothing else]
    #[arg(long)]
    discover: bool,
    /// The source of saved CloudEvents, for a workName that they give only as an id
    #[arg(long, value_name = "ID")]
    source_id: Option<String>,
    #[command(flatten)]
    fold: FoldArgs,
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
}

impl Fold {
    pub fn execute(self) -> Result<u8, Failure> {
        let discovery = if self.discover { Discovery::On } else { Discovery::AsFallback };
        let options = Options { source_id: self.source_id, ..Options::default() };
        let setup = self.fold.setup(WatchScope { discovery, ..WatchScope::default() }, options);
        let dump = Dump::read(&self.filename, self.now, &setup)?;
        let engine = &dump.snapshot.engine;
        let now = dump.now;
        let pictures = engine.subjects().into_iter().filter_map(|target| engine.picture(&target, now));
        output::print(&match self.output {
            Some(format @ (Format::Json | Format::Yaml)) => {
                output::encode(&output::list(pictures.map(|picture| dump.with_status(&picture)).collect()), format)?
            }
            format => {
                let details: Vec<String> =
                    pictures.map(|picture| view::detail(&picture, output::style(format))).collect();
                format!("As of {now}\n\n{}", details.join("\n"))
            }
        })?;
        Ok(0)
    }
}
