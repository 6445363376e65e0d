//! The episode store, and Sirius's classes of samples.

pub mod classes;
mod recording;
mod store;

pub use recording::{Header, Recording};
pub use store::{Store, episode_paths, read_all};
