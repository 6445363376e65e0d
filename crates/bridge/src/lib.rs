//! The real-robot backend. It speaks ROS 2's protocol itself, so no ROS installation is needed.

mod backend;
mod link;
mod messages;
mod motion;
mod network;
mod photos;
mod readings;
mod robot_file;
mod senses;
mod sensing;
pub mod serving;
pub mod survey;

pub use backend::BridgePlugin;
pub use link::{Link, Need, Needs, Safety};
pub use robot_file::{Control, RobotFile};
