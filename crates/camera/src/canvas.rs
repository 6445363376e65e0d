//! One camera's view under way: meshes are projected, culled and lit here, then rasterised.

use bevy::math::{Affine3A, Vec2, Vec3, Vec3A, Vec4, Vec4Swizzles};
use tutelage_core::{Pose, camera::focal_length};

use crate::{
    Look, Part, Picture,
    label::{self, Label},
    mesh::Mesh,
    raster::{Paint, Raster, Window, centre_px},
};

const BACKGROUND: Vec3A = Vec3A::new(0.62, 0.69, 0.77);
const AMBIENT_LIGHT: f32 = 0.38;
/// Light along the camera's axis, which gives shape to the sides that the lamp misses.
const CAMERA_LIGHT: f32 = 0.28;
/// Anything nearer to the eye may be left out.
const NEAR_M: f32 = 0.001;

/// A mesh in its place.
pub(crate) struct Item<'a> {
    pub mesh: &'a Mesh,
    pub pose: Pose,
    pub part: Part,
    pub tint: Vec3,
    pub label: Option<&'a Label>,
}

/// Working space for square pictures of one size. It allocates nothing once it has been used.
pub struct Canvas {
    raster: Raster,
    camera: Pose,
    focal_length_px: f32,
    vertices: Vec<Projected>,
    /// The faces of the present mesh that may show.
    candidates: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Projected {
    /// Homogeneous, as [`Raster`] takes it.
    point: Vec3A,
    bounds: Bounds,
}

/// A first column and row, then a last column and row negated, so that a union is one `min`.
#[derive(Clone, Copy)]
struct Bounds(Vec4);

impl Canvas {
    pub fn new(side_px: usize) -> Self {
        let raster = Raster::new(side_px);
        Self {
            raster,
            camera: Pose::IDENTITY,
            focal_length_px: 1.0,
            vertices: Vec::new(),
            candidates: Vec::new(),
        }
    }

    /// Starts an empty picture from a camera that looks along its own -z, with +y up.
    pub fn begin(&mut self, camera: Pose, fovy_deg: f32) {
        self.camera = camera;
        self.focal_length_px = self.raster.side_px() as f32 * focal_length(fovy_deg);
        self.raster.clear(Paint::new(BACKGROUND, Part::BACKGROUND));
    }

    /// Copies out what has been drawn, into the picture's own buffers.
    pub fn develop(&self, picture: &mut Picture) {
        self.raster.develop(picture);
    }

    /// Where the eye is, and the focal length in pixels.
    pub(crate) fn sight(&self) -> (Vec3, f32) {
        (self.camera.translation, self.focal_length_px)
    }

    pub(crate) fn draw(&mut self, Item { mesh, pose, part, tint, label }: Item, look: &Look) {
        let (side_px, focal_px) = (self.raster.side_px(), self.focal_length_px);
        let camera_from_mesh = self.camera.inverse() * pose;
        let projection = Affine3A::from_scale(Vec3::new(focal_px, -focal_px, -1.0))
            * Affine3A::from_rotation_translation(camera_from_mesh.rotation, camera_from_mesh.translation);
        if out_of_view(mesh, &projection, side_px) {
            return;
        }
        let camera = camera_from_mesh.inverse();
        self.project(mesh, &projection);
        let count = self.find_candidates(mesh, camera.translation);

        let towards_lamp = Vec3A::from(pose.rotation.inverse() * look.towards_lamp);
        let towards_camera = camera.rotation * Vec3A::Z;
        for &index in &self.candidates[..count] {
            let (face, finish) = (&mesh.faces[index as usize], &mesh.finishes[index as usize]);
            let corners = face.corners.map(|corner| self.vertices[corner as usize]);
            let Some(window) = Bounds::of_part_in_front(corners, side_px).window(side_px) else { continue };
            let points = corners.map(|corner| corner.point);
            let facing = |direction| Vec3A::from_vec4(face.plane).dot(direction).max(0.0);
            let white = AMBIENT_LIGHT + CAMERA_LIGHT * facing(towards_camera);
            let light = Vec3A::from(tint)
                * (Vec3A::from(look.fill) * white + Vec3A::from(look.lamp) * facing(towards_lamp));
            let paint = |colour: Vec3| Paint::new(light * Vec3A::from(colour), part);
            if let Some((label, [a, b, c])) = label.zip(finish.on_label) {
                let image = label.sized_for(area_px(points, focal_px) / (b - a).perp_dot(c - a).abs());
                let place = |share: Vec3| -> Vec2 { a * share.x + b * share.y + c * share.z };
                self.raster.fill_with(points, window, |share| paint(label::colour_at(image, place(share))));
            } else {
                self.raster.fill(points, window, paint(finish.colour));
            }
        }
    }

