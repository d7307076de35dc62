//! `statusfold wait`.

mod progress;
mod reader;
mod verdict;

use std::time::{Duration, Instant};

use clap::Args;
use futures::future::{join_all, try_join_all};
use jiff::SignedDuration;
use serde_json::Value;

use self::{
    progress::{Judged, Progress},
    reader::{Look, READ_STORED_EVERY, Reader},
    verdict::{Demands, Ending, Judge},
};
use super::{
    args::{Failure, FoldArgs, HubArgs, MemberArgs, ReservedNamespace, namespace},
    next::Commands,
    output,
};
use crate::{
    api::{Text, parse_duration},
    engine::{Asked, Target, WatchScope, parse_selector, selector_from_text},
    report::{printable, revision_text},
    runtime::client::Client,
};

const EXIT_FAILED: u8 = 1;
const EXIT_TIMED_OUT: u8 = 3;
/// What the first look gets at least, so that a short timeout still ends with a verdict.
const FIRST_LOOK: Duration = Duration::from_secs(10);

#[derive(Args)]
#[command(after_help = "Examples:
  statusfold wait shop -n retail --timeout 10m
  statusfold wait -l app=shop -n retail --revision r42 --cluster-selector stage=canary
  statusfold wait gate/shop -n retail --revision r42
  statusfold wait crp/shop --revision r42 --soak 2m --progress-deadline 10m --timeout 15m")]
pub struct Wait {
    /// Applications, such as shop, gate/shop, rollup/shop, mwrs/shop, appset/shop or deployment/web
    #[arg(required_unless_present = "selector", value_name = "NAME")]
    names: Vec<String>,
    /// In place of names: the applications with these labels, such as app=shop
    #[arg(short = 'l', long, conflicts_with = "names", value_parser = selector)]
    selector: Option<TypedSelector>,
    /// Judge only the clusters with these labels, such as stage=canary
    #[arg(long, value_parser = selector, value_name = "SELECTOR")]
    cluster_selector: Option<TypedSelector>,
    /// Feeds that do not count, as Kind/namespace/name or Kind/name. Each part may be *
    #[arg(long, value_delimiter = ',', value_name = "FEEDS")]
    ignore_health: Vec<String>,
    /// Pass only once each member has been read itself, and has its copies
    #[arg(long)]
    confirm: bool,
    /// [default: the context's]
    #[arg(short, long, value_parser = namespace)]
    namespace: Option<String>,
    /// 0 looks once
    #[arg(long, default_value = "5m", value_parser = parse_duration, value_name = "DURATION")]
    timeout: SignedDuration,
    /// Every copy of a feed that has the annotation statusfold.io/revision must have this value
    #[arg(long, value_parser = revision)]
    revision: Option<Text>,
    /// Pass only once it has been Ready for this long without a break
    #[arg(long, value_parser = parse_duration, value_name = "DURATION")]
    soak: Option<SignedDuration>,
    /// Fail, as if Stalled, if it has not passed after this long
    #[arg(long, value_parser = parse_duration, value_name = "DURATION")]
    progress_deadline: Option<SignedDuration>,
    #[command(flatten)]
    fold: FoldArgs,
    #[command(flatten)]
    reserved: ReservedNamespace,
    #[command(flatten)]
    members: MemberArgs,
}

fn revision(text: &str) -> Result<Text, &'static str> {
    revision_text(text).ok_or("expected a revision, and got nothing; is a variable unset?")
}

/// A label selector from the command line.
#[derive(Clone)]
struct TypedSelector {
    text: String,
    /// In the form of an object's field.
    field: Value,
}

fn selector(text: &str) -> Result<TypedSelector, String> {
    let field = selector_from_text(text).map_err(|error| error.to_string())?;
    Ok(TypedSelector { text: text.to_owned(), field })
}

