//! A robot that asks what is meant, is corrected once, and remembers: iLearnRobot.
//!
//! A [`Chat`] clarifies a question about a [`Sight`], then answers from [`Memory`] or from the
//! vision-language model. What people confirm or correct is stored, and an update tunes the model on it.

mod answering;
mod chat;
mod endpoint;
mod figures;
pub mod index;
pub mod likeness;
mod memory;
mod orders;
mod palette;
pub mod photo;
mod reference;
mod sight;
pub mod store;
mod topic;
mod update;
mod utterance;
mod vlm;
mod words;

pub use chat::{Chat, Kind, Reply, Settings};
pub use endpoint::{Endpoint, KEY_VARIABLE};
pub use figures::COLOURS;
pub use memory::{Memory, encoders};
pub use sight::{Bounds, Sight, Subject};
pub use topic::Property;
pub use update::{Course, MIN_EVENTS};
pub use vlm::VLM;
pub use words::listed;
