//! The default model: a small MLP from features to a short chunk of actions.

use burn::{
    module::{Module, Param},
    nn::Linear,
    tensor::{Device, Tensor, TensorData, activation::relu},
};
use rand::RngExt;
use tutelage_core::seed::Rng;

#[derive(Debug, Module)]
pub struct Mlp {
    hidden: Vec<Linear>,
    head: Linear,
}

impl Mlp {
    /// Weights come from `rng`, because Burn's own generator is shared by the whole process.
    pub fn new(inputs: usize, width: usize, layers: usize, outputs: usize, rng: &mut Rng) -> Self {
        let device = Device::flex();
        let mut linear = |inputs: usize, outputs: usize, gain: f32| {
            let bound = gain * (3.0 / inputs as f32).sqrt();
            let weights: Vec<f32> = (0..inputs * outputs).map(|_| rng.random_range(-bound..bound)).collect();
            Linear {
                weight: Param::from_data(TensorData::new(weights, [inputs, outputs]), &device),
                bias: Some(Param::from_tensor(Tensor::zeros([outputs], &device))),
            }
        };
        let hidden =
            (0..layers).map(|layer| linear(if layer == 0 { inputs } else { width }, width, 1.0)).collect();
        Self { hidden, head: linear(width, outputs, 0.1) }
    }

    pub fn forward(&self, features: Tensor<2>) -> Tensor<2> {
        self.head.forward(self.hidden.iter().fold(features, |values, layer| relu(layer.forward(values))))
    }
}
