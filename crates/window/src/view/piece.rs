//! The sensor cameras' triangles as Bevy meshes, so that the view and the cameras show one scene.

use bevy::{
    asset::RenderAssetUsages,
    mesh::{Indices, PrimitiveTopology},
    platform::collections::HashMap,
    prelude::*,
};
use tutelage_camera::{Surface, Triangle};

use super::insets::image;

/// Faces that meet at less than about 35° are shaded as one smooth surface.
const SMOOTH_COSINE: f32 = 0.82;
/// What every graphics adapter can hold.
const MAX_LABEL_PX: u32 = 2048;

pub(crate) struct Piece {
    /// Which of the model's surfaces it moves with.
    pub surface: usize,
    pub mesh: Mesh,
    pub label: Option<Image>,
}

impl Piece {
    /// A surface's labelled faces and its plain ones, since they need a material each.
    pub fn of(index: usize, surface: Surface) -> impl Iterator<Item = Self> + use<> {
        let label = surface.label.map(|label| label.fitting(MAX_LABEL_PX));
        let label =
            label.map(|label| image(label.width(), label.height(), label.pixels().map(|texel| texel.0)));
        let (labelled, plain): (Vec<_>, Vec<_>) = surface
            .triangles
            .into_iter()
            .partition(|triangle| label.is_some() && triangle.on_label.is_some());
        [(labelled, label), (plain, None)].into_iter().filter(|(triangles, _)| !triangles.is_empty()).map(
            move |(triangles, label)| Self { surface: index, mesh: mesh(&triangles, label.is_some()), label },
        )
    }
}

fn mesh(triangles: &[Triangle], is_labelled: bool) -> Mesh {
    let key = |point: Vec3| point.to_array().map(f32::to_bits);
    let area_normal = |Triangle { corners: [a, b, c], .. }: &Triangle| (b - a).cross(c - a);
    let mut meeting = HashMap::<_, Vec<Vec3>>::new();
    for triangle in triangles {
        for corner in triangle.corners {
            meeting.entry(key(corner)).or_default().push(area_normal(triangle));
        }
    }

    let (mut positions, mut normals, mut colours, mut places) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (mut numbers, mut indices) = (HashMap::new(), Vec::new());
    for triangle in triangles {
        let own = area_normal(triangle).normalize();
        let colour = if is_labelled { Vec3::ONE } else { triangle.colour };
        for (i, corner) in triangle.corners.into_iter().enumerate() {
            let smooth =
                meeting[&key(corner)].iter().filter(|other| other.normalize().dot(own) > SMOOTH_COSINE);
            let normal = smooth.sum::<Vec3>().normalize_or(own);
            let place = triangle.on_label.filter(|_| is_labelled).map_or(Vec2::ZERO, |places| places[i]);
            indices.push(
                *numbers.entry([corner, normal, colour, place.extend(0.0)].map(key)).or_insert_with(|| {
                    positions.push(corner);
                    normals.push(normal);
                    colours.push(LinearRgba::from(Srgba::from_vec3(colour)).to_vec4());
                    places.push(place);
                    positions.len() as u32 - 1
                }),
            );
        }
    }
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals)
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colours)
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, places)
        .with_inserted_indices(Indices::U32(indices))
}
