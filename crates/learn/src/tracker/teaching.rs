//! The auxiliary loss: the recorded poses say how to correct guesses that are wrong on purpose.

use std::f32::consts::PI;

use bevy::math::{Quat, Vec3};
use burn::tensor::{Device, Tensor};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;
use tutelage_core::{Pose, Result, recipe::Recipe, seed::Rng};

use super::{
    Refiner, Target,
    glimpse::{Glimpses, Viewpoint},
    refiner::{OUTPUTS, correction},
};
use crate::{
    Description, LossPoint, Trainer,
    darkroom::Darkroom,
    nets::{fit, rows},
};

/// A batch is made in so many parts, side by side.
const PARTS: usize = 4;
const STEPS_PER_PART: usize = 8;
const GUESSES_PER_STEP: usize = 3;
const LEARNING_RATE: f64 = 1.5e-3;
const WEIGHT_DECAY: f64 = 0.05;
/// The share of guesses that may be anywhere near and any way round, as a search's are.
const WILD_SHARE: f64 = 0.15;
/// Beyond this misfit a guess need only be known as bad.
const HOPELESS_MISFIT: f32 = 2.2;
const HAUNTS: usize = 48;

#[derive(Default)]
struct Batch {
    glimpses: Glimpses,
    wanted: Vec<f32>,
    weights: Vec<f32>,
}

/// Errors come in every size, so that the network both finds a part and settles on it.
fn misplace(truth: Pose, target: &Target, rng: &mut Rng) -> Pose {
    let is_wild = rng.random_bool(WILD_SHARE);
    let size = if is_wild { 1.5 } else { rng.random_range(-3.0f32..0.0).exp() };
    let mut spread =
        |deviations: Vec3| deviations * size * Vec3::from_array([(); 3].map(|()| rng.sample(StandardNormal)));
    let (shift, turn) = (spread(Vec3::new(0.4, 0.4, 0.25)), spread(Vec3::new(0.15, 0.15, 0.6)));
    let spin = Quat::from_rotation_z(if is_wild { rng.random_range(-PI..PI) } else { 0.0 });
    truth * Pose::from_parts(shift * target.reach_m, Quat::from_scaled_axis(turn) * spin)
}

impl Batch {
    fn add(&mut self, target: &Target, viewpoint: &Viewpoint, truth: Pose, rng: &mut Rng) {
        let guess = misplace(truth, target, rng);
        viewpoint.glimpse(target, guess, &mut self.glimpses);
        let (wanted, misfit) = correction(target, guess, truth);
        // A small error matters as much to a good guess as a large one does to a bad guess.
        let weight = f32::from(misfit < HOPELESS_MISFIT) / (misfit + 0.2);
        self.wanted.extend(wanted);
        self.weights
            .extend([1.0, 1.0, 1.0, 0.7, 0.7, 0.7].map(|share| share * weight).into_iter().chain([0.2]));
    }
}

impl Trainer<'_> {
    /// Every recorded step serves, whoever had control and however it went.
    pub(crate) fn train_tracker(
        &self,
        refiners: &[Refiner],
        policy: &mut Description,
        darkroom: &Darkroom,
        report: impl FnMut(LossPoint) + Send,
    ) -> Result<Vec<Refiner>> {
        let mut rng = self.seed.rng("guesses");
        for target in &mut policy.targets {
            let steps = (0..HAUNTS).map(|i| (darkroom.any_step(&mut rng), i % 2));
            let faces: Vec<_> = steps
                .map(|((episode, step), later)| target.recorded(episode.observation(step * later)))
                .collect();
            target.set_haunts(faces.into_iter());
        }
        if refiners.is_empty() {
            return Ok(Vec::new());
        }
        let policy = &*policy;
        let mut benches = [(); PARTS].map(|()| (darkroom.bench(), Rng::from_rng(&mut rng)));
        let loss = |refiners: &Vec<Refiner>, device: &Device| {
            let parts = benches.par_iter_mut().map(|(bench, rng)| {
                let mut batches: Vec<_> = policy.targets.iter().map(|_| Batch::default()).collect();
                for _ in 0..STEPS_PER_PART {
                    let (episode, step) = darkroom.any_step(rng);
                    let observation = episode.observation(step);
                    let viewpoint = Viewpoint::new(policy, bench.draw(episode, step), observation);
                    for (batch, target) in batches.iter_mut().zip(&policy.targets) {
                        (0..GUESSES_PER_STEP)
                            .for_each(|_| batch.add(target, &viewpoint, target.recorded(observation), rng));
                    }
                }
                batches
            });
            let parts: Vec<_> = parts.collect();
            let losses = refiners.iter().enumerate().map(|(index, refiner)| {
                let joined = |field: fn(&Batch) -> &[f32]| {
                    parts.iter().map(|batches| field(&batches[index])).collect::<Vec<_>>().concat()
                };
                let glimpses = Glimpses {
                    pixels: joined(|batch| &batch.glimpses.pixels),
                    context: joined(|batch| &batch.glimpses.context),
                };
                let errors = refiner.forward(glimpses, policy.cameras().len(), device)
                    - rows(joined(|batch| &batch.wanted), OUTPUTS, device);
                (errors.abs() * rows(joined(|batch| &batch.weights), OUTPUTS, device)).mean()
            });
            Tensor::cat(losses.collect(), 0).mean()
        };
        let recipe = Recipe {
            updates: self.recipe.tracker_updates,
            learning_rate: LEARNING_RATE,
            weight_decay: WEIGHT_DECAY,
            ..Recipe::default()
        };
        fit(refiners.to_vec(), &recipe, self.device, loss, report)
    }
}
