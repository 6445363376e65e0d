//! A small transformer over a sentence's word vectors. It says which act is ordered, if any, how
//! much is to be poured, and which words describe the target.

use burn::{
    module::Module,
    nn::{LayerNorm, LayerNormConfig, Linear},
    tensor::{
        Device, Tensor,
        activation::{relu, softmax},
    },
};
use tutelage_core::seed::Rng;

use crate::{
    bert,
    layers::{drop_out, linear, tensor},
};

/// A word's vector out of context, then its vector in the sentence.
pub(crate) const INPUTS: usize = 2 * bert::WIDTH;
/// No order, pick and pour.
pub(crate) const ORDERS: usize = 3;
pub(crate) const AMOUNTS: usize = 3;
const WIDTH: usize = 64;
const HEADS: usize = 4;
const BLOCKS: usize = 2;
/// The same in training and in use.
const DROPOUT: f32 = 0.25;

#[derive(Debug, Module)]
pub(crate) struct Reader {
    input: Linear,
    blocks: Vec<Block>,
    norm: LayerNorm,
    describes: Linear,
    pooling: Linear,
    summary: Linear,
    order: Linear,
    amount: Linear,
}

#[derive(Debug, Module)]
struct Block {
    /// Over each word and the one on either side. Word order is known through this and the encoder.
    neighbours: Linear,
    local: Linear,
    local_norm: LayerNorm,
    query: Linear,
    key: Linear,
    value: Linear,
    attention_norm: LayerNorm,
}

/// Logits, with a row for each sentence.
pub(crate) struct Reading {
    pub order: Tensor<2>,
    pub amount: Tensor<2>,
    /// A column for each word.
    pub describes: Tensor<2>,
}

impl Reader {
    pub fn new(rng: &mut Rng) -> Self {
        let norm = || LayerNormConfig::new(WIDTH).init(&Device::flex());
        let block = |_| Block {
            neighbours: linear(3 * WIDTH, 2 * WIDTH, 1.0, rng),
            local: linear(2 * WIDTH, WIDTH, 0.5, rng),
            local_norm: norm(),
            query: linear(WIDTH, WIDTH, 0.5, rng),
            key: linear(WIDTH, WIDTH, 0.5, rng),
            value: linear(WIDTH, WIDTH, 0.5, rng),
            attention_norm: norm(),
        };
        Self {
            blocks: (0..BLOCKS).map(block).collect(),
            input: linear(INPUTS, WIDTH, 1.0, rng),
            norm: norm(),
            describes: linear(WIDTH, 1, 0.1, rng),
            pooling: linear(WIDTH, WIDTH, 0.5, rng),
            summary: linear(WIDTH, WIDTH, 1.0, rng),
            order: linear(WIDTH, ORDERS, 0.1, rng),
            amount: linear(WIDTH, AMOUNTS, 0.1, rng),
        }
    }

    /// Reads sentences of `length` words each, laid end to end, under a fresh dropout mask.
    pub fn forward(&self, mut inputs: Vec<f32>, length: usize, device: &Device, rng: &mut Rng) -> Reading {
        drop_out(&mut inputs, DROPOUT, rng);
        let count = inputs.len() / INPUTS / length;
        // The vectors have unit length, so their values are small.
        let states = self.input.forward(tensor(inputs, [count * length, INPUTS], device)) * 8.0;
        let states = self.blocks.iter().fold(states, |states, block| block.forward(states, length));
        let states = self.norm.forward(states);
        // Each channel chooses its own words, so one "not" is not averaged away in a long sentence.
        let weights = softmax(self.pooling.forward(states.clone()).reshape([count, length, WIDTH]), 1);
        let pooled = (weights * states.clone().reshape([count, length, WIDTH])).sum_dim(1);
        let summary = relu(self.summary.forward(pooled.reshape([count, WIDTH])));
        Reading {
            order: self.order.forward(summary.clone()),
            amount: self.amount.forward(summary),
            describes: self.describes.forward(states).reshape([count, length]),
        }
    }
}

impl Block {
    fn forward(&self, states: Tensor<2>, length: usize) -> Tensor<2> {
        let rows = states.dims()[0];
        let count = rows / length;
        let edge = Tensor::zeros([count, 1, WIDTH], &states.device());
        let words = self.local_norm.forward(states.clone()).reshape([count, length, WIDTH]);
        let padded = Tensor::cat(vec![edge.clone(), words, edge], 1);
        let windows = Tensor::cat((0..3).map(|start| padded.clone().narrow(1, start, length)).collect(), 2);
        let states =
            states + self.local.forward(relu(self.neighbours.forward(windows.reshape([rows, 3 * WIDTH]))));

        let words = self.attention_norm.forward(states.clone());
        let [query, key, value] = [&self.query, &self.key, &self.value].map(|layer| {
            layer.forward(words.clone()).reshape([count, length, HEADS, WIDTH / HEADS]).swap_dims(1, 2)
        });
        let scores = query.matmul(key.swap_dims(2, 3)) / ((WIDTH / HEADS) as f32).sqrt();
        states + softmax(scores, 3).matmul(value).swap_dims(1, 2).reshape([rows, WIDTH])
    }
}
