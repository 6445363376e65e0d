//! What a policy or an operator asks of the robot for one control step.

use bevy::math::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::{
    Pose,
    frame::{turn_between, twist_between},
    kinematics::Kinematics,
    state::{HALF_TURN_ABOUT_X, SceneState},
    step::CONTROL_PERIOD_S,
    task::Task,
};

/// The goal's distance from the measured tool at a translation value of 1.
pub const TRANSLATION_SCALE_M: f32 = 0.05;
/// The goal's turn from the measured tool at a rotation value of 1.
pub const ROTATION_SCALE_RAD: f32 = 0.5;
pub const YAW_SCALE_RAD: f32 = 1.0;
/// A joint's target's distance from its measured angle at a value of 1, which moves it at about 3 rad/s.
pub const JOINT_SCALE_RAD: f32 = 0.35;
/// How hard the arm is drawn to an action's goal, per second squared. Every loop is critically damped.
pub const TOOL_STIFFNESS: f32 = 150.0;
pub const JOINT_STIFFNESS: f32 = 400.0;
/// The yaw controller holds its orientation more stiffly, and drops turns that lead out of a range.
const YAW_STIFFNESS: f32 = 250.0;
const YAW_RANGE_RAD: [f32; 2] = [-1.6, 2.7];
/// Of an arm that takes joint targets.
pub const JOINTS: usize = 6;
pub const POSE_GOAL_SIZE: usize = 7;
pub const GRIPPER_OPEN: f32 = -1.0;
pub const GRIPPER_CLOSE: f32 = 1.0;

/// A goal that is set afresh at every step, always so far ahead, is followed at that distance over this time.
pub fn lead_s(stiffness: f32) -> f32 {
    2.0 / stiffness.sqrt() + CONTROL_PERIOD_S / 2.0
}

/// Every value lies in [-1, 1]. The last is the gripper, where only the sign counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// robosuite's OSC_POSE: translation and axis-angle rotation in world axes.
    Pose([f32; 7]),
    /// Sirius's real-robot controller: translation and yaw, with the tool pointing straight down.
    Yaw([f32; 5]),
    /// A target for each joint, as an offset from its measured angle.
    Joints([f32; JOINTS + 1]),
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ActionSpace {
    #[default]
    Pose,
    Yaw,
    Joints,
}

impl ActionSpace {
    pub fn size(self) -> usize {
        match self {
            Self::Pose => 7,
            Self::Yaw => 5,
            Self::Joints => JOINTS + 1,
        }
    }

    /// Clips each value to its range. A value that is not a number asks for no motion.
    pub fn action(self, mut value: impl FnMut(usize) -> f32) -> Action {
        let clipped = |i| Some(value(i)).filter(|v| !v.is_nan()).map_or_default(|v| v.clamp(-1.0, 1.0));
        match self {
            Self::Pose => Action::Pose(std::array::from_fn(clipped)),
            Self::Yaw => Action::Yaw(std::array::from_fn(clipped)),
            Self::Joints => Action::Joints(std::array::from_fn(clipped)),
        }
    }

    /// As [`Task::action_towards`], for the spaces in which that does not depend on the arm's posture.
    pub fn towards(self, translation_m: Vec3, rotation_rad: Vec3, gripper: f32) -> Action {
        let (shift, turn) = (translation_m / TRANSLATION_SCALE_M, rotation_rad / ROTATION_SCALE_RAD);
        match self {
            Self::Pose => self.action(|i| [shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, gripper][i]),
            Self::Yaw => {
                self.action(|i| [shift.x, shift.y, shift.z, rotation_rad.z / YAW_SCALE_RAD, gripper][i])
            }
            Self::Joints => {
                unreachable!("only a task with a [pour] table has joint actions, and it observes no frames")
            }
        }
    }

    /// Leaves the arm and the gripper as they are.
    pub fn hold(self) -> Action {
        self.action(|_| 0.0)
    }
}

impl Task {
    /// The action whose goal is nearest to the given offset from the measured tool.
    pub fn action_towards(
        &self,
        state: &SceneState,
        translation_m: Vec3,
        rotation_rad: Vec3,
        gripper: f32,
    ) -> Action {
        if self.action_space != ActionSpace::Joints {
            return self.action_space.towards(translation_m, rotation_rad, gripper);
        }
        let offsets_rad =
            Kinematics::new(&self.scene.robot).offsets_rad(&state.joints_rad, translation_m, rotation_rad);
        Action::joint_offsets(std::array::from_fn(|i| offsets_rad[i]), gripper)
    }
}

impl Action {
    /// The nearest to a goal in the world: a position, an axis-angle orientation of the tool, and the gripper.
    pub fn towards_pose(task: &Task, state: &SceneState, goal: &[f32; POSE_GOAL_SIZE]) -> Self {
        let (position, rotation) =
            (Vec3::from_slice(goal), Quat::from_scaled_axis(Vec3::from_slice(&goal[3..])));
        let turn_rad = turn_between(state.tool.rotation, rotation);
        task.action_towards(state, position - state.tool.translation, turn_rad, goal[6])
    }

    /// Offsets beyond one action's reach are scaled down together, so that the path keeps its direction.
    pub fn joint_offsets(offsets_rad: [f32; JOINTS], gripper: f32) -> Self {
        let scale_rad = offsets_rad.iter().fold(JOINT_SCALE_RAD, |largest, offset| largest.max(offset.abs()));
        ActionSpace::Joints.action(|i| offsets_rad.get(i).map_or(gripper, |offset| offset / scale_rad))
    }

    pub fn values(&self) -> &[f32] {
        match self {
            Self::Pose(values) => values,
            Self::Yaw(values) => values,
            Self::Joints(values) => values,
        }
    }

    /// Of a pose or a yaw action.
    pub fn translation_m(&self) -> Vec3 {
        Vec3::from_slice(self.values()) * TRANSLATION_SCALE_M
    }

    /// Where a pose or a yaw action draws the tool from here, and the stiffness of the turning.
    pub fn tool_goal(&self, tool: Pose) -> (Pose, f32) {
        let (rotation, stiffness) = match *self {
            Self::Joints(_) => unreachable!("its goal is for the joints"),
            Self::Pose([.., x, y, z, _]) => (
                Quat::from_scaled_axis(Vec3::new(x, y, z) * ROTATION_SCALE_RAD) * tool.rotation,
                TOOL_STIFFNESS,
            ),
            Self::Yaw([.., turn, _]) => {
                let yaw_rad = twist_between(Quat::IDENTITY, tool.rotation * HALF_TURN_ABOUT_X);
                let blocked =
                    turn < 0.0 && yaw_rad < YAW_RANGE_RAD[0] || turn > 0.0 && yaw_rad > YAW_RANGE_RAD[1];
                let goal_rad = if blocked { yaw_rad } else { yaw_rad + turn * YAW_SCALE_RAD };
                (Quat::from_rotation_z(goal_rad) * HALF_TURN_ABOUT_X, YAW_STIFFNESS)
            }
        };
        (Pose::from_parts(tool.translation + self.translation_m(), rotation), stiffness)
    }

    pub fn gripper(&self) -> f32 {
        self.values()[self.values().len() - 1]
    }

    pub fn with_gripper(mut self, command: f32) -> Self {
        let (Self::Pose([.., gripper]) | Self::Yaw([.., gripper]) | Self::Joints([.., gripper])) = &mut self;
        *gripper = command;
        self
    }
}
