//! Policies and how they are trained: Sirius's weighted behavioural cloning, and pouring on command, in Burn.

mod acting;
mod checkpoint;
mod dataset;
mod features;
mod network;
mod policy;
pub mod pour;
pub mod tensorboard;
mod training;
mod weighting;

pub use acting::Acting;
pub use checkpoint::{About, Checkpoint};
pub use policy::{Description, Policy};
pub use training::{LossPoint, Trainer};
pub use weighting::Method;
