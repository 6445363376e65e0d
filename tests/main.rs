//! End-to-end tests. They share one binary, because each would otherwise link Burn again.

mod bad_input;
#[cfg(target_os = "linux")]
mod bridge;
mod calls;
mod cameras;
mod commands;
mod dialogue;
mod endpoint;
mod episodes;
mod exchange;
mod expert;
mod guide;
mod interruptions;
mod meshes;
mod models;
mod near_misses;
mod outside;
mod physics_limits;
mod pouring;
mod robomimic;
mod shards;
mod stored;
mod studies;
mod support;
#[cfg(feature = "window")]
mod window;
