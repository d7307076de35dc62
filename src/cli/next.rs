//! The commands that we offer to paste. Each runs as it stands, against the hub that we were pointed at.

use std::{
    env,
    ffi::OsStr,
    path::{self, Path, PathBuf},
};

use super::args::{FoldArgs, HubArgs, MemberArgs, ReservedNamespace};
use crate::{
    api::{NAME, Reason, gate::Source, status::ResourceId},
    engine::{HubInfo, MemberPicture, Picture, Role, Target},
    fold::{Cause, Trust},
    hubs::DEFAULT_RESERVED_NAMESPACE,
    report::shell_word,
};

/// How the program is called as kubectl's plugin.
pub const AS_PLUGIN: &str = "kubectl statusfold";

pub struct Commands {
    /// `KUBECONFIG=… `, since another terminal may not have it.
    environment: String,
    /// Those that choose the hub, which kubectl takes too. Each flag has a space before it.
    hub_flags: String,
    /// Those that can change a verdict.
    fold_flags: String,
    /// The flag that points kubectl at the members.
    members: Option<String>,
}

fn flag(name: &str, value: &str) -> String {
    // Joined, so that a value that starts with a dash stays a value.
    format!(" --{name}={}", shell_word(value))
}

/// The command may be pasted in another folder.
fn absolute(path: &Path) -> PathBuf {
    path::absolute(path).unwrap_or(path.to_owned())
}

fn path_flag(name: &str, path: Option<&Path>) -> Option<String> {
    Some(flag(name, &absolute(path?).to_string_lossy()))
}

fn in_namespace(namespace: &str) -> String {
    if namespace.is_empty() { String::new() } else { format!(" -n {}", shell_word(namespace)) }
}

/// As kubectl takes it. It is one word that starts with the kind, so a name from a cluster cannot become a flag.
fn object(id: &ResourceId) -> String {
    let kind: String = id.kind.to_lowercase().chars().filter(char::is_ascii_alphanumeric).collect();
    let group = if id.group().is_empty() { String::new() } else { format!(".{}", id.group()) };
    shell_word(&format!("{kind}{group}/{}", id.name)) + &in_namespace(&id.namespace)
}

fn environment() -> Option<String> {
    let paths = env::var_os("KUBECONFIG").filter(|paths| !paths.is_empty())?;
    let files = env::split_paths(&paths).filter(|file| !file.as_os_str().is_empty());
    let paths = env::join_paths(files.map(|file| absolute(&file))).ok()?;
    Some(format!("KUBECONFIG={} ", shell_word(&paths.to_string_lossy())))
}

/// `program` is the first argument of the process.
pub fn is_kubectl_plugin(program: &OsStr) -> bool {
    Path::new(program).file_stem().is_some_and(|name| name == "kubectl-statusfold")
}

/// Someone who runs us as kubectl's plugin may have no other name for us.
fn program() -> &'static str {
    let is_plugin = env::args_os().next().is_some_and(|program| is_kubectl_plugin(&program));
    if is_plugin { AS_PLUGIN } else { NAME }
}

impl Commands {
    pub fn new(hub: &HubArgs, fold: &FoldArgs, reserved: &ReservedNamespace, members: &MemberArgs) -> Self {
        let hub_flags =
            [path_flag("kubeconfig", hub.kubeconfig.as_deref()), hub.context.as_ref().map(|it| flag("context", it))];
        let reserved = &reserved.reserved_namespace;
        let fold_flags = [
            match &fold.trust_source {
                Some(Trust::All) => Some(" --trust-source".to_owned()),
                Some(Trust::Kinds(kinds)) => Some(flag("trust-source", &kinds.join(","))),
                Some(Trust::None) | None => None,
            },
            (reserved != DEFAULT_RESERVED_NAMESPACE).then(|| flag("reserved-namespace", reserved)),
            path_flag("member-kubeconfig", members.member_kubeconfig.as_deref()),
            path_flag("member-token", members.member_token.as_deref()),
            members.cluster_proxy_url.as_ref().map(|url| flag("cluster-proxy-url", &url.to_string())),
            path_flag("cluster-proxy-ca", members.cluster_proxy_ca.as_deref()),
        ];
        Self {
            environment: environment().filter(|_| hub.kubeconfig.is_none()).unwrap_or_default(),
            hub_flags: hub_flags.into_iter().flatten().collect(),
            fold_flags: fold_flags.into_iter().flatten().collect(),
            members: path_flag("kubeconfig", members.member_kubeconfig.as_deref()),
        }
    }

