//! The papers' experiments, run again.

mod cost;
pub mod dialogue;
mod lab;
pub mod memory;
pub mod sirius;
pub mod thresholds;
mod user;
pub mod weights;

pub use lab::{Findings, Lab, Plan};
