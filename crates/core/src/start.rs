//! How an episode begins: the task's start ranges, and one draw from them.

use bevy::{ecs::prelude::*, math::Quat};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::Deserialize;

use crate::{Pose, scene::check_position, seed::Seed, task::Task, toml_file::Interval};

/// robosuite's noise on each initial joint angle.
const JOINT_NOISE_RAD: f32 = 0.02;

/// World positions, and a turn about the vertical from the scene's pose.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StartRange {
    x_m: Option<Interval>,
    y_m: Option<Interval>,
    yaw_deg: Option<Interval>,
}

impl StartRange {
    pub(crate) fn check(&self) -> Result<(), String> {
        let check =
            |name, range: Option<Interval>| range.map_or(Ok(()), |r| check_position(name, &[r.low, r.high]));
        check("x_m", self.x_m).and(check("y_m", self.y_m))
    }
}

/// What a backend resets to.
#[derive(Clone, Debug, Default, Resource)]
pub struct Start {
    pub seed: Seed,
    pub joints_rad: Vec<f32>,
    /// Each finger's distance from the centre line.
    pub finger_m: f32,
    pub bodies: Vec<Pose>,
}

impl Start {
    pub fn draw(task: &Task, seed: Seed) -> Self {
        let mut rng = seed.rng("start");
        let robot = &task.scene.robot;
        let mut noise = || JOINT_NOISE_RAD * rng.sample::<f32, _>(StandardNormal);
        let joints_rad = robot.home_rad.iter().map(|home| home + noise()).collect();
        let mut bodies: Vec<Pose> = task.scene.bodies.iter().map(|body| body.pose).collect();
        for (body, range) in &task.start_ranges {
            let mut draw =
                |range: Option<Interval>, fixed| range.map_or(fixed, |range| range.at(rng.random()));
            let pose = &mut bodies[*body];
            pose.translation.x = draw(range.x_m, pose.translation.x);
            pose.translation.y = draw(range.y_m, pose.translation.y);
            pose.rotation = Quat::from_rotation_z(draw(range.yaw_deg, 0.0).to_radians()) * pose.rotation;
        }
        Self { seed, joints_rad, finger_m: robot.finger_drive.home_m, bodies }
    }
}
