//! A few tool poses to pass through, one after another.

use std::collections::VecDeque;

use bevy::math::Vec3;
use tutelage_core::{Pose, state::SceneState, task::Task};

use crate::{expert::Intent, wrist::Turn};

const STEERING_GAIN: f32 = 2.5;
const MOST_ACROSS_M: f32 = 0.02;
const MOST_TURN_RAD: f32 = 0.4;
const TURNED_RAD: f32 = 0.3;
const MOVING_FINGER_M_S: f32 = 0.01;
/// A leg is given up once the tool has come no nearer by this much, for this long.
const GAIN_M: f32 = 0.003;
const PATIENCE_STEPS: u32 = 7;

pub struct Leg {
    pub goal: Pose,
    pub gripper: f32,
    pub within_m: f32,
}

#[derive(Default)]
pub struct Detour {
    legs: VecDeque<Leg>,
    nearest_m: Option<f32>,
    steps_stuck: u32,
}

impl Detour {
    pub fn new(legs: impl IntoIterator<Item = Leg>) -> Self {
        Self { legs: legs.into_iter().collect(), ..Self::default() }
    }

    /// `planned` with the next motion in place of its own, until the last leg is done.
    pub fn follow(&mut self, planned: Intent, task: &Task, state: &SceneState) -> Option<Intent> {
        let leg = self.legs.front()?;
        let shift: Vec3 = leg.goal.translation - state.tool.translation;
        let turn = Turn::to(leg.goal, &task.scene.robot, state).axis_angle;
        let intent = Intent {
            // Limited apart, so that a long way across does not drown out the height. It comes down gently.
            shift_m: shift.with_z(0.0).clamp_length_max(MOST_ACROSS_M).with_z(shift.z.max(0.4 * shift.z))
                * STEERING_GAIN,
            turn_rad: turn.clamp_length_max(MOST_TURN_RAD),
            gripper: leg.gripper,
            ..planned
        };
        let fingers_are_set = leg.gripper == 0.0
            || (leg.gripper > 0.0) == state.closing
                && self.nearest_m.is_some()
                && state.finger_speeds_m_s[0].abs() < MOVING_FINGER_M_S;
        let remaining_m = shift.length() + 0.1 * (turn.length() - TURNED_RAD).max(0.0);
        self.steps_stuck += 1;
        if self.nearest_m.is_none_or(|nearest_m| remaining_m < nearest_m - GAIN_M) {
            (self.nearest_m, self.steps_stuck) = (Some(remaining_m), 0);
        }
        if fingers_are_set && remaining_m < leg.within_m
            || self.steps_stuck > PATIENCE_STEPS * if fingers_are_set { 1 } else { 2 }
        {
            self.legs.pop_front();
            (self.nearest_m, self.steps_stuck) = (None, 0);
        }
        Some(intent)
    }
}
