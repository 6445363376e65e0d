//! One command's steps as the controller learns from them.

use std::sync::Arc;

use bevy::math::Vec2;
use rand::{RngExt, seq::IndexedRandom};
use tutelage_core::{
    action::{JOINT_SCALE_RAD, JOINTS},
    episode::{Control, Episode},
    pouring::{Act, Amount, Intent},
    seed::Rng,
};

use super::{
    Movement, PourPolicy, Proprioception,
    controller::{TASK, USUAL_STEPS, task_vector},
    primitive::Posture,
};

/// The arm follows its targets about this many steps behind.
const LAG_STEPS: usize = 2;

pub(super) struct Trace {
    pub task: [f32; TASK],
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub measured: Posture,
    pub target: Posture,
    /// At which the target lies.
    pub phase: f32,
    pub speed: f32,
    pub weight: f32,
}

impl Trace {
    /// Each command that was carried out. An untrained policy's phase is an even ramp over the
    /// command, whereas a trained one keeps its own, so that a correction lands where it belongs.
    pub fn recorded(policy: &Arc<PourPolicy>, episode: &Episode, weights: &[f32]) -> Vec<Self> {
        let felt = |step| Proprioception::of(episode.observation(step), &policy.description.layout);
        let ends = episode.commands.iter().skip(1).map(|next| next.step).chain([episode.steps()]);
        let traces = episode.commands.iter().zip(ends).filter_map(|(given, end)| {
            let end = (given.step..end).rfind(|&step| episode.action(step)[..JOINTS] != [0.0; JOINTS])? + 1;
            let (intent, count) = (given.intent?, (end - given.step) as f32);
            let mut movement = Movement::begin(policy, &intent, felt(given.step));
            let step = |step: usize| {
                let (Proprioception(measured), action) = (felt(step), episode.action(step));
                let (phase, speed) = if policy.description.updates == 0 {
                    ((step + 1 - given.step) as f32 / count, USUAL_STEPS / count)
                } else {
                    movement.act(felt(step), episode.control[step] != Control::Robot);
                    (movement.phase.min(1.0), movement.planned_speed)
                };
                let target = std::array::from_fn(|i| {
                    if i < JOINTS { measured[i] + action[i] * JOINT_SCALE_RAD } else { action[i] }
                });
                Step { measured, target, phase, speed, weight: weights[step] }
            };
            Some(Self {
                task: task_vector(&intent, &felt(given.step).0),
                steps: (given.step..end).map(step).collect(),
            })
        });
        traces.collect()
    }

    /// The policy's own plan for a command drawn at random, so that a few corrections do not undo the rest.
    pub fn rehearsed(policy: &Arc<PourPolicy>, start: Posture, rng: &mut Rng) -> Self {
        let overhead = &policy.description.overhead;
        let act = if rng.random() {
            Act::Pick
        } else {
            Act::Pour(*Amount::ALL.choose(rng).expect("there are amounts"))
        };
        let [place_m, from_m]: [Vec2; 2] = [(); 2].map(|()| overhead.draw_place_m(rng));
        // A plan ends at home, facing its target, which is where the next one starts.
        let before = Movement::begin(
            policy,
            &Intent { act: Act::Pick, place_m: from_m.into() },
            Proprioception(start),
        );
        let (start, intent) =
            (before.path(1).last().expect("a path has an end"), Intent { act, place_m: place_m.into() });
        let movement = Movement::begin(policy, &intent, Proprioception(start));
        let (speed, count) =
            (movement.planned_speed, (USUAL_STEPS / movement.planned_speed).clamp(20.0, 1000.0) as usize);
        let path: Vec<_> = movement.path(count).collect();
        let step = |step: usize| {
            let mut measured = path[step.saturating_sub(LAG_STEPS + 1)];
            measured[JOINTS] = Proprioception::grip_after(measured[JOINTS]);
            Step { measured, target: path[step], phase: step as f32 / count as f32, speed, weight: 1.0 }
        };
        Self { task: task_vector(&intent, &start), steps: (1..=count).map(step).collect() }
    }
}
