//! A robot read from its URDF: a chain of turning links that ends in two sliding fingers.
//!
//! Links on fixed joints are folded into the moving link that carries them.

use bevy::math::{Quat, Vec3};
use parry3d::shape::SharedShape;
use serde::Deserialize;
use urdf_rs::{Geometry, JointType};

use crate::{Pose, frame, shape::Visual, solid::Solid, source::Kind, state::SceneState, toml_file};

#[derive(Debug)]
pub struct Robot {
    pub model: String,
    pub world_from_base: Pose,
    pub arm: Vec<Link>,
    /// Both hang from the last arm link.
    pub fingers: [Link; 2],
    pub finger_drive: FingerDrive,
    pub last_link_from_tool: Pose,
    pub home_rad: Vec<f32>,
    pub base_visuals: Vec<Visual>,
    pub(crate) urdf: urdf_rs::Robot,
    pub(crate) tool_link: String,
}

/// A moving link and the joint that leads to it. Units follow the joint: turning or sliding.
#[derive(Debug)]
pub struct Link {
    pub parent_from_joint: Pose,
    pub axis: Vec3,
    pub limits: [f32; 2],
    pub effort: f32,
    pub damping: f32,
    pub dry_friction: f32,
    pub armature: f32,
    /// Kept apart because air drags on each separately.
    pub masses: Vec<Mass>,
    pub solids: Vec<Solid>,
    /// Empty for a robot that is drawn from meshes.
    pub visuals: Vec<Visual>,
}

