//! Sensor cameras as a scene file places them.

use bevy::math::{Quat, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::{Pose, scene::check_position, state::SceneState, toml_file::within};

/// It looks along its own -z with +y up, as in MuJoCo.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Camera {
    at: [f32; 3],
    quat_wxyz: [f32; 4],
    /// The vertical field of view.
    pub fovy_deg: f32,
    /// Whether the pose is in the tool's frame rather than the world's.
    #[serde(default)]
    pub on_tool: bool,
}

impl Camera {
    pub fn check(&self) -> Result<(), String> {
        check_position("at", &self.at)?;
        within("the length of quat_wxyz", Quat::from_array(self.quat_wxyz).length(), 0.9, 1.1)?;
        within("fovy_deg", self.fovy_deg, 1.0, 150.0)
    }

    /// Where a point in the world shows, from (0, 0) at the top left to (1, 1).
    pub fn share_of_picture(&self, state: &SceneState, point: Vec3) -> Vec2 {
        pinhole(self.in_world(state), point) * focal_length(self.fovy_deg) + 0.5
    }

    pub fn in_world(&self, state: &SceneState) -> Pose {
        self.with_tool_at(state.tool)
    }

    pub fn with_tool_at(&self, tool: Pose) -> Pose {
        let [w, x, y, z] = self.quat_wxyz;
        let pose = Pose::from_parts(self.at.into(), Quat::from_xyzw(x, y, z, w).normalize());
        if self.on_tool { tool * pose } else { pose }
    }
}

/// In picture heights.
pub fn focal_length(fovy_deg: f32) -> f32 {
    0.5 / (fovy_deg.to_radians() / 2.0).tan()
}

/// How far right of and below a picture's middle a point shows, in focal lengths.
pub fn pinhole(camera: Pose, point: Vec3) -> Vec2 {
    let seen = camera.inverse_transform_point(point);
    Vec2::new(-seen.x, seen.y) / seen.z
}
