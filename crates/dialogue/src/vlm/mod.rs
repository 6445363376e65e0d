//! SmolVLM-256M-Instruct in Burn: it answers a question about one square picture.

mod adapter;
mod curves;
mod decoder;
mod tower;

pub use adapter::Adapter;
use burn::tensor::{Device, Int, Tensor, TensorData, activation::log_softmax};
use decoder::{Decoder, Past};
use image::RgbImage;
use tokenizers::{DecodeOptions, EncodeOptions, Tokenizer};
pub use tower::Patches;
pub(crate) use tower::WIDTH as FEATURES;
use tower::{FULL_SIDE_PX, Tower};
use tutelage_language::{
    frozen::Weights,
    hub::{About, Published},
};

const ABOUT: About = About {
    role: "the vision-language model",
    repository: "HuggingFaceTB/SmolVLM-256M-Instruct",
    megabytes: 513,
    option: "--vlm",
    variable: "TUTELAGE_VLM",
};
pub static VLM: Published<Vlm> = Published::new(ABOUT, Vlm::decode);

const FINGERPRINT: u64 = 0xff9b_5d1c_b9c8_e4d7;
/// `<|im_start|>`, `<global-img>`, `<fake_token_around_image>` and `<end_of_utterance>`.
const START: u32 = 1;
const WHOLE_IMAGE: u32 = 49_152;
const AROUND_IMAGE: u32 = 49_189;
const END: u32 = 49_279;
/// Keeps an answer within a few seconds.
const MAX_ANSWER_TOKENS: usize = 32;
/// Without it the untuned model often says that the picture does not mention what was asked.
const REMINDER: &str = "Look at the object in the image. ";

pub struct Vlm {
    tokeniser: Tokenizer,
    tower: Tower,
    decoder: Decoder,
}

/// Something for the model to learn to say.
pub(crate) struct Lesson {
    pub patches: Patches,
    pub question: String,
    pub answer: String,
}

impl Vlm {
    pub(crate) const IDENTITY: &str = ABOUT.repository;

    fn decode(tokeniser: &[u8], weights: &[u8]) -> Result<Self, String> {
        let tokeniser = tokenizers::from_bytes(tokeniser)
            .ok()
            .filter(|own| own.get_vocab_size(true) == decoder::VOCABULARY);
        let tokeniser = tokeniser.ok_or("tokenizer.json is not its whole tokeniser")?;
        let mut weights = Weights::new(weights)?;
        let (tower, decoder) = (Tower::read(&mut weights)?, Decoder::read(&mut weights)?);
        weights.check(FINGERPRINT)?;
        Ok(Self { tokeniser, tower, decoder })
    }

    /// A small crop has no detail that the full size would show.
    pub fn look(&self, crop: &RgbImage) -> Patches {
        let is_small = crop.width().max(crop.height()) <= FULL_SIDE_PX / 2;
        self.tower.patches(crop, if is_small { FULL_SIDE_PX / 2 } else { FULL_SIDE_PX })
    }

    /// The most that any patch has of each feature, after the tower's frozen blocks.
    pub(crate) fn features(&self, crop: &RgbImage) -> Vec<f32> {
        self.tower.patches(crop, FULL_SIDE_PX / 2).strongest()
    }

    /// The likeliest word each time, up to the end of the first sentence.
    pub fn answer(&self, patches: &Patches, question: &str, adapter: Option<&Adapter>) -> String {
        let (mut past, mut said, mut text) = (Past::default(), Vec::new(), String::new());
        let mut states = self.prompt(patches, question, adapter);
        while said.len() < MAX_ANSWER_TOKENS {
            let token = self.next_logits(states, &mut past, adapter).argmax(1).into_scalar::<i32>() as u32;
            said.push(token);
            let longer = self.tokeniser.decode(&said, &DecodeOptions::default()).unwrap_or_default();
            let starts_another = text.ends_with(['.', '!', '?'])
                && longer.get(text.len()..).is_some_and(|new| new.starts_with([' ', '\n']));
            if token == END || starts_another {
                break;
            }
            (text, states) = (longer, self.decoder.embed(&[token]));
        }
        text.trim().into()
    }

    fn next_logits(&self, states: Tensor<2>, past: &mut Past, adapter: Option<&Adapter>) -> Tensor<2> {
        let length = states.dims()[0];
        self.decoder.logits(self.decoder.forward(states, length, past, adapter).narrow(0, length - 1, 1))
    }

