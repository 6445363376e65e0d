//! The shapes of a scene file, broken into the convex solids that physics needs.

use std::{f32::consts::FRAC_PI_2, path::PathBuf};

use bevy::math::{Quat, Vec3};
use parry3d::{query, shape::SharedShape};
use serde::Deserialize;

use crate::{
    Pose,
    frame::pose,
    toml_file::{check_length, length},
};

/// A convex piece of a body, posed in the body's frame.
#[derive(Clone, Debug)]
pub struct Solid {
    pub pose: Pose,
    pub shape: SharedShape,
}

impl Solid {
    pub fn cuboid(pose: Pose, size: Vec3) -> Self {
        Self { pose, shape: SharedShape::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0) }
    }

    /// Stands along z, whereas Parry's cylinder lies along y.
    pub fn cylinder(pose: Pose, radius: f32, height: f32) -> Self {
        let upright = Pose::from_rotation(Quat::from_rotation_x(FRAC_PI_2));
        Self { pose: pose * upright, shape: SharedShape::cylinder(height / 2.0, radius) }
    }

    pub fn moved(&self, by: Pose) -> Self {
        Self { pose: by * self.pose, shape: self.shape.clone() }
    }
}

/// One entry of a body's `shapes`, as a camera sees it.
#[derive(Clone, Debug)]
pub struct Visual {
    pub solids: Vec<Solid>,
    /// Red, green and blue from 0 to 1.
    pub colour: [f32; 3],
    /// An image that goes round a cylinder's side, or on each face of a box.
    pub label: Option<PathBuf>,
}

/// Whether two posed sets of solids come within `gap_m` of each other.
pub fn within_gap(first: (Pose, &[Solid]), second: (Pose, &[Solid]), gap_m: f32) -> bool {
    first.1.iter().any(|a| {
        second.1.iter().any(|b| {
            query::distance(&(first.0 * a.pose), &*a.shape, &(second.0 * b.pose), &*b.shape)
                .is_ok_and(|distance| distance <= gap_m)
        })
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cylinder {
    #[serde(deserialize_with = "length")]
    diameter: f32,
    #[serde(deserialize_with = "length")]
    height: f32,
}

/// One entry of a body's `shapes`: exactly one geometry, and where it sits.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ShapeEntry {
    #[serde(rename = "box")]
    cuboid: Option<[f32; 3]>,
    cylinder: Option<Cylinder>,
    pub colour: Option<[f32; 3]>,
    pub label: Option<PathBuf>,
    #[serde(default)]
    at: [f32; 3],
    #[serde(default)]
    rpy_deg: [f32; 3],
}

impl ShapeEntry {
    pub(crate) fn solids(&self) -> Result<Vec<Solid>, String> {
        let place = pose(self.at, self.rpy_deg);
        match (self.cuboid, &self.cylinder) {
            (Some(size), None) => {
                size.into_iter().try_for_each(check_length)?;
                Ok(vec![Solid::cuboid(place, size.into())])
            }
            (None, Some(round)) => Ok(vec![Solid::cylinder(place, round.diameter / 2.0, round.height)]),
            _ => Err("give exactly one of box, cylinder".into()),
        }
    }
}
