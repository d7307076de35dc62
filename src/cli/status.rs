//! `statusfold status`.

use clap::Args;
use jiff::Timestamp;
use serde_json::json;

use super::{
    Failure, HubArgs, ReservedNamespace, StallAfter,
    live::{self, Live},
    namespace,
    output::{self, Format, Screen},
    view,
};
use crate::{
    engine::{Picture, Target},
    fold::Settings,
    hubs::{clusternet::kinds::SUBSCRIPTIONS, kubefleet},
    runtime::client::Client,
};

/// Works read for their differing values, unless the output is wide.
const MAX_WORKS_READ: usize = 10;

#[derive(Args)]
#[command(after_help = "Examples:
  statusfold status -A
  statusfold status shop -n retail --watch
  statusfold status rollup/shop -o json")]
pub struct Status {
    /// A Subscription, or rollup/NAME. Without it, one line for each
    name: Option<String>,
    /// [default: the context's]
    #[arg(short, long, value_parser = namespace)]
    namespace: Option<String>,
    #[arg(short = 'A', long, conflicts_with_all = ["namespace", "name"])]
    all_namespaces: bool,
    /// Keep it up to date
    #[arg(short, long)]
    watch: bool,
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    #[command(flatten)]
    stall: StallAfter,
    #[command(flatten)]
    reserved: ReservedNamespace,
}

impl Status {
    pub async fn execute(self, hub: &HubArgs) -> Result<u8, Failure> {
        let hub = hub.connect().await?;
        let namespace = self.namespace.as_deref().unwrap_or(hub.namespace());
        let target = self.name.as_deref().map(|name| live::target(name, namespace)).transpose()?;
        let settings = Settings { stall_after: self.stall.stall_after, ..Settings::default() };
        let only = if self.all_namespaces { None } else { Some(namespace) };
        let mut live =
            Live::open(hub.clone(), target.as_ref(), only, self.reserved.reserved_namespace.clone(), settings).await?;
        let mut screen = Screen::new(self.watch && self.data_format().is_none());
        let mut values = Values::default();
        loop {
            let text = match &target {
                Some(target) => self.one(&hub, &mut live, target, &mut values).await?,
                None => self.all(&mut live, only, screen.is_live)?,
            };
            let text = match text {
                Some(text) if self.watch && self.output == Some(Format::Yaml) => format!("---\n{text}"),
                Some(text) if self.watch && !screen.is_live && self.data_format().is_none() => text + "\n",
                Some(text) => text,
                None if !self.watch => return Err("lost sight of the hub while reading it; try again".into()),
                None if self.data_format().is_some() => String::new(),
                None => "The hub cannot be seen at the moment; retrying.\n".to_owned(),
            };
            if !screen.show(text)? || !self.watch {
                return Ok(0);
            }
            live.advance().await;
        }
    }

    fn data_format(&self) -> Option<Format> {
        self.output.filter(|format| *format != Format::Wide)
    }

    async fn one(
        &self,
        hub: &Client,
        live: &mut Live,
        target: &Target,
        values: &mut Values,
    ) -> Result<Option<String>, Failure> {
        let Some(picture) = live.picture(target)? else { return Ok(None) };
        if let Some(format) = self.data_format() {
            return Ok(Some(output::encode(&target.object_with(json!(picture.status)), format)?));
        }
        let style = output::style(self.output);
        values.refresh(hub, live, target, if style.is_wide { usize::MAX } else { MAX_WORKS_READ }).await?;
        Ok(Some(view::detail(&picture, style) + &view::differences(&values.rows, values.unread, style)))
    }

    fn all(&self, live: &mut Live, namespace: Option<&str>, is_live: bool) -> Result<Option<String>, Failure> {
        if !live.engine().sees_inputs_of(SUBSCRIPTIONS) {
            return Ok(None);
        }
        let pictures: Result<Vec<Option<Picture>>, _> =
            live.engine().subjects().iter().map(|target| live.picture(target)).collect();
        let pictures: Vec<Picture> = pictures?.into_iter().flatten().collect();
        // In a log, ages alone must not make a new picture.
        let now = (is_live || !self.watch).then(Timestamp::now);
        Ok(Some(match (self.data_format(), namespace) {
            (Some(format), _) => output::encode(
                &output::list(pictures.iter().map(|p| p.target.object_with(json!(p.status))).collect()),
                format,
            )?,
            (_, Some(namespace)) if pictures.is_empty() => {
                format!("No Subscription in the namespace {namespace}, and no StatusRollup.\n")
            }
            (_, None) if pictures.is_empty() => "No Subscription or StatusRollup.\n".to_owned(),
            _ => view::overview(&pictures, self.all_namespaces, now, output::style(self.output)),
        }))
    }
}

/// KubeFleet's differing values. No status or index holds them, so they are read with the caller's own permissions.
#[derive(Default)]
struct Values {
    rows: Vec<(String, [String; 4])>,
    unread: usize,
    read_at: Option<std::time::Instant>,
}

impl Values {
    async fn refresh(&mut self, hub: &Client, live: &Live, target: &Target, limit: usize) -> Result<(), Failure> {
        if self.read_at.is_some_and(|read_at| read_at.elapsed().as_secs() < 5) {
            return Ok(());
        }
        let Target::Rollup(key) = target else { return Ok(()) };
        let works = live.engine().works_of(key).into_iter();
        let drifted: Vec<_> =
            works.filter(|(_, work)| work.report.resources.iter().any(|resource| resource.drift.is_some())).collect();
        *self = Self {
            rows: Vec::new(),
            unread: drifted.len().saturating_sub(limit),
            read_at: Some(std::time::Instant::now()),
        };
        for (key, work) in drifted.into_iter().take(limit) {
            let object =
                hub.find(&kubefleet::kinds::WORKS.names.path(&key.namespace), &key.name).await?.unwrap_or_default();
            self.rows.extend(
                kubefleet::differing_values(&object).into_iter().map(|values| (work.cluster.to_string(), values)),
            );
        }
        Ok(())
    }
}