    /// The mean over the lessons of the answer's negative log-likelihood.
    pub(crate) fn loss(&self, lessons: &[&Lesson], adapter: &Adapter) -> Tensor<1> {
        let prompts =
            lessons.iter().map(|lesson| self.prompt(&lesson.patches, &lesson.question, Some(adapter)));
        let answers = lessons.iter().map(|lesson| self.tokens(&format!(" {}", lesson.answer)));
        let pairs: Vec<_> = prompts.zip(answers).collect();
        let length = pairs.iter().map(|(prompt, answer)| prompt.dims()[0] + answer.len()).max().unwrap_or(0);
        let (mut sequences, mut rows, mut wanted) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (prompt, mut answer)) in pairs.into_iter().enumerate() {
            let asked = prompt.dims()[0];
            rows.extend((index * length + asked - 1..).take(answer.len() + 1).map(|row| row as i32));
            wanted.extend(answer.iter().chain(&[END]).map(|&token| token as i32));
            // No token sees the padding, which comes after it.
            answer.resize(length - asked, END);
            sequences.extend([prompt, self.decoder.embed(&answer)]);
        }
        let [rows, wanted] = [rows, wanted]
            .map(|own| Tensor::<1, Int>::from_data(TensorData::from(&own[..]), &Device::flex()));
        let states =
            self.decoder.forward(Tensor::cat(sequences, 0), length, &mut Past::default(), Some(adapter));
        let likelihoods =
            log_softmax(self.decoder.logits(states.select(0, rows)), 1).gather(1, wanted.unsqueeze_dim(1));
        -likelihoods.sum() / lessons.len() as f32
    }

    /// The model's chat template, as embeddings.
    fn prompt(&self, patches: &Patches, question: &str, adapter: Option<&Adapter>) -> Tensor<2> {
        let question = &format!("{}{question}", if adapter.is_none() { REMINDER } else { "" });
        let before = [&[START][..], &self.tokens("User:"), &[AROUND_IMAGE, WHOLE_IMAGE]].concat();
        let after =
            [&[AROUND_IMAGE][..], &self.tokens(question), &[END], &self.tokens("\nAssistant:")].concat();
        Tensor::cat(
            vec![
                self.decoder.embed(&before),
                self.tower.tokens(patches, adapter),
                self.decoder.embed(&after),
            ],
            0,
        )
    }

    fn tokens(&self, text: &str) -> Vec<u32> {
        // A marker that a person types stays text.
        let as_text = EncodeOptions::no_specials()
            .with_encode_special_tokens(true)
            .without_padding()
            .without_truncation();
        self.tokeniser.encode(text, &as_text).wait().map_or_default(|encodings| encodings[0].ids().to_vec())
    }
}

#[cfg(test)]
mod tests {
    use tutelage_core::seed::Seed;
    use tutelage_language::layers::values;

    use super::*;

    const QUESTION: &str = "What colour is this?";

    fn pattern(side: u32) -> RgbImage {
        RgbImage::from_fn(side, side, |x, y| [x, 2 * y, x * y / 64].map(|value| value as u8).into())
    }

    /// Every 8,192nd logit and the answer, from `benches/vlm_peer.py`: transformers 5.27 in 32-bit floats.
    #[test]
    fn logits_and_answers_match_the_reference() {
        let vlm = VLM.get().unwrap();
        for (side, reference, answer) in [
            (
                256,
                [-9.0336, -2.76, -3.4314, 1.6996, -1.4342, -6.1644, -8.0796],
                "The object in the image is green.",
            ),
            (
                512,
                [-8.7288, -3.0239, -4.8064, 2.0472, -4.5296, -7.6054, -9.3629],
                "The object in the image is multicolored.",
            ),
        ] {
            let patches = vlm.look(&pattern(side));
            let logits =
                values(vlm.next_logits(vlm.prompt(&patches, QUESTION, None), &mut Past::default(), None));
            for (own, reference) in logits.iter().step_by(8192).zip(reference) {
                assert!((own - reference).abs() < 2e-3, "{side} px: {own} is not {reference}");
            }
            assert_eq!(vlm.answer(&patches, QUESTION, None), answer);
        }
    }

    #[test]
    fn a_batch_has_the_mean_loss_of_its_lessons() {
        let vlm = VLM.get().unwrap();
        let (patches, adapter) =
            (vlm.look(&pattern(64)), Adapter::new(vlm, true, &mut Seed::default().rng("adapter")));
        let [short, long] =
            [("Why?", "No."), (QUESTION, "All of them at once.")].map(|(question, answer)| Lesson {
                patches: patches.clone(),
                question: question.into(),
                answer: answer.into(),
            });
        let loss = |lessons: &[&Lesson]| vlm.loss(lessons, &adapter).into_scalar::<f32>();
        assert!((loss(&[&short, &long]) - (loss(&[&short]) + loss(&[&long])) / 2.0).abs() < 1e-2);
    }
}
