//! The default model: a small MLP from measures to gains, for each step of a short chunk.

use burn::{
    module::Module,
    nn::Linear,
    tensor::{Device, Tensor, TensorData, activation::relu},
};
use tutelage_core::seed::Rng;
pub use tutelage_language::layers::{linear, values};

use crate::features::{Inputs, Sizes};

/// A gain of zero before the ramp is half the root of this after it.
const RAMP_SOFTNESS: f32 = 0.04;

/// A matrix with rows of this length.
pub fn rows(values: Vec<f32>, length: usize, device: &Device) -> Tensor<2> {
    let count = values.len() / length;
    Tensor::from_data(TensorData::new(values, [count, length]), device)
}

#[derive(Debug, Module)]
pub struct Mlp {
    hidden: Vec<Linear>,
    head: Linear,
    #[module(skip)]
    sizes: Sizes,
}

impl Mlp {
    pub fn new(sizes: Sizes, width: usize, layers: usize, chunk: usize, rng: &mut Rng) -> Self {
        let hidden = (0..layers)
            .map(|layer| linear(if layer == 0 { sizes.measures } else { width }, width, 1.0, rng))
            .collect();
        Self { hidden, head: linear(width, chunk * sizes.directions, 0.1, rng), sizes }
    }

    /// The actions for each observation, as `[sample, step of the chunk, value]`.
    pub fn forward(&self, inputs: Inputs, device: &Device) -> Tensor<3> {
        let Sizes { measures, directions, free } = self.sizes;
        let samples = inputs.measures.len() / measures;
        let action_size = inputs.directions.len() / samples / directions;
        let measures = rows(inputs.measures, measures, device);
        let gains =
            self.head.forward(self.hidden.iter().fold(measures, |values, layer| relu(layer.forward(values))));
        let chunk = gains.dims()[1] / directions;
        let gains = gains.reshape([samples, chunk, directions]);
        // An operator's tremor causes the very error that they then correct, so a plain fit can
        // learn to widen a gap. Gains that close one are therefore kept positive, by a smooth ramp.
        let is_corrective: Vec<f32> = (0..directions).map(|i| f32::from(i >= free)).collect();
        let is_corrective = Tensor::from_data(TensorData::new(is_corrective, [1, 1, directions]), device);
        let lift =
            ((gains.clone() * gains.clone() + RAMP_SOFTNESS).sqrt() - gains.clone()) * (is_corrective * 0.5);
        (gains + lift).matmul(Tensor::from_data(
            TensorData::new(inputs.directions, [samples, directions, action_size]),
            device,
        ))
    }
}
