//! A mixture of Gaussians over actions, for a policy that may have several right answers.

use burn::{
    module::Module,
    nn::Linear,
    tensor::{
        Tensor,
        activation::{log_softmax, softmax, softplus},
    },
};
use tutelage_core::seed::Rng;

use super::{linear, values};

const MODES: usize = 5;
const LEAST_DEVIATION: f32 = 1e-4;

#[derive(Debug, Module)]
pub struct Mixture {
    means: Linear,
    deviations: Linear,
    logits: Linear,
}

impl Mixture {
    pub fn new(inputs: usize, action_size: usize, rng: &mut Rng) -> Self {
        let [means, deviations, logits] =
            [action_size, action_size, 1].map(|size| linear(inputs, MODES * size, 0.5, rng));
        Self { means, deviations, logits }
    }

    /// Each row's negative log-likelihood, but for a constant.
    pub fn surprise(&self, features: Tensor<2>, actions: Tensor<2>) -> Tensor<2> {
        let [rows, size] = actions.dims();
        let deviations = softplus(self.deviations.forward(features.clone()), 1.0) + LEAST_DEVIATION;
        let errors =
            (self.means.forward(features.clone()).tanh() - actions.repeat_dim(1, MODES)) / deviations.clone();
        let costs = (errors.square() * 0.5 + deviations.log()).reshape([rows * MODES, size]).sum_dim(1);
        let likelihoods = log_softmax(self.logits.forward(features), 1) - costs.reshape([rows, MODES]);
        let highest = likelihoods.clone().detach().max_dim(1);
        -((likelihoods - highest.clone()).exp().sum_dim(1).log() + highest)
    }

    /// For one row: each mode's probability and mean.
    pub fn modes(&self, features: Tensor<2>) -> Vec<(f32, Vec<f32>)> {
        let means = values(self.means.forward(features.clone()).tanh());
        let shares = values(softmax(self.logits.forward(features), 1));
        shares.into_iter().zip(means.chunks(means.len() / MODES).map(Vec::from)).collect()
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;
    use tutelage_core::{recipe::Recipe, seed::Seed};

    use super::*;
    use crate::nets::{self, fit, rows};

    #[test]
    fn two_answers_stay_two_in_their_proportions() {
        let loss = |mixture: &Mixture, device: &Device| {
            let actions = rows(vec![-0.62, -0.58, 0.48, 0.49, 0.5, 0.5, 0.51, 0.52], 1, device);
            mixture.surprise(Tensor::ones([8, 2], device), actions).mean()
        };
        let recipe = Recipe { updates: 1500, learning_rate: 0.02, weight_decay: 0.0, ..Recipe::default() };
        let mixture = Mixture::new(2, 1, &mut Seed::default().rng("weights"));
        let modes = fit(mixture, &recipe, nets::Device::Cpu, loss, drop)
            .unwrap()
            .modes(Tensor::ones([1, 2], &Device::flex()));
        let near = |wanted: f32| {
            modes.iter().filter(|(_, mean)| (mean[0] - wanted).abs() < 0.05).map(|mode| mode.0).sum::<f32>()
        };
        assert!((near(-0.6) - 0.25).abs() < 0.02 && (near(0.5) - 0.75).abs() < 0.02, "{modes:?}");
    }
}
