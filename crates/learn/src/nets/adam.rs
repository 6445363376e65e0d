//! AdamW in one pass over each parameter. On the CPU, Burn's takes a dozen.

use std::{borrow::Cow, collections::HashMap};

use burn::{
    module::{Module, ModuleMapper, Param, ParamId},
    optim::GradientsParams,
    tensor::{Device, Tensor},
};
use rayon::prelude::*;
use tutelage_language::layers::{tensor, values};

use super::cpu::{VALUES_PER_TASK, Values};

pub const BETAS: [f32; 2] = [0.9, 0.99];
const EPSILON: f32 = 1e-5;

#[derive(Default)]
pub struct Adam {
    weight_decay: f32,
    moments: HashMap<ParamId, [Vec<f32>; 2]>,
    updates: i32,
    rate: f64,
    gradients: Vec<GradientsParams>,
}

impl Adam {
    pub fn new(weight_decay: f32) -> Self {
        Self { weight_decay, ..Self::default() }
    }

    /// Follows the mean of the gradients.
    pub fn step<Network: Module>(
        &mut self,
        rate: f64,
        network: Network,
        gradients: Vec<GradientsParams>,
    ) -> Network {
        (self.rate, self.gradients, self.updates) = (rate, gradients, self.updates + 1);
        network.map(self)
    }
}

impl ModuleMapper for Adam {
    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let shares = self.gradients.iter_mut().filter_map(|share| share.remove::<D>(parameter.id));
        let shares: Vec<_> = shares.map(|share| Values::of(&share)).collect();
        let Some((first, others)) = shares.split_first() else { return parameter };
        let (shape, per_share) = (parameter.dims(), 1.0 / shares.len() as f32);
        let [means, squares] =
            self.moments.entry(parameter.id).or_insert_with(|| [0; 2].map(|_| vec![0.0; first.len()]));
        let corrections = BETAS.map(|beta| 1.0 - beta.powi(self.updates));
        let (rate, kept) = (self.rate as f32, (1.0 - self.rate * f64::from(self.weight_decay)) as f32);
        let update = move |weights: &mut [f32], means: &mut [f32], squares: &mut [f32], gradient: &[f32]| {
            for ((weight, gradient), (mean, square)) in
                weights.iter_mut().zip(gradient).zip(means.iter_mut().zip(squares))
            {
                let gradient = gradient * per_share;
                *mean = *mean * BETAS[0] + gradient * (1.0 - BETAS[0]);
                *square = *square * BETAS[1] + gradient * gradient * (1.0 - BETAS[1]);
                *weight = *weight * kept
                    - *mean / corrections[0] / ((*square / corrections[1]).sqrt() + EPSILON) * rate;
            }
        };
        parameter.map(|weights| {
            let mut weights = values(weights.inner());
            let [own, means, squares] =
                [&mut weights, means, squares].map(|all| all.par_chunks_mut(VALUES_PER_TASK));
            let tasks = (own, means, squares, first.par_chunks(VALUES_PER_TASK)).into_par_iter();
            tasks.enumerate().for_each(|(task, (weights, means, squares, first))| {
                let mut sums = Cow::Borrowed(first);
                for other in others {
                    sums.to_mut()
                        .iter_mut()
                        .zip(&other[task * VALUES_PER_TASK..])
                        .for_each(|(sum, value)| *sum += value);
                }
                update(weights, means, squares, &sums);
            });
            tensor(weights, shape, &Device::flex()).autodiff().require_grad()
        })
    }
}

#[cfg(test)]
mod tests {
    use burn::optim::AdamWConfig;
    use tutelage_core::seed::Seed;

    use super::*;
    use crate::nets::{Perceptron, rows};

    #[test]
    fn it_takes_the_steps_that_burns_own_takes() {
        let inputs = || rows(vec![0.3, -1.0, 2.0, 0.5], 2, &Device::flex().autodiff());
        let gradients = |network: &Perceptron| {
            GradientsParams::from_grads((network.forward(inputs()) - 1.0).square().sum().backward(), network)
        };
        let mut own = Perceptron::new(2, 8, 2, 3, &mut Seed::default().rng("weights")).train();
        let mut burns = own.clone();
        let (mut adam, mut burns_adam) =
            (Adam::new(0.1), AdamWConfig::new().with_beta_2(BETAS[1]).with_weight_decay(0.1).init());
        for _ in 0..20 {
            own = adam.step(0.01, own.clone(), vec![gradients(&own), gradients(&own)]);
            burns = burns_adam.step(0.01, burns.clone(), gradients(&burns));
        }
        assert!((own.forward(inputs()) - burns.forward(inputs())).abs().max().into_scalar::<f32>() < 1e-5);
    }
}
