//! Evaluation, collection, training, replay, and the rounds of deployment that join them.

pub mod calls;
pub mod cell;
pub mod collect;
pub mod driver;
pub mod evaluate;
pub mod exchange;
pub mod frames;
pub mod junit;
pub mod outside;
pub mod player;
mod plot;
pub mod pour;
pub mod progress;
pub mod replay;
mod report;
pub mod run;
mod run_folder;
pub mod shard;
pub mod sights;
pub mod stand_in;
pub mod statistics;
pub mod study;
pub mod train;
pub mod video;
pub mod warnings;
pub mod workers;

pub use report::percent;
pub use run_folder::{Data, Round, RunRecord, claim_default_folder};
