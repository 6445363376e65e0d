//! Convex pieces, of which every body and robot link is made.

use std::f32::consts::FRAC_PI_2;

use bevy::math::{Quat, Vec3};
use parry3d::{
    bounding_volume::{Aabb, BoundingVolume},
    query,
    shape::SharedShape,
};

use crate::{
    Pose,
    millimetres::{self, InMillimetres, PER_METRE},
};

/// Posed in its body's frame.
#[derive(Clone, Debug)]
pub struct Solid {
    pub pose: Pose,
    pub shape: SharedShape,
}

impl Solid {
    pub fn cuboid(pose: Pose, size: Vec3) -> Self {
        Self { pose, shape: SharedShape::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0) }
    }

    pub fn ball(radius: f32) -> Self {
        Self { pose: Pose::IDENTITY, shape: SharedShape::ball(radius) }
    }

    /// Stands along z, whereas Parry's cylinder lies along y.
    pub fn cylinder(pose: Pose, radius: f32, height: f32) -> Self {
        let upright = Pose::from_rotation(Quat::from_rotation_x(FRAC_PI_2));
        Self { pose: pose * upright, shape: SharedShape::cylinder(height / 2.0, radius) }
    }

    /// The convex hull of `points`, about its own centre so that its bounding box is snug.
    pub fn hull(points: impl IntoIterator<Item = Vec3>) -> Result<Self, String> {
        let points: Vec<Vec3> = points.into_iter().collect();
        let centre = points.iter().sum::<Vec3>() / points.len() as f32;
        let centred: Vec<Vec3> = points.iter().map(|point| point - centre).collect();
        let hull = parry3d::transformation::try_convex_hull(&centred).ok();
        let shape = hull.and_then(|(corners, faces)| SharedShape::convex_mesh(corners, &faces));
        match shape.filter(|shape| shape.mass_properties(1.0).mass() > 1e-13) {
            Some(shape) => Ok(Self { pose: Pose::from_translation(centre), shape }),
            None => Err("it is flat; give it some thickness".into()),
        }
    }

    /// How far `from` is above this solid, whose body is at `body`.
    pub fn drop_m(&self, body: Pose, from: Vec3) -> Option<f32> {
        self.shape.cast_ray(&(body * self.pose), &query::Ray::new(from, Vec3::NEG_Z), f32::MAX, true)
    }

    pub fn moved(&self, by: Pose) -> Self {
        Self { pose: by * self.pose, shape: self.shape.clone() }
    }

    pub fn bounds(&self, body_pose: Pose) -> Aabb {
        self.shape.compute_aabb(&(body_pose * self.pose))
    }
}

/// Whether two posed sets of solids come within `gap_m` of each other.
pub fn within_gap(first: (Pose, &[Solid]), second: (Pose, &[Solid]), gap_m: f32) -> bool {
    let near: Vec<_> = second.1.iter().map(|solid| (solid, solid.bounds(second.0).loosened(gap_m))).collect();
    first.1.iter().any(|a| {
        let bounds = a.bounds(first.0);
        near.iter().filter(|(_, reach)| reach.intersects(&bounds)).any(|(b, _)| {
            let pose = millimetres::pose(&(first.0 * a.pose).inv_mul(&(second.0 * b.pose)));
            let [a, b] =
                [a, b].map(|solid| InMillimetres(solid.shape.as_support_map().expect("solids are convex")));
            query::details::distance_support_map_support_map(&pose, &a, &b) <= gap_m * PER_METRE
        })
    })
}
