//! `statusfold doctor`.

mod findings;
mod installation;
mod members;

use clap::Args;
use jiff::Timestamp;

use super::{
    args::{Failure, HubArgs, MemberArgs, ReservedNamespace},
    output, view,
};
use crate::{
    api::HubError,
    engine::{Config, Discovery, Finding, Mode, WatchScope},
    hubs::Setup,
    runtime::session::Session,
};

#[derive(Args)]
#[command(after_help = "Examples:
  statusfold doctor --context hub")]
pub struct Doctor {
    #[command(flatten)]
    reserved: ReservedNamespace,
    #[command(flatten)]
    members: MemberArgs,
}

impl Doctor {
    pub async fn execute(self, hub: &HubArgs) -> Result<u8, Failure> {
        let client = hub.connect().await?;
        let scope = WatchScope { discovery: Discovery::AsFallback, ..WatchScope::whole_hub() };
        let mut setup = Setup { config: Config { scope, ..Config::default() }, options: self.reserved.options() };
        let access = self.members.open(&mut setup)?;
        let mut session = Session::new(client.clone(), setup.engine(Mode::Follow), None, access);
        session.settle().await;
        let engine = &session.engine;
        if let Some((_, error)) = engine.start_errors().find(|(_, error)| error.code() != Some(403)) {
            return Err(error.clone().into());
        }
        let mut found = Vec::new();
        let unreadable: Vec<String> = engine.start_errors().map(|(kind, _)| kind.to_string()).collect();
        if !unreadable.is_empty() {
            let problem = format!(
                "Permission is missing to list {}, so checks that need them were skipped.",
                unreadable.join(", ")
            );
            found.push(Finding::new(
                problem,
                "Run doctor as the hub's operator. The controller's own role, in deploy/rbac.yaml, is enough.",
            ));
        }
        match optional("the CRDs", installation::definitions(&client).await)? {
            Some(of_crds) => found.extend(of_crds),
            None => found.extend(findings::unextended(engine)),
        }
        let permissions = installation::permissions(&client, engine, &self.reserved.reserved_namespace).await;
        found.extend(optional("the controller's permissions", permissions)?.unwrap_or_default());
        let leadership = installation::leadership(&client, engine).await;
        found.extend(optional("the Leases", leadership)?.unwrap_or_default());
        found.extend(findings::of_objects(engine, Timestamp::now()));
        found.extend(members::findings(&session, self.members.member_kubeconfig.is_some()).await);
        output::print(&view::findings(&found, output::style(None)))?;
        Ok(u8::from(!found.is_empty()))
    }
}

/// `None` if the caller was refused. That is no finding, since even the controller's own role lacks some of these rights.
fn optional<T>(what: &str, result: Result<T, HubError>) -> Result<Option<T>, HubError> {
    match result {
        Err(error) if error.is_forbidden() => {
            output::note(&format!("you may not read {what}, so they were not checked"));
            Ok(None)
        }
        other => other.map(Some),
    }
}
