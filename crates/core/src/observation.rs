//! What a policy sees, under robomimic's names and in robosuite 1.5's conventions.
//!
//! Quaternions are x, y, z, w. `object` has 14 values for each observed frame: its position and
//! quaternion relative to the tool, then its position and quaternion in the world. The task's flags follow.

use std::fmt;

use bevy::{
    ecs::prelude::*,
    math::{Quat, Vec3},
};
use serde::{Deserialize, Serialize};

use crate::{Pose, action::ActionSpace, start::Start, state::SceneState, task::Task};

const OBJECT_BLOCK: usize = 14;

/// The names and sizes of what goes into a policy, and what comes out.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Layout {
    pub keys: Vec<(String, usize)>,
    /// The frames in `object`, in order.
    pub objects: Vec<String>,
    /// The terms behind each flag at the end of `object`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<Vec<String>>,
    pub action: ActionSpace,
}

/// Every key's values, one after another in [`Layout`] order.
#[derive(Clone, Debug, Default, Resource)]
pub struct Observation(pub Vec<f32>);

impl Observation {
    pub fn sense(&mut self, task: &Task, state: &SceneState) {
        let values = &mut self.0;
        values.clear();
        let mut push_pose = |pose: Pose| {
            values.extend(pose.translation.to_array());
            values.extend(pose.rotation.to_array());
        };
        // robosuite's hand starts near x = +1, and its relative quaternions have w ≥ 0.
        push_pose(with_sign(state.tool, state.tool.rotation.x));
        for frame in &task.observed {
            let pose = frame.in_world(state);
            let relative = state.tool.inverse() * pose;
            push_pose(with_sign(relative, relative.rotation.w));
            push_pose(pose);
        }
        values.extend(task.flags.iter().map(|terms| f32::from(task.all_hold(terms, state))));
        values.extend([state.fingers_m[0], -state.fingers_m[1]]);
        values.extend([state.finger_speeds_m_s[0], -state.finger_speeds_m_s[1]]);
        values.extend(&state.joints_rad);
        values.extend(state.joints_rad.iter().map(|angle| angle.cos()));
        values.extend(state.joints_rad.iter().map(|angle| angle.sin()));
        values.extend(&state.joint_speeds_rad_s);
    }
}

impl SceneState {
    /// Takes on the poses that a recorded observation holds, and leaves the rest as it is.
    pub fn recall(&mut self, task: &Task, layout: &Layout, observation: &[f32]) {
        let fingers = &observation[layout.range("robot0_gripper_qpos")];
        self.tool = pose_at(observation, layout.tool_offset());
        self.fingers_m = [fingers[0], -fingers[1]];
        observation[layout.range("robot0_joint_pos")].clone_into(&mut self.joints_rad);
        for (i, frame) in task.observed.iter().enumerate() {
            let pose = pose_at(observation, layout.object_offset(i)) * frame.body_from_frame.inverse();
            self.bodies[frame.body].pose = if pose.translation.is_finite() { pose } else { Start::ABSENT };
        }
    }
}

fn with_sign(pose: Pose, sign: f32) -> Pose {
    Pose::from_parts(pose.translation, pose.rotation * sign.signum())
}

/// Reads a position followed by a quaternion.
pub fn pose_at(values: &[f32], offset: usize) -> Pose {
    Pose::from_parts(Vec3::from_slice(&values[offset..]), Quat::from_slice(&values[offset + 3..]))
}

impl Layout {
    pub fn of(task: &Task) -> Self {
        let joints = task.scene.robot.arm.len();
        let keys = [
            ("robot0_eef_pos", 3),
            ("robot0_eef_quat", 4),
            ("object", OBJECT_BLOCK * task.observed.len() + task.flags.len()),
            ("robot0_gripper_qpos", 2),
            ("robot0_gripper_qvel", 2),
            ("robot0_joint_pos", joints),
            ("robot0_joint_pos_cos", joints),
            ("robot0_joint_pos_sin", joints),
            ("robot0_joint_vel", joints),
        ];
        Self {
            keys: keys
                .into_iter()
                .filter(|(_, size)| *size > 0)
                .map(|(name, size)| (name.into(), size))
                .collect(),
            objects: task.observed.iter().map(|frame| frame.name.clone()).collect(),
            flags: task.flags.clone(),
            action: task.action_space,
        }
    }

    pub fn size(&self) -> usize {
        self.keys.iter().map(|(_, size)| size).sum()
    }

    /// Where a key's values lie in an observation.
    pub fn range(&self, key: &str) -> std::ops::Range<usize> {
        let index = self.keys.iter().position(|(name, _)| name == key).expect("a key of this layout");
        let start = self.keys[..index].iter().map(|(_, size)| size).sum();
        start..start + self.keys[index].1
    }

    /// A real robot that nothing tells where the objects are records them as not a number.
    pub fn lacks_objects(&self, observation: &[f32]) -> bool {
        !self.objects.is_empty() && observation[self.object_offset(0)].is_nan()
    }

    pub fn tool_offset(&self) -> usize {
        self.range("robot0_eef_pos").start
    }

    /// Where an observed frame's world pose starts.
    pub fn object_offset(&self, index: usize) -> usize {
        self.range("object").start + OBJECT_BLOCK * index + OBJECT_BLOCK / 2
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let flags = self.flags.iter().map(|terms| format!("; flag: {}", terms.join(" and ")));
        let (size, objects) = (self.size(), self.objects.join(", ") + &flags.collect::<String>());
        write!(out, "{size} observed values (objects: {objects}) and {} action values", self.action.size())
    }
}
