//! Weighted behavioural cloning.

use std::f64::consts::PI;

use burn::{
    module::Module,
    optim::{AdamWConfig, GradientsParams},
    tensor::{Device, Tensor, TensorData},
};
use tutelage_core::{Error, Result, episode::Episode, recipe::Recipe, seed::Seed};

use crate::{Method, Policy, dataset::Dataset, network::Mlp};

/// The loss is reported as its mean over this many updates.
const UPDATES_PER_POINT: usize = 50;
/// The share of the updates over which the learning rate rises, before it decays along a cosine.
const WARM_UP: f64 = 0.03;

pub struct Trainer<'a> {
    pub recipe: &'a Recipe,
    pub method: Method,
    pub seed: Seed,
}

#[derive(Clone, Copy, Debug)]
pub struct LossPoint {
    /// Counted from the start of this training.
    pub update: usize,
    pub loss: f32,
    pub learning_rate: f32,
}

impl Trainer<'_> {
    /// Continues `policy`'s training on `episodes`.
    pub fn train(
        &self,
        policy: &Policy,
        episodes: &[&Episode],
        report: impl FnMut(LossPoint),
    ) -> Result<Policy> {
        let recipe = self.recipe;
        let dataset = Dataset::new(episodes, &policy.description, self.method, recipe)?;
        let shape = [recipe.batch, policy.description.chunk, policy.description.layout.action.size()];
        let mut rng = self.seed.rng("batches");
        let loss = |network: &Mlp, device: &Device| {
            let tensor = |values: Vec<f32>| Tensor::<3>::from_data(TensorData::new(values, shape), device);
            let batch = dataset.batch(recipe.batch, recipe.input_noise as f32, &mut rng);
            let predicted = network.forward(batch.inputs, device);
            // The absolute error is least at the median, which ignores an operator's pauses and
            // picks one side of a choice where a mean would steer between the two.
            let errors = (predicted - tensor(batch.actions)).abs();
            (errors * tensor(batch.mask)).mean()
        };
        let network = fit(policy.network.clone(), recipe, loss, report)?;
        let mut description = policy.description.clone();
        description.updates += recipe.updates;
        Ok(Policy { description, network })
    }
}

/// Lowers `loss` by AdamW, for the recipe's number of updates.
pub(crate) fn fit<Network: Module>(
    network: Network,
    recipe: &Recipe,
    mut loss: impl FnMut(&Network, &Device) -> Tensor<1>,
    mut report: impl FnMut(LossPoint),
) -> Result<Network> {
    let device = Device::flex().autodiff();
    let mut network = network.train().fork(&device);
    let mut optimiser =
        AdamWConfig::new().with_beta_2(0.99).with_weight_decay(recipe.weight_decay as f32).init();
    let mut losses = Vec::new();
    for update in 1..=recipe.updates {
        let loss = loss(&network, &device);
        let gradients = GradientsParams::from_grads(loss.backward(), &network);
        let learning_rate = recipe.learning_rate * schedule(update as f64 / (recipe.updates + 1) as f64);
        network = optimiser.step(learning_rate, network, gradients);

        losses.push(loss.into_scalar::<f32>());
        if losses.len() == UPDATES_PER_POINT || update == recipe.updates {
            let loss = losses.iter().sum::<f32>() / losses.len() as f32;
            if !loss.is_finite() {
                return Err(Error::Failed(format!(
                    "training diverged by update {update}; lower learning_rate"
                )));
            }
            report(LossPoint { update, loss, learning_rate: learning_rate as f32 });
            losses.clear();
        }
    }
    Ok(network.valid())
}

fn schedule(progress: f64) -> f64 {
    (progress / WARM_UP).min(1.0) * (1.0 + (PI * progress).cos()) / 2.0
}
