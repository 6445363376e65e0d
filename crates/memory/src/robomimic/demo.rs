//! One demo: its tables as the file has them, and the start and actions that they amount to.

use bevy::math::{Quat, Vec3};
use hdf5_pure::Group;
use tutelage_core::{Pose, episode::Control, seed::Stream, start::Start, task::Task};

use super::{
    damaged,
    objects::{self, Order},
    table::Table,
};

/// MuJoCo's joint limits are soft, so a recorded angle can lie a little beyond one.
const LIMIT_SLACK_RAD: f32 = 0.05;
/// Scene files keep bodies this near to the origin.
const MAX_COORDINATE_M: f32 = 10.0;

pub struct Demo {
    pub name: String,
    pub start: Start,
    /// One action after another.
    pub actions: Vec<f32>,
    /// From Sirius's `action_modes`. A file without them is all demonstration.
    pub control: Vec<Control>,
    /// Where the tool was before each action.
    pub tool_path: Vec<Vec3>,
}

/// A demo's actions, and who chose them.
pub struct Acts {
    pub actions: Table,
    pub control: Vec<Control>,
    observations: Group,
}

impl Acts {
    pub fn read(demo: &Group, task: &Task) -> Result<Self, String> {
        let actions = Table::read(demo, "actions")?.ok_or("the key actions is missing")?;
        if actions.columns != task.action_space.size() {
            let (theirs, ours) = (actions.columns, task.action_space.size());
            return Err(format!("actions have {theirs} values each, but {} takes {ours}", task.name));
        }
        if !demo.groups().map_err(damaged)?.iter().any(|name| name == "obs") {
            return Err("the key obs is missing; add it with robomimic's dataset_states_to_obs.py".into());
        }
        let steps = actions.rows;
        let mode = |&mode: &f32| {
            Control::from_mode(mode as i8).ok_or_else(|| format!("action_modes has {mode}, not -1, 0 or 1"))
        };
        let control = match Table::read(demo, "action_modes")? {
            None => vec![Control::Demonstration; steps],
            Some(modes) if modes.values.len() == steps => {
                modes.values.iter().map(mode).collect::<Result<_, _>>()?
            }
            Some(_) => {
                return Err(format!("action_modes does not have one value for each of the {steps} actions"));
            }
        };
        Ok(Self { actions, control, observations: demo.group("obs").map_err(damaged)? })
    }

    /// A table under `obs`, which may have up to `spare` more columns than `columns`.
    pub fn observed(&self, key: &str, columns: usize, spare: usize, read: Read) -> Result<Table, String> {
        let table = read(&self.observations, key)?.ok_or_else(|| format!("the key obs/{key} is missing"))?;
        let steps = self.actions.rows;
        if table.rows == steps && (columns..=columns + spare).contains(&table.columns) {
            Ok(table)
        } else {
            Err(format!("obs/{key} has {} rows of {}, not {steps} of {columns}", table.rows, table.columns))
        }
    }

    pub fn observations(&self) -> &Group {
        &self.observations
    }
}

type Read = fn(&Group, &str) -> Result<Option<Table>, String>;

pub struct Tables {
    pub acts: Acts,
    tool_position: Table,
    tool_rotation: Table,
    pub joints: Table,
    pub fingers: Table,
    pub object: Table,
}

impl Tables {
    pub fn read(demo: &Group, task: &Task) -> Result<Self, String> {
        let acts = Acts::read(demo, task)?;
        let observed = |key, columns, spare| acts.observed(key, columns, spare, Table::read);
        Ok(Self {
            tool_position: observed("robot0_eef_pos", 3, 0)?,
            tool_rotation: observed("robot0_eef_quat", 4, 0)?,
            joints: observed("robot0_joint_pos", task.scene.robot.arm.len(), 0)?,
            fingers: observed("robot0_gripper_qpos", 2, 0)?,
            // Flags may follow the last block, as in ToolHang.
            object: observed("object", objects::BLOCK * task.observed.len(), objects::BLOCK - 1)?,
            acts,
        })
    }

    /// Where each observed frame's body is.
    pub fn bodies(
        &self,
        task: &Task,
        order: Order,
        step: usize,
    ) -> impl Iterator<Item = Result<(usize, Pose), String>> {
        task.observed.iter().enumerate().map(move |(index, frame)| {
            let [world, _] = order.poses(self.object.row(step), index);
            if !objects::is_filled(world) || world.translation.abs().max_element() > MAX_COORDINATE_M {
                return Err(format!(
                    "obs/object does not have a possible pose for {} at step {step}",
                    frame.name
                ));
            }
            let world = Pose::from_parts(world.translation, world.rotation.normalize());
            Ok((frame.body, world * frame.body_from_frame.inverse()))
        })
    }

    pub fn tool(&self, step: usize) -> Pose {
        Pose::from_parts(
            Vec3::from_slice(self.tool_position.row(step)),
            Quat::from_slice(self.tool_rotation.row(step)),
        )
    }

    fn start(&self, task: &Task, order: Order, number: u64) -> Result<Start, String> {
        let robot = &task.scene.robot;
        let joints = self.joints.row(0).iter().zip(&robot.arm).zip(1..).map(|((&angle, link), joint)| {
            let allowed = angle.clamp(link.limits[0], link.limits[1]);
            let problem =
                || format!("obs/robot0_joint_pos starts joint {joint} at {angle}, beyond its limits");
            ((angle - allowed).abs() <= LIMIT_SLACK_RAD).then_some(allowed).ok_or_else(problem)
        });
        let mut bodies: Vec<_> = task.scene.bodies.iter().map(|body| body.pose).collect();
        for placed in self.bodies(task, order, 0) {
            let (body, pose) = placed?;
            bodies[body] = pose;
        }
        let (fingers, [shut, open]) = (self.fingers.row(0), robot.fingers[0].limits);
        Ok(Start {
            seed: Stream::Collection.seed(number),
            joints_rad: joints.collect::<Result<_, _>>()?,
            finger_m: ((fingers[0] - fingers[1]) / 2.0).clamp(shut, open),
            bodies,
        })
    }
}

impl Demo {
    pub(super) fn new(name: &str, tables: Tables, task: &Task, order: Order) -> Result<Self, String> {
        Ok(Self {
            name: name.into(),
            start: tables.start(task, order, super::number(name).unwrap_or(0))?,
            tool_path: (0..tables.acts.actions.rows).map(|step| tables.tool(step).translation).collect(),
            control: tables.acts.control,
            actions: tables.acts.actions.values,
        })
    }
}
