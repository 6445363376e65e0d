//! Burn helpers. Weights and dropout masks come from our own generator: Burn's is shared by the process.

use burn::{
    module::{Module, Param},
    nn::Linear,
    optim::{AdamWConfig, GradientsParams},
    tensor::{Device, Tensor, TensorData},
};
use rand::{Rng as _, RngExt};
use tutelage_core::seed::Rng;

pub fn tensor<const D: usize>(values: Vec<f32>, shape: [usize; D], device: &Device) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

pub fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("every tensor here holds f32")
}

/// A layer whose outputs start at `gain` times the size of its inputs.
pub fn linear(inputs: usize, outputs: usize, gain: f32, rng: &mut Rng) -> Linear {
    let (device, bound) = (Device::flex(), gain * (3.0 / inputs as f32).sqrt());
    let weights = (0..inputs * outputs)
        .map(|_| if gain > 0.0 { rng.random_range(-bound..bound) } else { 0.0 })
        .collect();
    Linear {
        weight: Param::from_tensor(tensor(weights, [inputs, outputs], &device)),
        bias: Some(Param::from_tensor(Tensor::zeros([outputs], &device))),
    }
}

/// Zeroes a `share` of the values at random, and scales the rest to keep the mean.
pub fn drop_out(values: &mut [f32], share: f32, rng: &mut Rng) {
    let mut draws = vec![0; values.len()];
    rng.fill_bytes(&mut draws);
    let (threshold, scale) = ((share * 256.0) as u8, 1.0 / (1.0 - share));
    for (value, draw) in values.iter_mut().zip(draws) {
        *value *= if draw < threshold { 0.0 } else { scale };
    }
}

pub fn one_hot(index: usize, count: usize) -> impl Iterator<Item = f32> {
    (0..count).map(move |place| f32::from(place == index))
}

/// Fits a small module to one fixed batch, with a learning rate that falls to nothing.
pub fn minimise<M: Module>(module: M, updates: usize, rate: f64, loss: impl Fn(&M) -> Tensor<1>) -> M {
    let mut module = module.train().fork(&Device::flex().autodiff());
    let mut optimiser = AdamWConfig::new().with_beta_2(0.95).with_weight_decay(0.0).init();
    for update in 0..updates {
        let gradients = GradientsParams::from_grads(loss(&module).backward(), &module);
        module = optimiser.step(rate * (1.0 - update as f64 / updates as f64), module, gradients);
    }
    module.valid()
}
