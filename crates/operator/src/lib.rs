//! Who can take over: the scripted expert, the scripted operator built on it, and a person.

mod clearing;
mod detour;
mod expert;
mod hands;
pub mod person;
mod pourer;
mod progress;
mod reach;
mod recovery;
#[cfg(feature = "devices")]
pub mod spacemouse;
mod stall;
mod supervisor;
mod wrist;

pub use hands::{DemonstratorPlugin, Hands};
pub use pourer::Pourer;
pub use progress::Progress;
pub use reach::unreachable_grasps;
pub use stall::Furthest;
pub use supervisor::SupervisorPlugin;
