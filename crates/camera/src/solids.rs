//! Convex solids as triangles, and where a label lies on them.

use std::f32::consts::TAU;

use bevy::math::{Vec2, Vec3};
use parry3d::shape::TypedShape;
use tutelage_core::solid::Solid;

use crate::mesh::Triangle;

/// The flat sides of a round solid lie at most this far inside it, up to `MAX_SIDES`.
const ROUNDNESS_M: f32 = 0.0002;
const MIN_SIDES: u32 = 12;
const MAX_SIDES: u32 = 48;

/// In the frame of the solid's body. `None` for a kind of solid that scene files cannot make.
pub fn triangles(solid: &Solid, colour: Vec3) -> Option<Vec<Triangle>> {
    let mut surface = Surface { colour, triangles: Vec::new() };
    match solid.shape.as_typed_shape() {
        TypedShape::Cuboid(cuboid) => surface.cuboid(cuboid.half_extents),
        TypedShape::Cylinder(cylinder) => surface.cylinder(cylinder.radius, cylinder.half_height),
        TypedShape::Ball(ball) => surface.hull(ball.to_trimesh(sides(ball.radius), sides(ball.radius) / 2)),
        TypedShape::ConvexPolyhedron(polyhedron) => surface.hull(polyhedron.to_trimesh()),
        _ => return None,
    }
    for triangle in &mut surface.triangles {
        triangle.corners = triangle.corners.map(|corner| solid.pose.transform_point(corner));
    }
    Some(surface.triangles)
}

fn sides(radius_m: f32) -> u32 {
    let half_angle = (2.0 * ROUNDNESS_M / radius_m).sqrt();
    ((TAU / 2.0 / half_angle) as u32).next_multiple_of(4).clamp(MIN_SIDES, MAX_SIDES)
}

struct Surface {
    colour: Vec3,
    triangles: Vec<Triangle>,
}

impl Surface {
    fn plain(&mut self, corners: [Vec3; 3]) {
        self.triangles.push(Triangle { corners, colour: self.colour, on_label: None });
    }

    /// Anticlockwise from the bottom left, showing the label from `left` to `right` of its width.
    fn panel(&mut self, corners: [Vec3; 4], left: f32, right: f32) {
        let on_label = [[left, 1.0], [right, 1.0], [right, 0.0], [left, 0.0]].map(Vec2::from);
        self.triangles.extend([[0, 1, 2], [0, 2, 3]].map(|half| Triangle {
            corners: half.map(|i| corners[i]),
            colour: self.colour,
            on_label: Some(half.map(|i| on_label[i])),
        }));
    }

    fn cuboid(&mut self, half_size: Vec3) {
        for out in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
            let up = if out.z == 0.0 { Vec3::Z } else { Vec3::Y };
            let right = up.cross(out);
            let corners = [-right - up, right - up, right + up, up - right];
            self.panel(corners.map(|corner| (out + corner) * half_size), 0.0, 1.0);
        }
    }

    /// Along y, as Parry has it. The middle of the label faces +x.
    fn cylinder(&mut self, radius: f32, half_height: f32) {
        let sides = sides(radius);
        let share = |side: u32| side as f32 / sides as f32;
        let rim = |side: u32, height: f32| {
            let (sin, cos) = (TAU * share(side % sides)).sin_cos();
            Vec3::new(-radius * cos, height, radius * sin)
        };
        let (bottom, top) = (|side| rim(side, -half_height), |side| rim(side, half_height));
        for side in 0..sides {
            self.panel(
                [bottom(side), bottom(side + 1), top(side + 1), top(side)],
                share(side),
                share(side + 1),
            );
        }
        for side in 1..sides - 1 {
            self.plain([top(0), top(side), top(side + 1)]);
            self.plain([bottom(0), bottom(side + 1), bottom(side)]);
        }
    }

    /// Parry does not promise a winding, so each face is turned away from a point inside.
    fn hull(&mut self, (points, faces): (Vec<Vec3>, Vec<[u32; 3]>)) {
        let inside = points.iter().sum::<Vec3>() / points.len() as f32;
        for face in faces {
            let [a, b, c] = face.map(|corner| points[corner as usize]);
            self.plain(if (b - a).cross(c - a).dot(a - inside) > 0.0 { [a, b, c] } else { [a, c, b] });
        }
    }
}
