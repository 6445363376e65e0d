//! Scene files: a robot and the bodies around it.

use std::path::Path;

use bevy::math::Vec3;
use indexmap::IndexMap;
use parry3d::bounding_volume::{Aabb, BoundingVolume};
use serde::Deserialize;

use crate::{
    Error, Pose, Result,
    balls::Balls,
    camera::Camera,
    frame::{Frame, Symmetry, pose},
    robot::Robot,
    shape::{Hollow, ShapeEntry, Visual},
    solid::Solid,
    source::Source,
    toml_file::{self, within},
    unknown,
};

const GREY: [f32; 3] = [0.6; 3];
const MAX_BODIES: usize = 200;
const MAX_SOLIDS_PER_BODY: usize = 2000;
/// `f32` resolves a tight fit only this close to the origin.
const MAX_COORDINATE_M: f32 = 10.0;

#[derive(Debug)]
pub struct Scene {
    pub source: Source,
    pub robot: Robot,
    pub bodies: Vec<Body>,
    pub cameras: IndexMap<String, Camera>,
}

#[derive(Debug)]
pub struct Body {
    pub name: String,
    pub pose: Pose,
    /// A body without mass is fixed in the world.
    pub mass_kg: Option<f32>,
    pub friction: f32,
    pub slide: Option<Slide>,
    pub solids: Vec<Solid>,
    /// No point of the body is further than this from its origin.
    pub radius_m: f32,
    pub visuals: Vec<Visual>,
    /// For a loose ball, the cup that it starts in.
    pub starts_in: Option<usize>,
    frames: IndexMap<String, FrameEntry>,
}

