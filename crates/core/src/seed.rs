//! Seeds. An episode depends on its seed alone, and no two streams share a start.

use rand::SeedableRng;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

pub type Rng = rand_pcg::Pcg64Mcg;

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stream {
    /// Episodes that are stored and trained on.
    Collection = 0,
    /// Episodes that decide between checkpoints.
    Selection = 1,
    /// Episodes that are only reported.
    #[default]
    Evaluation = 2,
    /// Initial weights and batches.
    Training = 3,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
pub struct Seed {
    pub stream: Stream,
    pub number: u64,
}

impl Stream {
    pub fn seed(self, number: u64) -> Seed {
        Seed { stream: self, number }
    }
}

impl Seed {
    /// A generator of its own for each purpose, so that one's draws never shift another's.
    pub fn rng(self, purpose: &str) -> Rng {
        let key = [&[self.stream as u8][..], &self.number.to_le_bytes(), purpose.as_bytes()].concat();
        Rng::from_seed(xxh3_128(&key).to_le_bytes())
    }
}
