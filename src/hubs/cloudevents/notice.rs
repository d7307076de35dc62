//! What the store has to tell, and how the engine hears it.

use std::sync::Arc;

use crate::{
    api::{Text, object::Key},
    engine::{Change, Signal, Update},
    hubs::works::Work,
};

#[derive(Debug, PartialEq)]
pub enum Notice {
    /// By cluster and resource id; `None` once the work is gone.
    Work(Key, Option<Arc<Work>>),
    /// The cluster has told of every work that it has.
    Answered(Text),
    Link(Link),
    /// Whether the broker has dropped so many answers that a whole cluster may be unheard.
    Lossy(bool),
    /// A new driver has started, to which no cluster has answered.
    Started,
    /// How many events met which end, since the last notice.
    Counted(&'static str, u64),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Link {
    /// Before the first resync has settled. Nothing is known yet, so nothing is written.
    Starting,
    Down(String),
    Resyncing,
    Up,
    /// Up, and a complete list shows which works exist, so no cluster is waited for.
    Listed,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Resync {
    Answered(Text),
    /// Whether a complete list stands in for every cluster's answer.
    Listed(bool),
    Lossy(bool),
    Forget,
}

impl Notice {
    pub fn into_signals(self) -> Vec<Signal> {
        let resync = |resync: Resync| {
            Signal::Changes(vec![Update { key: Key::default(), change: Change::new(resync), is_gone: false }])
        };
        match self {
            Self::Work(key, work) => {
                vec![Signal::Changes(vec![Update { key, is_gone: work.is_none(), change: Change::new(work) }])]
            }
            Self::Started => vec![resync(Resync::Forget)],
            Self::Answered(cluster) => vec![resync(Resync::Answered(cluster))],
            Self::Lossy(is_lossy) => vec![resync(Resync::Lossy(is_lossy))],
            Self::Link(Link::Starting) => vec![Signal::Restarted],
            Self::Link(Link::Down(cause)) => vec![Signal::CutOff(cause), resync(Resync::Listed(false))],
            Self::Link(Link::Resyncing) => vec![Signal::Resyncing],
            Self::Link(Link::Up) => vec![Signal::Resumed],
            Self::Link(Link::Listed) => vec![resync(Resync::Listed(true)), Signal::Resumed],
            Self::Counted(..) => Vec::new(),
        }
    }
}
