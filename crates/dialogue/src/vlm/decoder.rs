//! SmolVLM's language model, a Llama with 30 blocks.

use burn::tensor::{
    Device, Tensor,
    activation::{silu, softmax},
};
use tutelage_language::{
    frozen::{Dense, Weights},
    layers::tensor,
};

use super::adapter::{Adapter, Branches, Projections, adapted};

pub(super) const WIDTH: usize = 576;
pub(super) const VOCABULARY: usize = 49_280;
const BLOCKS: usize = 30;
const HEADS: usize = 9;
/// Each head of keys and values serves a group of heads of queries.
const KEY_HEADS: usize = 3;
const GROUP: usize = HEADS / KEY_HEADS;
const HEAD_WIDTH: usize = WIDTH / HEADS;
const INNER_WIDTH: usize = 1536;
const NORM_EPSILON: f32 = 1e-5;
const ROTATION_BASE: f32 = 100_000.0;

pub(super) struct Decoder {
    /// Rows are looked up, never multiplied, so this stays outside Burn.
    embeddings: Vec<f32>,
    blocks: Vec<Block>,
    scale: Tensor<2>,
    head: Dense,
}

struct Block {
    attention_scale: Tensor<2>,
    inner_scale: Tensor<2>,
    projections: Projections,
}

/// Each block's keys and values for the tokens so far.
#[derive(Default)]
pub(super) struct Past {
    tokens: usize,
    blocks: Vec<[Tensor<4>; 2]>,
}

/// What every block needs to know about where its tokens stand.
struct Places {
    cos: Tensor<4>,
    /// Negated in the first half of a head.
    sin: Tensor<4>,
    /// Added to the scores, so that no token sees a later one.
    future: Tensor<4>,
}

fn normalised(states: Tensor<2>, scale: &Tensor<2>) -> Tensor<2> {
    let size = ((states.clone() * states.clone()).mean_dim(1) + NORM_EPSILON).sqrt();
    states * size.recip() * scale.clone()
}

impl Decoder {
    pub fn read(weights: &mut Weights) -> Result<Self, String> {
        Ok(Self {
            embeddings: weights.read("model.text_model.embed_tokens.weight", &[VOCABULARY, WIDTH])?,
            blocks: (0..BLOCKS)
                .map(|index| Block::read(weights, &format!("model.text_model.layers.{index}")))
                .collect::<Result<_, _>>()?,
            scale: weights.tensor("model.text_model.norm.weight", [WIDTH])?.unsqueeze(),
            head: weights.dense(&[("lm_head".into(), VOCABULARY)], WIDTH)?,
        })
    }

    pub fn projections(&self) -> impl Iterator<Item = &Projections> {
        self.blocks.iter().map(|block| &block.projections)
    }

    pub fn embed(&self, tokens: &[u32]) -> Tensor<2> {
        let rows = tokens.iter().flat_map(|&token| &self.embeddings[token as usize * WIDTH..][..WIDTH]);
        tensor(rows.copied().collect(), [tokens.len(), WIDTH], &Device::flex())
    }

    /// Carries on from `past` with sequences of `length` tokens each, laid end to end.
    pub fn forward(
        &self,
        mut states: Tensor<2>,
        length: usize,
        past: &mut Past,
        adapter: Option<&Adapter>,
    ) -> Tensor<2> {
        let places = Places::new(past.tokens, length);
        let mut earlier = std::mem::take(&mut past.blocks).into_iter();
        for (index, block) in self.blocks.iter().enumerate() {
            let (branches, seen);
            branches = adapter.map(|adapter| &adapter.decoder[index]);
            (states, seen) = block.forward(states, &places, earlier.next(), branches);
            past.blocks.push(seen);
        }
        past.tokens += length;
        states
    }

    pub fn logits(&self, states: Tensor<2>) -> Tensor<2> {
        self.head.forward(normalised(states, &self.scale))
    }
}

