//! Triangles that move as one, with what the canvas needs to pass over the hidden ones quickly.

use std::collections::HashMap;

use bevy::math::{Vec2, Vec3, Vec3A, Vec4};

/// Its corners run anticlockwise as seen from outside.
#[derive(Clone, Copy)]
pub struct Triangle {
    pub corners: [Vec3; 3],
    pub colour: Vec3,
    /// Where the corners lie on a label, from (0, 0) at its top left to (1, 1).
    pub on_label: Option<[Vec2; 3]>,
}

#[derive(Default)]
pub struct Mesh {
    pub vertices: Vec<Vec3A>,
    pub faces: Vec<Face>,
    /// In the order of `faces`. Kept apart because few faces get as far as needing it.
    pub finishes: Vec<Finish>,
    pub centre: Vec3A,
    pub half_size: Vec3A,
}

pub struct Face {
    /// Its product with (x, y, z, 1) is that point's height above the face.
    pub plane: Vec4,
    pub corners: [u32; 3],
}

pub struct Finish {
    pub colour: Vec3,
    pub on_label: Option<[Vec2; 3]>,
}

impl FromIterator<Triangle> for Mesh {
    fn from_iter<Triangles: IntoIterator<Item = Triangle>>(triangles: Triangles) -> Self {
        let mut mesh = Self::default();
        let mut numbers = HashMap::new();
        for Triangle { corners: [a, b, c], colour, on_label } in triangles {
            let Some(normal) = (b - a).cross(c - a).try_normalize() else { continue };
            let corners = [a, b, c].map(|corner| {
                *numbers.entry(corner.to_array().map(f32::to_bits)).or_insert_with(|| {
                    mesh.vertices.push(corner.into());
                    mesh.vertices.len() as u32 - 1
                })
            });
            mesh.faces.push(Face { plane: normal.extend(-normal.dot(a)), corners });
            mesh.finishes.push(Finish { colour, on_label });
        }
        let bound = |pick| mesh.vertices.iter().copied().reduce(pick).unwrap_or_default();
        let [low, high] = [Vec3A::min, Vec3A::max].map(bound);
        Self { centre: (low + high) / 2.0, half_size: (high - low) / 2.0, ..mesh }
    }
}

impl Mesh {
    pub fn triangles(&self) -> Vec<Triangle> {
        let triangle = |(face, finish): (&Face, &Finish)| Triangle {
            corners: face.corners.map(|corner| self.vertices[corner as usize].into()),
            colour: finish.colour,
            on_label: finish.on_label,
        };
        self.faces.iter().zip(&self.finishes).map(triangle).collect()
    }

    /// From a point in the mesh's frame to the box around the mesh.
    pub fn distance_m(&self, point: Vec3) -> f32 {
        ((Vec3A::from(point) - self.centre).abs() - self.half_size).max(Vec3A::ZERO).length()
    }
}
