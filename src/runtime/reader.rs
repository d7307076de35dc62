//! Carries out the engine's reads, each in its turn.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use serde_json::Value;
use tokio::sync::Semaphore;

use super::{
    client::{Call, Client},
    members::Access,
};
use crate::{
    api::{HubError, Refusal},
    engine::{Change, Place, Read, Step},
    report::Route,
};

const READS_OF_THE_HUB: usize = 4;
const READS_OF_MEMBERS: usize = 32;
/// Each takes a thread, and each thread a heap of its own.
const ANSWERS_JUDGED_AT_ONCE: usize = 2;
/// A read that takes longer gives up its place among those of all members, and keeps only its own member's.
const SHARED_TURN_LASTS: Duration = Duration::from_millis(500);
/// Of pods or ReplicaSets. The cause of a failure is rarely missing from so many.
const MAX_LISTED: &str = "200";

#[derive(Clone)]
pub struct Reader {
    hub: Client,
    access: Arc<Access>,
    hub_turns: Arc<Semaphore>,
    member_turns: Arc<Semaphore>,
    judging_turns: Arc<Semaphore>,
    /// The hub has asked for no more requests until then.
    paused_until: Arc<Mutex<Instant>>,
}

impl Reader {
    pub fn new(hub: Client, access: Arc<Access>) -> Self {
        Self {
            hub,
            access,
            hub_turns: Arc::new(Semaphore::new(READS_OF_THE_HUB)),
            member_turns: Arc::new(Semaphore::new(READS_OF_MEMBERS)),
            judging_turns: Arc::new(Semaphore::new(ANSWERS_JUDGED_AT_ONCE)),
            paused_until: Arc::new(Mutex::new(Instant::now())),
        }
    }

    /// Returns the reduced answer, and the hub's last error, if it gave any. `None` if reducing it panicked.
    pub async fn run(&self, mut read: Read) -> Option<(Change, Option<HubError>)> {
        let turns = match &read.place {
            Place::Hub => self.hub_turns.clone(),
            Place::Member(route) => self.access.turns_of(route),
        };
        let _turn = turns.acquire().await;
        loop {
            let answer = match &read.place {
                Place::Hub => self.of_hub(&format!("{}?{}", read.path, read.narrowing.query("", &[]))).await,
                Place::Member(route) => self.of_member(route, &read).await,
            };
            let error = answer.as_ref().err().filter(|_| read.place == Place::Hub).cloned();
            let _judging = if read.place == Place::Hub { None } else { Some(self.judging_turns.acquire().await) };
            // A prediction or a user's rule can be slow.
            match tokio::task::spawn_blocking(move || (read.then)(answer)).await.ok()? {
                Step::Done(change) => return Some((change, error)),
                Step::Read(next) => read = next,
            }
        }
    }

    async fn of_hub(&self, path: &str) -> Result<Value, HubError> {
        let paused_until = || self.paused_until.lock().unwrap_or_else(PoisonError::into_inner);
        if Instant::now() < *paused_until() {
            return Err(HubError::Refused(Refusal {
                code: 429,
                message: "the hub has asked for a pause".into(),
                ..Refusal::default()
            }));
        }
        let body = self.hub.bytes(Call::get(path)).await.inspect_err(|error| {
            let mut until = paused_until();
            *until = (*until).max(Instant::now() + error.retry_after());
        })?;
        serde_json::from_slice(&body).map_err(|_| self.hub.unreachable("its answer is not JSON"))
    }

    async fn of_member(&self, route: &Route, read: &Read) -> Result<Value, HubError> {
        let path = match read.narrowing.labels.as_str() {
            "" => read.path.clone(),
            _ => format!("{}?{}", read.path, read.narrowing.query("", &[("limit", MAX_LISTED)])),
        };
        let turn = self.member_turns.acquire().await;
        let mut answer = Box::pin(self.access.get(&self.hub, route, &path));
        let early = tokio::time::timeout(SHARED_TURN_LASTS, &mut answer).await;
        drop(turn);
        match early {
            Ok(answer) => answer,
            Err(_) => answer.await,
        }
    }
}
