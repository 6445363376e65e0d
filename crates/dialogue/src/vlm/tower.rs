//! SmolVLM's SigLIP vision tower, and the projector that turns its patches into the decoder's tokens.
//!
//! The lower blocks are never tuned. Their output serves retrieval, and is kept during an update.

use burn::tensor::{Device, Tensor};
use image::{RgbImage, imageops};
use tutelage_language::{
    frozen::{Dense, Norm, Weights},
    layers::{tensor, values},
};

use super::{
    adapter::{Adapter, Branches, Projections, adapted},
    curves::{gelu, softmax},
    decoder,
};

pub(crate) const WIDTH: usize = 768;
/// The side that the model was trained at. It also takes half of that, for a quarter of the work.
pub(crate) const FULL_SIDE_PX: u32 = 512;
const PATCH_PX: usize = 16;
const FULL_GRID: usize = FULL_SIDE_PX as usize / PATCH_PX;
const BLOCKS: usize = 12;
const FROZEN_BLOCKS: usize = 10;
const HEADS: usize = 12;
const INNER_WIDTH: usize = 3072;
const NORM_EPSILON: f64 = 1e-6;
/// A token is a square of patches with this many to a side.
const FOLD: usize = 4;

pub(super) struct Tower {
    patch_weight: Tensor<2>,
    /// With the patches' bias added.
    positions: Tensor<3>,
    blocks: Vec<Block>,
    norm: Norm,
    pub projector: Dense,
}

struct Block {
    attention_norm: Norm,
    inner_norm: Norm,
    projections: Projections,
}

/// One picture after the frozen blocks, with a row for each patch.
#[derive(Clone)]
pub struct Patches(Tensor<2>);

impl Patches {
    pub(crate) fn count(&self) -> usize {
        self.0.dims()[0]
    }

    pub(super) fn strongest(self) -> Vec<f32> {
        let centred = self.0.clone() - self.0.mean_dim(1);
        values((centred.clone() / centred.square().mean_dim(1).sqrt()).max_dim(0))
    }
}

impl Tower {
    pub fn read(weights: &mut Weights) -> Result<Self, String> {
        let name = |part: &str| format!("model.vision_model.{part}");
        let patch_weight =
            weights.tensor(&name("embeddings.patch_embedding.weight"), [WIDTH, 3, PATCH_PX, PATCH_PX])?;
        let positions = weights
            .tensor(&name("embeddings.position_embedding.weight"), [FULL_GRID * FULL_GRID, WIDTH])?
            + weights.tensor(&name("embeddings.patch_embedding.bias"), [WIDTH])?.unsqueeze();
        let projector = [("model.connector.modality_projection.proj".into(), decoder::WIDTH)];
        Ok(Self {
            patch_weight: patch_weight.flatten::<2>(1, 3).transpose(),
            positions: positions.reshape([FULL_GRID, FULL_GRID, WIDTH]),
            blocks: (0..BLOCKS)
                .map(|index| Block::read(weights, &name(&format!("encoder.layers.{index}"))))
                .collect::<Result<_, _>>()?,
            norm: weights.norm(&name("post_layernorm"), WIDTH, NORM_EPSILON)?,
            projector: weights.dense(&projector, FOLD * FOLD * WIDTH)?,
        })
    }

    pub fn top(&self) -> impl Iterator<Item = &Projections> {
        self.blocks[FROZEN_BLOCKS..].iter().map(|block| &block.projections)
    }

    /// Of the picture scaled to a square of `side_px`.
    pub fn patches(&self, picture: &RgbImage, side_px: u32) -> Patches {
        let (grid, side) = (side_px as usize / PATCH_PX, side_px as usize);
        let scaled = imageops::resize(picture, side_px, side_px, imageops::Lanczos3);
        let pixels = scaled.iter().map(|&value| f32::from(value) / 127.5 - 1.0).collect();
        let pixels =
            tensor(pixels, [side, side, 3], &Device::flex()).reshape([grid, PATCH_PX, grid, PATCH_PX, 3]);
        let pixels = pixels.permute([0, 2, 4, 1, 3]).reshape([grid * grid, 3 * PATCH_PX * PATCH_PX]);
        // A smaller grid takes every second position, as in Idefics3.
        let stride = FULL_GRID / grid;
        let positions = self
            .positions
            .clone()
            .reshape([grid, stride, grid, stride, WIDTH])
            .narrow(1, 0, 1)
            .narrow(3, 0, 1);
        let states = pixels.matmul(self.patch_weight.clone()) + positions.reshape([grid * grid, WIDTH]);
        Patches(self.blocks[..FROZEN_BLOCKS].iter().fold(states, |states, block| block.forward(states, None)))
    }

    /// A row for each of the decoder's image tokens.
    pub fn tokens(&self, Patches(states): &Patches, adapter: Option<&Adapter>) -> Tensor<2> {
        let top = self.blocks[FROZEN_BLOCKS..].iter().enumerate();
        let states = top.fold(states.clone(), |states, (index, block)| {
            block.forward(states, adapter.and_then(|adapter| adapter.vision.get(index)))
        });
        let side = states.dims()[0].isqrt() / FOLD;
        let folded = self.norm.forward(states).reshape([side, FOLD, side, FOLD * WIDTH]).swap_dims(1, 2);
        adapted(
            &self.projector,
            adapter.map(|adapter| &adapter.projector),
            folded.reshape([side * side, FOLD * FOLD * WIDTH]),
        )
    }
}

impl Block {
    fn read(weights: &mut Weights, block: &str) -> Result<Self, String> {
        let part = |name: &str, outputs| (format!("{block}.{name}"), outputs);
        Ok(Self {
            attention_norm: weights.norm(&format!("{block}.layer_norm1"), WIDTH, NORM_EPSILON)?,
            inner_norm: weights.norm(&format!("{block}.layer_norm2"), WIDTH, NORM_EPSILON)?,
            projections: Projections {
                attend: weights.dense(
                    &["q", "k", "v"].map(|role| part(&format!("self_attn.{role}_proj"), WIDTH)),
                    WIDTH,
                )?,
                merge: weights.dense(&[part("self_attn.out_proj", WIDTH)], WIDTH)?,
                widen: weights.dense(&[part("mlp.fc1", INNER_WIDTH)], WIDTH)?,
                narrow: weights.dense(&[part("mlp.fc2", WIDTH)], INNER_WIDTH)?,
            },
        })
    }

    fn forward(&self, states: Tensor<2>, branches: Option<&Branches>) -> Tensor<2> {
        let (Projections { attend, merge, widen, narrow }, count) = (&self.projections, states.dims()[0]);
        let heads =
            adapted(attend, branches.map(|own| &own.attend), self.attention_norm.forward(states.clone()));
        let heads = heads.reshape([count, 3 * HEADS, WIDTH / HEADS]).swap_dims(0, 1);
        let [queries, keys, values] = [0, 1, 2].map(|role| heads.clone().narrow(0, role * HEADS, HEADS));
        let scores = (queries / ((WIDTH / HEADS) as f32).sqrt()).matmul(keys.swap_dims(1, 2));
        let attended = softmax(scores).matmul(values).swap_dims(0, 1).reshape([count, WIDTH]);
        let states = adapted(merge, branches.map(|own| &own.merge), attended) + states;
        let inner =
            gelu(adapted(widen, branches.map(|own| &own.widen), self.inner_norm.forward(states.clone())));
        adapted(narrow, branches.map(|own| &own.narrow), inner) + states
    }
}
