//! The conditions that success is made of.

use bevy::math::Vec3;
use serde::Deserialize;

use crate::{
    frame::Frame,
    scene::Scene,
    solid::within_gap,
    state::SceneState,
    toml_file::{Interval, check_length, within},
};

/// A body slower than both of these is at rest.
const REST_SPEED_M_S: f32 = 0.01;
const REST_SPIN_RAD_S: f32 = 0.2;
/// Solids nearer than this are touching.
const TOUCH_GAP_M: f32 = 0.001;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "snake_case")]
pub enum Term {
    /// `frame`'s origin is `within_m` of `to`'s, `across_m` of its z axis, and in `along_m` on that axis.
    Near {
        frame: Frame,
        to: Frame,
        within_m: Option<f32>,
        across_m: Option<f32>,
        along_m: Option<Interval>,
    },
    /// `frame`'s z axis is `within_deg` of `to`'s, or of the vertical. One that flips may point either way.
    Upright {
        frame: Frame,
        to: Option<Frame>,
        within_deg: f32,
    },
    Touching {
        body: Frame,
        other: Frame,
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
            Self::Near { within_m: None, across_m: None, along_m: None, .. } => {
                Err("give within_m, across_m or along_m".into())
            }
            Self::Near { frame, to, within_m, across_m, .. } => {
                within_m.iter().chain(&*across_m).copied().try_for_each(check_length)?;
                scene.resolve_apart(frame, to)
            }
            Self::Upright { frame, to, within_deg } => {
                within("within_deg", *within_deg, 0.0, 180.0)?;
                to.iter_mut().chain([frame]).try_for_each(|frame| scene.resolve(frame))
            }
            Self::Touching { body, other } => scene.resolve_apart(body, other),
            Self::AtRest { body } | Self::Released { body } => scene.resolve(body),
        }
    }

    pub fn holds(&self, scene: &Scene, state: &SceneState) -> bool {
        let solids = |frame: &Frame| (state.bodies[frame.body].pose, &scene.bodies[frame.body].solids[..]);
        let axis = |frame: &Frame| frame.in_world(state).rotation * Vec3::Z;
        match self {
            Self::Near { frame, to, within_m, across_m, along_m } => {
                let offset = to.in_world(state).inverse_transform_point(frame.in_world(state).translation);
                within_m.is_none_or(|limit| offset.length() <= limit)
                    && across_m.is_none_or(|limit| offset.truncate().length() <= limit)
                    && along_m.is_none_or(|range| range.contains(offset.z))
            }
            Self::Upright { frame, to, within_deg } => {
                let cosine = axis(frame).dot(to.as_ref().map_or(Vec3::Z, axis));
                (if frame.symmetry.flips { cosine.abs() } else { cosine }) >= within_deg.to_radians().cos()
            }
            Self::Touching { body, other } => within_gap(solids(body), solids(other), TOUCH_GAP_M),
            Self::AtRest { body } => {
                let body = &state.bodies[body.body];
                body.velocity_m_s.length() < REST_SPEED_M_S && body.spin_rad_s.length() < REST_SPIN_RAD_S
            }
            Self::Released { body } => {
                let mut fingers = scene.robot.fingers.iter().zip(scene.robot.finger_poses(state));
                !fingers.any(|(finger, pose)| within_gap((pose, &finger.solids), solids(body), TOUCH_GAP_M))
            }
        }
    }
}

/// Refuses a list of term names that is empty or has one that is not among `known`.
pub(crate) fn check_names(names: &[String], known: &[&String]) -> Result<(), String> {
    match names.iter().find(|name| !known.contains(name)) {
        Some(name) => Err(crate::unknown("term", name, known)),
        None if names.is_empty() => Err("name at least one term".into()),
        None => Ok(()),
    }
}
