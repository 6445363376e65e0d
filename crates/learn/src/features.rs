//! What the network is given: relative poses, worked out from the observation alone.
//!
//! Each offset is given at several gains, so that a small network resolves both a reach across the
//! table and the last millimetre of a fit.

use bevy::math::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use tutelage_core::{
    Pose,
    frame::{Symmetry, turn_between},
    observation::{Layout, pose_at},
    recipe::TOOL,
    state::HALF_TURN_ABOUT_X,
    task::Task,
};

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Features {
    relations: Vec<[Anchor; 2]>,
    fingers_at: usize,
    finger_speeds_at: usize,
    last_joint_at: usize,
}

/// A frame fixed to an observed pose, or to the world.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
struct Anchor {
    name: String,
    observed_at: Option<usize>,
    position: [f32; 3],
    rotation: [f32; 4],
    symmetry: Symmetry,
}

impl Anchor {
    fn new(name: &str, task: &Task, layout: &Layout) -> Self {
        let (observed_at, offset, symmetry) = if name == TOOL {
            (Some(layout.tool_offset()), Pose::from_rotation(HALF_TURN_ABOUT_X), Symmetry::default())
        } else {
            let frame = task.scene.frame(name).expect("the task's relations were checked");
            match task.observed.iter().position(|observed| observed.body == frame.body) {
                Some(i) => (
                    Some(layout.object_offset(i)),
                    task.observed[i].body_from_frame.inverse() * frame.body_from_frame,
                    frame.symmetry,
                ),
                None => (None, task.scene.bodies[frame.body].pose * frame.body_from_frame, frame.symmetry),
            }
        };
        Self {
            name: name.into(),
            observed_at,
            position: offset.translation.into(),
            rotation: offset.rotation.into(),
            symmetry,
        }
    }

    fn pose(&self, observation: &[f32]) -> Pose {
        let offset = Pose::from_parts(self.position.into(), Quat::from_array(self.rotation));
        self.observed_at.map_or(offset, |at| pose_at(observation, at) * offset)
    }
}

impl Features {
    /// A recipe that names no relations gets the tool's to each observed frame, and theirs to each other.
    pub fn new(task: &Task) -> Self {
        let layout = Layout::of(task);
        let mut relations = task.recipe.relations.clone();
        if relations.is_empty() {
            let names = [&[TOOL.to_string()], &layout.objects[..]].concat();
            for (i, from) in names.iter().enumerate() {
                relations.extend(names[i + 1..].iter().map(|to| [from.clone(), to.clone()]));
            }
        }
        Self {
            relations: relations
                .into_iter()
                .map(|names| names.map(|name| Anchor::new(&name, task, &layout)))
                .collect(),
            fingers_at: layout.range("robot0_gripper_qpos").start,
            finger_speeds_at: layout.range("robot0_gripper_qvel").start,
            last_joint_at: layout.range("robot0_joint_pos").end - 1,
        }
    }

    pub fn size(&self, layout: &Layout) -> usize {
        let mut features = Vec::new();
        self.append(&vec![0.0; layout.size()], &mut features);
        features.len()
    }

    pub fn append(&self, observation: &[f32], features: &mut Vec<f32>) {
        features.extend([
            observation[self.fingers_at] / 0.01 - 2.0,
            observation[self.finger_speeds_at] / 0.08,
            observation[self.last_joint_at] / 2.0,
        ]);
        for [from, to] in &self.relations {
            let symmetry = Symmetry {
                turns: from.symmetry.turns.max(to.symmetry.turns),
                flips: from.symmetry.flips || to.symmetry.flips,
            };
            let (from, to) = (from.pose(observation), to.pose(observation));
            let offset = to.translation - from.translation;
            let turn = turn_between(from.rotation, symmetry.nearest(to.rotation, from.rotation));
            let sizes = Vec3::new(offset.truncate().length(), offset.length(), turn.length() * 0.05);
            let vectors = [
                offset / 0.15,
                squash(offset, 0.03),
                squash(offset, 0.005),
                turn / 2.0,
                squash(turn, 0.2),
                squash(sizes, 0.03),
                squash(sizes, 0.005),
            ];
            features.extend(vectors.iter().flat_map(Vec3::to_array));
        }
    }
}

/// Linear well within `scale`, and ±1 far beyond it.
fn squash(vector: Vec3, scale: f32) -> Vec3 {
    vector / (vector * vector + scale * scale).map(f32::sqrt)
}
