//! What a sentence asks for: a text encoder, a generator of commands, and attention over what is seen.
//!
//! The frozen `encoder` turns words into vectors. The `reader` finds the act and the words that
//! describe the target, the `lexicon` says what those words mean, `attention` scores the candidates
//! against each meaning, and `choice` picks one or asks. All are taught by the `generator`.

mod attention;
mod bert;
mod choice;
mod encoder;
pub mod frozen;
mod generator;
mod grammar;
mod grounding;
pub mod http;
pub mod hub;
pub mod layers;
mod lessons;
mod lexicon;
mod reader;
mod scores;
mod sense;
mod spelling;
mod training;

pub use encoder::{ENCODER, Encoder};
pub use generator::{Spoken, speak};
pub use grounding::{Grounding, Meaning, Question, Understanding};
pub use scores::{Scores, score_generated, score_held_out};
