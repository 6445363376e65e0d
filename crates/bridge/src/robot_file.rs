//! A robot file: a real robot's topics, joint names, frames and limits. docs/robots.md explains each key.

use std::{collections::BTreeSet, net::Ipv4Addr, path::Path};

use bevy::math::Vec3;
use indexmap::IndexMap;
use ros2_client::Name;
use serde::Deserialize;
use tutelage_core::{
    Error, Pose, Result, named,
    robot::Robot,
    source::{Kind, Source},
    task::Task,
    toml_file::{self, within},
};

/// Stands for every name that a table of topics does not list.
const ANY: &str = "*";
/// DDS runs out of ports beyond this.
const MAX_DOMAIN: u16 = 232;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RobotFile {
    #[serde(skip)]
    pub name: String,
    pub model: String,
    pub(crate) base_frame: String,
    /// From the base outwards.
    pub(crate) joints: Vec<String>,
    pub(crate) joint_states: Vec<String>,
    pub(crate) wrench: Option<String>,
    pub(crate) network: Network,
    pub arm: Arm,
    pub(crate) gripper: Gripper,
    #[serde(default)]
    objects: IndexMap<String, String>,
    #[serde(default)]
    cameras: IndexMap<String, String>,
    pub(crate) limits: Limits,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Network {
    pub domain: Option<u16>,
    pub interfaces: Vec<Ipv4Addr>,
    pub middleware: Middleware,
}

/// The two wrap a request to the gripper differently.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq)]
#[serde(try_from = "String")]
pub(crate) enum Middleware {
    FastDds,
    Cyclone,
}

impl Middleware {
    const NAMES: [(&str, Self); 2] = [("fastdds", Self::FastDds), ("cyclone", Self::Cyclone)];
}

named!(Middleware, "middleware");

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arm {
    pub control: Control,
    pub(crate) command: String,
    /// Where a Cartesian controller takes its own end to be.
    pub(crate) pose: Option<String>,
    /// A goal that is kept so far ahead is followed at that distance over this time.
    pub lead_s: f32,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq)]
#[serde(try_from = "String")]
pub enum Control {
    Pose,
    Trajectory,
}

impl Control {
    const NAMES: [(&str, Self); 2] = [("pose", Self::Pose), ("trajectory", Self::Trajectory)];
}

named!(Control, "control");

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Gripper {
    pub joint: String,
    pub action: String,
    /// The joint's positions.
    pub open: f32,
    pub closed: f32,
    pub open_width_m: f32,
    pub force_n: f32,
}

impl Gripper {
    /// Each finger's distance from the centre line, for each unit that the joint is from closed.
    pub fn metres_per_unit(&self) -> f32 {
        self.open_width_m / 2.0 / (self.open - self.closed)
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Limits {
    pub speed_m_s: f32,
    pub turn_rad_s: f32,
    pub joint_speed_rad_s: f32,
    pub step_m: f32,
    pub step_rad: f32,
    pub force_n: f32,
    pub tracking_m: f32,
    pub tracking_rad: f32,
    /// For the gripper, objects and cameras. The arm's own state never gets more than a tenth of a second.
    pub sensor_age_s: Option<f32>,
    /// Narrower than the model's own.
    #[serde(default)]
    pub joints_rad: IndexMap<String, [f32; 2]>,
    pub workspace_m: Workspace,
}

/// For the tool, in the base's frame.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Workspace {
    x: [f32; 2],
    y: [f32; 2],
    z: [f32; 2],
}

impl Workspace {
    pub fn corners(&self) -> [Vec3; 2] {
        [0, 1].map(|end| Vec3::new(self.x[end], self.y[end], self.z[end]))
    }
}

fn topic_for(table: &IndexMap<String, String>, name: &str) -> Option<String> {
    let in_ros = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    table.get(name).or(table.get(ANY)).map(|topic| topic.replace("{name}", &in_ros))
}

impl RobotFile {
    /// A shipped name, or a path.
    pub fn open(name: &str) -> Result<Self> {
        Self::parse(&Kind::RealRobot.open(name, Path::new(""))?)
    }

    /// Whether this is meant as a robot file, and not as a task or a scene.
    pub fn is_described_by(source: &Source) -> bool {
        toml_file::has_key(source, "joint_states") || toml_file::has_key(source, "arm")
    }

    pub fn parse(source: &Source) -> Result<Self> {
        let file = Self { name: source.name.clone(), ..toml_file::parse(source)? };
        file.check().map_err(|problem| Error::input(&source.name, problem)).map(|()| file)
    }

