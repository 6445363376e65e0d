//! What a question asks about its subject, judged from its embedding.

use burn::{
    nn::Linear,
    tensor::{
        Device,
        activation::{log_softmax, softmax},
    },
};
use tutelage_core::seed::Seed;
use tutelage_language::{
    Encoder,
    layers::{linear, minimise, one_hot, tensor, values},
};

const UPDATES: usize = 150;
const LEARNING_RATE: f64 = 0.5;
/// On the squared weights, against a loss in which each example counts once.
const PENALTY: f32 = 0.002;
/// A property is taken as meant only if it is this likely. Otherwise the question stays in the user's own words.
const SURE: f32 = 0.5;

/// Questions about these have one wording, however they were put.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Property {
    Name,
    Colour,
    Use,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Topic {
    Known(Property),
    /// "What is that?"
    Vague,
    Other,
    Chatter,
    Foreign,
}

const TOPICS: [(&str, Topic); 7] = [
    ("name", Topic::Known(Property::Name)),
    ("colour", Topic::Known(Property::Colour)),
    ("use", Topic::Known(Property::Use)),
    ("vague", Topic::Vague),
    ("other", Topic::Other),
    ("chatter", Topic::Chatter),
    ("foreign", Topic::Foreign),
];

pub(crate) struct Topics(Linear);

impl Property {
    pub const ALL: [Self; 3] = [Self::Name, Self::Colour, Self::Use];

    pub fn question(self) -> &'static str {
        ["What is this called?", "What colour is this?", "What is this used for?"][self as usize]
    }
}

/// Each with its place in `TOPICS`.
pub(crate) fn examples() -> impl Iterator<Item = (&'static str, usize)> {
    let lines =
        include_str!("../../../assets/dialogue/topics.txt").lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| line.split_once(": ")).flat_map(|(name, examples)| {
        let topic =
            TOPICS.iter().position(|(own, _)| *own == name).expect("the built-in file names known topics");
        examples.split(" | ").map(move |example| (example, topic))
    })
}

impl Topics {
    pub fn learn(encoder: &Encoder) -> Self {
        let ((texts, topics), device): ((Vec<_>, Vec<_>), _) =
            (examples().unzip(), Device::flex().autodiff());
        let vectors = encoder.embed(&texts);
        let vectors = tensor(vectors.concat(), [texts.len(), vectors[0].len()], &device);
        let labels = topics.iter().flat_map(|&topic| one_hot(topic, TOPICS.len()));
        let labels = tensor(labels.collect(), [texts.len(), TOPICS.len()], &device);
        let layer = linear(vectors.dims()[1], TOPICS.len(), 0.0, &mut Seed::default().rng("topics"));
        Self(minimise(layer, UPDATES, LEARNING_RATE, |layer| {
            layer.weight.val().square().sum() * PENALTY
                - (log_softmax(layer.forward(vectors.clone()), 1) * labels.clone()).sum()
        }))
    }

    pub fn of(&self, encoder: &Encoder, text: &str) -> Topic {
        let bare = text.replace(['?', '!', '.', ','], " ");
        let vector = encoder.embed(&[bare]).concat();
        let width = vector.len();
        let probabilities = values(softmax(self.0.forward(tensor(vector, [1, width], &Device::flex())), 1));
        probabilities
            .iter()
            .position(|&probability| probability > SURE)
            .map_or(Topic::Other, |index| TOPICS[index].1)
    }
}
