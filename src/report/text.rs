//! Text from elsewhere, made safe to show.

/// One line of at most `max_bytes`, in which nothing can steer a terminal.
pub fn printable(text: &str, max_bytes: usize) -> String {
    let mut line = String::with_capacity(text.len().min(max_bytes));
    for c in text.trim().chars() {
        match c {
            '\n' | '\t' | '\u{2028}' | '\u{2029}' => line.push(' '),
            '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                line.extend(c.escape_unicode())
            }
            _ if c.is_control() => line.extend(c.escape_default()),
            _ => line.push(c),
        }
        if line.len() > max_bytes {
            line.truncate(line.floor_char_boundary(max_bytes.saturating_sub(3)));
            line.push_str("...");
            break;
        }
    }
    line
}

/// Both ends of a long text, since a refusal starts with the field and ends with the cause.
pub fn abridged(text: &str, max_bytes: usize) -> String {
    const GAP: &str = " ... ";
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let room = max_bytes.saturating_sub(GAP.len());
    let head = text.floor_char_boundary(room * 3 / 5);
    let tail = text.ceil_char_boundary(text.len() - (room - head));
    format!("{}{GAP}{}", &text[..head], &text[tail..])
}

/// One word of a command that is offered for pasting, whatever the text holds.
pub fn shell_word(text: &str) -> String {
    let text = printable(text, 1024);
    // Only a NUL cannot be quoted, and `printable` leaves none.
    shlex::try_quote(&text).map(Into::into).unwrap_or_default()
}

/// An error with its causes, which is where network libraries put the reason.
pub fn with_causes(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()).map(ToString::to_string) {
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}

#[test]
fn a_name_stays_one_word_in_a_shell() {
    for name in ["gate/shop", "shop; rm -rf x", "$(id)", "`id`", "a'b c", "a\nb", "a\0b"] {
        assert_eq!(shlex::split(&shell_word(name)), Some(vec![printable(name, 1024)]));
    }
    assert_eq!(shell_word("gate/shop"), "gate/shop");
    assert_eq!(shell_word("shop; id"), "'shop; id'");
}

#[test]
fn a_long_text_keeps_both_ends() {
    assert_eq!(abridged("short", 20), "short");
    assert_eq!(abridged("spec.template: {éééééééééééééééé}: immutable", 30), "spec.template:  ...  immutable");
}
