//! The episode store, Sirius's classes of samples, and a reader for robomimic files.

pub mod classes;
mod lesson;
mod recording;
pub mod robomimic;
mod store;

pub use recording::{Header, Recording};
pub use store::{Store, episode_paths, read_all};
