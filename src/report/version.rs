//! Which version of an object was sent: the user's stamp, and its images.

use serde_json::{Map, Value};

use super::printable;
use crate::api::{Text, annotations::REVISION, json::Json};

const MAX_REVISION_BYTES: usize = 160;
const MAX_IMAGES: usize = 8;
const MAX_IMAGE_BYTES: usize = 256;
/// Where a Pod, a workload and a CronJob keep their containers, under `spec`.
const CONTAINERS: [&str; 3] =
    ["/containers", "/template/spec/containers", "/jobTemplate/spec/template/spec/containers"];

/// A gate's revision and a feed's stamp both go through this, so that equal texts stay equal.
pub fn revision_text(text: &str) -> Option<Text> {
    let text = printable(text, MAX_REVISION_BYTES);
    (!text.is_empty()).then(|| text.into())
}

pub fn stamp_in(annotations: &Value) -> Option<Text> {
    revision_text(annotations[REVISION].as_str()?)
}

pub(super) fn images_of(object: &Map<String, Value>) -> Box<[Text]> {
    let lists = CONTAINERS.iter().filter_map(|path| object.get("spec")?.pointer(path));
    let images = lists.flat_map(Json::items).filter_map(|container| container["image"].as_str());
    images.take(MAX_IMAGES).map(|image| printable(image, MAX_IMAGE_BYTES).into()).collect()
}
