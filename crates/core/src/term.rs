//! The conditions that success is made of.

use serde::Deserialize;

use crate::{frame::Frame, scene::Scene, shape::within_gap, state::SceneState, toml_file::Interval};

/// A body slower than both of these is at rest.
const REST_SPEED_M_S: f32 = 0.01;
const REST_SPIN_RAD_S: f32 = 0.2;
/// Solids nearer than this are touching.
const TOUCH_GAP_M: f32 = 0.001;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
pub enum Term {
    /// `frame`'s origin is within `across_m` of `to`'s z axis, and within `along_m` on that axis.
    Near {
        frame: Frame,
        to: Frame,
        across_m: Option<f32>,
        along_m: Option<Interval>,
    },
    AtRest {
        body: Frame,
    },
    /// Neither finger touches the body.
    Released {
        body: Frame,
    },
}

impl Term {
    pub(crate) fn resolve(&mut self, scene: &Scene) -> Result<(), String> {
        match self {
            Self::Near { across_m: None, along_m: None, .. } => Err("give across_m, along_m or both".into()),
            Self::Near { frame, to, across_m, .. } => {
                across_m.map_or(Ok(()), crate::toml_file::check_length)?;
                scene.resolve(frame).and(scene.resolve(to))
            }
            Self::AtRest { body } | Self::Released { body } => scene.resolve(body),
        }
    }

    pub fn holds(&self, scene: &Scene, state: &SceneState) -> bool {
        match self {
            Self::Near { frame, to, across_m, along_m } => {
                let offset = to.in_world(state).inverse_transform_point(frame.in_world(state).translation);
                across_m.is_none_or(|limit| offset.truncate().length() <= limit)
                    && along_m.is_none_or(|range| range.contains(offset.z))
            }
            Self::AtRest { body } => {
                let body = &state.bodies[body.body];
                body.velocity_m_s.length() < REST_SPEED_M_S && body.spin_rad_s.length() < REST_SPIN_RAD_S
            }
            Self::Released { body } => {
                let part = (state.bodies[body.body].pose, &scene.bodies[body.body].solids[..]);
                let mut fingers = scene.robot.fingers.iter().zip(scene.robot.finger_poses(state));
                !fingers.any(|(finger, pose)| within_gap((pose, &finger.solids), part, TOUCH_GAP_M))
            }
        }
    }
}
