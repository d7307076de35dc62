//! Reads the statuses that the controller has stored, for those who may read nothing else.

use serde::Deserialize;
use serde_json::Value;

use super::{live::LiveError, writers::Writers};
use crate::{
    api::{
        HubError, Text,
        gate::Source,
        json::Json,
        object::{Key, Object},
        status::State,
    },
    engine::{Application, HubKind, Hubs, Picture, Stored, Target, TargetRef, ours},
    hubs::{self, Options},
    report::revision_text,
    runtime::client::Client,
};

/// With the revision that the object's spec asks for.
pub async fn read(client: &Client, target: &Target) -> Result<(Picture, Option<Text>), LiveError> {
    let key = target.key();
    let not_found = || LiveError::NotFound(format!("{} not found", target.id()));
    let collection = target.kind().ok_or_else(not_found)?.names.path(&key.namespace);
    // A Role may grant either verb.
    let object = match client.get(&format!("{collection}/{}", key.name)).await {
        Err(error) if error.is_forbidden() => client.find(&collection, &key.name).await.map_err(|_| error)?,
        other => other?,
    };
    let object = object.ok_or_else(not_found)?;
    let mut picture = picture(target, &object, &hubs::all(&Options::default())).ok_or_else(not_found)?;
    if picture.state() == State::Ready {
        Writers::of(client).await.check(&mut picture);
    }
    Ok((picture, revision_text(object["spec"]["revision"].text())))
}

pub struct Listing {
    pub pictures: Vec<Picture>,
    /// The kinds that could not be listed.
    pub failures: Vec<(HubKind, HubError)>,
}

/// Those that the caller may list. It is an error if there are none such.
pub async fn list(client: &Client, namespace: &str) -> Result<Listing, HubError> {
    let mut pictures = Vec::new();
    let mut failures = Vec::new();
    let hubs = hubs::all(&Options::default());
    let of_applications = hubs.application_kinds().filter_map(|kind| Some((kind.reconciler?.kind, Some(kind))));
    let kinds: Vec<_> = of_applications.chain([(ours::ROLLUPS, None), (ours::GATES, None)]).collect();
    for &(kind, application_kind) in &kinds {
        let list = match client.get(&kind.names.path(if kind == ours::ROLLUPS { "" } else { namespace })).await {
            Ok(list) => list.unwrap_or_default(),
            Err(error) => {
                failures.push((kind, error));
                continue;
            }
        };
        for object in list["items"].items() {
            let key = Key::new(object["metadata"]["namespace"].text(), object["metadata"]["name"].text());
            let target = match application_kind {
                Some(kind) => Target::Application(Application { kind, key }),
                None => Target::Gate(key),
            };
            pictures.extend(picture(&target, object, &hubs));
        }
    }
    let writers = Writers::of(client).await;
    for picture in &mut pictures {
        writers.check(picture);
    }
    if failures.len() == kinds.len() { Err(failures.remove(0).1) } else { Ok(Listing { pictures, failures }) }
}

fn picture(target: &Target, object: &Value, hubs: &Hubs) -> Option<Picture> {
    let json = object.to_string();
    let mut picture = Picture::of_stored(target, &Stored::of(&serde_json::from_str::<Object>(&json).ok()?));
    let application = match target {
        Target::Application(application) => Some(application.clone()),
        Target::Gate(_) | Target::Object(..) | Target::Rule(_) => named_by(&object["spec"]["targetRef"], target, hubs),
    };
    let hub = match (&application, Source::deserialize(&object["spec"]["source"])) {
        (Some(application), _) => hubs.of(application),
        (None, Ok(source)) => hubs.iter().find(|hub| hub.info().source == Some(source)),
        (None, Err(_)) => None,
    };
    picture.hub = hub.map(|hub| hub.info());
    picture.applications.extend(application);
    Some(picture)
}

fn named_by(reference: &Value, gate: &Target, hubs: &Hubs) -> Option<Application> {
    let namespace = reference["namespace"].as_str().unwrap_or(&gate.key().namespace);
    let key = Key::new(namespace, reference["name"].as_str()?);
    let group = reference["group"].as_str().map(Text::from);
    hubs.resolve(&TargetRef { group, kind: reference["kind"].as_str()?.into(), key })
}
