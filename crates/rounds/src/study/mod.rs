//! The papers' experiments, run again.

pub mod dialogue;
pub mod thresholds;
mod user;
