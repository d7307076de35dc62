//! `statusfold wait`.

mod verdict;

use std::time::{Duration, Instant};

use clap::Args;
use jiff::SignedDuration;

use self::verdict::{Ending, Judge, Terms};
use super::{
    args::{Failure, FoldArgs, HubArgs, ReservedNamespace, namespace},
    live::{Live, LiveError},
    name,
    output::{self, Screen},
    stored, view,
};
use crate::{
    api::{Text, parse_duration},
    engine::{Picture, Target, WatchScope},
    report::revision_text,
    runtime::client::Client,
};

const EXIT_FAILED: u8 = 1;
const EXIT_TIMED_OUT: u8 = 3;
/// What the first look gets at least, so that a short timeout still ends with a verdict.
const FIRST_LOOK: Duration = Duration::from_secs(10);
const READ_STORED_EVERY: Duration = Duration::from_millis(400);

#[derive(Args)]
#[command(after_help = "Examples:
  statusfold wait shop -n retail --timeout 10m
  statusfold wait gate/shop -n retail --revision r42
  statusfold wait crp/shop --revision r42 --soak 2m --progress-deadline 10m --timeout 15m")]
pub struct Wait {
    /// An application, such as shop, gate/shop, rollup/shop, mwrs/shop or deployment/web
    name: String,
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
}

fn revision(text: &str) -> Result<Text, &'static str> {
    revision_text(text).ok_or("expected a revision, and got nothing; is a variable unset?")
}

enum Reader {
    Live(Box<Live>, Target),
    /// Only the controller knows how long a gate has soaked, and a pipeline need read nothing else.
    Stored(Target),
}

impl Wait {
    pub async fn execute(self, hub: &HubArgs) -> Result<u8, Failure> {
        let started = Instant::now();
        let deadline = started + self.timeout.unsigned_abs();
        let client = hub.connect().await?;
        let patience = if self.timeout.is_zero() { Duration::MAX } else { self.timeout.unsigned_abs().max(FIRST_LOOK) };
        let unseen = |cause: &str| format!("timed out while the hub could not be seen: {cause}");
        let opened = tokio::time::timeout(patience, self.open(&client)).await;
        let mut reader = opened.map_err(|_| unseen(&format!("it was not listed in {} s", patience.as_secs())))??;

        let [soak, progress_deadline] =
            [self.soak, self.progress_deadline].map(|span| span.map(SignedDuration::unsigned_abs));
        let mut judge = Judge::new(Terms { revision: self.revision.clone(), soak, progress_deadline });
        let mut screen = Screen::new(true);
        let style = output::style(None);
        loop {
            let is_late = Instant::now() >= deadline;
            match reader.look(&client).await? {
                Look::Picture(picture, asked) => {
                    let (ending, remark) = judge.look(&picture, asked.as_ref(), started.elapsed(), is_late);
                    // A closed pipe must not change the verdict, so whether anyone reads is ignored.
                    screen.show(view::progress(&picture, screen.is_live, style) + &remark)?;
                    let (code, words) = match ending {
                        Some(Ending::Passed) => return Ok(0),
                        Some(Ending::Failed(words)) => (Some(EXIT_FAILED), words),
                        None => (is_late.then_some(EXIT_TIMED_OUT), format!("Timed out after {:#}.", self.timeout)),
                    };
                    if let Some(code) = code {
                        output::print(&format!("\n{words}\n\n{}", view::detail(&picture, style)))?;
                        return Ok(code);
                    }
                }
                Look::Judging if is_late && !self.timeout.is_zero() => {
                    output::print(&format!("Timed out after {:#}, with a HealthRule still running.\n", self.timeout))?;
                    return Ok(EXIT_TIMED_OUT);
                }
                Look::Judging => {}
                Look::Unseen(cause) if is_late => return Err(unseen(&cause).into()),
                Look::Unseen(_) => {
                    judge.lose_sight();
                    screen.show("The hub cannot be seen at the moment; retrying.\n".to_owned())?;
                }
            }
            let until = if is_late { Instant::now() + READ_STORED_EVERY } else { deadline };
            let _ = tokio::time::timeout_at(until.into(), reader.advance()).await;
        }
    }

    async fn open(&self, client: &Client) -> Result<Reader, Failure> {
        let targets = name::targets(&self.name, self.namespace.as_deref().unwrap_or(client.namespace()))?;
        let mut setup = self.fold.setup(WatchScope::whole_hub(), self.reserved.options());
        setup.config.revision = self.revision.clone();
        let stored_target = match &targets[..] {
            [target @ Target::Gate(key)] if !key.namespace.is_empty() => target,
            _ => match (Live::open_one(client, &targets, &setup).await, &targets[..]) {
                (Ok((mut live, target)), _) if !live.engine().has_gate_on_events() => {
                    live.follow();
                    return Ok(Reader::Live(Box::new(live), target));
                }
                (Err(error), _) if !error.is_forbidden() => return Err(error.into()),
                (_, [target @ Target::Gate(_)]) => target,
                (Err(error), _) => {
                    let advice = "a pipeline needs no such right: add a StatusGate for the application, and run `statusfold wait gate/NAME`";
                    return Err(format!("{error}; {advice}").into());
                }
                (Ok(_), _) => return Err("only a StatusRollup can read events".into()),
            },
        };
        stored::read(client, stored_target).await?;
        stored::warn_if_frozen(client).await;
        Ok(Reader::Stored(stored_target.clone()))
    }
}

enum Look {
    /// With the revision that a gate's spec asks for.
    Picture(Box<Picture>, Option<Text>),
    /// Users' rules are running on another thread.
    Judging,
    Unseen(String),
}

impl Reader {
    async fn look(&self, client: &Client) -> Result<Look, LiveError> {
        match self {
            Self::Live(live, target) if live.engine().awaits_rules(target) => Ok(Look::Judging),
            Self::Live(live, target) => Ok(match live.picture(target)? {
                Some(picture) => {
                    let gate = live.engine().gate(target);
                    Look::Picture(Box::new(picture), gate.and_then(|gate| gate.release.revision.clone()))
                }
                None => Look::Unseen(live.engine().unreadiness().unwrap_or_default()),
            }),
            Self::Stored(target) => match stored::read(client, target).await {
                Ok((picture, asked)) => Ok(Look::Picture(Box::new(picture), asked)),
                Err(LiveError::Hub(error)) if !matches!(error.code(), Some(401 | 403)) => {
                    Ok(Look::Unseen(error.to_string()))
                }
                Err(error) => Err(error),
            },
        }
    }

    async fn advance(&mut self) {
        match self {
            Self::Live(live, _) => live.advance().await,
            Self::Stored(_) => tokio::time::sleep(READ_STORED_EVERY).await,
        }
    }
}
