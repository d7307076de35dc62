//! A GET that a reconciler asks for. Its answer is reduced where it arrives, so that no body reaches the engine.

use std::sync::Arc;

use serde_json::Value;

use super::{collection::Narrowing, kinds::Change};
use crate::{api::HubError, report::Route};

pub struct Read {
    pub place: Place,
    /// Of a collection, or of one object.
    pub path: String,
    pub narrowing: Narrowing,
    pub then: Box<dyn FnOnce(Result<Value, HubError>) -> Step + Send>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Hub,
    Member(Arc<Route>),
}

/// What an answer leads to.
pub enum Step {
    Done(Change),
    Read(Read),
}

impl Read {
    /// One object of a collection on the hub. It is listed, so that no right is needed beyond those for a watch.
    pub fn on_hub(
        collection: String,
        name: &str,
        reduce: impl FnOnce(Result<Value, HubError>) -> Change + Send + 'static,
    ) -> Self {
        let first_item = |mut list: Value| list.pointer_mut("/items/0").map(Value::take).unwrap_or_default();
        Self {
            place: Place::Hub,
            path: collection,
            narrowing: Narrowing::named("", name),
            then: Box::new(move |answer| Step::Done(reduce(answer.map(first_item)))),
        }
    }

    /// Runs it to its end, where answers are at hand.
    pub fn run(self, answer: &impl Fn(&Self) -> Result<Value, HubError>) -> Change {
        let result = answer(&self);
        match (self.then)(result) {
            Step::Done(change) => change,
            Step::Read(next) => next.run(answer),
        }
    }
}
