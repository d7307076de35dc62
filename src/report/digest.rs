//! Fingerprints. They are stored in statuses, so the function must never change.

use std::{fmt, num::NonZeroU64};

use serde_json::Value;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Digest(u64);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64(bytes.as_ref()))
    }

    pub fn of_parts([first, second, third]: [&str; 3]) -> Self {
        Self::of(first).and(second).and(third)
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

    /// For what is kept in memory only, and in great numbers.
    pub(super) fn tiny(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub fn short(self) -> ShortDigest {
        ShortDigest(NonZeroU64::new(self.0 >> 24).unwrap_or(NonZeroU64::MIN))
    }
}

/// The 40 bits of a digest that are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ShortDigest(NonZeroU64);

impl ShortDigest {
    /// In hex.
    pub const DIGITS: usize = 10;

    /// `None` for a number that no digest has.
    pub fn new(number: u64) -> Option<Self> {
        if number >> 40 != 0 {
            return None;
        }
        NonZeroU64::new(number).map(Self)
    }

    pub fn get(self) -> u64 {
        self.0.get()
    }
}

impl fmt::Display for ShortDigest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:010x}", self.0)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.short().fmt(f)
    }
}
