//! Policies and how they are trained: Sirius's weighted behavioural cloning, and pouring on command, in Burn.

mod acting;
mod checkpoint;
mod critic;
mod darkroom;
mod features;
mod gains;
mod model;
pub mod monitor;
mod nets;
mod policy;
pub mod pour;
mod recurrent;
pub mod tensorboard;
mod tracker;
mod training;
mod weighting;

pub use acting::Acting;
pub use checkpoint::{About, Checkpoint};
pub use darkroom::cameras_for;
pub use model::Model;
pub use nets::{Device, LossPoint};
pub use policy::{Description, Policy};
pub use training::Trainer;
pub use weighting::Method;
