//! Hulls and cylinders as a smaller core inside a rounded skin, of the same size overall.
//!
//! Parry finds their contacts by GJK, which in `f32` loses the normal once two surfaces touch, and
//! then reports overlaps of centimetres. Cores never touch. Boxes have an exact test and need none.

use bevy::math::{Mat3, Vec3};
use bevy_rapier3d::parry::shape::{ConvexPolyhedron, SharedShape};
use tutelage_core::solid::Solid;

const SKIN_M: f32 = 4e-4;
/// A thin piece gets a thinner skin: this share of the depth at its centre.
const MAX_SKIN_SHARE: f32 = 0.6;

pub fn rounded(solid: &Solid) -> Solid {
    let shape = if let Some(cylinder) = solid.shape.as_cylinder() {
        let skin = SKIN_M.min(MAX_SKIN_SHARE * cylinder.radius.min(cylinder.half_height));
        Some(SharedShape::round_cylinder(cylinder.half_height - skin, cylinder.radius - skin, skin))
    } else {
        solid.shape.as_convex_polyhedron().and_then(rounded_hull)
    };
    Solid { pose: solid.pose, shape: shape.unwrap_or_else(|| solid.shape.clone()) }
}

/// A [`Solid`]'s hull has its centre at the origin.
fn rounded_hull(hull: &ConvexPolyhedron) -> Option<SharedShape> {
    let depths = hull.faces().iter().map(|face| {
        face.normal
            .dot(hull.points()[hull.vertices_adj_to_face()[face.first_vertex_or_edge as usize] as usize])
    });
    let skin = SKIN_M.min(MAX_SKIN_SHARE * depths.fold(f32::MAX, f32::min));
    let corners = hull.points().iter().zip(hull.vertices()).map(|(corner, vertex)| {
        // The shift that comes nearest to lying one skin inside every face at this corner.
        let faces = &hull.faces_adj_to_vertex()[vertex.first_adj_face_or_edge as usize..]
            [..vertex.num_adj_faces_or_edge as usize];
        let (mut squares, mut sum) = (Mat3::IDENTITY * 1e-4, Vec3::ZERO);
        for normal in faces.iter().map(|&face| hull.faces()[face as usize].normal) {
            squares += Mat3::from_cols(normal * normal.x, normal * normal.y, normal * normal.z);
            sum += normal;
        }
        corner - squares.inverse() * sum * skin
    });
    let core = Solid::hull(corners).ok()?;
    let points: Vec<Vec3> =
        core.shape.as_convex_polyhedron()?.points().iter().map(|&point| core.pose * point).collect();
    SharedShape::round_convex_hull(&points, skin)
}
