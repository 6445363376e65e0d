//! What is on the table in an episode, and what the robot is to do with it.

use std::ops::RangeInclusive;

use rand::{
    RngExt,
    seq::{IndexedRandom, IteratorRandom, SliceRandom},
};
use serde::{Deserialize, Serialize};

use super::{Colour, Object};
use crate::seed::{Rng, Seed};

#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Amount {
    Little,
    Half,
    All,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Act {
    Pick,
    Pour(Amount),
}

/// Pick up `cup`, then pour `amount` into `bowl`.
#[derive(Clone, Debug, PartialEq)]
pub struct Errand {
    /// One or two cups and one to four bowls, all different.
    pub objects: Vec<Object>,
    pub cup: Object,
    pub bowl: Object,
    pub amount: Amount,
}

impl Amount {
    pub const ALL: [Self; 3] = [Self::Little, Self::Half, Self::All];

    /// The shares of a cup's balls that count as this much.
    pub fn shares(self) -> RangeInclusive<f64> {
        [0.1..=0.35, 0.35..=0.65, 0.95..=1.0][self as usize].clone()
    }
}

impl Errand {
    pub fn of(seed: Seed) -> Self {
        Self::draw(&mut seed.rng("errand"))
    }

    /// The objects that take up the most room.
    pub(crate) fn most_crowded() -> Vec<Object> {
        let bowls = Colour::ALL.map(|colour| Object::Bowl { colour, is_large: true, is_square: true });
        Object::all().take(2).chain(bowls.into_iter().take(4)).collect()
    }

    /// In half of all errands it takes two or more features to single out the bowl.
    pub fn draw(rng: &mut Rng) -> Self {
        let is_hard = rng.random_bool(0.5);
        loop {
            let (cup_count, bowl_count) = (rng.random_range(1..=2), rng.random_range(1..=4));
            let cups = Object::all().filter(|object| object.is_cup()).sample(rng, cup_count);
            let bowls = Object::all().filter(|object| !object.is_cup()).sample(rng, bowl_count);
            let [cup, bowl] =
                [&cups, &bowls].map(|objects| *objects.choose(rng).expect("there is one of each"));
            let mut objects = [cups, bowls].concat();
            objects.shuffle(rng);
            if bowl.descriptions(&objects).all(|features| features.count() >= 2) == is_hard {
                return Self {
                    objects,
                    cup,
                    bowl,
                    amount: Amount::ALL[rng.random_range(0..Amount::ALL.len())],
                };
            }
        }
    }
}