/// Runners that let a body move only along one world axis, from its scene pose up to `travel_m`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Slide {
    pub axis: [f32; 3],
    pub travel_m: f32,
    pub damping_n_s_m: f32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SceneFile {
    robot: RobotEntry,
    bodies: IndexMap<String, BodyEntry>,
    #[serde(default)]
    cameras: IndexMap<String, Camera>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RobotEntry {
    model: String,
    at: [f32; 3],
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BodyEntry {
    at: [f32; 3],
    #[serde(default)]
    rpy_deg: [f32; 3],
    mass_kg: Option<f32>,
    friction: Option<f32>,
    slide: Option<Slide>,
    colour: Option<[f32; 3]>,
    shapes: Vec<ShapeEntry>,
    balls: Option<Balls>,
    #[serde(default)]
    frames: IndexMap<String, FrameEntry>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct FrameEntry {
    at: [f32; 3],
    rpy_deg: [f32; 3],
    turns: Option<u32>,
    flips: bool,
    tumbles: bool,
    tilt_deg: f32,
}

pub(crate) fn check_position(name: &str, at: &[f32]) -> Result<(), String> {
    at.iter().try_for_each(|&metres| within(name, metres, -MAX_COORDINATE_M, MAX_COORDINATE_M))
}

impl Scene {
    pub fn parse(source: Source) -> Result<Self> {
        let file: SceneFile = toml_file::parse(&source)?;
        let at = |place: &str, problem| Error::input(&source.name, format!("{place}: {problem}"));
        within("their number", file.bodies.len(), 1, MAX_BODIES).map_err(|problem| at("bodies", problem))?;
        let robot = check_position("at", &file.robot.at)
            .and_then(|()| Robot::shipped(&file.robot.model, pose(file.robot.at, [0.0; 3])))
            .map_err(|problem| at("robot", problem))?;
        let mut bodies = Vec::new();
        for (name, mut entry) in file.bodies {
            let wrong = |problem| at(&format!("bodies.{name}"), problem);
            let (balls, hollow) = (entry.balls.take(), entry.shapes.iter().find_map(ShapeEntry::hollow));
            let (index, body) = (bodies.len(), Body::new(&name, entry, &source.folder).map_err(wrong)?);
            let balls = balls.map(|balls| body.balls(index, &balls, hollow)).transpose();
            let balls = balls.map_err(|problem| wrong(format!("balls: {problem}")))?;
            bodies.extend([body].into_iter().chain(balls.into_iter().flatten()));
            within("their number, with balls", bodies.len(), 1, MAX_BODIES)
                .map_err(|problem| at("bodies", problem))?;
        }
        for (name, camera) in &file.cameras {
            camera.check().map_err(|problem| at(&format!("cameras.{name}"), problem))?;
        }
        Ok(Self { robot, bodies, cameras: file.cameras, source })
    }

    /// Tells a scene file from a task file.
    pub fn is_described_by(source: &Source) -> bool {
        toml_file::has_key(source, "bodies") || toml_file::has_key(source, "robot")
    }

    pub fn body_index(&self, name: &str) -> Result<usize, String> {
        let names = || self.bodies.iter().map(|body| &body.name);
        names().position(|other| other == name).ok_or_else(|| unknown("body", name, names()))
    }

    /// Looks up `body` or `body.frame`.
    pub fn frame(&self, name: &str) -> Result<Frame, String> {
        let (body_name, frame_name) = name.split_once('.').map_or((name, None), |(a, b)| (a, Some(b)));
        let body = self.body_index(body_name)?;
        let frames = &self.bodies[body].frames;
        let entry = match frame_name {
            None => &FrameEntry::default(),
            Some(frame) => frames.get(frame).ok_or_else(|| {
                unknown("frame", name, frames.keys().map(|frame| format!("{body_name}.{frame}")))
            })?,
        };
        Ok(Frame {
            name: name.into(),
            body,
            body_from_frame: pose(entry.at, entry.rpy_deg),
            symmetry: Symmetry {
                turns: entry.turns.unwrap_or(1),
                flips: entry.flips,
                tumbles: entry.tumbles,
                tilt_rad: entry.tilt_deg.to_radians(),
            },
        })
    }

    /// Fills in a frame that a task file has only named.
    pub(crate) fn resolve(&self, frame: &mut Frame) -> Result<(), String> {
        *frame = self.frame(&frame.name)?;
        Ok(())
    }

    /// Fills in two frames whose relative pose matters, and so must be able to change.
    pub(crate) fn resolve_apart(&self, first: &mut Frame, second: &mut Frame) -> Result<(), String> {
        self.resolve(first).and(self.resolve(second))?;
        if first.body == second.body {
            return Err(format!(
                "{} and {} are on the same body; name another for one of them",
                first.name, second.name
            ));
        }
        Ok(())
    }

    /// Each body's bounding box: in the world if it is fixed, and in its own frame if it moves.
    pub fn extents(&self) -> Vec<(String, [[f32; 3]; 2])> {
        let extent = |body: &Body| {
            let pose = if body.mass_kg.is_some() { Pose::IDENTITY } else { body.pose };
            let whole = body.bounds(pose);
            [whole.mins.into(), whole.maxs.into()]
        };
        self.bodies.iter().map(|body| (body.name.clone(), extent(body))).collect()
    }

    pub(crate) fn require_movable(&self, body: usize) -> Result<(), String> {
        let Body { name, mass_kg, .. } = &self.bodies[body];
        match mass_kg {
            Some(_) => Ok(()),
            None => Err(format!("{name} is fixed; give it a mass_kg in the scene so that it can move")),
        }
    }
}

impl Body {
    pub fn bounds(&self, pose: Pose) -> Aabb {
        self.solids
            .iter()
            .map(|solid| solid.bounds(pose))
            .reduce(|a, b| a.merged(&b))
            .expect("a body has a shape")
    }

    /// The balls that start in this body, which is at `index` in its scene.
    fn balls(&self, index: usize, balls: &Balls, hollow: Option<Hollow>) -> Result<Vec<Self>, String> {
        let centres = balls.packed(hollow.ok_or("they need a cup among the body's shapes")?)?;
        let ball = |(number, (centre, radius_m)): (usize, (Vec3, f32))| Self {
            name: format!("{}_ball_{number}", self.name),
            pose: self.pose * Pose::from_translation(centre),
            mass_kg: Some(balls.mass_kg),
            friction: balls.friction,
            slide: None,
            solids: vec![Solid::ball(radius_m)],
            radius_m,
            visuals: vec![Visual { solids: vec![Solid::ball(radius_m)], colour: balls.colour, label: None }],
            starts_in: Some(index),
            frames: IndexMap::new(),
        };
        Ok((1..).zip(centres).map(ball).collect())
    }

    fn new(name: &str, entry: BodyEntry, folder: &Path) -> Result<Self, String> {
        if name == crate::recipe::TOOL || name.contains('.') {
            return Err("choose a name that has no dot and is not \"tool\"".into());
        }
        check_position("at", &entry.at)?;
        if let Some(mass_kg) = entry.mass_kg {
            within("mass_kg", mass_kg, 0.001, 1000.0)?;
        }
        if let Some(slide) = &entry.slide {
            entry.mass_kg.ok_or("a body that slides needs a mass_kg")?;
            within("the length of slide.axis", Vec3::from(slide.axis).length(), 0.999, 1.001)?;
            within("slide.travel_m", slide.travel_m, 0.001, MAX_COORDINATE_M)?;
            within("slide.damping_n_s_m", slide.damping_n_s_m, 0.0, 1e4)?;
        }
        let friction = entry.friction.unwrap_or(1.0);
        within("friction", friction, 0.0, 10.0)?;
        for (name, frame) in &entry.frames {
            check_position(&format!("frames.{name}.at"), &frame.at)?;
            within(&format!("frames.{name}.turns"), frame.turns.unwrap_or(1), 1, 3600)?;
        }
        let (mut solids, mut visuals) = (Vec::new(), Vec::new());
        for (i, shape) in entry.shapes.iter().enumerate() {
            let visual = Visual {
                solids: shape.solids(folder).map_err(|problem| format!("shapes[{i}]: {problem}"))?,
                colour: shape.colour.or(entry.colour).unwrap_or(GREY),
                label: shape.label.as_ref().map(|label| folder.join(label)),
            };
            visual.colour.iter().try_for_each(|&channel| within("colour", channel, 0.0, 1.0))?;
            solids.extend(visual.solids.iter().cloned());
            visuals.push(visual);
            within("the number of convex pieces", solids.len(), 1, MAX_SOLIDS_PER_BODY)?;
        }
        if solids.is_empty() {
            return Err("shapes is empty; give at least one".into());
        }
        for solid in &solids {
            check_position("a shape's at", &solid.pose.translation.to_array())?;
        }
        Ok(Self {
            name: name.into(),
            pose: pose(entry.at, entry.rpy_deg),
            mass_kg: entry.mass_kg,
            friction,
            slide: entry.slide,
            radius_m: solids
                .iter()
                .flat_map(|solid| solid.bounds(Pose::IDENTITY).vertices())
                .map(Vec3::length)
                .fold(0.0, f32::max),
            solids,
            visuals,
            starts_in: None,
            frames: entry.frames,
        })
    }
}
