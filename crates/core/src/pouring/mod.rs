//! Picking and pouring on command: the objects, the orders, and how a task file sets the table.

mod errand;
mod goal;
mod object;
mod table;

pub use errand::{Act, Amount, Errand};
pub use goal::{Given, Goal, Intent, Poured};
pub use object::{Appearance, Colour, Features, Object};
pub use table::Table;
