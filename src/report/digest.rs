//! Fingerprints. They are stored in statuses, so the function must never change.

use std::fmt;

use serde_json::Value;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Digest(u64);

impl Digest {
    /// Hex digits in `short`.
    pub const SHORT_DIGITS: usize = 10;

    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64(bytes.as_ref()))
    }

    /// The same for equal values, however their text was laid out: `Value` sorts its keys.
    pub fn of_json(value: &Value) -> Self {
        Self::of(value.to_string())
    }

    pub fn and(self, bytes: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64_with_seed(bytes.as_ref(), self.0))
    }

    pub fn and_number(self, number: i64) -> Self {
        self.and(number.to_le_bytes())
    }

    pub fn and_digest(self, other: Self) -> Self {
        self.and(other.0.to_le_bytes())
    }

    /// The 40 bits that are stored. Never 0, which a ledger reads as "none".
    pub fn short(self) -> u64 {
        (self.0 >> 24).max(1)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:010x}", self.short())
    }
}
