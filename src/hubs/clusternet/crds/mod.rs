//! Our extension of Clusternet's Subscription CRD.

mod extension;

pub use self::extension::{STOCK_EXTENSION, extension_patch};

#[cfg(test)]
mod tests;