    fn check(&self) -> Result<(), String> {
        let (robot, limits) = (Robot::shipped(&self.model, Pose::IDENTITY)?, &self.limits);
        if self.joints.len() != robot.arm.len() || BTreeSet::from_iter(&self.joints).len() != robot.arm.len()
        {
            return Err(format!(
                "joints must list the {} of a {}, each once, from the base outwards",
                robot.arm.len(),
                self.model
            ));
        }
        within("the number of joint_states", self.joint_states.len(), 1, 16)?;
        within("the number of network.interfaces", self.network.interfaces.len(), 1, 16)?;
        within("network.domain", self.domain()?, 0, MAX_DOMAIN)?;
        if self.arm.pose.is_some() != (self.arm.control == Control::Pose) {
            return Err("arm.pose and control = \"pose\" go together; give both or neither".into());
        }
        let templates =
            self.objects.values().chain(self.cameras.values()).map(|topic| topic.replace("{name}", "name"));
        let topics = self
            .joint_states
            .iter()
            .chain(&self.wrench)
            .chain(&self.arm.pose)
            .chain([&self.arm.command, &self.gripper.action]);
        if let Some(topic) = topics
            .cloned()
            .chain(templates)
            .find(|topic| !topic.starts_with('/') || Name::parse(topic).is_err())
        {
            return Err(format!(
                "{topic:?} is no ROS name; write it as /joint_states is, with letters, digits and underscores"
            ));
        }
        for (name, value, low, high) in [
            ("arm.lead_s", self.arm.lead_s, 0.05, 0.3),
            (
                "the distance from gripper.open to gripper.closed",
                (self.gripper.open - self.gripper.closed).abs(),
                1e-3,
                1e3,
            ),
            ("gripper.open_width_m", self.gripper.open_width_m, 0.01, 0.5),
            ("gripper.force_n", self.gripper.force_n, 0.0, 500.0),
            ("limits.speed_m_s", limits.speed_m_s, 0.001, 1.0),
            ("limits.turn_rad_s", limits.turn_rad_s, 0.01, 4.0),
            ("limits.joint_speed_rad_s", limits.joint_speed_rad_s, 0.01, 3.2),
            ("limits.step_m", limits.step_m, 0.001, 0.1),
            ("limits.step_rad", limits.step_rad, 0.01, 0.5),
            ("limits.force_n", limits.force_n, 1.0, 500.0),
            ("limits.tracking_m", limits.tracking_m, limits.step_m, 0.3),
            ("limits.tracking_rad", limits.tracking_rad, limits.step_rad, 1.5),
            ("limits.sensor_age_s", limits.sensor_age_s.unwrap_or(0.1), 0.02, 1.0),
        ] {
            within(name, value, low, high)?;
        }
        let [low, high] = limits.workspace_m.corners();
        let home = robot.tool_pose(&robot.home_rad).translation;
        if home.cmplt(low).any() || home.cmpgt(high).any() {
            return Err(format!(
                "limits.workspace_m leaves out the tool's home, at {home:.3}; give each axis as [least, most] around it"
            ));
        }
        limits.joints_rad.iter().try_for_each(|(name, &[low, high])| {
            let joint = self
                .joints
                .iter()
                .position(|joint| joint == name)
                .ok_or_else(|| tutelage_core::unknown("joint", name, &self.joints))?;
            let home = robot.home_rad[joint];
            (low..=high).contains(&home).ok_or(format!(
                "limits.joints_rad.{name} leaves out its home, at {home}; give [least, most] around it"
            ))
        })
    }

    pub(crate) fn domain(&self) -> Result<u16, String> {
        let variable = std::env::var("ROS_DOMAIN_ID").ok().filter(|text| !text.trim().is_empty());
        let from_variable = || {
            variable.map_or(Ok(0), |text| {
                text.trim().parse().map_err(|_| format!("ROS_DOMAIN_ID is {text:?}; give a number"))
            })
        };
        self.network.domain.map_or_else(from_variable, Ok)
    }

    pub fn check_fits(&self, task: &Task) -> Result<()> {
        let own = &task.scene.robot.model;
        if self.model.eq_ignore_ascii_case(own) {
            return Ok(());
        }
        Err(Error::input(
            &self.name,
            format!(
                "is a {}, but {} is for a {own}; choose --robot {own}, or another task",
                self.model, task.name
            ),
        ))
    }

    /// Each body that the task observes, with its name and its topic if the file gives one.
    pub(crate) fn objects<'a>(&self, task: &'a Task) -> Vec<(usize, &'a str, Option<String>)> {
        let bodies: BTreeSet<_> = task
            .observed
            .iter()
            .map(|frame| frame.body)
            .filter(|&body| task.scene.bodies[body].mass_kg.is_some())
            .collect();
        let named = bodies.into_iter().map(|body| (body, task.scene.bodies[body].name.as_str()));
        named.map(|(body, name)| (body, name, topic_for(&self.objects, name))).collect()
    }

    /// Likewise the cameras. Commands and dialogue use only the first.
    pub(crate) fn cameras<'a>(&self, task: &'a Task) -> Vec<(&'a str, Option<String>)> {
        let used = if task.jobs.is_empty() { 1 } else { usize::MAX };
        task.scene
            .cameras
            .keys()
            .take(used)
            .map(|name| (name.as_str(), topic_for(&self.cameras, name)))
            .collect()
    }
}
