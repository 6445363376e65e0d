//! The recurrent controller. At every step it gives a motor primitive's weights, the phase and its speed.
//!
//! A plain network plans the weights from the intent. A GRU, which follows the joints, adjusts them
//! and slows the phase when the arm falls behind.

use std::sync::Arc;

use burn::{
    module::Module,
    nn::Linear,
    tensor::{
        Device, Tensor,
        activation::{sigmoid, silu},
    },
};
use tutelage_core::{
    action::{Action, JOINTS},
    episode::{Control, Episode},
    observation::Layout,
    pouring::{Act, Intent},
    seed::Rng,
};

use super::{
    PourPolicy,
    primitive::{CHANNELS, Posture, WEIGHTS, posture},
};
use crate::nets::{linear, rows, values};

/// The act, the target's distance and bearing, and the base joint's angle at the start.
pub(super) const TASK: usize = 7;
/// The task, the posture, how far the joints lag their last targets, and the phase.
pub(super) const SENSES: usize = TASK + CHANNELS + JOINTS + 1;
const MEMORY: usize = 24;
/// A speed of 1 finishes in this many steps.
pub(super) const USUAL_STEPS: f32 = 150.0;
const LAG_SCALE_RAD: f32 = 0.15;
const ADJUSTMENT_RAD: f32 = 0.02;
/// However far the arm is held back, the movement comes to an end.
const LEAST_SPEED: f32 = 0.05;
/// The fingers' travel from closed, over which they read from 1 to -1.
const FINGER_RANGE_M: f32 = 0.06;
/// Fingers that read outside these hold nothing.
const OPEN_GRIP: f32 = -0.6;
const SHUT_GRIP: f32 = 0.3;

#[derive(Debug, Module)]
pub(super) struct Controller {
    hidden: Vec<Linear>,
    plan: Linear,
    /// The base joint follows the bearing exactly, which a straight path from input to output learns best.
    direct: Linear,
    sense: Linear,
    recur: Linear,
    adjust: Linear,
}

/// The robot's own state.
#[derive(Clone, Copy)]
pub struct Proprioception(pub(super) Posture);

impl Proprioception {
    /// About what the fingers read, with a cup between them, after this gripper command.
    pub(super) fn grip_after(command: f32) -> f32 {
        OPEN_GRIP + 0.2 * command.signum()
    }

    /// Whether the fingers stand part way, as they do around a cup.
    pub fn is_holding(self) -> bool {
        (OPEN_GRIP..SHUT_GRIP).contains(&self.0[JOINTS])
    }

    pub fn of(observation: &[f32], layout: &Layout) -> Self {
        let (joints, finger_m) = (
            &observation[layout.range("robot0_joint_pos")],
            observation[layout.range("robot0_gripper_qpos").start],
        );
        Self(std::array::from_fn(|i| joints.get(i).copied().unwrap_or(1.0 - 2.0 * finger_m / FINGER_RANGE_M)))
    }
}

pub(super) fn task_vector(intent: &Intent, start: &Posture) -> [f32; TASK] {
    let mut vector = [0.0; TASK];
    vector[if let Act::Pour(amount) = intent.act { 1 + amount as usize } else { 0 }] = 1.0;
    vector[4..].copy_from_slice(&[
        (intent.place().length() - 0.75) / 0.15,
        intent.place().to_angle(),
        start[0],
    ]);
    vector
}

pub(super) fn senses(task: &[f32; TASK], measured: &Posture, last_target: &Posture, phase: f32) -> Vec<f32> {
    let lag = (0..JOINTS).map(|i| ((last_target[i] - measured[i]) / LAG_SCALE_RAD).clamp(-4.0, 4.0));
    task.iter().chain(measured).copied().chain(lag).chain([2.0 * phase - 1.0]).collect()
}

impl Controller {
    pub fn new(width: usize, rng: &mut Rng) -> Self {
        Self {
            hidden: [TASK, width].map(|inputs| linear(inputs, width, 1.0, rng)).into(),
            plan: linear(width, WEIGHTS + 1, 0.1, rng),
            direct: linear(TASK, WEIGHTS + 1, 0.01, rng),
            sense: linear(SENSES, 3 * MEMORY, 1.0, rng),
            recur: linear(MEMORY, 3 * MEMORY, 0.5, rng),
            adjust: linear(MEMORY, WEIGHTS + 1, 0.01, rng),
        }
    }

    /// The weights, and the speed of an arm that keeps up.
    pub fn plan(&self, tasks: Tensor<2>) -> (Tensor<2>, Tensor<2>) {
        let hidden = self.hidden.iter().fold(tasks.clone(), |values, layer| silu(layer.forward(values)));
        let outputs = self.plan.forward(hidden) + self.direct.forward(tasks);
        (outputs.clone().narrow(1, 0, WEIGHTS), outputs.narrow(1, WEIGHTS, 1) + 1.0)
    }

    pub fn blank_memory(count: usize, device: &Device) -> Tensor<2> {
        Tensor::zeros([count, MEMORY], device)
    }

