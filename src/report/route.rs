//! How a member cluster's API server is reached.

use crate::api::Text;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Route {
    /// As the hub names it.
    pub cluster: Text,
    pub way: Way,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Way {
    /// Of the members' kubeconfig.
    Context(Text),
    /// A path on the hub's API server, which passes the caller's own identity on. It needs `get` on `resource`.
    Proxy { prefix: String, group: &'static str, resource: &'static str },
    /// A path on the hub's API server, which passes on the member's token that is in this extra of this user.
    Socket { prefix: String, user: &'static str, extra: &'static str },
    /// A server beside the hub, which takes the cluster's name as the first segment of a path, and a token.
    Gateway,
}
