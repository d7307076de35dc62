//! Clusternet's CRDs: our extension of one, and stand-ins for a hub that has none.

mod extension;
mod stand_ins;

pub use self::{
    extension::{extend, extension_patch},
    stand_ins::{STAND_IN_LABEL, objection_to_stand_ins, stand_ins},
};

#[cfg(test)]
mod tests;
