//! Everything that a camera can see of a scene: the robot, the bodies and the floor.

use bevy::math::{Vec2, Vec3};
use tutelage_core::{Error, Pose, Result, scene::Scene, shape::Visual, solid::Solid, state::SceneState};

use crate::{
    Canvas, Look, Part,
    canvas::Item,
    label::Label,
    mesh::{Mesh, Triangle},
    panda, solids,
};

const FLOOR_COLOUR: Vec3 = Vec3::new(0.42, 0.45, 0.5);
/// Far enough for the horizon to look straight.
const FLOOR_REACH_M: f32 = 200.0;
const STAND_COLOUR: Vec3 = Vec3::new(0.25, 0.26, 0.29);
/// The Panda's foot, which reaches further back than forward, fits on this.
const STAND_M: Vec2 = Vec2::new(0.26, 0.22);
const STAND_OFFSET_M: f32 = -0.04;

/// Made once for a scene, and shared between threads.
pub struct Model {
    shapes: Vec<Shape>,
    surroundings: Mesh,
}

struct Shape {
    body: usize,
    mesh: Mesh,
    label: Option<Label>,
}

/// Triangles that move as one, for another renderer to draw.
pub struct Surface<'a> {
    pub triangles: Vec<Triangle>,
    pub label: Option<&'a Label>,
}

impl Model {
    pub fn new(scene: &Scene) -> Result<Self> {
        let shapes = scene.bodies.iter().enumerate().flat_map(|(index, body)| {
            body.visuals.iter().map(move |visual| {
                Shape::new(index, visual).map_err(|error| {
                    Error::input(format_args!("{}: bodies.{}", scene.source.name, body.name), error)
                })
            })
        });
        Ok(Self { shapes: shapes.collect::<Result<_>>()?, surroundings: surroundings(scene) })
    }

    /// Everything in full detail.
    pub fn surfaces(&self) -> impl Iterator<Item = Surface<'_>> {
        let plain = |mesh: &Mesh| Surface { triangles: mesh.triangles(), label: None };
        let shapes = self
            .shapes
            .iter()
            .map(|Shape { mesh, label, .. }| Surface { triangles: mesh.triangles(), label: label.as_ref() });
        panda::pieces()
            .map(move |piece| plain(piece.finest()))
            .chain(shapes)
            .chain([plain(&self.surroundings)])
    }

    /// Where each of the [`Self::surfaces`] is.
    pub fn poses(&self, scene: &Scene, state: &SceneState) -> impl Iterator<Item = Pose> {
        let shapes = self.shapes.iter().map(|shape| state.bodies[shape.body].pose);
        panda::poses(&scene.robot, state).chain(shapes).chain([Pose::IDENTITY])
    }

    /// Draws onto a canvas that has just been begun.
    pub fn draw(&self, scene: &Scene, state: &SceneState, look: &Look, canvas: &mut Canvas) {
        let plain = |mesh, pose, part| Item { mesh, pose, part, tint: Vec3::ONE, label: None };
        for (piece, pose) in panda::pieces().zip(panda::poses(&scene.robot, state)) {
            canvas.draw(plain(piece.mesh(pose, canvas), pose, Part::ROBOT), look);
        }
        for Shape { body, mesh, label } in &self.shapes {
            let (pose, part) = (state.bodies[*body].pose, Part::body(*body));
            canvas.draw(Item { mesh, pose, part, tint: look.tints[*body], label: label.as_ref() }, look);
        }
        canvas.draw(plain(&self.surroundings, Pose::IDENTITY, Part::BACKGROUND), look);
    }
}

impl Shape {
    fn new(body: usize, visual: &Visual) -> Result<Self> {
        let colour = Vec3::from(visual.colour);
        let surface = |solid: &Solid| {
            solids::triangles(solid, colour)
                .ok_or_else(|| Error::Input(format!("cameras cannot draw a {:?}", solid.shape.shape_type())))
        };
        let surfaces: Vec<_> = visual.solids.iter().map(surface).collect::<Result<_>>()?;
        let label = visual.label.as_ref().map(|path| Label::read(path, colour)).transpose()?;
        Ok(Self { body, mesh: surfaces.into_iter().flatten().collect(), label })
    }
}

/// The floor, and a stand beneath the robot so that it does not seem to float.
fn surroundings(scene: &Scene) -> Mesh {
    let base = scene.robot.world_from_base.transform_point(Vec3::X * STAND_OFFSET_M);
    let stand =
        Solid::cuboid(Pose::from_translation(base.with_z(base.z / 2.0)), STAND_M.extend(base.z.max(0.0)));
    let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
    let corner = |i: usize| Vec2::from(corners[i]).extend(0.0) * FLOOR_REACH_M;
    let floor = [[0, 1, 2], [0, 2, 3]].map(|half| Triangle {
        corners: half.map(corner),
        colour: FLOOR_COLOUR,
        on_label: None,
    });
    floor.into_iter().chain(solids::triangles(&stand, STAND_COLOUR).into_iter().flatten()).collect()
}
