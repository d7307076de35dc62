//! `statusfold status`.

use std::time::Duration;

use clap::Args;
use jiff::Timestamp;
use serde_json::Value;

use super::{
    args::{Failure, FoldArgs, HubArgs, MemberArgs, ReservedNamespace, namespace},
    drift::Values,
    live::Live,
    name,
    next::Commands,
    output::{self, Format, Screen},
    overview::{NO_HUB, entries},
    stored, view,
    writers::Writers,
};
use crate::{
    engine::{Discovery, Picture, Target, WatchScope, by_cluster},
    runtime::client::Client,
};

#[derive(Args)]
#[command(after_help = "Examples:
  statusfold status -A
  statusfold status shop -n retail --watch
  statusfold status crp/shop -o json
  statusfold status -A --by-cluster
  statusfold status cluster/lima")]
pub struct Status {
    /// An application, such as shop, gate/shop, mwrs/shop or deployment/web; or cluster/NAME. Without it, one line for each
    name: Option<String>,
    /// [default: the context's]
    #[arg(short, long, value_parser = namespace)]
    namespace: Option<String>,
    #[arg(short = 'A', long, conflicts_with_all = ["namespace", "name"])]
    all_namespaces: bool,
    /// Also show the applications of OCM, KubeFleet, Karmada and Argo CD [default: only where there is nothing else]
    #[arg(long)]
    discover: bool,
    /// One line for each cluster
    #[arg(long, conflicts_with = "name")]
    by_cluster: bool,
    /// Keep it up to date
    #[arg(short, long)]
    watch: bool,
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    #[command(flatten)]
    fold: FoldArgs,
    #[command(flatten)]
    reserved: ReservedNamespace,
    #[command(flatten)]
    members: MemberArgs,
}

/// Where the pictures come from.
enum Reader {
    One(Live, Target, Values),
    All(Live),
    /// The caller may read only the objects that hold statuses.
    StoredOne(Target),
    StoredAll,
}

