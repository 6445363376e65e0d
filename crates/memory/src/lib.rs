//! The episode store, Sirius's classes of samples and bounded memory, and a reader for robomimic files.

mod bounded;
pub mod classes;
mod lesson;
mod recording;
pub mod robomimic;
mod store;

pub use bounded::Memory;
pub use recording::{Header, Recording};
pub use store::{Store, episode_paths, read_all, read_each};
