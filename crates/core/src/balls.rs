//! Loose balls that a scene file puts in a cup.

use std::f32::consts::{GOLDEN_RATIO, TAU};

use bevy::math::{Vec2, Vec3};
use serde::Deserialize;

use crate::{
    shape::Hollow,
    toml_file::{Interval, within},
};

/// A ball's place is sought on this many rings, with this many places on each.
const RINGS: usize = 10;
const SPOKES: usize = 64;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Balls {
    count: usize,
    /// Balls of one size lock into a crystal that comes out all at once. Mixed sizes flow.
    diameter: Interval,
    pub mass_kg: f32,
    pub friction: f32,
    pub colour: [f32; 3],
}

impl Balls {
    /// Each one's centre in the cup's frame, and its radius. Each lies as low as those before it allow.
    pub fn packed(&self, cup: Hollow) -> Result<Vec<(Vec3, f32)>, String> {
        within("count", self.count, 1, 100)?;
        within("mass_kg", self.mass_kg, 0.001, 1.0)?;
        within("friction", self.friction, 0.0, 10.0)?;
        self.colour.iter().try_for_each(|&channel| within("colour", channel, 0.0, 1.0))?;
        [self.diameter.low, self.diameter.high]
            .into_iter()
            .try_for_each(|end| within("diameter", end, 0.01, cup.radius_m))?;

        let mut balls: Vec<(Vec3, f32)> = Vec::new();
        for number in 0..self.count {
            let radius_m = self.diameter.at((number as f32 * GOLDEN_RATIO).fract()) / 2.0;
            let dropped = |spot: usize| {
                let share = 1.0 - (spot / SPOKES) as f32 / RINGS as f32;
                let across =
                    Vec2::from_angle(TAU * spot as f32 / SPOKES as f32) * (cup.radius_m - radius_m) * share;
                let heights = balls.iter().map(|(centre, other_m)| {
                    centre.z
                        + ((radius_m + other_m).powi(2) - across.distance_squared(centre.truncate())).sqrt()
                });
                // A ball that is missed gives no number, which `max` passes over.
                across.extend(heights.fold(radius_m, f32::max))
            };
            let centre = (0..RINGS * SPOKES)
                .map(dropped)
                .min_by(|a, b| a.z.total_cmp(&b.z))
                .expect("there are places");
            if centre.z > cup.depth_m {
                return Err(format!("only {number} fit in the cup; lower their count or diameter"));
            }
            balls.push((centre, radius_m));
        }
        Ok(balls.into_iter().map(|(centre, radius_m)| (cup.floor * centre, radius_m)).collect())
    }
}
