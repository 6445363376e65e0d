//! What the robot says back.

use serde::Serialize;
use tutelage_core::pouring::Object;

use crate::{sight::Bounds, store::Event};

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The robot asks in turn.
    Asked,
    /// A person's own answer, from memory.
    Recalled,
    /// A model's answer. It is not stored unless a person confirms it.
    Generated,
    /// An event was stored.
    Noted,
    /// The text is an order for the pouring policy.
    Order,
    #[default]
    Remark,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Reply {
    pub kind: Kind,
    pub text: String,
    /// The exchange so far, distilled.
    pub question: Option<String>,
    #[serde(rename = "box")]
    pub bounds: Option<Bounds>,
    pub recalled: Option<Event>,
    /// The number of the event that was stored.
    pub event: Option<i64>,
    #[serde(skip)]
    pub object: Option<Object>,
}
