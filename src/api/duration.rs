//! Durations, as flags and fields take them.

use jiff::SignedDuration;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("expected a duration such as 30s, 5m or 1h30m")]
pub struct InvalidDuration;

/// From zero to a year.
pub fn parse_duration(text: &str) -> Result<SignedDuration, InvalidDuration> {
    if text == "0" {
        return Ok(SignedDuration::ZERO);
    }
    match text.parse() {
        Ok(span) if (SignedDuration::ZERO..=SignedDuration::from_hours(8760)).contains(&span) => Ok(span),
        _ => Err(InvalidDuration),
    }
}
