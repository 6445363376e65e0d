//! What a describing word means, from its vector alone. The map is linear and kept small, so a word
//! that training never saw is read like its neighbours in the encoder's space, and less surely.

use burn::{
    module::Module,
    nn::Linear,
    tensor::{
        Device,
        activation::{log_softmax, softmax},
    },
};
use tutelage_core::seed::Rng;

use crate::{
    Encoder,
    bert::WIDTH,
    layers::{linear, minimise, one_hot, tensor, values},
    lessons::Lessons,
    sense::Sense,
};

const WORDS_PER_BATCH: usize = 64;
const UPDATES: usize = 400;
const LEARNING_RATE: f64 = 0.3;
/// On the squared weights, against a loss in which the average word counts once.
const PENALTY: f32 = 0.001;

#[derive(Debug, Module)]
pub(crate) struct Lexicon {
    senses: Linear,
}

/// The mean of each word's vector alone and in a frame that brings out its use as an adjective.
fn vectors(encoder: &Encoder, words: &[&String]) -> Vec<f32> {
    let texts: Vec<_> = words.iter().flat_map(|word| [word.to_string(), format!("the {word} one")]).collect();
    let vectors = encoder.embed(&texts);
    vectors.chunks(2).flat_map(|pair| pair[0].iter().zip(&pair[1]).map(|(a, b)| (a + b) / 2.0)).collect()
}

impl Lexicon {
    pub fn new(rng: &mut Rng) -> Self {
        Self { senses: linear(WIDTH, Sense::OF_WORDS, 0.0, rng) }
    }

    pub fn fit(self, lessons: &Lessons, encoder: &Encoder) -> Self {
        let (device, count) = (Device::flex().autodiff(), lessons.senses.len());
        let words: Vec<_> = lessons.senses.keys().map(|(word, _)| word).collect();
        let vectors = words.chunks(WORDS_PER_BATCH).flat_map(|words| vectors(encoder, words));
        let vectors = tensor(vectors.collect(), [count, WIDTH], &device);
        // By the root of their use: common words should be the surest, but rare ones teach the most.
        let weight = |uses: usize| (uses as f32).sqrt();
        let mean_weight = lessons.senses.values().map(|&uses| weight(uses)).sum::<f32>() / count as f32;
        let labels = lessons.senses.iter().flat_map(|((_, sense), &uses)| {
            one_hot(sense.0, Sense::OF_WORDS).map(move |label| label * weight(uses) / mean_weight)
        });
        let labels = tensor(labels.collect(), [count, Sense::OF_WORDS], &device);
        minimise(self, UPDATES, LEARNING_RATE, |Self { senses }| {
            let fit = (log_softmax(senses.forward(vectors.clone()), 1) * labels.clone()).sum();
            senses.weight.val().square().sum() * PENALTY - fit
        })
    }

    /// For each word, the probability of each sense.
    pub fn senses(&self, encoder: &Encoder, words: &[&String]) -> Vec<Vec<f32>> {
        if words.is_empty() {
            return Vec::new();
        }
        let vectors = tensor(vectors(encoder, words), [words.len(), WIDTH], &Device::flex());
        values(softmax(self.senses.forward(vectors), 1))
            .chunks(Sense::OF_WORDS)
            .map(<[f32]>::to_vec)
            .collect()
    }
}