    fn project(&mut self, mesh: &Mesh, projection: &Affine3A) {
        let side_px = self.raster.side_px();
        self.vertices.clear();
        self.vertices.extend(mesh.vertices.iter().map(|&vertex| {
            let point = projection.transform_point3a(vertex);
            Projected {
                point,
                bounds: if point.z < NEAR_M { Bounds::ALL } else { Bounds::of(point, side_px) },
            }
        }));
    }

    /// Lists the faces that look at the eye and surround a pixel's centre, and tells how many.
    ///
    /// Most do not, in no predictable order, so the list is built without a branch.
    fn find_candidates(&mut self, mesh: &Mesh, eye: Vec3) -> usize {
        self.candidates.resize(self.candidates.len().max(mesh.faces.len()), 0);
        let (eye, side_px) = (eye.extend(1.0), self.raster.side_px());
        let mut count = 0;
        for (index, face) in mesh.faces.iter().enumerate() {
            let [a, b, c] = face.corners.map(|corner| self.vertices[corner as usize].bounds);
            self.candidates[count] = index as u32;
            count += usize::from(
                (face.plane.dot(eye) > 0.0) & a.union(b).union(c).cropped(side_px).holds_a_pixel(),
            );
        }
        count
    }
}

/// Whether the mesh's box is wholly beyond one side of the view, or behind the eye.
fn out_of_view(mesh: &Mesh, projection: &Affine3A, side_px: usize) -> bool {
    let (centre, half) = (projection.transform_point3a(mesh.centre), side_px as f32 / 2.0);
    let sides = [Vec3A::X, Vec3A::NEG_X, Vec3A::Y, Vec3A::NEG_Y, Vec3A::ZERO];
    let transposed = projection.matrix3.transpose();
    sides.into_iter().any(|side| {
        let inward = side + Vec3A::Z * half;
        inward.dot(centre) + (transposed * inward).abs().dot(mesh.half_size) < 0.0
    })
}

/// Twice the area that a triangle would cover if it faced the camera at its mean depth.
fn area_px([a, b, c]: [Vec3A; 3], focal_length_px: f32) -> f32 {
    let scale = Vec3A::new(1.0, 1.0, focal_length_px) / ((a.z + b.z + c.z) / 3.0).max(NEAR_M);
    ((b - a) * scale).cross((c - a) * scale).length()
}

impl Bounds {
    const ALL: Self = Self(Vec4::NEG_INFINITY);
    const NONE: Self = Self(Vec4::INFINITY);

    fn of(point: Vec3A, side_px: usize) -> Self {
        let point = point.extend(0.0);
        Self(((point.xyxy() / point.zzzz() + centre_px(side_px)) * Vec4::new(1.0, 1.0, -1.0, -1.0)).ceil())
    }

    fn of_part_in_front([a, b, c]: [Projected; 3], side_px: usize) -> Self {
        if a.point.min(b.point).min(c.point).z >= NEAR_M {
            return a.bounds.union(b.bounds).union(c.bounds);
        }
        let mut bounds = Self::NONE;
        for (from, to) in [(a.point, b.point), (b.point, c.point), (c.point, a.point)] {
            if from.z >= NEAR_M {
                bounds = bounds.union(Self::of(from, side_px));
            }
            if (from.z < NEAR_M) != (to.z < NEAR_M) {
                let crossing = from.lerp(to, (from.z - NEAR_M) / (from.z - to.z)).with_z(NEAR_M);
                bounds = bounds.union(Self::of(crossing, side_px));
            }
        }
        bounds
    }

