//! Training the controller, on demonstrations and on corrections.

use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use rand::{RngExt, seq::IndexedRandom};
use rand_distr::StandardNormal;
use tutelage_core::{Error, Result, action::JOINTS, episode::Episode, seed::Rng};
use tutelage_memory::classes::classify;

use super::{
    PourPolicy,
    controller::{Controller, SENSES, TASK, senses},
    primitive::{BASES, CHANNELS, Posture, bases},
    trace::{Step, Trace},
};
use crate::{
    LossPoint, Trainer,
    nets::{fit, rows},
};

/// The plan is fitted at this many steps from all over a command, and the GRU on a run of this many.
const SPREAD_STEPS: usize = 16;
const RUN_STEPS: usize = 6;
const REHEARSALS: usize = 400;
/// In this share of the runs the joints are shown pushed off their path, and the phase is to slow down.
const PUSHED_SHARE: f64 = 0.4;
const PUSH_RAD: f32 = 0.07;
const HALF_SPEED_RAD: f32 = 0.15;
/// Each loss's weight, beside 1 for the trajectory.
const GRIPPER_WEIGHT: f32 = 0.1;
const SPEED_WEIGHT: f32 = 0.05;
const PHASE_WEIGHT: f32 = 0.01;
const SMOOTHNESS_WEIGHT: f32 = 50.0;

/// Steps of each of a batch's traces, one trace after another.
#[derive(Default)]
struct Targets {
    bases: Vec<f32>,
    postures: Vec<f32>,
    weights: Vec<f32>,
}

#[derive(Default)]
struct Batch {
    tasks: Vec<f32>,
    planned_speeds: Vec<f32>,
    spread: Targets,
    run: Targets,
    /// For each step of the run, every trace's.
    senses: [Vec<f32>; RUN_STEPS],
    speeds: Vec<f32>,
}

impl Trainer<'_> {
    /// Continues the training of `policy`'s controller on `episodes`.
    pub fn train_controller(
        &self,
        policy: &Arc<PourPolicy>,
        episodes: &[&Episode],
        report: impl FnMut(LossPoint) + Send,
    ) -> Result<PourPolicy> {
        let (recipe, mut rng) = (self.recipe, self.seed.rng("batches"));
        let classes: Vec<_> =
            episodes.iter().map(|episode| classify(episode, recipe.pre_intervention_steps)).collect();
        let class_weights = self.method.weights_of(&classes, recipe);
        let traces = episodes.iter().zip(&classes).flat_map(|(episode, classes)| {
            let weights: Vec<_> = classes.iter().map(|&class| class_weights[class as usize] as f32).collect();
            Trace::recorded(policy, episode, &weights)
        });
        let recorded: Vec<_> = traces.filter(|trace| trace.steps.len() > RUN_STEPS).collect();
        let none = || Error::Input("no recorded command was carried out; add demonstrations".into());
        let start = recorded.first().ok_or_else(none)?.steps[0].measured;
        let rehearsals = if policy.description.updates == 0 { 0 } else { REHEARSALS };
        let rehearsed: Vec<_> = (0..rehearsals).map(|_| Trace::rehearsed(policy, start, &mut rng)).collect();

        let loss = |controller: &Controller, device: &Device| {
            let mut batch = Batch::default();
            for traces in [&recorded, &rehearsed]
                .into_iter()
                .filter(|traces| !traces.is_empty())
                .cycle()
                .take(recipe.batch)
            {
                batch.add(traces.choose(&mut rng).expect("there are traces"), &mut rng);
            }
            batch.loss(controller, device)
        };
        let mut trained = PourPolicy::clone(policy);
        trained.parts.controller = fit(trained.parts.controller, recipe, self.device, loss, report)?;
        trained.description.updates += recipe.updates;
        Ok(trained)
    }
}

impl Targets {
    fn add(&mut self, step: &Step) {
        self.bases.extend(bases(step.phase));
        self.postures.extend(step.target);
        self.weights.extend(
            (0..CHANNELS).map(|channel| step.weight * if channel < JOINTS { 1.0 } else { GRIPPER_WEIGHT }),
        );
    }

    /// `weights` has a row for each group of steps that share a primitive.
    fn loss(self, weights: Tensor<2>, device: &Device) -> Tensor<1> {
        let ([groups, _], steps) = (weights.dims(), self.bases.len() / BASES);
        let bases = rows(self.bases, BASES, device).reshape([groups, steps / groups, BASES]);
        let postures = bases.matmul(weights.reshape([groups, BASES, CHANNELS])).reshape([steps, CHANNELS]);
        ((postures - rows(self.postures, CHANNELS, device)).abs() * rows(self.weights, CHANNELS, device))
            .mean()
    }
}

impl Batch {
    fn add(&mut self, trace: &Trace, rng: &mut Rng) {
        self.tasks.extend(trace.task);
        self.planned_speeds.push(trace.steps[0].speed);
        (0..SPREAD_STEPS).for_each(|_| self.spread.add(trace.steps.choose(rng).expect("a trace has steps")));

        let scale_rad =
            if rng.random_bool(PUSHED_SHARE) { PUSH_RAD * rng.random_range(0.0..2.0) } else { 0.0 };
        let push: Posture = std::array::from_fn(|i| {
            if i < JOINTS { scale_rad * rng.sample::<f32, _>(StandardNormal) } else { 0.0 }
        });
        let slowing = 1.0 / (1.0 + push.iter().map(|angle| (angle / HALF_SPEED_RAD).powi(2)).sum::<f32>());
        let run = &trace.steps[rng.random_range(0..trace.steps.len() - RUN_STEPS)..];
        for (sensed, [last, step]) in self.senses.iter_mut().zip(run.array_windows()) {
            sensed.extend(senses(
                &trace.task,
                &std::array::from_fn(|i| step.measured[i] + push[i]),
                &last.target,
                last.phase,
            ));
            self.run.add(step);
            self.speeds.push(step.speed * slowing);
        }
    }

    /// The paper's trajectory, duration, phase and smoothness losses. Attention has its own training.
    fn loss(self, controller: &Controller, device: &Device) -> Tensor<1> {
        let count = self.planned_speeds.len();
        let (plan, planned_speed) = controller.plan(rows(self.tasks, TASK, device));
        let memories =
            self.senses.into_iter().scan(Controller::blank_memory(count, device), |memory, senses| {
                *memory = controller.remember(rows(senses, SENSES, device), memory.clone());
                Some(memory.clone())
            });
        let (more, faster) = controller.adjustments(Tensor::stack::<3>(memories.collect(), 1).flatten(0, 1));
        let more = more.reshape([count, RUN_STEPS, BASES * CHANNELS]);
        let changes = more.clone().narrow(1, 1, RUN_STEPS - 1) - more.clone().narrow(1, 0, RUN_STEPS - 1);
        let weights = (plan.clone().unsqueeze_dim(1) + more).flatten(0, 1);
        let speed_errors =
            planned_speed.clone() + faster.reshape([count, RUN_STEPS]) - rows(self.speeds, RUN_STEPS, device);

        let durations = (planned_speed - rows(self.planned_speeds, 1, device)).abs().mean()
            + speed_errors.clone().abs().mean();
        self.spread.loss(plan, device)
            + self.run.loss(weights, device)
            + durations * SPEED_WEIGHT
            + speed_errors.sum_dim(1).abs().mean() * PHASE_WEIGHT
            + (changes.clone() * changes).mean() * SMOOTHNESS_WEIGHT
    }
}