impl Status {
    pub async fn execute(self, hub: &HubArgs) -> Result<u8, Failure> {
        let client = hub.connect().await?;
        let commands = Commands::new(hub, &self.fold, &self.reserved, &self.members);
        let mut reader = self.open(&client, &commands).await?;
        let mut screen = Screen::new(self.watch && self.data_format().is_none());
        loop {
            let text = match self.text(&client, &mut reader, &commands, screen.is_live).await? {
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
            match &mut reader {
                Reader::One(live, ..) | Reader::All(live) => live.advance().await,
                Reader::StoredOne(_) | Reader::StoredAll => tokio::time::sleep(Duration::from_secs(1)).await,
            }
        }
    }

    fn cluster(&self) -> Option<&str> {
        self.name
            .as_deref()?
            .split_once('/')
            .filter(|(kind, _)| ["cluster", "clusters"].contains(kind))
            .map(|(_, name)| name)
    }

    /// Empty for all.
    fn listed_namespace<'a>(&'a self, client: &'a Client) -> &'a str {
        let is_whole_hub = self.all_namespaces || self.by_cluster || self.cluster().is_some();
        self.namespace.as_deref().unwrap_or(if is_whole_hub { "" } else { client.namespace() })
    }

    async fn open(&self, client: &Client, commands: &Commands) -> Result<Reader, Failure> {
        let namespace = self.listed_namespace(client);
        let mut setup = self.fold.setup(WatchScope::whole_hub(), self.reserved.options());
        let access = self.members.open(&mut setup)?;
        let mut reader = if let (Some(name), None) = (&self.name, self.cluster()) {
            let targets = name::targets(name, namespace)?;
            match (Live::open_one(client, &targets, &setup, &access).await, &targets[..]) {
                (Ok((live, target)), _) => Reader::One(live, target, Values::default()),
                (Err(error), [target]) if error.is_forbidden() && target.kind().is_some() => {
                    Reader::StoredOne(target.clone())
                }
                (Err(error), _) => return Err(error.into()),
            }
        } else {
            setup.config.scope.namespaces.extend((!namespace.is_empty()).then(|| namespace.to_owned()));
            setup.config.asked.is_overview = true;
            setup.config.scope.discovery = if self.discover { Discovery::On } else { Discovery::AsFallback };
            match Live::open(client, &setup, &access).await {
                Ok(live) => Reader::All(live),
                Err(error) if error.is_forbidden() && !self.by_cluster && self.name.is_none() => Reader::StoredAll,
                Err(error) => return Err(error.into()),
            }
        };
        if let Reader::One(live, ..) | Reader::All(live) = &mut reader {
            live.ask_members().await;
        }
        let shows_stored = match &reader {
            Reader::StoredOne(_) | Reader::StoredAll => {
                // Someone who may not read these either gets only that error.
                self.text(client, &mut reader, commands, false).await?;
                output::note(
                    "you may not read the clusters' reports, so this is the status that the controller stored",
                );
                true
            }
            Reader::One(live, ..) | Reader::All(live) => {
                for (kind, _) in live.engine().start_errors().filter(|(kind, _)| !live.engine().always_watches(kind)) {
                    output::note(&format!("{kind} cannot be listed, so what depends on it is missing or not Ready"));
                }
                if live.engine().is_no_hub() {
                    output::note(NO_HUB);
                }
                live.engine().shows_a_stored_status()
            }
        };
        if shows_stored {
            Writers::of(client).await.warn_if_frozen(namespace);
        }
        Ok(reader)
    }

    fn data_format(&self) -> Option<Format> {
        self.output.filter(|format| *format != Format::Wide)
    }

    /// `None` while the view of the hub is stale.
    async fn text(
        &self,
        client: &Client,
        reader: &mut Reader,
        commands: &Commands,
        is_live: bool,
    ) -> Result<Option<String>, Failure> {
        let style = output::style(self.output);
        Ok(Some(match reader {
            Reader::One(live, target, values) => {
                let Some(picture) = live.picture(target)? else { return Ok(None) };
                if self.data_format().is_some() {
                    return self.one(&picture).map(Some);
                }
                values.refresh(&live.session, target, style.is_wide).await?;
                let differences = view::differences(&values.rows, values.unread, style);
                self.one(&picture)? + &differences + &view::next_step(&picture, commands, style)
            }
            Reader::StoredOne(target) => self.one(&stored::read(client, target).await?.0)?,
            Reader::All(live) if !live.engine().sees_the_hub() => return Ok(None),
            Reader::All(live) if self.by_cluster || self.name.is_some() => self.clusters(live)?,
            Reader::All(live) => self.all(&live.pictures(), client, is_live)?,
            Reader::StoredAll => {
                let listing = stored::list(client, self.listed_namespace(client)).await?;
                if let Some((_, error)) = listing.failures.into_iter().find(|(_, error)| !error.is_forbidden()) {
                    return Err(error.into());
                }
                self.all(&listing.pictures, client, is_live)?
            }
        }))
    }

    fn one(&self, picture: &Picture) -> Result<String, Failure> {
        match self.data_format() {
            Some(format) => output::encode(&picture.object(), format),
            None => Ok(view::detail(picture, output::style(self.output))),
        }
    }

    fn all(&self, pictures: &[Picture], client: &Client, is_live: bool) -> Result<String, Failure> {
        // In a log, ages alone must not make a new picture.
        let now = (is_live || !self.watch).then(Timestamp::now);
        Ok(match (self.data_format(), self.listed_namespace(client)) {
            (Some(format), _) => output::encode(&output::list(pictures.iter().map(Picture::object).collect()), format)?,
            (None, "") if pictures.is_empty() => "No application.\n".to_owned(),
            (None, namespace) if pictures.is_empty() => {
                format!("No application in the namespace {namespace}; -A shows all.\n")
            }
            (None, _) => view::overview(pictures, self.all_namespaces, now, output::style(self.output)),
        })
    }

    fn clusters(&self, live: &Live) -> Result<String, Failure> {
        let pictures = live.pictures();
        let style = output::style(self.output);
        let clusters =
            by_cluster(&live.engine().known_clusters(), entries(&pictures).iter().map(|entry| entry.picture));
        let Some(name) = self.cluster() else {
            return match self.data_format() {
                Some(format) => output::encode(
                    &output::list(clusters.iter().map(view::cluster_data).collect::<Vec<Value>>()),
                    format,
                ),
                None => Ok(view::cluster_table(&clusters, style)),
            };
        };
        // Two hubs can each have a cluster of this name.
        let named: Vec<_> = clusters.iter().filter(|cluster| *cluster.name == *name).collect();
        if named.is_empty() {
            let nearest =
                clusters.iter().map(|cluster| (strsim::damerau_levenshtein(name, &cluster.name), &cluster.name)).min();
            let hint = nearest
                .filter(|(edits, _)| *edits <= name.len().div_ceil(3))
                .map(|(_, near)| format!("; did you mean cluster/{near}?"));
            return Err(format!("the cluster {name:?} was not found{}", hint.unwrap_or_default()).into());
        }
        match (self.data_format(), &named[..]) {
            (Some(format), [cluster]) => output::encode(&view::cluster_data(cluster), format),
            (Some(format), _) => {
                output::encode(&output::list(named.into_iter().map(view::cluster_data).collect()), format)
            }
            (None, _) => {
                Ok(Vec::from_iter(named.iter().map(|cluster| view::cluster_detail(cluster, style))).join("\n"))
            }
        }
    }
}
