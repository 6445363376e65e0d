//! The episode store, Sirius's classes of samples and bounded memory, and robomimic's and LeRobot's formats.

mod bounded;
pub mod classes;
pub mod exchange;
pub mod lerobot;
mod lesson;
mod recording;
pub mod robomimic;
mod store;

pub use bounded::Memory;
pub use recording::{Header, Recording};
pub use store::{Store, episode_paths, read_all, read_each, read_in_order};