    fn statusfold(&self, arguments: &str) -> String {
        format!("{}{} {arguments}{}{}", self.environment, program(), self.hub_flags, self.fold_flags)
    }

    fn kubectl(&self, arguments: &str) -> String {
        format!("{}kubectl {arguments}{}", self.environment, self.hub_flags)
    }

    /// For the revision that it asks for now, if it asks for one.
    pub fn wait(&self, picture: &Picture) -> String {
        let revision = picture.status.revision.as_ref().map(|revision| flag("revision", revision)).unwrap_or_default();
        self.statusfold(&format!("wait {}{revision} --timeout=10m", picture.command_arguments()))
    }

    pub fn cluster(&self, name: &str) -> String {
        self.statusfold(&format!("status {}", shell_word(&format!("cluster/{name}"))))
    }

    /// For a cause in the object as a whole.
    pub fn describe(&self, picture: &Picture) -> String {
        if picture.target.is_made_up() {
            return self.statusfold(&format!("status --discover{}", in_namespace(&picture.id.namespace)));
        }
        self.describe_object(&picture.id)
    }

    pub fn describe_object(&self, id: &ResourceId) -> String {
        self.kubectl(&format!("describe {}", object(id)))
    }

    /// The closest look at a cause that we know to work: in the member if it has a context, and else on the hub.
    pub fn inspect(&self, picture: &Picture, member: &MemberPicture, cause: Option<&Cause>) -> String {
        // Someone who is shown a stored status may be able to read nothing else.
        let hub = picture.hub.filter(|hub| !picture.is_stored && !hub.is_reached_through_events());
        let (Some(hub), Some(cause)) = (hub, cause) else { return self.describe(picture) };
        match (hub.kind_for(Role::Cluster), &cause.verdict.reason) {
            (Some(kind), Reason::ClusterMissing) => return self.kubectl(&format!("get {} -A", kind.names)),
            (Some(kind), Reason::ClusterNotReady | Reason::HeartbeatMissed) => {
                let key = &member.key;
                let id = ResourceId::new(&kind.names.api_version(), kind.names.kind, &key.namespace, &key.name);
                return self.describe_object(&id);
            }
            (_, Reason::NoFeedback) if matches!(picture.target, Target::Application(_)) => {
                let arguments = picture.command_arguments();
                return format!("{}{} feedback {arguments}{}", self.environment, program(), self.hub_flags);
            }
            _ => {}
        }
        self.in_member(hub, member, cause)
            .or_else(|| self.on_hub(picture, hub, member))
            .unwrap_or(self.describe(picture))
    }

    fn in_member(&self, hub: &HubInfo, member: &MemberPicture, cause: &Cause) -> Option<String> {
        let feed = cause.feed.as_ref()?;
        let reason = &cause.verdict.reason;
        let may_be_absent = reason.is_about_a_whole_delivery()
            || matches!(reason, Reason::NotDelivered | Reason::AwaitingApply | Reason::MemberDiffers);
        // Argo CD's feed is the Application itself, which exists only on the hub.
        let is_on_the_hub = hub.kinds().any(|kind| kind.names.kind == &*feed.kind && kind.names.group == feed.group());
        if may_be_absent || is_on_the_hub {
            return None;
        }
        let context = flag("context", member.context.as_ref().filter(|_| member.unread.is_none())?);
        Some(format!("kubectl describe {}{}{context}", object(feed), self.members.as_ref()?))
    }

    /// Lists what was sent to the cluster. Describing it would print its Secrets.
    fn on_hub(&self, picture: &Picture, hub: &HubInfo, member: &MemberPicture) -> Option<String> {
        let namespace = match hub.source {
            Some(Source::Ocm) => member.name.to_string(),
            Some(Source::KubeFleet) => format!("fleet-member-{}", member.name),
            Some(Source::Karmada) => format!("karmada-es-{}", member.name),
            Some(Source::CloudEvents) => return None,
            None if !member.key.namespace.is_empty() => member.key.namespace.to_string(),
            Some(Source::ArgoCd) | None => picture.applications.first()?.key.namespace.to_string(),
        };
        let place = if namespace.is_empty() { " -A".to_owned() } else { in_namespace(&namespace) };
        Some(self.kubectl(&format!("get {}{place} -o wide", hub.kind_for(Role::Report)?.names)))
    }
}
