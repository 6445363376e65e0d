//! A task file's `[pour]` table: where the objects stand, and how the scripted expert handles them.

use std::f32::consts::TAU;

use bevy::math::{Quat, Vec2};
use rand::RngExt;
use serde::Deserialize;

use super::{Amount, Object};
use crate::{
    Pose,
    action::JOINTS,
    scene::Scene,
    seed::Rng,
    start::Start,
    state::SceneState,
    toml_file::{Interval, length, within},
};

const GAP_M: f32 = 0.02;
const TRIES_FOR_AN_OBJECT: usize = 30;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub radius_m: Interval,
    pub bearing_deg: Interval,
    /// Nothing else stands this near to a cup, measured around the robot.
    #[serde(deserialize_with = "length")]
    lane_m: f32,
    pub expert: Technique,
    /// Each object's body, and how far that reaches from its upright axis.
    #[serde(skip)]
    bodies: Vec<(Object, usize, f32)>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Technique {
    #[serde(deserialize_with = "length")]
    pub grasp_below_rim_m: f32,
    tilt_deg: Tilts,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Tilts {
    little: f32,
    half: f32,
    all: f32,
}

impl Technique {
    pub fn tilt_deg(&self, amount: Amount) -> f32 {
        [self.tilt_deg.little, self.tilt_deg.half, self.tilt_deg.all][amount as usize]
    }
}

impl Table {
    pub(crate) fn resolve(&mut self, scene: &Scene) -> Result<(), String> {
        if scene.robot.arm.len() != JOINTS || scene.cameras.first().is_none_or(|(_, camera)| camera.on_tool) {
            return Err("its scene needs the ur5, and a first camera that is fixed above the table".into());
        }
        within("the start of radius_m", self.radius_m.low, 0.3, 1.0).and(within(
            "its end",
            self.radius_m.high,
            0.3,
            1.0,
        ))?;
        within("bearing_deg", self.bearing_deg.low.abs().max(self.bearing_deg.high.abs()), 0.0, 170.0)?;
        Amount::ALL
            .into_iter()
            .try_for_each(|amount| within("tilt_deg", self.expert.tilt_deg(amount), 30.0, 170.0))?;
        for object in Object::all() {
            let name = object.to_string().replace(' ', "_");
            let body = scene
                .body_index(&name)
                .map_err(|_| format!("its scene has no body {name}; it needs every cup and bowl"))?;
            scene.require_movable(body)?;
            if object.is_cup() && scene.bodies.iter().all(|ball| ball.starts_in != Some(body)) {
                return Err(format!("{name} is empty; give it balls in the scene"));
            }
            let half_size = scene.bodies[body].bounds(Pose::IDENTITY).half_extents().truncate();
            let is_square = matches!(object, Object::Bowl { is_square: true, .. });
            self.bodies.push((
                object,
                body,
                if is_square { half_size.length() } else { half_size.max_element() },
            ));
        }
        Ok(())
    }

    fn entry(&self, object: Object) -> (Object, usize, f32) {
        *self.bodies.iter().find(|(other, ..)| *other == object).expect("a cup or bowl that the scene has")
    }

    pub fn body(&self, object: Object) -> usize {
        self.entry(object).1
    }

    /// The height that the objects stand at.
    pub fn top_m(&self, scene: &Scene) -> f32 {
        let object = &scene.bodies[self.bodies[0].1];
        object.bounds(object.pose).mins.z
    }

    /// The objects that are in this episode, each with its body.
    pub fn present(&self, state: &SceneState) -> impl Iterator<Item = (Object, usize)> {
        let bodies = self.bodies.iter().map(|&(object, body, _)| (object, body));
        bodies.filter(|(_, body)| state.bodies[*body].pose != Start::ABSENT)
    }

    pub fn draw_bearing_rad(&self, rng: &mut Rng) -> f32 {
        self.bearing_deg.at(rng.random()).to_radians()
    }

    /// Stands `objects` on the table and takes the others away, unless it runs out of room.
    pub(crate) fn set(
        &self,
        scene: &Scene,
        objects: &[Object],
        poses: &mut [Pose],
        rng: &mut Rng,
    ) -> Option<()> {
        self.bodies.iter().for_each(|&(_, body, _)| poses[body] = Start::ABSENT);
        let mut placed: Vec<(Object, Vec2, f32)> = Vec::new();
        for (object, body, reach_m) in objects.iter().map(|&object| self.entry(object)) {
            let is_free = |place: &Vec2| {
                placed.iter().all(|&(other, at, other_reach_m)| {
                    let around_m = place.angle_to(at).abs() * place.length().min(at.length());
                    place.distance(at) > reach_m + other_reach_m + GAP_M
                        && (around_m > self.lane_m || !object.is_cup() && !other.is_cup())
                })
            };
            let mut places = (0..TRIES_FOR_AN_OBJECT)
                .map(|_| Vec2::from_angle(self.draw_bearing_rad(rng)) * self.radius_m.at(rng.random()));
            let place = places.find(is_free)?;
            placed.push((object, place, reach_m));
            let standing = scene.bodies[body].pose;
            poses[body] = Pose::from_parts(
                (scene.robot.world_from_base * place.extend(0.0)).with_z(standing.translation.z),
                Quat::from_rotation_z(rng.random_range(0.0..TAU)) * standing.rotation,
            );
        }
        Some(())
    }
}
