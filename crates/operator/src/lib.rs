//! Who can take over: the scripted expert, and the scripted operator built on it.

mod expert;
mod hands;
mod progress;
mod reach;
mod recovery;
mod stall;
mod supervisor;
mod wrist;

pub use hands::DemonstratorPlugin;
pub use progress::Progress;
pub use reach::unreachable_grasps;
pub use supervisor::SupervisorPlugin;
