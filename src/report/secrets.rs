//! Keeps a Secret's values out of messages. An API server's refusal can quote the object that it refused.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::Value;

/// Shorter values would match ordinary words.
const MIN_SECRET_BYTES: usize = 4;

/// `message` without any value of the Secrets among `objects`, plain, escaped or in base64.
pub fn redact<'a>(message: &str, objects: impl IntoIterator<Item = &'a Value>) -> String {
    let mut values: Vec<String> = Vec::new();
    for secret in objects.into_iter().filter(|object| object["kind"] == "Secret") {
        let fields = ["data", "stringData"].into_iter().filter_map(|field| secret[field].as_object());
        for value in fields.flat_map(|entries| entries.values()).filter_map(Value::as_str) {
            values.extend([value.to_owned(), STANDARD.encode(value)]);
            values.extend(STANDARD.decode(value).ok().and_then(|bytes| String::from_utf8(bytes).ok()));
        }
    }
    // An error escapes what it quotes, perhaps twice, or quotes only one line.
    let lines: Vec<String> = values.iter().flat_map(|value| value.lines()).map(str::to_owned).collect();
    values.extend(lines);
    values.retain(|value| value.trim().len() <= message.len());
    for _ in 0..2 {
        let escaped: Vec<String> = values.iter().flat_map(|value| escapings(value)).collect();
        values.extend(escaped);
    }
    values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    let values = values.iter().map(|value| value.trim()).filter(|value| value.len() >= MIN_SECRET_BYTES);
    values.fold(message.to_owned(), |message, value| message.replace(value, "[redacted]"))
}

/// As Go quotes a string, and as it writes one in JSON.
fn escapings(value: &str) -> impl Iterator<Item = String> {
    let json = Value::from(value).to_string();
    let quoted = json[1..json.len() - 1].to_owned();
    let for_html = quoted.replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026");
    [quoted, for_html].into_iter().filter(move |escaped| escaped != value)
}
