//! What every part of Tutelage shares: actions, observations, the control step and task files.

pub mod action;
mod balls;
pub mod camera;
pub mod episode;
mod error;
pub mod files;
pub mod frame;
pub mod job;
pub mod judge;
pub mod kinematics;
mod mesh;
pub mod millimetres;
pub mod observation;
pub mod pouring;
pub mod recipe;
pub mod robot;
pub mod scene;
pub mod seal;
pub mod seed;
pub mod shape;
pub mod showing;
pub mod solid;
pub mod source;
pub mod stage;
pub mod start;
pub mod state;
pub mod step;
pub mod task;
pub mod term;
pub mod toml_file;

pub use error::{Error, Result, choose, counted, unknown};
pub use parry3d::math::Pose;