#[derive(Clone, Copy, Debug)]
pub struct Mass {
    /// The centre of mass and the principal axes.
    pub pose: Pose,
    pub kg: f32,
    pub inertia_kg_m2: Vec3,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FingerDrive {
    pub home_m: f32,
    pub armature_kg: f32,
    pub stiffness_n_m: f32,
    pub pad_friction: f32,
    /// Control steps that the fingers' target takes from open to closed.
    pub stroke_steps: u32,
    outline_m: Vec<[f32; 3]>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RobotFile {
    urdf: String,
    tool_link: String,
    home_rad: Vec<f32>,
    armature_kg_m2: Vec<f32>,
    fingers: FingerDrive,
}

impl Robot {
    pub fn shipped(name: &str, world_from_base: Pose) -> Result<Self, String> {
        let file: RobotFile = toml_file::parse(&Kind::Robot.shipped(name)?).expect("shipped robots parse");
        let text = Kind::Robot.shipped_text(&file.urdf).expect("shipped robots have their URDF");
        let urdf = urdf_rs::read_from_string(text).expect("shipped URDFs parse");

        let mut arm = Vec::new();
        let mut fingers = Vec::new();
        let mut last_link_from_tool = Pose::IDENTITY;
        for joint in urdf.joints.iter().filter(|joint| joint.joint_type != JointType::Fixed) {
            let mut link = Link::new(&urdf, joint);
            if joint.joint_type == JointType::Prismatic {
                link.armature = file.fingers.armature_kg;
                let corners = file
                    .fingers
                    .outline_m
                    .iter()
                    .flat_map(|&[x, y, z]| [Vec3::new(x, y, z), Vec3::new(-x, y, z)]);
                link.solids.insert(0, Solid::hull(corners)?);
                fingers.push(link);
            } else {
                link.armature = file.armature_kg_m2[arm.len()];
                last_link_from_tool = carrier(&urdf, &file.tool_link).1;
                arm.push(link);
            }
        }
        Ok(Self {
            model: name.to_lowercase(),
            world_from_base,
            arm,
            fingers: fingers.try_into().expect("shipped robots have two fingers"),
            finger_drive: file.fingers,
            last_link_from_tool,
            home_rad: file.home_rad,
            base_visuals: visuals(&urdf, &urdf.links[0].name),
            urdf,
            tool_link: file.tool_link,
        })
    }

    pub fn last_link(&self) -> &Link {
        &self.arm[self.arm.len() - 1]
    }

    /// Each arm link's pose in the world.
    pub fn link_poses(&self, joints_rad: &[f32]) -> impl Iterator<Item = Pose> {
        self.arm.iter().zip(joints_rad).scan(self.world_from_base, |pose, (link, &angle)| {
            *pose =
                *pose * link.parent_from_joint * Pose::from_rotation(Quat::from_axis_angle(link.axis, angle));
            Some(*pose)
        })
    }

    pub fn tool_pose(&self, joints_rad: &[f32]) -> Pose {
        self.link_poses(joints_rad).last().expect("an arm has links") * self.last_link_from_tool
    }

    /// The home posture, turned about the base.
    pub fn home_facing(&self, bearing_rad: f32) -> Vec<f32> {
        let mut joints_rad = self.home_rad.clone();
        joints_rad[0] += bearing_rad;
        joints_rad
    }

    pub fn finger_poses(&self, state: &SceneState) -> [Pose; 2] {
        let hand = state.tool * self.last_link_from_tool.inverse();
        [0, 1].map(|i| hand * self.fingers[i].slid(state.fingers_m[i]))
    }
}

impl Link {
    fn new(urdf: &urdf_rs::Robot, joint: &urdf_rs::Joint) -> Self {
        let dynamics = joint.dynamics.as_ref();
        let mut link = Self {
            parent_from_joint: carrier(urdf, &joint.parent.link).1 * pose(&joint.origin),
            axis: vector(*joint.axis.xyz),
            limits: [joint.limit.lower as f32, joint.limit.upper as f32],
            effort: joint.limit.effort as f32,
            damping: dynamics.map_or_default(|dynamics| dynamics.damping as f32),
            dry_friction: dynamics.map_or_default(|dynamics| dynamics.friction as f32),
            armature: 0.0,
            masses: Vec::new(),
            solids: Vec::new(),
            visuals: visuals(urdf, &joint.child.link),
        };
        for part in &urdf.links {
            let (carrier, offset) = carrier(urdf, &part.name);
            if carrier != joint.child.link {
                continue;
            }
            let urdf_rs::Inertial { origin, mass, inertia } = &part.inertial;
            if mass.value > 0.0 {
                link.masses.push(Mass {
                    pose: offset * pose(origin),
                    kg: mass.value as f32,
                    inertia_kg_m2: vector([inertia.ixx, inertia.iyy, inertia.izz]),
                });
            }
            link.solids.extend(
                part.collision.iter().map(|shape| solid(&shape.origin, &shape.geometry).moved(offset)),
            );
        }
        link
    }

    /// A finger's pose in the last arm link.
    pub fn slid(&self, distance_m: f32) -> Pose {
        self.parent_from_joint * Pose::from_translation(self.axis * distance_m)
    }
}

/// The moving link that carries `link`, and `link`'s pose in it.
fn carrier<'a>(urdf: &'a urdf_rs::Robot, link: &'a str) -> (&'a str, Pose) {
    let mount = urdf.joints.iter().find(|joint| joint.child.link == link);
    match mount.filter(|joint| joint.joint_type == JointType::Fixed) {
        Some(joint) => {
            let (name, offset) = carrier(urdf, &joint.parent.link);
            (name, offset * pose(&joint.origin))
        }
        None => (link, Pose::IDENTITY),
    }
}

/// Of a link and of all that is fixed to it.
fn visuals(urdf: &urdf_rs::Robot, link: &str) -> Vec<Visual> {
    let parts = urdf
        .links
        .iter()
        .map(|part| (part, carrier(urdf, &part.name)))
        .filter(|(_, (carrier, _))| *carrier == link);
    let visual = |shape: &urdf_rs::Visual, offset| {
        let name = shape.material.as_ref().map(|material| &material.name);
        let colour = urdf
            .materials
            .iter()
            .find(|material| Some(&material.name) == name)
            .and_then(|material| material.color.as_ref());
        let [red, green, blue, _] =
            colour.expect("shipped robots name their colours").rgba.map(|channel| channel as f32);
        Visual {
            solids: vec![solid(&shape.origin, &shape.geometry).moved(offset)],
            colour: [red, green, blue],
            label: None,
        }
    };
    parts.flat_map(|(part, (_, offset))| part.visual.iter().map(move |shape| visual(shape, offset))).collect()
}

fn solid(origin: &urdf_rs::Pose, geometry: &Geometry) -> Solid {
    let pose = pose(origin);
    match *geometry {
        Geometry::Cylinder { radius, length } => Solid::cylinder(pose, radius as f32, length as f32),
        Geometry::Box { size } => Solid::cuboid(pose, vector(*size)),
        Geometry::Capsule { radius, length } => {
            Solid { pose, shape: SharedShape::capsule_z(length as f32 / 2.0, radius as f32) }
        }
        _ => unreachable!("shipped robots are boxes, cylinders and capsules"),
    }
}

fn vector(values: [f64; 3]) -> Vec3 {
    values.map(|value| value as f32).into()
}

fn pose(origin: &urdf_rs::Pose) -> Pose {
    frame::pose(vector(*origin.xyz).into(), origin.rpy.map(|angle| angle.to_degrees() as f32))
}
