//! Dense layers with rectifiers between them.

use burn::{
    module::{Module, Param},
    nn::Linear,
    tensor::{Tensor, activation::relu},
};
use tutelage_core::seed::Rng;

use super::linear;

#[derive(Debug, Module)]
pub struct Perceptron {
    hidden: Vec<Linear>,
    head: Linear,
}

impl Perceptron {
    /// The outputs start small.
    pub fn new(inputs: usize, width: usize, layers: usize, outputs: usize, rng: &mut Rng) -> Self {
        let hidden = (0..layers)
            .map(|layer| linear(if layer == 0 { inputs } else { width }, width, 1.0, rng))
            .collect();
        Self { hidden, head: linear(width, outputs, 0.1, rng) }
    }

    pub fn forward(&self, inputs: Tensor<2>) -> Tensor<2> {
        self.head.forward(self.hidden.iter().fold(inputs, |values, layer| relu(layer.forward(values))))
    }

    /// Moves each weight this share of the way to `leader`'s.
    pub fn follow(&mut self, leader: &Self, share: f32) {
        fn step<const D: usize>(own: &mut Param<Tensor<D>>, leader: &Param<Tensor<D>>, share: f32) {
            *own = own.clone().map(|own| own * (1.0 - share) + leader.val().without_autodiff() * share);
        }
        for (own, leader) in
            self.hidden.iter_mut().zip(&leader.hidden).chain([(&mut self.head, &leader.head)])
        {
            step(&mut own.weight, &leader.weight, share);
            own.bias.iter_mut().zip(&leader.bias).for_each(|(own, leader)| step(own, leader, share));
        }
    }
}
