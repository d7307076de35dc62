//! The limits on a script, and what can go wrong with it.

pub const MAX_SOURCE_BYTES: usize = 64 << 10;
pub const MAX_INSTRUCTIONS: u32 = 5_000_000;
pub const MAX_MEMORY_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LuaError {
    #[error("longer than the limit of {} KiB", MAX_SOURCE_BYTES >> 10)]
    TooLong,
    #[error("exceeded the limit of {MAX_INSTRUCTIONS} instructions")]
    TooSlow,
    #[error("exceeded the limit of {} MiB of memory", MAX_MEMORY_BYTES >> 20)]
    TooLarge,
    #[error("{0}")]
    Failed(String),
    #[error(
        "the script must return a table whose status is Healthy, Progressing, Suspended, Degraded, Missing or Unknown"
    )]
    NoStatus,
    #[cfg(not(feature = "lua"))]
    #[error("this statusfold was built without the feature lua")]
    NotBuilt,
}
