//! The limits on CEL, and what can go wrong with it.

pub const MAX_SOURCE_BYTES: usize = 4096;
pub const MAX_NESTING: usize = 48;
/// Per object: expression nodes times the values that they loop over, and 1 for every 16 bytes that are copied.
pub const MAX_COST: i64 = 200_000;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CelError {
    #[error("longer than the limit of {MAX_SOURCE_BYTES} bytes")]
    TooLong,
    #[error("nested deeper than the limit of {MAX_NESTING}")]
    TooDeep,
    #[error("line {line}, column {column}: {problem}")]
    Syntax { line: isize, column: isize, problem: String },
    #[error("unknown name {0}; a rule can read the top fields of an object, such as metadata, spec and status")]
    UnknownName(String),
    #[error("unknown function {0}()")]
    UnknownFunction(String),
    #[error("a pattern of matches() is invalid or too large")]
    InvalidPattern,
    #[error("message types are not supported")]
    MessageType,
    #[error("exceeded the cost limit of {MAX_COST}")]
    TooCostly,
    #[error("gave a {0}, not a boolean")]
    NotBoolean(String),
    #[error("{0}")]
    Failed(String),
    #[error("cannot be evaluated")]
    Internal,
}
