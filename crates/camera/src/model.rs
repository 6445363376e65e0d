//! Everything that a camera can see of a scene: the robot, the bodies and the floor.

use bevy::math::{Vec2, Vec3};
use tutelage_core::{
    Error, Pose, Result, robot::Robot, scene::Scene, shape::Visual, solid::Solid, start::Start,
    state::SceneState,
};

use crate::{
    Canvas, Look, Part,
    canvas::Item,
    label::Label,
    mesh::{Mesh, Triangle},
    panda::{self, Piece},
    solids,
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
    /// In the order of [`panda::poses`], for a robot that its own file describes. Empty for the Panda.
    links: Vec<Mesh>,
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
        Ok(Self {
            links: links(&scene.robot),
            shapes: shapes.collect::<Result<_>>()?,
            surroundings: surroundings(scene),
        })
    }

    fn robot(
        &self,
        detail: impl Fn(&'static Piece, Pose) -> &'static Mesh,
        poses: impl Iterator<Item = Pose>,
    ) -> impl Iterator<Item = (&Mesh, Pose)> {
        let (mut own, mut pieces) =
            (self.links.iter(), panda::pieces().take_while(|_| self.links.is_empty()));
        poses.map_while(move |pose| {
            Some((own.next().or_else(|| pieces.next().map(|piece| detail(piece, pose)))?, pose))
        })
    }

    /// Everything in full detail.
    pub fn surfaces(&self) -> impl Iterator<Item = Surface<'_>> {
        let plain = |mesh: &Mesh| Surface { triangles: mesh.triangles(), label: None };
        let shapes = self
            .shapes
            .iter()
            .map(|Shape { mesh, label, .. }| Surface { triangles: mesh.triangles(), label: label.as_ref() });
        self.robot(|piece, _| piece.finest(), std::iter::repeat(Pose::IDENTITY))
            .map(move |(mesh, _)| plain(mesh))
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
        let sight = canvas.sight();
        for (mesh, pose) in
            self.robot(|piece, pose| piece.mesh(pose, sight), panda::poses(&scene.robot, state))
        {
            canvas.draw(plain(mesh, pose, Part::ROBOT), look);
        }
        for Shape { body, mesh, label } in
            self.shapes.iter().filter(|shape| state.bodies[shape.body].pose != Start::ABSENT)
        {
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

fn links(robot: &Robot) -> Vec<Mesh> {
    let mesh = |visuals: &[Visual]| {
        let solids = visuals
            .iter()
            .flat_map(|visual| visual.solids.iter().map(|solid| (solid, Vec3::from(visual.colour))));
        solids.filter_map(|(solid, colour)| solids::triangles(solid, colour)).flatten().collect()
    };
    // The hand is part of the last link.
    let fingers =
        robot.fingers.iter().map(|finger| &finger.visuals[..]).chain([&[][..], &robot.base_visuals]);
    let all = fingers.chain(robot.arm.iter().map(|link| &link.visuals[..]));
    all.filter(|_| !robot.base_visuals.is_empty()).map(mesh).collect()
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
