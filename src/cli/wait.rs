//! `statusfold wait`.

use std::time::{Duration, Instant};

use clap::Args;
use jiff::SignedDuration;

use super::{
    Failure, HubArgs, ReservedNamespace, StallAfter, duration,
    live::{self, Live},
    namespace,
    output::{self, Screen},
    view,
};
use crate::{api::status::State, fold::Settings};

const EXIT_STALLED: u8 = 1;
const EXIT_TIMED_OUT: u8 = 3;
/// What the first look gets at least, so that a short timeout still ends with a verdict.
const FIRST_LOOK: Duration = Duration::from_secs(10);

#[derive(Args)]
#[command(after_help = "Examples:
  statusfold wait shop -n retail --timeout 10m
  statusfold wait rollup/shop --stall-after 1m")]
pub struct Wait {
    /// A Subscription, or rollup/NAME
    name: String,
    /// [default: the context's]
    #[arg(short, long, value_parser = namespace)]
    namespace: Option<String>,
    /// 0 looks once
    #[arg(long, default_value = "5m", value_parser = duration, value_name = "DURATION")]
    timeout: SignedDuration,
    #[command(flatten)]
    stall: StallAfter,
    #[command(flatten)]
    reserved: ReservedNamespace,
}

impl Wait {
    pub async fn execute(self, hub: &HubArgs) -> Result<u8, Failure> {
        let deadline = Instant::now() + self.timeout.unsigned_abs();
        let hub = hub.connect().await?;
        let namespace = self.namespace.unwrap_or_else(|| hub.namespace().to_owned());
        let target = live::target(&self.name, &namespace)?;
        let settings = Settings { stall_after: self.stall.stall_after, is_strict: true, ..Settings::default() };
        let first_look = Live::open(hub, Some(&target), Some(&namespace), self.reserved.reserved_namespace, settings);
        let patience = if self.timeout.is_zero() { Duration::MAX } else { self.timeout.unsigned_abs().max(FIRST_LOOK) };
        let unseen = |cause: &str| format!("timed out while the hub could not be seen: {cause}");
        let mut live = tokio::time::timeout(patience, first_look)
            .await
            .map_err(|_| unseen(&format!("it was not listed in {} s", patience.as_secs())))??;
        let mut screen = Screen::new(true);
        loop {
            let (picture, style) = (live.picture(&target)?, output::style(None));
            let is_late = Instant::now() >= deadline;
            let Some(picture) = picture else {
                if is_late {
                    return Err(unseen(&live.engine().unreadiness().unwrap_or_default()).into());
                }
                screen.show("The hub cannot be seen at the moment; retrying.\n".to_owned())?;
                live.advance().await;
                continue;
            };
            // A closed pipe must not change the verdict, so whether anyone reads is ignored.
            screen.show(view::progress(&picture, screen.is_live, style))?;
            let (code, ending) = match picture.status.state() {
                Some(State::Ready) => return Ok(0),
                Some(State::Stalled) => (EXIT_STALLED, "Stalled.".to_owned()),
                _ if is_late => (EXIT_TIMED_OUT, format!("Timed out after {:#}.", self.timeout)),
                _ => {
                    let _ = tokio::time::timeout_at(deadline.into(), live.advance()).await;
                    continue;
                }
            };
            output::print(&format!("\n{ending}\n\n{}", view::detail(&picture, style)))?;
            return Ok(code);
        }
    }
}
