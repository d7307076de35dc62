//! Keeps a Secret's values out of messages. An API server's refusal can quote the object that it refused.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::Value;

/// Shorter values would match ordinary words.
const MIN_SECRET_BYTES: usize = 4;

/// `message` without any value of the Secrets among `objects`, plain or in base64.
pub fn redact<'a>(message: &str, objects: impl IntoIterator<Item = &'a Value>) -> String {
    let mut values: Vec<String> = Vec::new();
    for secret in objects.into_iter().filter(|object| object["kind"] == "Secret") {
        let fields = ["data", "stringData"].into_iter().filter_map(|field| secret[field].as_object());
        for value in fields.flat_map(|entries| entries.values()).filter_map(Value::as_str) {
            values.extend([value.to_owned(), STANDARD.encode(value)]);
            values.extend(STANDARD.decode(value).ok().and_then(|bytes| String::from_utf8(bytes).ok()));
        }
    }
    values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    let values = values.iter().map(|value| value.trim()).filter(|value| value.len() >= MIN_SECRET_BYTES);
    values.fold(message.to_owned(), |message, value| message.replace(value, "[redacted]"))
}
