//! Picking and pouring on command: the objects, the orders, and how a task file sets the table.

mod errand;
mod object;

pub use errand::{Act, Amount, Errand};
pub use object::{Appearance, Colour, Features, Object};