impl Places {
    fn new(first: usize, length: usize) -> Self {
        let (device, half, end) = (Device::flex(), HEAD_WIDTH / 2, first + length);
        let table = |value: &dyn Fn(f32, usize) -> f32| {
            let cells = (first..end).flat_map(|place| (0..HEAD_WIDTH).map(move |channel| (place, channel)));
            let cells = cells.map(|(place, channel)| {
                value(place as f32 / ROTATION_BASE.powf((channel % half) as f32 / half as f32), channel)
            });
            tensor(cells.collect(), [1, 1, length, HEAD_WIDTH], &device)
        };
        let future = (first..end)
            .flat_map(|place| (0..end).map(move |other| if other > place { f32::MIN } else { 0.0 }));
        Self {
            cos: table(&|angle, _| angle.cos()),
            sin: table(&|angle, channel| if channel < half { -angle.sin() } else { angle.sin() }),
            future: tensor(future.collect::<Vec<_>>().repeat(GROUP), [1, 1, GROUP * length, end], &device),
        }
    }

    /// These weights pair the two halves of a head, whereas Burn's rotary encoding pairs neighbours.
    fn rotate(&self, heads: Tensor<4>) -> Tensor<4> {
        let halves = [1, 0].map(|half| heads.clone().narrow(3, half * HEAD_WIDTH / 2, HEAD_WIDTH / 2));
        heads * self.cos.clone() + Tensor::cat(halves.into(), 3) * self.sin.clone()
    }
}

impl Block {
    fn read(weights: &mut Weights, block: &str) -> Result<Self, String> {
        let part = |name: &str, outputs| (format!("{block}.{name}_proj"), outputs);
        let key_width = KEY_HEADS * HEAD_WIDTH;
        let attend =
            [part("self_attn.q", WIDTH), part("self_attn.k", key_width), part("self_attn.v", key_width)];
        Ok(Self {
            attention_scale: weights.tensor(&format!("{block}.input_layernorm.weight"), [WIDTH])?.unsqueeze(),
            inner_scale: weights
                .tensor(&format!("{block}.post_attention_layernorm.weight"), [WIDTH])?
                .unsqueeze(),
            projections: Projections {
                attend: weights.dense(&attend, WIDTH)?,
                merge: weights.dense(&[part("self_attn.o", WIDTH)], WIDTH)?,
                widen: weights.dense(&[part("mlp.gate", INNER_WIDTH), part("mlp.up", INNER_WIDTH)], WIDTH)?,
                narrow: weights.dense(&[part("mlp.down", WIDTH)], INNER_WIDTH)?,
            },
        })
    }

    /// Also gives the keys and values so far.
    fn forward(
        &self,
        states: Tensor<2>,
        places: &Places,
        earlier: Option<[Tensor<4>; 2]>,
        branches: Option<&Branches>,
    ) -> (Tensor<2>, [Tensor<4>; 2]) {
        let Projections { attend, merge, widen, narrow } = &self.projections;
        let (rows, length) = (states.dims()[0], places.cos.dims()[2]);
        let count = rows / length;
        let heads = adapted(
            attend,
            branches.map(|own| &own.attend),
            normalised(states.clone(), &self.attention_scale),
        );
        let heads = heads.reshape([count, length, HEADS + 2 * KEY_HEADS, HEAD_WIDTH]).swap_dims(1, 2);
        let rotated = places.rotate(heads.clone().narrow(1, 0, HEADS + KEY_HEADS));
        let queries =
            rotated.clone().narrow(1, 0, HEADS).reshape([count, KEY_HEADS, GROUP * length, HEAD_WIDTH]);
        let (mut keys, mut values) =
            (rotated.narrow(1, HEADS, KEY_HEADS), heads.narrow(1, HEADS + KEY_HEADS, KEY_HEADS));
        if let Some([earlier_keys, earlier_values]) = earlier {
            (keys, values) =
                (Tensor::cat(vec![earlier_keys, keys], 2), Tensor::cat(vec![earlier_values, values], 2));
        }
        let scores =
            queries.matmul(keys.clone().swap_dims(2, 3)) / (HEAD_WIDTH as f32).sqrt() + places.future.clone();
        let attended = softmax(scores, 3).matmul(values.clone()).reshape([count, HEADS, length, HEAD_WIDTH]);
        let states =
            adapted(merge, branches.map(|own| &own.merge), attended.swap_dims(1, 2).reshape([rows, WIDTH]))
                + states;

        let inner =
            adapted(widen, branches.map(|own| &own.widen), normalised(states.clone(), &self.inner_scale));
        let inner = silu(inner.clone().narrow(1, 0, INNER_WIDTH)) * inner.narrow(1, INNER_WIDTH, INNER_WIDTH);
        (adapted(narrow, branches.map(|own| &own.narrow), inner) + states, [keys, values])
    }
}
