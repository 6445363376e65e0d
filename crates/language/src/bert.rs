//! The six-layer BERT inside all-MiniLM-L6-v2.

use burn::tensor::{
    Device, Int, Tensor, TensorData,
    activation::{gelu, softmax},
};

use crate::{
    frozen::{Dense, Norm, Weights},
    layers::{tensor, values},
};

pub(crate) const WIDTH: usize = 384;
pub(crate) const MAX_TOKENS: usize = 512;
pub(crate) const VOCABULARY: usize = 30_522;
const LAYERS: usize = 6;
const HEADS: usize = 12;
const INNER_WIDTH: usize = 1536;
const NORM_EPSILON: f64 = 1e-12;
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

impl Bert {
    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        let mut weights = Weights::new(bytes)?;
        let tokens = weights.read("embeddings.word_embeddings.weight", &[VOCABULARY, WIDTH])?;
        let positions = weights.read("embeddings.position_embeddings.weight", &[MAX_TOKENS, WIDTH])?;
        let segments = weights.read("embeddings.token_type_embeddings.weight", &[2, WIDTH])?;
        let positions = positions.iter().zip(segments[..WIDTH].iter().cycle()).map(|(a, b)| a + b).collect();
        let norm = weights.norm("embeddings.LayerNorm", WIDTH, NORM_EPSILON)?;
        let layers = (0..LAYERS).map(|index| Layer::read(&mut weights, index)).collect::<Result<_, _>>()?;
        weights.check(FINGERPRINT)?;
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
    fn read(weights: &mut Weights, index: usize) -> Result<Self, String> {
        let name = |part: &str| format!("encoder.layer.{index}.{part}");
        Ok(Self {
            query: weights.dense(&[(name("attention.self.query"), WIDTH)], WIDTH)?,
            key: weights.dense(&[(name("attention.self.key"), WIDTH)], WIDTH)?,
            value: weights.dense(&[(name("attention.self.value"), WIDTH)], WIDTH)?,
            merge: weights.dense(&[(name("attention.output.dense"), WIDTH)], WIDTH)?,
            attention_norm: weights.norm(&name("attention.output.LayerNorm"), WIDTH, NORM_EPSILON)?,
            widen: weights.dense(&[(name("intermediate.dense"), INNER_WIDTH)], WIDTH)?,
            narrow: weights.dense(&[(name("output.dense"), WIDTH)], INNER_WIDTH)?,
            output_norm: weights.norm(&name("output.LayerNorm"), WIDTH, NORM_EPSILON)?,
        })
    }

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
