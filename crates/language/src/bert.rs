//! The six-layer BERT inside all-MiniLM-L6-v2. It is frozen, so its weights are plain tensors.

use burn::tensor::{
    Device, Int, Tensor, TensorData,
    activation::{gelu, softmax},
    module::{layer_norm, linear},
};
use safetensors::{Dtype, SafeTensors};
use xxhash_rust::xxh3::Xxh3;

use crate::layers::{tensor, values};

pub(crate) const WIDTH: usize = 384;
pub(crate) const MAX_TOKENS: usize = 512;
pub(crate) const VOCABULARY: usize = 30_522;
const LAYERS: usize = 6;
const HEADS: usize = 12;
const INNER_WIDTH: usize = 1536;
const NORM_EPSILON: f64 = 1e-12;
/// XXH3 of the tensors in the order read. Other models have the same shapes, and a grounding that
/// was trained on this one would misread them without any sign.
const FINGERPRINT: u64 = 0xc7fc_4e35_c701_8ed4;

pub(crate) struct Bert {
    /// Rows are looked up, never multiplied, so these two tables stay outside Burn.
    tokens: Vec<f32>,
    /// With the first segment's embedding added.
    positions: Vec<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

struct Layer {
    query: Dense,
    key: Dense,
    value: Dense,
    merge: Dense,
    attention_norm: Norm,
    widen: Dense,
    narrow: Dense,
    output_norm: Norm,
}

/// Tokens lie end to end, which wastes no work on padding. Only attention needs a padded grid.
struct Grid {
    /// The token in each cell.
    tokens: Tensor<1, Int>,
    /// The cell of each token.
    cells: Tensor<1, Int>,
    /// Added to attention's scores, as `[sequence, 1, 1, position]`.
    padding: Tensor<4>,
}

struct Dense {
    weight: Tensor<2>,
    bias: Tensor<1>,
}

struct Norm {
    scale: Tensor<1>,
    shift: Tensor<1>,
}

struct Weights<'a> {
    file: SafeTensors<'a>,
    fingerprint: Xxh3,
}

impl Bert {
    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        let file = SafeTensors::deserialize(bytes).map_err(|_| "it is not a whole safetensors file")?;
        let mut weights = Weights { file, fingerprint: Xxh3::new() };
        let tokens = weights.read("embeddings.word_embeddings.weight", &[VOCABULARY, WIDTH])?;
        let positions = weights.read("embeddings.position_embeddings.weight", &[MAX_TOKENS, WIDTH])?;
        let segments = weights.read("embeddings.token_type_embeddings.weight", &[2, WIDTH])?;
        let positions = positions.iter().zip(segments[..WIDTH].iter().cycle()).map(|(a, b)| a + b).collect();
        let norm = weights.norm("embeddings.LayerNorm")?;
        let layers = (0..LAYERS).map(|index| weights.layer(index)).collect::<Result<_, _>>()?;
        if weights.fingerprint.digest() != FINGERPRINT {
            return Err("its weights are damaged, or are another model's".into());
        }
        Ok(Self { tokens, positions, norm, layers })
    }

    /// The last layer's states for each sequence of token numbers, `WIDTH` values to a token.
    pub fn states(&self, sequences: &[Vec<u32>]) -> Vec<Vec<f32>> {
        let mut embedded = Vec::new();
        for (position, &token) in sequences.iter().flat_map(|sequence| sequence.iter().enumerate()) {
            let token = &self.tokens[token as usize * WIDTH..][..WIDTH];
            embedded.extend(token.iter().zip(&self.positions[position * WIDTH..]).map(|(a, b)| a + b));
        }
        if embedded.is_empty() {
            return Vec::new();
        }
        let (shape, grid) = ([embedded.len() / WIDTH, WIDTH], Grid::new(sequences));
        let embedded = self.norm.forward(tensor(embedded, shape, &Device::flex()));
        let states = values(self.layers.iter().fold(embedded, |states, layer| layer.forward(states, &grid)));
        let mut states = states.into_iter();
        sequences.iter().map(|sequence| states.by_ref().take(sequence.len() * WIDTH).collect()).collect()
    }
}

