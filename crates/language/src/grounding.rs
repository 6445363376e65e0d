//! Everything that is trained, and the way from a sentence and some candidates to a meaning.

use burn::{
    module::Module,
    tensor::{
        Device, Tensor,
        activation::{sigmoid, softmax},
    },
};
use rayon::prelude::*;
use tutelage_core::{
    Error, Result,
    pouring::{Act, Amount, Appearance},
    seed::Seed,
};

use crate::{
    Encoder,
    attention::Attention,
    bert::WIDTH,
    choice::Readings,
    layers::values,
    lessons::Lessons,
    lexicon::Lexicon,
    reader::{Reader, Reading},
    sense::Sense,
    spelling,
    training::Pupil,
};

const SENTENCES: f64 = 36_000.0;
const UPDATES: f64 = 9_000.0;
/// With fewer there may be no describing word to learn from.
const MIN_SENTENCES: usize = 64;
const UPDATES_PER_REPORT: usize = 50;
/// About how much of the training time goes on encoding.
const ENCODING_SHARE: f64 = 0.45;
/// They start from different weights, so they disagree on what training did not cover.
const READERS: usize = 4;
const DROPOUT_PASSES: usize = 4;
/// A word that is less likely than this to describe the target is not worth looking up.
const MIN_DESCRIBES: f32 = 0.02;
/// A longer text is refused, not cut: its end might take the order back.
const MAX_WORDS: usize = 64;

#[derive(Debug, Module)]
pub struct Grounding {
    readers: Vec<Reader>,
    lexicon: Lexicon,
    attention: Attention,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Understanding {
    /// How likely each candidate is to be the target. What is short of 1 is the chance that none is.
    pub attention: Vec<f32>,
    /// What is ordered, even if the target is in doubt.
    pub act: Option<Act>,
    pub meaning: Result<Meaning, Question>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Meaning {
    pub act: Act,
    /// An index into the candidates.
    pub target: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    /// Nothing in sight fits the description.
    Absent,
    /// These two or more candidates fit.
    Ambiguous(Vec<usize>),
    /// The sentence is not one order that the robot can carry out.
    NoOrder,
}

impl Grounding {
    /// The right shapes, to load weights into.
    pub fn untrained() -> Self {
        let rng = &mut Seed::default().rng("grounding");
        let readers = (0..READERS).map(|_| Reader::new(rng)).collect();
        Self { readers, lexicon: Lexicon::new(rng), attention: Attention::new(rng) }
    }

    /// Trains on generated sentences. `effort` scales their number and the updates, with 1 for the
    /// full training, and `progress` is told the share that is done.
    pub fn train(encoder: &Encoder, seed: Seed, effort: f64, mut progress: impl FnMut(f64)) -> Result<Self> {
        if !(effort > 0.0 && effort <= 10.0) {
            return Err(Error::input("effort", format_args!("{effort} is not above 0 and at most 10")));
        }
        let count = ((SENTENCES * effort) as usize).max(MIN_SENTENCES);
        let mut lessons = Lessons::write(count, encoder, &mut seed.rng("sentences"));
        lessons.encode(encoder, |share| progress(share * ENCODING_SHARE));
        let Self { lexicon, attention, .. } = Self::untrained();
        let (lexicon, attention) = (lexicon.fit(&lessons, encoder), attention.fit());

        let mut pupils: Vec<_> =
            (0..READERS).map(|index| Pupil::new(seed.rng(&format!("reader {index}")))).collect();
        let updates = (UPDATES * effort).ceil() as usize;
        for first in (0..updates).step_by(UPDATES_PER_REPORT) {
            let end = updates.min(first + UPDATES_PER_REPORT);
            let learn = |pupil: &mut Pupil| -> f32 {
                (first..end).map(|update| pupil.learn(&lessons, (update as f64 + 0.5) / updates as f64)).sum()
            };
            if !pupils.par_iter_mut().map(learn).all(f32::is_finite) {
                return Err(Error::Failed("training on commands diverged; try another seed".into()));
            }
            progress(ENCODING_SHARE + (1.0 - ENCODING_SHARE) * end as f64 / updates as f64);
        }
        Ok(Self { readers: pupils.into_iter().map(Pupil::finish).collect(), lexicon, attention })
    }

    /// What `text` asks for among `candidates`. The same input always gives the same answer.
    pub fn understand(&self, encoder: &Encoder, text: &str, candidates: &[Appearance]) -> Understanding {
        let no_order = || Understanding {
            attention: vec![0.0; candidates.len()],
            act: None,
            meaning: Err(Question::NoOrder),
        };
        let words = spelling::words(text).flat_map(|word| spelling::mended(&word, encoder));
        let words: Vec<_> = words.take(MAX_WORDS + 1).collect();
        if words.is_empty() || words.len() > MAX_WORDS || !encoder.takes_whole(&words) {
            return no_order();
        }
        let alone = encoder.embed(&words);
        let Some((act, describes)) = self.read(&alone, &encoder.words_in_context(&[&words])[0]) else {
            return no_order();
        };
        let fits = self.attention.fits(candidates);
        let kind = if act == Act::Pick { Sense::CUP } else { Sense::BOWL };
        let mut readings = Readings::new(&fits[kind.0]);
        let (words, describes): (Vec<_>, Vec<_>) =
            words.iter().zip(describes).filter(|&(_, describes)| describes > MIN_DESCRIBES).unzip();
        for (senses, describes) in self.lexicon.senses(encoder, &words).iter().zip(describes) {
            readings.add_word(describes, senses, &fits);
        }
        let (attention, target) = readings.choose();
        Understanding { attention, act: Some(act), meaning: target.map(|target| Meaning { act, target }) }
    }

    /// The colour, size or shape that a word more likely than not stands for, such as "small" for "tiny".
    /// One that nothing on the table has comes back as "other-colour" and so on.
    pub fn sense_of(&self, encoder: &Encoder, word: &str) -> Option<&'static str> {
        let senses =
            self.lexicon.senses(encoder, &spelling::mended(word, encoder).iter().collect::<Vec<_>>());
        let sense = Sense(senses.first()?.iter().position(|&probability| probability > 0.5)?);
        Some(sense.name()).filter(|&name| name != "plain")
    }

    /// The act that is more likely than not, over all readers and dropout passes, and how likely each
    /// word is to describe the target.
    fn read(&self, alone: &[Vec<f32>], in_context: &[f32]) -> Option<(Act, Vec<f32>)> {
        let pairs = alone.iter().zip(in_context.chunks(WIDTH));
        let inputs = pairs.flat_map(|(alone, in_context)| [alone, in_context]).collect::<Vec<_>>().concat();
        let (device, mut rng) = (Device::flex(), Seed::default().rng("dropout"));
        let pass =
            |reader: &Reader| reader.forward(inputs.repeat(DROPOUT_PASSES), alone.len(), &device, &mut rng);
        let readings: Vec<_> = self.readers.iter().map(pass).collect();
        let mean = |probabilities: fn(&Reading) -> Tensor<2>| {
            values(Tensor::cat(readings.iter().map(probabilities).collect(), 0).mean_dim(0))
        };
        let majority =
            |probabilities: Vec<f32>| probabilities.iter().position(|&probability| probability > 0.5);
        let act = match majority(mean(|reading| softmax(reading.order.clone(), 1)))? {
            1 => Act::Pick,
            2 => Act::Pour(Amount::ALL[majority(mean(|reading| softmax(reading.amount.clone(), 1)))?]),
            _ => return None,
        };
        Some((act, mean(|reading| sigmoid(reading.describes.clone()))))
    }
}

#[cfg(test)]
mod tests {
    use burn::store::{ModuleSnapshot, SafetensorsStore};
    use tutelage_core::{pouring::Object, seed::Stream};

