//! Attention over the candidates. Each sense has a learned query, which scores each appearance.
//! Scores are not normalised across candidates, so none, one or several can fit.

use burn::{
    module::Module,
    nn::Linear,
    tensor::{
        Device, Tensor,
        activation::{log_sigmoid, sigmoid},
    },
};
use tutelage_core::{
    pouring::{Appearance, Colour, Object},
    seed::Rng,
};

use crate::{
    layers::{linear, minimise, tensor, values},
    sense::Sense,
};

const KEY_WIDTH: usize = 8;
const UPDATES: usize = 300;
const LEARNING_RATE: f64 = 0.2;
/// Keeps the scores finite, so that a detector's doubt still shows in them.
const LABEL_DOUBT: f32 = 0.001;

#[derive(Debug, Module)]
pub(crate) struct Attention {
    queries: Linear,
}

impl Attention {
    pub fn new(rng: &mut Rng) -> Self {
        Self { queries: linear(KEY_WIDTH, Sense::COUNT, 0.0, rng) }
    }

    pub fn fit(self) -> Self {
        let device = Device::flex().autodiff();
        let bowls = Object::all().filter(|object| !object.is_cup());
        let objects: Vec<_> = bowls.chain(Colour::ALL.map(Object::Cup)).collect();
        let keys = keys(&objects.iter().map(|object| object.appearance()).collect::<Vec<_>>(), &device);
        let labels = objects.iter().flat_map(|&object| {
            (0..Sense::COUNT)
                .map(move |sense| (f32::from(Sense(sense).is_true_of(object)) - LABEL_DOUBT).abs())
        });
        let labels = tensor(labels.collect(), [objects.len(), Sense::COUNT], &device);
        minimise(self, UPDATES, LEARNING_RATE, |Self { queries }| {
            let scores = queries.forward(keys.clone());
            (scores.clone() - scores.clone() * labels.clone() - log_sigmoid(scores)).sum()
        })
    }

    /// For each sense, the probability that it is true of each candidate.
    pub fn fits(&self, candidates: &[Appearance]) -> Vec<Vec<f32>> {
        if candidates.is_empty() {
            return vec![Vec::new(); Sense::COUNT];
        }
        let fits = values(sigmoid(self.queries.forward(keys(candidates, &Device::flex()))).transpose());
        fits.chunks(candidates.len()).map(<[f32]>::to_vec).collect()
    }
}

fn keys(candidates: &[Appearance], device: &Device) -> Tensor<2> {
    let values = candidates
        .iter()
        .flat_map(|seen| [seen.cup, seen.large, seen.square].into_iter().chain(seen.colours));
    let values = values.map(|value| if value.is_nan() { 0.0 } else { 2.0 * value.clamp(0.0, 1.0) - 1.0 });
    tensor(values.collect(), [candidates.len(), KEY_WIDTH], device)
}

#[cfg(test)]
mod tests {
    use tutelage_core::seed::Seed;

    use super::*;

    #[test]
    fn it_learns_every_sense_and_bears_a_detector_s_doubt() {
        let attention = Attention::new(&mut Seed::default().rng("attention")).fit();
        let blur = |value: f32| 0.1 + 0.8 * value;
        for object in Object::all() {
            let Appearance { cup, colours, large, square } = object.appearance();
            let seen = Appearance {
                cup: blur(cup),
                colours: colours.map(blur),
                large: blur(large),
                square: blur(square),
            };
            for (sense, fit) in attention.fits(&[seen]).iter().enumerate() {
                let truth = f32::from(Sense(sense).is_true_of(object));
                assert!((fit[0] - truth).abs() < 0.03, "sense {sense} fits the {object} by {}", fit[0]);
            }
        }
    }
}
