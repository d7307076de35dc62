//! Carries out the engine's reads.

use serde_json::Value;

use super::client::{Call, Client};
use crate::{
    api::HubError,
    engine::{Change, Place, Read, Step},
};

/// Returns the reduced answer, and the error that it was made from, if any.
pub async fn run(hub: &Client, read: Read) -> (Change, Option<HubError>) {
    let answer = match read.place {
        Place::Hub => get(hub, &read).await,
    };
    let error = answer.as_ref().err().cloned();
    match (read.then)(answer) {
        Step::Done(change) => (change, error),
    }
}

async fn get(client: &Client, read: &Read) -> Result<Value, HubError> {
    let body = client.bytes(Call::get(&format!("{}?{}", read.path, read.narrowing.query("", &[])))).await?;
    serde_json::from_slice(&body).map_err(|_| client.unreachable("its answer is not JSON"))
}
