//! openpi's protocol for policies: MessagePack maps over a WebSocket, one reply to each observation.

mod client;
mod message;
mod server;
mod wire;

pub use client::Client;
pub use message::{Array, Message};
pub use rmpv::Value;
pub use server::serve;

/// The environment variable that holds the key, at either end.
pub const KEY_VARIABLE: &str = "TUTELAGE_POLICY_KEY";

fn authorization(key: &str) -> String {
    format!("Api-Key {key}")
}