    /// One step of the GRU.
    pub fn remember(&self, senses: Tensor<2>, memory: Tensor<2>) -> Tensor<2> {
        let (new, old) = (self.sense.forward(senses), self.recur.forward(memory.clone()));
        let gates = sigmoid(new.clone().narrow(1, 0, 2 * MEMORY) + old.clone().narrow(1, 0, 2 * MEMORY));
        let (reset, update) = (gates.clone().narrow(1, 0, MEMORY), gates.narrow(1, MEMORY, MEMORY));
        let candidate =
            (new.narrow(1, 2 * MEMORY, MEMORY) + reset * old.narrow(1, 2 * MEMORY, MEMORY)).tanh();
        memory.clone() + update * (candidate - memory)
    }

    /// What to add to the planned weights, and to the planned speed.
    pub fn adjustments(&self, memory: Tensor<2>) -> (Tensor<2>, Tensor<2>) {
        let outputs = self.adjust.forward(memory);
        (outputs.clone().narrow(1, 0, WEIGHTS) * ADJUSTMENT_RAD, outputs.narrow(1, WEIGHTS, 1))
    }
}

/// One command being carried out.
pub struct Movement {
    policy: Arc<PourPolicy>,
    task: [f32; TASK],
    planned: Vec<f32>,
    pub(super) planned_speed: f32,
    memory: Tensor<2>,
    pub(super) phase: f32,
    target: Posture,
}

impl Movement {
    pub fn begin(policy: &Arc<PourPolicy>, intent: &Intent, Proprioception(start): Proprioception) -> Self {
        let (task, device) = (task_vector(intent, &start), Device::flex());
        let (weights, speed) = policy.parts.controller.plan(rows(task.into(), TASK, &device));
        let (planned, planned_speed, memory) =
            (values(weights), values(speed)[0], Controller::blank_memory(1, &device));
        Self { policy: policy.clone(), task, planned, planned_speed, memory, phase: 0.0, target: start }
    }

    /// Takes up an unfinished episode's last command where it stood.
    pub fn resume(policy: &Arc<PourPolicy>, episode: &Episode) -> Option<Self> {
        let given = episode.commands.last()?;
        let felt = |step| Proprioception::of(episode.observation(step), &policy.description.layout);
        let mut movement = Self::begin(policy, &given.intent?, felt(given.step));
        for (step, &control) in episode.control.iter().enumerate().skip(given.step) {
            movement.act(felt(step), control != Control::Robot)?;
        }
        Some(movement)
    }

    /// The joints along the rest of the plan.
    pub fn path(&self, points: usize) -> impl Iterator<Item = Posture> {
        (0..=points).map(move |point| {
            posture(&self.planned, self.phase + (1.0 - self.phase) * point as f32 / points as f32)
        })
    }

    /// `None` once it is over.
    pub fn act(&mut self, Proprioception(measured): Proprioception, was_overruled: bool) -> Option<Action> {
        let (controller, device) = (&self.policy.parts.controller, Device::flex());
        if was_overruled {
            (self.memory, self.target, self.phase) =
                (Controller::blank_memory(1, &device), measured, self.phase_nearest(&measured));
        }
        let senses = rows(senses(&self.task, &measured, &self.target, self.phase), SENSES, &device);
        self.memory = controller.remember(senses, self.memory.clone());
        let (weights, speed) = controller.adjustments(self.memory.clone());
        let weights: Vec<f32> =
            values(weights).iter().zip(&self.planned).map(|(more, planned)| planned + more).collect();
        if !was_overruled {
            self.phase += (self.planned_speed + values(speed)[0]).max(LEAST_SPEED) / USUAL_STEPS;
        }
        self.target = posture(&weights, self.phase);
        let offsets_rad = std::array::from_fn(|i| self.target[i] - measured[i]);
        (self.phase <= 1.0).then(|| Action::joint_offsets(offsets_rad, self.target[JOINTS].signum()))
    }

    /// While a person moves the arm, the phase keeps to the nearest point of the plan, leaning forwards.
    fn phase_nearest(&self, measured: &Posture) -> f32 {
        let expected = self.phase + self.planned_speed / USUAL_STEPS;
        let cost = |phase: &f32| {
            let planned = posture(&self.planned, *phase);
            let gap_rad = (0..JOINTS).map(|i| (planned[i] - measured[i]).powi(2)).sum::<f32>().sqrt();
            // The plan must not close the fingers, or pass that point, before the person has.
            let is_ahead_of_the_grip = planned[JOINTS] > 0.0 && measured[JOINTS] < OPEN_GRIP;
            gap_rad + 0.3 * (phase - expected).abs() + if is_ahead_of_the_grip { *phase } else { 0.0 }
        };
        let near = (-4..=8).map(|step| (self.phase + 0.003 * step as f32).clamp(0.0, 1.0));
        near.min_by(|a, b| cost(a).total_cmp(&cost(b))).expect("there are phases")
    }
}