impl Wait {
    pub async fn execute(self, hub: &HubArgs) -> Result<u8, Failure> {
        let started = Instant::now();
        let deadline = started + self.timeout.unsigned_abs();
        let client = hub.connect().await?;
        let patience = if self.timeout.is_zero() { Duration::MAX } else { self.timeout.unsigned_abs().max(FIRST_LOOK) };
        let opened = tokio::time::timeout(patience, self.open(&client)).await;
        let mut readers = opened.map_err(|_| unseen(&format!("it was not listed in {} s", patience.as_secs())))??;
        let mut judges: Vec<Judge> = readers.iter().map(|_| Judge::new(self.demands())).collect();
        let mut progress = Progress::new(Commands::new(hub, &self.fold, &self.reserved, &self.members));
        loop {
            let is_late = Instant::now() >= deadline;
            let mut all_judged = Vec::new();
            let mut is_whole = true;
            for (reader, judge) in readers.iter().zip(&mut judges) {
                match reader.look(&client).await? {
                    Look::Picture(picture, asked) => {
                        let (ending, remark) = judge.look(&picture, asked.as_ref(), started.elapsed(), is_late);
                        all_judged.push(Judged { picture, ending, remark });
                    }
                    Look::Judging if is_late && !self.timeout.is_zero() => {
                        output::print(&format!(
                            "Timed out after {:#}, with a HealthRule still running.\n",
                            self.timeout
                        ))?;
                        return Ok(EXIT_TIMED_OUT);
                    }
                    Look::Judging => is_whole = false,
                    Look::Unseen(cause) if is_late => return Err(unseen(&cause).into()),
                    Look::Unseen(cause) => {
                        is_whole = false;
                        judge.lose_sight();
                        let cause = if cause.is_empty() { "it is being listed again" } else { &cause };
                        progress.say(&format!(
                            "The hub cannot be seen at the moment; retrying: {}\n",
                            printable(cause, 300)
                        ))?;
                    }
                }
            }
            if is_whole {
                progress.show(&all_judged)?;
                if let Some(code) = self.end(&all_judged, is_late, &progress)? {
                    return Ok(code);
                }
            }
            let until = if is_late { Instant::now() + READ_STORED_EVERY } else { deadline };
            let _ = tokio::time::timeout_at(until.into(), join_all(readers.iter_mut().map(Reader::advance))).await;
        }
    }

    fn demands(&self) -> Demands {
        Demands {
            revision: self.revision.clone(),
            soak: self.soak.map(SignedDuration::unsigned_abs),
            progress_deadline: self.progress_deadline.map(SignedDuration::unsigned_abs),
        }
    }

    /// The exit code, once there is one. The wait passes when all applications do at one moment, and fails when one fails.
    fn end(&self, all_judged: &[Judged], is_late: bool, progress: &Progress) -> Result<Option<u8>, Failure> {
        for Judged { picture, ending, .. } in all_judged {
            if let Some(Ending::Failed(words)) = ending {
                progress.end(words, picture)?;
                return Ok(Some(EXIT_FAILED));
            }
        }
        match all_judged.iter().find(|judged| judged.ending != Some(Ending::Passed)) {
            None => Ok(Some(0)),
            Some(waiting) if is_late => {
                progress.end(&format!("Timed out after {:#}.", self.timeout), &waiting.picture)?;
                Ok(Some(EXIT_TIMED_OUT))
            }
            Some(_) => Ok(None),
        }
    }

    async fn open(&self, client: &Client) -> Result<Vec<Reader>, Failure> {
        let namespace = self.namespace.as_deref().unwrap_or(client.namespace());
        let mut setup = self.fold.setup(WatchScope::whole_hub(), self.reserved.options());
        setup.config.asked = Asked {
            revision: self.revision.clone(),
            is_overview: false,
            must_confirm: self.confirm,
            cluster_selector: self.cluster_selector.as_ref().map(|typed| parse_selector(&typed.field)).transpose()?,
            ignore_health: (!self.ignore_health.is_empty()).then(|| self.ignore_health.join(",")),
        };
        let access = self.members.open(&mut setup)?;
        if let Some(TypedSelector { text, field }) = &self.selector {
            let target = Target::of_selector(namespace, text);
            return Ok(vec![Reader::of_selector(client, target, field, &setup, &access).await?]);
        }
        try_join_all(self.names.iter().map(|name| Reader::of_name(client, name, namespace, &setup, &access))).await
    }
}

fn unseen(cause: &str) -> String {
    format!("timed out while the hub could not be seen: {cause}")
}