    use super::*;
    use crate::{ENCODER, score_generated};

    fn saved(grounding: &Grounding) -> Vec<u8> {
        let mut store = SafetensorsStore::from_bytes(None).clear_metadata();
        grounding.save_into(&mut store).unwrap();
        store.get_bytes().unwrap()
    }

    #[test]
    fn training_depends_on_its_seed_alone() {
        let encoder = ENCODER.get().unwrap();
        let train =
            |seed| saved(&Grounding::train(encoder, Stream::Training.seed(seed), 0.001, |_| ()).unwrap());
        let first = train(0);
        assert!(first == train(0) && first != train(1));
        assert!(Grounding::train(encoder, Seed::default(), f64::NAN, |_| ()).is_err());
    }

    #[test]
    fn a_short_training_learns_survives_saving_and_takes_any_input() {
        let (encoder, mut shares) = (ENCODER.get().unwrap(), Vec::new());
        let trained =
            Grounding::train(encoder, Stream::Training.seed(0), 0.03, |share| shares.push(share)).unwrap();
        assert!(shares.is_sorted() && shares.last() == Some(&1.0));
        let (mut loaded, bytes) = (Grounding::untrained(), saved(&trained));
        assert!(bytes.len() < 3_000_000);
        loaded.load_from(&mut SafetensorsStore::from_bytes(Some(bytes))).unwrap();
        let scores = score_generated(&loaded, encoder, Stream::Selection.seed(0), 100);
        assert!(scores.right_target > 0.6 && scores.asked_when_unclear > 0.7, "{scores:?}");

        let mut candidates: Vec<_> = Object::all().take(7).map(Object::appearance).collect();
        candidates.push(Appearance { cup: f32::NAN, large: f32::INFINITY, ..Appearance::default() });
        let (wordy, unbroken) = ("lift the red cup ".repeat(10_000), "z".repeat(100_000));
        for text in [
            "Pick up the red cup",
            "",
            " ?! ",
            "把红色的杯子拿起来",
            "\0 \u{301} ͅ 🙂 [SEP]",
            &wordy,
            &unbroken,
        ] {
            for candidates in [&candidates[..], &[]] {
                let understanding = loaded.understand(encoder, text, candidates);
                assert_eq!(understanding, trained.understand(encoder, text, candidates));
                assert_eq!(understanding.attention.len(), candidates.len());
                assert!((0.0..1.001).contains(&understanding.attention.iter().sum::<f32>()), "{text:.20}");
                assert!(understanding.meaning.is_err() || !candidates.is_empty());
            }
        }
        assert_eq!(loaded.understand(encoder, &wordy, &candidates).meaning, Err(Question::NoOrder));
    }
}