impl Grid {
    fn new(sequences: &[Vec<u32>]) -> Self {
        let length = sequences.iter().map(Vec::len).max().unwrap_or(0);
        let mut tokens = vec![0; sequences.len() * length];
        let (mut cells, mut padding) = (Vec::new(), vec![f32::MIN; tokens.len()]);
        for (row, sequence) in sequences.iter().enumerate() {
            for cell in row * length..row * length + sequence.len() {
                (tokens[cell], padding[cell]) = (cells.len() as i32, 0.0);
                cells.push(cell as i32);
            }
        }
        let device = Device::flex();
        let [tokens, cells] =
            [tokens, cells].map(|indices| Tensor::from_data(TensorData::from(&indices[..]), &device));
        Self { tokens, cells, padding: tensor(padding, [sequences.len(), 1, 1, length], &device) }
    }
}

impl Layer {
    fn forward(&self, states: Tensor<2>, grid: &Grid) -> Tensor<2> {
        let [sequences, _, _, length] = grid.padding.dims();
        let [query, key, value] = [&self.query, &self.key, &self.value].map(|dense| {
            let padded = dense.forward(states.clone()).select(0, grid.tokens.clone());
            padded.reshape([sequences, length, HEADS, WIDTH / HEADS]).swap_dims(1, 2)
        });
        let scores =
            query.matmul(key.swap_dims(2, 3)) / ((WIDTH / HEADS) as f32).sqrt() + grid.padding.clone();
        let attended = softmax(scores, 3).matmul(value).swap_dims(1, 2).reshape([sequences * length, WIDTH]);
        let attended = attended.select(0, grid.cells.clone());
        let states = self.attention_norm.forward(self.merge.forward(attended) + states);
        self.output_norm.forward(self.narrow.forward(gelu(self.widen.forward(states.clone()))) + states)
    }
}

impl Dense {
    fn forward(&self, states: Tensor<2>) -> Tensor<2> {
        linear(states, self.weight.clone(), Some(self.bias.clone()))
    }
}

impl Norm {
    fn forward(&self, states: Tensor<2>) -> Tensor<2> {
        layer_norm(states, self.scale.clone(), Some(self.shift.clone()), NORM_EPSILON)
    }
}

impl Weights<'_> {
    fn read(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f32>, String> {
        let view =
            self.file.tensor(name).ok().filter(|view| view.dtype() == Dtype::F32 && view.shape() == shape);
        let view = view.ok_or_else(|| format!("it has no 32-bit tensor {name} of shape {shape:?}"))?;
        self.fingerprint.update(view.data());
        Ok(view.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect())
    }

    fn tensor<const D: usize>(&mut self, name: String, shape: [usize; D]) -> Result<Tensor<D>, String> {
        Ok(tensor(self.read(&name, &shape)?, shape, &Device::flex()))
    }

    fn dense(&mut self, name: &str, inputs: usize, outputs: usize) -> Result<Dense, String> {
        // PyTorch keeps a row for each output.
        let rows = self.read(&format!("{name}.weight"), &[outputs, inputs])?;
        let mut weight = Vec::with_capacity(rows.len());
        for input in 0..inputs {
            weight.extend(rows[input..].iter().step_by(inputs));
        }
        let weight = tensor(weight, [inputs, outputs], &Device::flex());
        Ok(Dense { weight, bias: self.tensor(format!("{name}.bias"), [outputs])? })
    }

    fn norm(&mut self, name: &str) -> Result<Norm, String> {
        Ok(Norm {
            scale: self.tensor(format!("{name}.weight"), [WIDTH])?,
            shift: self.tensor(format!("{name}.bias"), [WIDTH])?,
        })
    }

    fn layer(&mut self, index: usize) -> Result<Layer, String> {
        let name = |part: &str| format!("encoder.layer.{index}.{part}");
        Ok(Layer {
            query: self.dense(&name("attention.self.query"), WIDTH, WIDTH)?,
            key: self.dense(&name("attention.self.key"), WIDTH, WIDTH)?,
            value: self.dense(&name("attention.self.value"), WIDTH, WIDTH)?,
            merge: self.dense(&name("attention.output.dense"), WIDTH, WIDTH)?,
            attention_norm: self.norm(&name("attention.output.LayerNorm"))?,
            widen: self.dense(&name("intermediate.dense"), WIDTH, INNER_WIDTH)?,
            narrow: self.dense(&name("output.dense"), INNER_WIDTH, WIDTH)?,
            output_norm: self.norm(&name("output.LayerNorm"))?,
        })
    }
}
