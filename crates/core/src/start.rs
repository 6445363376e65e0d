//! How an episode begins: the task's start ranges, and one draw from them.

use bevy::{
    ecs::prelude::*,
    math::{Quat, Vec3},
};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::Deserialize;

use crate::{
    Pose,
    pouring::{Errand, Object},
    scene::check_position,
    seed::{Rng, Seed},
    solid::within_gap,
    state::{BodyState, SceneState},
    task::Task,
    toml_file::Interval,
};

/// robosuite's noise on each initial joint angle.
const JOINT_NOISE_RAD: f32 = 0.02;
const START_GAP_M: f32 = 0.005;
const TRIES_WHEN_CHECKING: usize = 200;
const TRIES_FOR_GIVEN_OBJECTS: usize = 20_000;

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
    /// Where a body is that takes no part in an episode. It has no physics, and is not drawn.
    pub const ABSENT: Pose = Pose { translation: Vec3::new(0.0, 0.0, -100.0), ..Pose::IDENTITY };

    pub fn draw(task: &Task, seed: Seed) -> Self {
        Self::search(task, seed, &Errand::of(seed).objects, usize::MAX).expect("the search is unbounded")
    }

    /// A pouring task's start with these objects on its table. `None` if they do not fit.
    pub fn with_objects(task: &Task, seed: Seed, objects: &[Object]) -> Option<Self> {
        Self::search(task, seed, objects, TRIES_FOR_GIVEN_OBJECTS)
    }

    /// The scene as it stands at this start, with nothing simulated.
    pub fn posed(self, task: &Task) -> SceneState {
        SceneState {
            tool: task.scene.robot.tool_pose(&self.joints_rad),
            joints_rad: self.joints_rad,
            fingers_m: [self.finger_m; 2],
            bodies: self.bodies.into_iter().map(|pose| BodyState { pose, ..BodyState::default() }).collect(),
            ..SceneState::default()
        }
    }

    /// Fails where the ranges leave so little room that a search might not end.
    pub(crate) fn check_room(task: &Task) -> Result<(), String> {
        let crowded = "start: the parts nearly always overlap; widen or separate their ranges";
        Self::search(task, Seed::default(), &[], TRIES_WHEN_CHECKING).ok_or(crowded)?;
        let fits = task.pour.is_none()
            || Self::with_objects(task, Seed::default(), &Errand::most_crowded()).is_some();
        fits.ok_or("pour: six objects hardly fit; widen radius_m or bearing_deg, or narrow lane_m".into())
    }

    /// Draws again for as long as two parts that have start ranges overlap.
    fn search(task: &Task, seed: Seed, objects: &[Object], tries: usize) -> Option<Self> {
        let mut rng = seed.rng("start");
        let robot = &task.scene.robot;
        let mut noise = || JOINT_NOISE_RAD * rng.sample::<f32, _>(StandardNormal);
        let mut joints_rad: Vec<_> = robot.home_rad.iter().map(|home| home + noise()).collect();
        let mut bodies = (0..tries).map(|_| place(task, &mut rng)).find(|poses| !overlap(task, poses))?;
        if let Some(table) = &task.pour {
            joints_rad[0] += table.draw_bearing_rad(&mut rng);
            (0..tries).find(|_| table.set(&task.scene, objects, &mut bodies, &mut rng).is_some())?;
        }
        if let Some(show) = &task.show {
            show.set(&task.scene, &mut bodies, &mut rng);
        }
        for (ball, body) in task.scene.bodies.iter().enumerate() {
            if let Some(cup) = body.starts_in {
                let in_cup = task.scene.bodies[cup].pose.inverse() * body.pose;
                bodies[ball] = if bodies[cup] == Self::ABSENT { Self::ABSENT } else { bodies[cup] * in_cup };
            }
        }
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
