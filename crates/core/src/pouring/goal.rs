//! A command as it is recorded, and whether it was carried out.

use bevy::math::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::{Act, Amount};
use crate::{Pose, scene::Scene, state::SceneState};

const LIFTED_M: f32 = 0.05;
const UPRIGHT_RAD: f32 = 0.35;
const STILL_RAD_S: f32 = 0.02;
/// The share of the poured balls that must end in the bowl.
const ON_TARGET: f64 = 0.9;

/// A command that was given during an episode.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Given {
    pub step: usize,
    pub text: String,
    /// What it is judged by: what a scripted user meant, or else what the robot set out to do.
    pub goal: Option<Goal>,
    /// `None` if the robot asked instead.
    pub intent: Option<Intent>,
}

/// All that the motion depends on.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub struct Intent {
    pub act: Act,
    /// Where the target stands, in the frame of the robot's base.
    pub place_m: [f32; 2],
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Goal {
    pub act: Act,
    /// The cup's or the bowl's body.
    pub target: usize,
    /// The cup that is picked or poured from, and the balls that were in it.
    cup: Option<usize>,
    balls: Vec<usize>,
}

/// Counts of balls.
#[derive(Clone, Copy, Debug, Default)]
pub struct Poured {
    pub held_before: usize,
    pub poured: usize,
    pub in_target: usize,
}

impl Poured {
    pub fn share(&self) -> f64 {
        self.poured as f64 / self.held_before.max(1) as f64
    }

    pub fn share_in_target(&self) -> f64 {
        self.in_target as f64 / self.poured.max(1) as f64
    }

    pub fn is(&self, amount: Amount) -> bool {
        amount.shares().contains(&self.share())
    }
}

/// Whether a ball lies within a cup's or a bowl's walls, and not above its rim.
fn contains(scene: &Scene, state: &SceneState, vessel: usize, ball: usize) -> bool {
    let centre = state.bodies[vessel].pose.inverse_transform_point(state.bodies[ball].pose.translation);
    let vessel = &scene.bodies[vessel];
    centre.length() < vessel.radius_m
        && centre.z < vessel.bounds(Pose::IDENTITY).maxs.z + scene.bodies[ball].radius_m / 2.0
        && vessel.solids.iter().any(|solid| solid.drop_m(Pose::IDENTITY, centre).is_some())
}

impl Goal {
    pub fn new(scene: &Scene, state: &SceneState, act: Act, target: usize) -> Self {
        let cup = if act == Act::Pick { Some(target) } else { state.held };
        let balls = (0..scene.bodies.len()).filter(|&ball| scene.bodies[ball].starts_in.is_some());
        let balls = balls.filter(|&ball| cup.is_some_and(|cup| contains(scene, state, cup, ball))).collect();
        Self { act, target, cup, balls }
    }

    /// The intent of someone who knows just where the target is.
    pub fn intent(&self, scene: &Scene, state: &SceneState) -> Intent {
        let place =
            scene.robot.world_from_base.inverse_transform_point(state.bodies[self.target].pose.translation);
        Intent { act: self.act, place_m: place.truncate().into() }
    }

    pub fn poured(&self, scene: &Scene, state: &SceneState) -> Poured {
        let inside = |vessel| self.balls.iter().filter(|&&ball| contains(scene, state, vessel, ball)).count();
        let held_before = self.balls.len();
        Poured {
            held_before,
            poured: held_before - self.cup.map_or_default(inside),
            in_target: inside(self.target),
        }
    }

    /// Either way the cup must end in the hand, upright and off the table.
    pub fn is_met(&self, scene: &Scene, state: &SceneState) -> bool {
        let is_carried = self.cup.filter(|_| self.cup == state.held).is_some_and(|cup| {
            let pose = state.bodies[cup].pose;
            (pose.rotation * Vec3::Z).angle_between(Vec3::Z) < UPRIGHT_RAD
                && pose.translation.z > scene.bodies[cup].pose.translation.z + LIFTED_M
        });
        is_carried && {
            let poured = self.poured(scene, state);
            match self.act {
                Act::Pick => poured.poured == 0,
                Act::Pour(amount) => poured.is(amount) && poured.share_in_target() >= ON_TARGET,
            }
        }
    }
}

impl Intent {
    pub fn place(&self) -> Vec2 {
        self.place_m.into()
    }
}

impl Given {
    /// Whether the last command was a pour, from the cup that was asked for, and the arm has come to rest.
    pub(crate) fn completes(commands: &[Self], scene: &Scene, state: &SceneState) -> bool {
        let mut goals = commands.iter().rev().filter_map(|given| given.goal.as_ref());
        goals.next().is_some_and(|last| {
            last.act != Act::Pick
                && state.joint_speeds_rad_s.iter().all(|speed| speed.abs() < STILL_RAD_S)
                && goals.find(|goal| goal.act == Act::Pick).is_none_or(|pick| pick.cup == last.cup)
                && last.is_met(scene, state)
        })
    }
}
