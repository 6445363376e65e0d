//! The small network, from measures to gains for each step of a short chunk, and what it is trained on.
//!
//! Steps are drawn in proportion to their weights. That gives the weighted loss's gradient with
//! less variance, and spends no time on steps that weigh nothing.

use burn::tensor::{Device, Tensor};
use rand::{
    RngExt,
    distr::{Distribution, weighted::WeightedIndex},
};
use rand_distr::StandardNormal;
use tutelage_core::{Result, action::Action, seed::Rng};
use tutelage_language::layers::tensor;

use crate::{
    Description, LossPoint, Trainer,
    features::{Inputs, Sizes, level_angles},
    nets::{self, Perceptron, fit_in_shares, rows, values},
    weighting::Weighted,
};

/// A gain of zero before the ramp is half the root of this after it.
const RAMP_SOFTNESS: f32 = 0.04;
/// A part is seldom lined up until it is nearly in place, so the network would take the one for the other,
/// and lower a part that starts lined up too soon. This share of samples shows it that case, and is too few to move a median.
const LEVELLED_SHARE: f64 = 0.1;
/// A batch is split by its size alone, so that a policy does not depend on the number of cores.
const SHARE_SAMPLES: usize = 128;

/// The actions for each observation, as `[sample, step of the chunk, value]`.
fn actions(network: &Perceptron, sizes: Sizes, inputs: Inputs, device: &Device) -> Tensor<3> {
    let Sizes { measures, directions, free } = sizes;
    let samples = inputs.measures.len() / measures;
    let action_size = inputs.directions.len() / samples / directions;
    let gains = network.forward(rows(inputs.measures, measures, device));
    let chunk = gains.dims()[1] / directions;
    let gains = gains.reshape([samples, chunk, directions]);
    // An operator's tremor causes the very error that they then correct, so a plain fit can
    // learn to widen a gap. Gains that close one are therefore kept positive, by a smooth ramp.
    let is_corrective =
        tensor((0..directions).map(|i| f32::from(i >= free)).collect(), [1, 1, directions], device);
    let squares = gains.clone() * gains.clone() + RAMP_SOFTNESS;
    // One step of Heron's method from the true root has its value and its gradient, and Burn's own gradient is slow.
    let root = squares.clone().detach().sqrt();
    let root = squares * (root.clone().recip() * 0.5) + root * 0.5;
    let lift = (root - gains.clone()) * (is_corrective * 0.5);
    (gains + lift).matmul(tensor(inputs.directions, [samples, directions, action_size], device))
}

/// A chunk of actions, from one observation's features.
pub fn plan(network: &Perceptron, policy: &Description, inputs: Inputs) -> Vec<Action> {
    let space = policy.layout.action;
    let outputs = values(actions(network, policy.features.sizes_in(&inputs, space), inputs, &Device::flex()));
    outputs.chunks(space.size()).map(|values| space.action(|i| values[i])).collect()
}

impl Trainer<'_> {
    /// `observations` are each episode's, as the policy would take them to be.
    pub(crate) fn train_gains(
        &self,
        network: &Perceptron,
        policy: &Description,
        episodes: &[Weighted],
        observations: &[impl AsRef<[f32]>],
        report: impl FnMut(LossPoint) + Send,
    ) -> Result<Perceptron> {
        let (recipe, dataset) = (self.recipe, Dataset::new(policy, episodes, observations));
        let shares = if self.device == nets::Device::Cpu { (recipe.batch / SHARE_SAMPLES).max(1) } else { 1 };
        let (sizes, dataset) = (policy.features.sizes(&policy.layout), &dataset);
        let losses = (0..shares).map(|share| {
            let shape = [(recipe.batch + share) / shares, policy.chunk, policy.layout.action.size()];
            let mut rng = self.seed.rng(&format!("batches {share}"));
            move |network: &Perceptron, device: &Device| {
                let batch = dataset.batch(shape[0], shape[1] * shape[2], recipe.input_noise as f32, &mut rng);
                // The absolute error is least at the median, which ignores an operator's pauses and
                // picks one side of a choice where a mean would steer between the two.
                let errors = (actions(network, sizes, batch.inputs, device)
                    - tensor(batch.actions, shape, device))
                .abs();
                (errors * tensor(batch.mask, shape, device)).mean()
            }
        });
        fit_in_shares(network.clone(), recipe, self.device, losses.collect(), report)
    }
}

struct Dataset<'a> {
    /// Each sample's action and the following ones, for as long as the class stays the same.
    actions: Vec<&'a [f32]>,
    inputs: Inputs,
    draw: WeightedIndex<f64>,
}

#[derive(Default)]
struct Batch {
    inputs: Inputs,
    actions: Vec<f32>,
    /// 1 where `actions` holds a recorded value, 0 where it is padding.
    mask: Vec<f32>,
}

impl<'a> Dataset<'a> {
    fn new(policy: &Description, episodes: &[Weighted<'a>], observations: &[impl AsRef<[f32]>]) -> Self {
        let (space, size) = (policy.layout.action, policy.layout.size());
        let (mut actions, mut inputs, mut all_weights) = (Vec::new(), Inputs::default(), Vec::new());
        for (Weighted { episode, classes, weights }, observations) in episodes.iter().zip(observations) {
            for (step, &weight) in weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
                let run = classes[step..]
                    .iter()
                    .take(policy.chunk)
                    .take_while(|&&other| other == classes[step])
                    .count();
                actions.push(&episode.actions[step * space.size()..][..run * space.size()]);
                policy.features.append(&observations.as_ref()[step * size..][..size], space, &mut inputs);
                all_weights.push(weight);
            }
        }
        Self { actions, inputs, draw: WeightedIndex::new(all_weights).expect("some step has weight") }
    }

    fn batch(&self, size: usize, chunk_values: usize, input_noise: f32, rng: &mut Rng) -> Batch {
        let mut batch = Batch::default();
        for row in 1..=size {
            let index = self.draw.sample(rng);
            let first = batch.inputs.measures.len();
            batch.inputs.measures.extend(self.row(&self.inputs.measures, index));
            let measures = &mut batch.inputs.measures[first..];
            if rng.random_bool(LEVELLED_SHARE) {
                level_angles(measures);
            }
            measures
                .iter_mut()
                .for_each(|value| *value += input_noise * rng.sample::<f32, _>(StandardNormal));
            batch.inputs.directions.extend(self.row(&self.inputs.directions, index));
            batch.actions.extend(self.actions[index]);
            batch.mask.resize(batch.actions.len(), 1.0);
            batch.actions.resize(row * chunk_values, 0.0);
            batch.mask.resize(row * chunk_values, 0.0);
        }
        batch
    }

    fn row<'b>(&self, values: &'b [f32], sample: usize) -> &'b [f32] {
        let size = values.len() / self.actions.len();
        &values[sample * size..][..size]
    }
}
