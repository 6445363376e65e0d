//! The scene as experts and judges know it. A backend fills it; a policy never sees it.

use std::sync::Arc;

use bevy::{
    ecs::prelude::*,
    math::{Quat, Vec3},
};

use crate::Pose;

#[derive(Clone, Copy, Debug, Default)]
pub struct BodyState {
    pub pose: Pose,
    pub velocity_m_s: Vec3,
    pub spin_rad_s: Vec3,
}

#[derive(Clone, Debug, Default, Resource)]
pub struct SceneState {
    /// The point between the pads. Its z points out of the hand and the fingers close along its y.
    pub tool: Pose,
    pub joints_rad: Vec<f32>,
    pub joint_speeds_rad_s: Vec<f32>,
    /// Each finger's distance from the centre line.
    pub fingers_m: [f32; 2],
    pub finger_speeds_m_s: [f32; 2],
    /// Whether the gripper was last told to close.
    pub closing: bool,
    /// The body that both fingers press on.
    pub held: Option<usize>,
    /// How hard the surroundings press on the robot and the part that it holds.
    pub contact_force_n: Vec3,
    /// In scene-file order, fixed bodies included.
    pub bodies: Vec<BodyState>,
    /// From a real robot's cameras, in scene-file order. They take the place of drawn pictures.
    pub photos: Vec<Photo>,
}

/// A square PNG of the task's `image_px`.
pub type Photo = Arc<[u8]>;

/// Turns the tool's axes into a grasp frame's, whose z points back at the hand, and the reverse.
pub const HALF_TURN_ABOUT_X: Quat = Quat::from_xyzw(1.0, 0.0, 0.0, 0.0);

impl SceneState {
    pub fn finger_width_m(&self) -> f32 {
        self.fingers_m[0] + self.fingers_m[1]
    }
}