    fn union(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    fn cropped(self, side_px: usize) -> Self {
        let last = side_px as f32 - 1.0;
        Self(self.0.max(Vec4::new(0.0, 0.0, -last, -last)))
    }

    fn holds_a_pixel(self) -> bool {
        (self.0 + self.0.zwxy()).cmple(Vec4::ZERO).all()
    }

    fn window(self, side_px: usize) -> Option<Window> {
        let cropped = self.cropped(side_px);
        let [left, top, right, bottom] = cropped.0.abs().to_array().map(|index| usize::from(index as u16));
        cropped.holds_a_pixel().then_some(Window { columns: [left, right], rows: [top, bottom] })
    }
}

#[cfg(test)]
mod tests {
    use parry3d::{query::Ray, shape::SharedShape};
    use proptest::prelude::*;
    use tutelage_core::{frame::pose, solid::Solid};

    use super::*;
    use crate::solids;

    fn shape(kind: usize, size: Vec3) -> SharedShape {
        let corners = [[1., 1., 1.], [1., -1., -1.], [-1., 1., -1.], [-1., -1., 1.], [0., 0., -1.5]];
        match kind {
            0 => SharedShape::cuboid(size.x, size.y, size.z),
            1 => SharedShape::convex_hull(&corners.map(|corner| Vec3::from(corner) * size)).unwrap(),
            2 => SharedShape::cylinder(size.y, size.x),
            _ => SharedShape::ball(size.x),
        }
    }

    fn poses(reach_m: f32) -> impl Strategy<Value = Pose> {
        (prop::array::uniform3(-reach_m..reach_m), prop::array::uniform3(-180.0f32..180.0))
            .prop_map(|(at, rpy_deg)| pose(at, rpy_deg))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        /// Many of these solids reach behind the eye, or out of the side of the view.
        #[test]
        fn every_pixel_shows_what_its_ray_meets(
            kind in 0usize..4, size in prop::array::uniform3(0.05f32..0.6), offset in poses(0.4),
            camera in poses(2.0), fovy_deg in 20.0f32..120.0, side_px in 8usize..40,
        ) {
            let solid = Solid { pose: Pose::IDENTITY, shape: shape(kind, size.into()) };
            let place = camera * offset.append_translation(Vec3::NEG_Z * 0.4);
            prop_assume!(solid.shape.distance_to_point(&place, camera.translation, true) > 0.01);
            let mesh = solids::triangles(&solid, Vec3::ONE).unwrap().into_iter().collect();
            let look = Look { fill: Vec3::ONE, towards_lamp: Vec3::Z, lamp: Vec3::ONE, tints: Vec::new() };
            let (mut canvas, mut picture) = (Canvas::new(side_px), Picture::default());
            canvas.begin(camera, fovy_deg);
            canvas.draw(Item { mesh: &mesh, pose: place, part: Part::ROBOT, tint: Vec3::ONE, label: None }, &look);
            canvas.develop(&mut picture);

            // A round solid is drawn with flat sides, which lie between it and this core.
            let core = shape(kind, Vec3::from(size) * 0.97);
            let tolerance_m = if kind < 2 { 1e-4 } else { 4e-3 };
            let slope = |index| ((index as f32 + 0.5) / side_px as f32 * 2.0 - 1.0) * (fovy_deg / 2.0).to_radians().tan();
            prop_assert_eq!(picture.depth_m.len(), side_px * side_px);
            for (pixel, (&depth_m, &part)) in picture.depth_m.iter().zip(&picture.parts).enumerate() {
                let direction = Vec3::new(slope(pixel % side_px), -slope(pixel / side_px), -1.0);
                let ray = Ray::new(camera.translation, camera.rotation * direction);
                // Parry's iterative cast on a cylinder now and then reports a point that is not on it.
                let on_core = |&hit_m: &f32| core.distance_to_point(&place, ray.point_at(hit_m), true) < 1e-4;
                let hit_m = core.cast_ray(&place, &ray, 10.0, true).filter(on_core);
                prop_assert!(hit_m.is_none_or(|hit_m| depth_m <= hit_m), "{depth_m} is behind {hit_m:?}");
                prop_assert_eq!(part == Part::ROBOT, depth_m.is_finite());
                if depth_m.is_finite() {
                    let off_surface_m = solid.shape.distance_to_point(&place, ray.point_at(depth_m), false);
                    prop_assert!(off_surface_m.abs() < tolerance_m, "{off_surface_m} at {pixel}");
                }
            }
        }
    }
}
