//! Keeps a Secret's values out of messages.
//!
//! A refusal can quote the object as it was sent, or as it is in the cluster, which we have never seen. So no list of
//! values to remove can be complete. Such a message is replaced by the well-known phrases that it holds.

const KNOWN_PHRASES: [&str; 18] = [
    "admission webhook",
    "denied the request",
    "is forbidden",
    "exceeded quota",
    "is invalid",
    "Invalid value",
    "Required value",
    "field is immutable",
    "cannot unmarshal",
    "illegal base64",
    "Too long",
    "already exists",
    "not found",
    "no matches for kind",
    "is being terminated",
    "conflict",
    "connection refused",
    "timeout",
];

/// `has_secret` says whether a Secret is among the objects that the message may be about. `holder` names the object
/// whose status has the full text.
pub fn without_secrets(message: &str, has_secret: bool, holder: &str) -> String {
    // A failure can outlive the Secret's place in the delivery, so its words count too.
    let mut words = message.split(|c: char| !c.is_ascii_alphanumeric());
    let names_one = words.any(|word| ["Secret", "secrets", "stringData"].contains(&word));
    if !has_secret && !names_one {
        return message.to_owned();
    }
    let known: Vec<&str> = KNOWN_PHRASES.into_iter().filter(|phrase| message.contains(phrase)).take(4).collect();
    let cause = if known.is_empty() { "refused".to_owned() } else { known.join(", ") };
    format!("{cause} [redacted]; the text may quote a Secret, so read it in the status of the cluster's {holder}")
}

#[test]
fn a_message_that_may_be_about_a_secret_keeps_only_known_phrases() {
    for (message, has_secret, start) in [
        ("quota exceeded for hunter2", false, "quota exceeded for hunter2"),
        ("\"\" is invalid: patch: Invalid value: \"aHVudGVyMg==\"", true, "is invalid, Invalid value [redacted]; "),
        ("spec.template: {ImagePullSecrets: null}", false, "spec.template: {"),
        ("hunter2", true, "refused [redacted]; "),
        ("Secret \"db\" is invalid: hunter2", false, "is invalid [redacted]; "),
    ] {
        let safe = without_secrets(message, has_secret, "work");
        assert!(safe.starts_with(start) && (safe == message || !safe.contains("hunter2")), "{safe}");
    }
}
