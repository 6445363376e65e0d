//! The training loop that every network shares.

use std::f64::consts::PI;

use burn::{
    module::Module,
    optim::{AdamWConfig, GradientsParams},
    tensor::{self, Tensor},
};
use rayon::prelude::*;
use tutelage_core::{Error, Result, job::in_pool, recipe::Recipe};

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
    loss: impl FnMut(&Network, &tensor::Device) -> Tensor<1> + Send,
    report: impl FnMut(LossPoint) + Send,
) -> Result<Network> {
    fit_in_shares(network, recipe, on, vec![loss], report)
}

/// As [`fit`], for the mean of several losses, each on its share of a batch and on a thread of its own.
pub fn fit_in_shares<Network: Module>(
    network: Network,
    recipe: &Recipe,
    on: Device,
    shares: Vec<impl FnMut(&Network, &tensor::Device) -> Tensor<1> + Send>,
    report: impl FnMut(LossPoint) + Send,
) -> Result<Network> {
    assert!(on == Device::Cpu || shares.len() == 1, "a GPU takes a batch whole");
    // From outside a pool, every product would wake the workers and then sleep, which costs as much as it saves.
    in_pool(rayon::current_num_threads(), || descend(network, recipe, on, shares, report))
}

fn descend<Network: Module>(
    network: Network,
    recipe: &Recipe,
    on: Device,
    mut shares: Vec<impl FnMut(&Network, &tensor::Device) -> Tensor<1> + Send>,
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
        // Shares of one graph would wait for each other.
        let copies: Vec<_> = (0..shares.len())
            .map(|share| if share == 0 { network.clone() } else { network.valid().train() })
            .collect();
        let results = shares.par_iter_mut().zip(copies).map(|(loss, network)| {
            let loss = loss(&network, &device);
            (GradientsParams::from_grads(loss.backward(), &network), loss.inner())
        });
        let (mut gradients, new_losses): (Vec<_>, Vec<_>) = results.unzip();
        // Reading a value back would make a GPU wait, so that is left until it is reported.
        losses.extend(new_losses);
        let rate = recipe.learning_rate * schedule(update as f64 / (recipe.updates + 1) as f64);
        network = if on == Device::Cpu {
            on_cpu.step(rate, network, gradients)
        } else {
            elsewhere.step(rate, network, gradients.remove(0))
        };

        if update % per_point == 0 || update == recipe.updates {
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
