//! What a policy or an operator asks of the robot for one control step.

use bevy::math::Vec3;
use serde::{Deserialize, Serialize};

/// The goal's distance from the measured tool at a translation value of 1.
pub const TRANSLATION_SCALE_M: f32 = 0.05;
/// The goal's turn from the measured tool at a rotation value of 1.
pub const ROTATION_SCALE_RAD: f32 = 0.5;
pub const YAW_SCALE_RAD: f32 = 1.0;
pub const GRIPPER_OPEN: f32 = -1.0;
pub const GRIPPER_CLOSE: f32 = 1.0;

/// Every value lies in [-1, 1]. The last is the gripper, where only the sign counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// robosuite's OSC_POSE: translation and axis-angle rotation in world axes.
    Pose([f32; 7]),
    /// Sirius's real-robot controller: translation and yaw, with the tool pointing straight down.
    Yaw([f32; 5]),
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ActionSpace {
    #[default]
    Pose,
    Yaw,
}

impl ActionSpace {
    pub fn size(self) -> usize {
        match self {
            Self::Pose => 7,
            Self::Yaw => 5,
        }
    }

    /// Clips each value to its range. A value that is not a number asks for no motion.
    pub fn action(self, mut value: impl FnMut(usize) -> f32) -> Action {
        let clipped = |i| Some(value(i)).filter(|v| !v.is_nan()).map_or(0.0, |v| v.clamp(-1.0, 1.0));
        match self {
            Self::Pose => Action::Pose(std::array::from_fn(clipped)),
            Self::Yaw => Action::Yaw(std::array::from_fn(clipped)),
        }
    }

    /// The action whose goal is nearest to the given offset from the measured tool.
    pub fn towards(self, translation_m: Vec3, rotation_rad: Vec3, gripper: f32) -> Action {
        let shift = translation_m / TRANSLATION_SCALE_M;
        match self {
            Self::Pose => {
                let turn = rotation_rad / ROTATION_SCALE_RAD;
                self.action(|i| [shift.x, shift.y, shift.z, turn.x, turn.y, turn.z, gripper][i])
            }
            Self::Yaw => {
                self.action(|i| [shift.x, shift.y, shift.z, rotation_rad.z / YAW_SCALE_RAD, gripper][i])
            }
        }
    }

    /// Leaves the arm and the gripper as they are.
    pub fn hold(self) -> Action {
        self.action(|_| 0.0)
    }
}

impl Action {
    pub fn values(&self) -> &[f32] {
        match self {
            Self::Pose(values) => values,
            Self::Yaw(values) => values,
        }
    }

    pub fn translation_m(&self) -> Vec3 {
        Vec3::from_slice(self.values()) * TRANSLATION_SCALE_M
    }

    pub fn gripper(&self) -> f32 {
        self.values()[self.values().len() - 1]
    }

    pub fn with_gripper(mut self, command: f32) -> Self {
        let (Self::Pose([.., gripper]) | Self::Yaw([.., gripper])) = &mut self;
        *gripper = command;
        self
    }
}
