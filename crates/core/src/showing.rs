//! A task file's `[show]` table: objects that are set out to be talked about, and not worked on.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use bevy::math::{Quat, Vec2};
use indexmap::IndexMap;
use rand::{RngExt, seq::IteratorRandom, seq::SliceRandom};
use serde::Deserialize;

use crate::{
    Pose,
    scene::{Scene, check_position},
    seed::Rng,
    start::Start,
    state::SceneState,
    toml_file::within,
};

const ALONE_SHARE: f64 = 0.5;
/// How far from crosswise a lying object may point, so that its side shows.
const LYING_HEADING_RAD: f32 = 0.7;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Show {
    places_m: Vec<[f32; 2]>,
    spread_m: [f32; 2],
    /// By the name of its body.
    pub objects: IndexMap<String, Facts>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Facts {
    pub name: String,
    pub colour: String,
    #[serde(rename = "use")]
    pub purpose: String,
    #[serde(skip)]
    pub body: usize,
}

impl Show {
    pub(crate) fn resolve(&mut self, scene: &Scene) -> Result<(), String> {
        scene.cameras.first().ok_or("its scene needs a camera")?;
        within("the number of places_m", self.places_m.len(), 1, self.objects.len())?;
        check_position("places_m", self.places_m.as_flattened())?;
        self.spread_m.iter().try_for_each(|&spread| within("spread_m", spread, 0.0, 1.0))?;
        self.objects.iter_mut().try_for_each(|(name, facts)| {
            facts.body = scene.body_index(name)?;
            scene.require_movable(facts.body)
        })
    }

    pub fn present(&self, state: &SceneState) -> impl Iterator<Item = &Facts> {
        self.objects.values().filter(|facts| state.bodies[facts.body].pose != Start::ABSENT)
    }

    /// Sets out some of the objects, upright, lying or upside down, and takes the others away.
    pub(crate) fn set(&self, scene: &Scene, poses: &mut [Pose], rng: &mut Rng) {
        self.objects.values().for_each(|facts| poses[facts.body] = Start::ABSENT);
        let most = self.places_m.len();
        let count = if rng.random_bool(ALONE_SHARE) { 1 } else { rng.random_range(most.min(2)..=most) };
        let mut places = self.places_m.iter().sample(rng, count);
        places.shuffle(rng);
        for (facts, &place) in self.objects.values().sample(rng, count).into_iter().zip(places) {
            let body = &scene.bodies[facts.body];
            let tip_rad = match rng.random_range(0..10) {
                0 => PI,
                1..=3 if rng.random() => FRAC_PI_2,
                1..=3 => -FRAC_PI_2,
                _ => 0.0,
            };
            let rotation = Quat::from_rotation_z(rng.random_range(-LYING_HEADING_RAD..LYING_HEADING_RAD))
                * Quat::from_rotation_x(tip_rad)
                * Quat::from_rotation_z(rng.random_range(0.0..TAU));
            let offset = Vec2::from(self.spread_m.map(|spread| spread * rng.random_range(-1.0..1.0)));
            let drop_m = -body.bounds(Pose::from_rotation(rotation)).mins.z;
            let position = (Vec2::from(place) + offset).extend(body.bounds(body.pose).mins.z + drop_m);
            poses[facts.body] = Pose::from_parts(position, rotation);
        }
    }
}
