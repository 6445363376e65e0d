//! How an episode begins: the task's start ranges, and one draw from them.

use bevy::{ecs::prelude::*, math::Quat};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::Deserialize;

use crate::{
    Pose,
    scene::check_position,
    seed::{Rng, Seed},
    solid::within_gap,
    task::Task,
    toml_file::Interval,
};

/// robosuite's noise on each initial joint angle.
const JOINT_NOISE_RAD: f32 = 0.02;
const START_GAP_M: f32 = 0.005;
const TRIES_WHEN_CHECKING: usize = 200;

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
        Self::search(task, seed, usize::MAX).expect("the search is unbounded")
    }

    /// Fails where the ranges leave so little room that a search might not end.
    pub(crate) fn check_room(task: &Task) -> Result<(), String> {
        let crowded = || "start: the parts nearly always overlap; widen or separate their ranges".into();
        Self::search(task, Seed::default(), TRIES_WHEN_CHECKING).map(drop).ok_or_else(crowded)
    }

    /// Draws again for as long as two parts that have start ranges overlap.
    fn search(task: &Task, seed: Seed, tries: usize) -> Option<Self> {
        let mut rng = seed.rng("start");
        let robot = &task.scene.robot;
        let mut noise = || JOINT_NOISE_RAD * rng.sample::<f32, _>(StandardNormal);
        let joints_rad = robot.home_rad.iter().map(|home| home + noise()).collect();
        let bodies = (0..tries).map(|_| place(task, &mut rng)).find(|poses| !overlap(task, poses))?;
        Some(Self { seed, joints_rad, finger_m: robot.finger_drive.home_m, bodies })
    }
}

fn place(task: &Task, rng: &mut Rng) -> Vec<Pose> {
    let mut poses: Vec<Pose> = task.scene.bodies.iter().map(|body| body.pose).collect();
    for (body, range) in &task.start_ranges {
        let mut draw = |range: Option<Interval>, fixed| range.map_or(fixed, |range| range.at(rng.random()));
        let pose = &mut poses[*body];
        pose.translation.x = draw(range.x_m, pose.translation.x);
        pose.translation.y = draw(range.y_m, pose.translation.y);
        pose.rotation = Quat::from_rotation_z(draw(range.yaw_deg, 0.0).to_radians()) * pose.rotation;
    }
    poses
}

fn overlap(task: &Task, poses: &[Pose]) -> bool {
    let parts: Vec<_> = task
        .start_ranges
        .iter()
        .map(|&(body, _)| (poses[body], &task.scene.bodies[body].solids[..]))
        .collect();
    (0..parts.len()).any(|i| parts[..i].iter().any(|&other| within_gap(parts[i], other, START_GAP_M)))
}
