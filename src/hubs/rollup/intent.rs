//! What a hub wants of one owner's works.

use std::collections::BTreeMap;

use super::Work;
use crate::{api::Text, hubs::Application, report::Verdict};

#[derive(Default)]
pub struct Intent {
    /// How many clusters should have works, where the hub says.
    pub wanted_clusters: usize,
    /// The clusters whose works are not the wanted revision, each with the hub's reason.
    pub waiting: BTreeMap<Text, Verdict>,
}

pub struct Context<'a> {
    /// The owner's works.
    pub works: Vec<&'a Work>,
}

/// Each hub's index answers these.
pub trait Intents {
    fn intent(&self, _owner: &Application, _context: &Context) -> Intent {
        Intent::default()
    }
}
