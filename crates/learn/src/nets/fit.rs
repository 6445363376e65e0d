//! The training loop that every network shares.

use std::f64::consts::PI;

use burn::{
    module::Module,
    optim::{AdamWConfig, GradientsParams},
    tensor::{self, Tensor},
};
use tutelage_core::{Error, Result, recipe::Recipe};

use super::{
    Device,
    adam::{Adam, BETAS},
};

/// The loss is reported as its mean over this many updates, or fewer if they are slow.
const UPDATES_PER_POINT: usize = 50;
const UPDATES_PER_POINT_WHEN_LARGE: usize = 2;
const LARGE_PARAMETERS: usize = 10_000_000;
/// The share of the updates over which the learning rate rises, before it decays along a cosine.
const WARM_UP: f64 = 0.03;

#[derive(Clone, Copy, Debug)]
pub struct LossPoint {
    /// Counted from the start of this training.
    pub update: usize,
    pub loss: f32,
    pub learning_rate: f32,
}

/// Lowers `loss` by AdamW, for the recipe's number of updates. The network comes back on the CPU.
pub fn fit<Network: Module>(
    network: Network,
    recipe: &Recipe,
    on: Device,
    mut loss: impl FnMut(&Network, &tensor::Device) -> Tensor<1>,
    mut report: impl FnMut(LossPoint),
) -> Result<Network> {
    let (device, weight_decay) = (on.open()?.autodiff(), recipe.weight_decay as f32);
    let per_point = if network.num_params() < LARGE_PARAMETERS {
        UPDATES_PER_POINT
    } else {
        UPDATES_PER_POINT_WHEN_LARGE
    };
    let mut network = network.train().fork(&device);
    let (mut on_cpu, mut elsewhere) = (
        Adam::new(weight_decay),
        AdamWConfig::new().with_beta_2(BETAS[1]).with_weight_decay(weight_decay).init(),
    );
    let mut losses = Vec::new();
    for update in 1..=recipe.updates {
        let loss = loss(&network, &device);
        let gradients = GradientsParams::from_grads(loss.backward(), &network);
        // Reading a value back would make a GPU wait, so that is left until it is reported.
        losses.push(loss.inner());
        let rate = recipe.learning_rate * schedule(update as f64 / (recipe.updates + 1) as f64);
        network = if on == Device::Cpu {
            on_cpu.step(rate, network, gradients)
        } else {
            elsewhere.step(rate, network, gradients)
        };

        if losses.len() == per_point || update == recipe.updates {
            let loss = Tensor::cat(std::mem::take(&mut losses), 0).mean().into_scalar::<f32>();
            if !loss.is_finite() {
                return Err(Error::Failed(format!(
                    "training diverged by update {update}; lower learning_rate"
                )));
            }
            report(LossPoint { update, loss, learning_rate: rate as f32 });
        }
    }
    Ok(network.valid().fork(&tensor::Device::flex()))
}

fn schedule(progress: f64) -> f64 {
    (progress / WARM_UP).min(1.0) * (1.0 + (PI * progress).cos()) / 2.0
}
