//! Layers, and the loop that trains them.
//!
//! Every tensor is a matrix with a row for each sample, time step or pixel. On the CPU the costly layers
//! run as a few of Burn's matrix products with fused loops between them. On a GPU they are Burn's own
//! operations, and the tests hold the two ways to the same values and gradients.

mod adam;
mod convolution;
mod cpu;
mod device;
mod fit;
mod lstm;
mod mixture;
mod normalisation;
mod perceptron;
mod pooling;
mod resnet;

use burn::tensor::{Tensor, TensorData};
pub use convolution::{Convolution, Maps};
pub use device::Device;
pub use fit::{LossPoint, fit, fit_in_shares};
pub use lstm::{Carry, Lstm};
pub use mixture::Mixture;
pub use perceptron::Perceptron;
pub use resnet::Keypoints;
pub use tutelage_language::layers::{linear, values};

/// A matrix with rows of this length.
pub fn rows(values: Vec<f32>, length: usize, device: &burn::tensor::Device) -> Tensor<2> {
    let count = values.len() / length;
    Tensor::from_data(TensorData::new(values, [count, length]), device)
}
