//! What the network works with, made from the observation alone.
//!
//! The network does not emit an action directly. It is given *measures*, distances and angles that
//! stay the same however the scene is turned about the vertical, and emits a gain for each of a set
//! of *directions*, such as "across to that frame's axis". The action is their weighted sum. What it
//! learns at one place and heading therefore holds at the others, which saves most demonstrations.
//!
//! Each quantity is given at several scales, so that a small network resolves both a reach across
//! the table and the last millimetre of a fit.

use std::f32::consts::{PI, TAU};

use bevy::math::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use tutelage_core::{
    Pose,
    action::{Action, ActionSpace, ROTATION_SCALE_RAD, TRANSLATION_SCALE_M},
    frame::{Symmetry, turn_between, twist_between},
    observation::{Layout, pose_at},
    recipe::TOOL,
    state::HALF_TURN_ABOUT_X,
    task::Task,
};

/// Each relation is measured by this many lengths, and then by one angle.
const LENGTHS: usize = 4;
const LENGTH_SCALES_M: [f32; 3] = [0.15, 0.03, 0.005];
const ANGLE_SCALES_RAD: [f32; 2] = [1.0, 0.1];

/// The first `free` directions take gains of either sign. The others each close a gap.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub measures: usize,
    pub directions: usize,
    pub free: usize,
}

/// The features of one observation after another.
#[derive(Default)]
pub struct Inputs {
    pub measures: Vec<f32>,
    /// Each direction is an action's values.
    pub directions: Vec<f32>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Features {
    relations: Vec<[Anchor; 2]>,
    tool_at: usize,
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
            tool_at: layout.tool_offset(),
            fingers_at: layout.range("robot0_gripper_qpos").start,
            finger_speeds_at: layout.range("robot0_gripper_qvel").start,
            last_joint_at: layout.range("robot0_joint_pos").end - 1,
        }
    }

    /// Whether any relation rests on the pose at this place in the observation.
    pub fn reads(&self, at: usize) -> bool {
        self.relations.iter().flatten().any(|anchor| anchor.observed_at == Some(at))
    }

    pub fn sizes(&self, layout: &Layout) -> Sizes {
        let mut inputs = Inputs::default();
        self.append(&vec![0.0; layout.size()], layout.action, &mut inputs);
        self.sizes_in(&inputs, layout.action)
    }

    /// From one observation's features.
    pub fn sizes_in(&self, inputs: &Inputs, space: ActionSpace) -> Sizes {
        Sizes {
            measures: inputs.measures.len(),
            directions: inputs.directions.len() / space.size(),
            free: 3
                + self.relations.len()
                + self.relations.iter().filter(|[from, _]| from.symmetry.is_round()).count(),
        }
    }

    pub fn append(&self, observation: &[f32], space: ActionSpace, inputs: &mut Inputs) {
        let Inputs { measures, directions } = inputs;
        let shift = |shift: Vec3| space.towards(shift * TRANSLATION_SCALE_M, Vec3::ZERO, 0.0);
        let rotate = |turn: Vec3| space.towards(Vec3::ZERO, turn * ROTATION_SCALE_RAD, 0.0);
        let tool = pose_at(observation, self.tool_at);
        let pointing = tool.rotation * Vec3::Z;
        let wrist_rad = observation[self.last_joint_at];
        measures
            .extend([observation[self.fingers_at] / 0.01 - 2.0, observation[self.finger_speeds_at] / 0.08]);
        let mut free = vec![space.towards(Vec3::ZERO, Vec3::ZERO, 1.0), shift(Vec3::Z), shift(pointing)];
        let mut corrective = Vec::new();

        for [from_anchor, to_anchor] in &self.relations {
            let (mut from, mut to) = (from_anchor.pose(observation), to_anchor.pose(observation));
            from.rotation = from_anchor.symmetry.nearest(from.rotation, to.rotation);
            to.rotation = to_anchor.symmetry.nearest(to.rotation, from.rotation);
            let (axis, offset) = (to.rotation * Vec3::Z, to.translation - from.translation);
            let (along, across) = (offset.dot(axis), offset.reject_from_normalized(axis));
            // How the tool would have to move, were it carrying the first frame to the second.
            let carry = (to * from.inverse() * tool).translation - tool.translation;
            let (rise, level) = (carry.z, carry.with_z(0.0));
            let turn = turn_between(from.rotation, to.rotation);
            // The wrist cannot spin right round, so the way that it must turn may be the long one.
            let twist = twist_between(tool.rotation, Quat::from_scaled_axis(turn) * tool.rotation);
            let swing = turn_between(
                tool.rotation * Quat::from_rotation_z(twist),
                Quat::from_scaled_axis(turn) * tool.rotation,
            );
            let wrist_turn = swing + pointing * ((wrist_rad + twist + PI).rem_euclid(TAU) - PI - wrist_rad);

            let lengths_m: [f32; LENGTHS] = [along, across.length(), rise, level.length()];
            for length_m in lengths_m {
                measures.extend(LENGTH_SCALES_M.map(|scale| squash(length_m, scale)));
            }
            measures.extend(ANGLE_SCALES_RAD.map(|scale| squash(wrist_turn.length(), scale)));
            free.push(shift(axis));
            // A round part has no heading to correct, but may need twisting to go in.
            free.extend(from_anchor.symmetry.is_round().then(|| rotate(axis * 0.2)));
            corrective.extend(
                [
                    axis * squash(along, 0.03),
                    shorten(across, 0.03),
                    shorten(level, 0.03),
                    shorten(level, 0.005),
                    Vec3::Z * squash(rise, 0.03),
                ]
                .map(shift),
            );
            corrective.extend([shorten(wrist_turn, 0.5), shorten(turn, 0.1)].map(rotate));
        }
        directions.extend(free.iter().chain(&corrective).flat_map(Action::values));
    }
}

/// Makes one observation's measures say that no frame needs turning.
pub fn level_angles(measures: &mut [f32]) {
    let lengths = LENGTHS * LENGTH_SCALES_M.len();
    for relation in measures.rchunks_exact_mut(lengths + ANGLE_SCALES_RAD.len()) {
        relation[lengths..].fill(0.0);
    }
}

/// Linear well within `scale`, and ±1 far beyond it.
fn squash(value: f32, scale: f32) -> f32 {
    value / value.hypot(scale)
}

/// [`squash`] for a vector's length.
fn shorten(vector: Vec3, scale: f32) -> Vec3 {
    vector / (vector.length_squared() + scale * scale).sqrt()
}

#[cfg(test)]
mod tests {
    use tutelage_core::{observation::Observation, seed::Stream, start::Start};

    use super::*;

    #[test]
    fn levelling_zeroes_each_relations_angles_and_nothing_else() {
        let task = Task::open("nut-assembly").unwrap();
        let (mut observation, mut inputs) = (Observation::default(), Inputs::default());
        observation.sense(&task, &Start::draw(&task, Stream::Selection.seed(0)).posed(&task));
        Features::new(&task).append(&observation.0, task.action_space, &mut inputs);
        let mut levelled = inputs.measures.clone();
        level_angles(&mut levelled);
        let changed: Vec<_> = (0..levelled.len()).filter(|&i| levelled[i] != inputs.measures[i]).collect();
        assert_eq!(changed, [14, 15, 28, 29]);
    }
}
