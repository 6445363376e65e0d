//! The frozen text encoder: sentences and words to vectors.

use tokenizers::{EncodeOptions, Tokenizer};
use xxhash_rust::xxh3::Xxh3;

use crate::{
    bert::{Bert, VOCABULARY, WIDTH},
    hub::{About, Published},
};

pub(crate) const ABOUT: About = About {
    role: "the text encoder",
    repository: "sentence-transformers/all-MiniLM-L6-v2",
    megabytes: 91,
    option: "--encoder",
    variable: "TUTELAGE_ENCODER",
};
pub static ENCODER: Published<Encoder> = Published::new(ABOUT, |tokeniser, weights| {
    Ok(Encoder { tokeniser: decode_tokeniser(tokeniser)?, bert: Bert::decode(weights)? })
});

/// Where sentence-transformers cuts this model's input, counting the two markers.
const MAX_TOKENS: usize = 256;
/// BERT's `[UNK]`, `[CLS]` and `[SEP]`.
const UNKNOWN: u32 = 100;
const START: u32 = 101;
const END: u32 = 102;
/// XXH3 of the vocabulary in order.
const FINGERPRINT: u64 = 0x46d0_7729_35af_21e0;

/// all-MiniLM-L6-v2.
pub struct Encoder {
    tokeniser: Tokenizer,
    bert: Bert,
}

impl Encoder {
    /// Changes whenever the vectors would.
    pub const IDENTITY: &str = ABOUT.repository;

    /// A unit vector of 384 values for each text, as sentence-transformers gives. The dot product of
    /// two says how alike their meanings are. Only a text's first 254 tokens count.
    pub fn embed(&self, texts: &[impl AsRef<str>]) -> Vec<Vec<f32>> {
        let sequences: Vec<_> = texts.iter().map(|text| marked(self.tokens(text.as_ref()))).collect();
        self.bert.states(&sequences).iter().map(|states| direction(states)).collect()
    }

    /// For each sentence, a unit vector for each of its words as it is used there, end to end.
    /// Every sentence must be one that the encoder [takes whole](Self::takes_whole).
    pub(crate) fn words_in_context(&self, sentences: &[&[String]]) -> Vec<Vec<f32>> {
        let pieces: Vec<Vec<_>> =
            sentences.iter().map(|words| words.iter().map(|word| self.tokens(word)).collect()).collect();
        let sequences: Vec<_> = pieces.iter().map(|words| marked(words.concat())).collect();
        let by_word = |(states, words): (Vec<f32>, &Vec<Vec<u32>>)| {
            let mut rest = &states[WIDTH..];
            let vectors = words.iter().flat_map(|tokens| {
                direction(rest.split_off(..tokens.len() * WIDTH).expect("the sentence was not cut"))
            });
            vectors.collect()
        };
        self.bert.states(&sequences).into_iter().zip(&pieces).map(by_word).collect()
    }

    pub(crate) fn takes_whole(&self, words: &[String]) -> bool {
        words.iter().map(|word| self.tokens(word).len()).sum::<usize>() + 2 <= MAX_TOKENS
    }

    /// Whether `word` is common enough to have a token to itself.
    pub fn knows(&self, word: &str) -> bool {
        self.tokeniser.token_to_id(word).is_some()
    }

    fn tokens(&self, text: &str) -> Vec<u32> {
        let whole = EncodeOptions::no_specials().without_padding().without_truncation();
        self.tokeniser
            .encode(text, &whole)
            .wait()
            .map_or(vec![UNKNOWN], |encodings| encodings[0].ids().to_vec())
    }
}

fn decode_tokeniser(bytes: &[u8]) -> Result<Tokenizer, String> {
    let tokeniser = tokenizers::from_bytes(bytes).map_err(|_| "tokenizer.json is not a whole tokeniser")?;
    let mut fingerprint = Xxh3::new();
    for token in (0..=VOCABULARY as u32).filter_map(|number| tokeniser.id_to_token(number)) {
        fingerprint.update(token.as_bytes());
    }
    if fingerprint.digest() != FINGERPRINT || tokeniser.get_vocab_size(true) != VOCABULARY {
        return Err("its vocabulary is damaged, or is another model's".into());
    }
    Ok(tokeniser)
}

fn marked(mut tokens: Vec<u32>) -> Vec<u32> {
    tokens.truncate(MAX_TOKENS - 2);
    [&[START], &tokens[..], &[END]].concat()
}

/// The mean of some tokens' states, at unit length; zero if there are none.
fn direction(states: &[f32]) -> Vec<f32> {
    let mut sum = vec![0.0; WIDTH];
    for state in states.chunks(WIDTH) {
        sum.iter_mut().zip(state).for_each(|(sum, value)| *sum += value);
    }
    let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt().max(f32::EPSILON);
    sum.iter().map(|value| value / length).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use tutelage_core::Error;

    use super::*;
    use crate::hub::Source;

    /// Every 64th value of each embedding, from `benches/encoder_reference.py`: ONNX Runtime 1.32
    /// running Xenova's export of the model, one text at a time.
    const REFERENCE: [(&str, [f32; 6]); 3] = [
        ("Pour a little into the red bowl.", [0.098333, -0.094427, -0.021475, 0.028358, -0.069083, 0.023434]),
        ("Café?", [0.038047, 0.060026, -0.00941, 0.00814, 0.037221, -0.02296]),
        (
            "The quick brown fox jumps over the lazy dog, unhurriedly.",
            [0.050559, 0.037919, 0.063551, 0.098349, -0.029522, -0.049454],
        ),
    ];

    #[test]
    fn a_batch_of_embeddings_matches_the_reference() {
        let embeddings = ENCODER.get().unwrap().embed(&REFERENCE.map(|(text, _)| text));
        assert_eq!(embeddings.len(), REFERENCE.len());
        for (embedding, (text, reference)) in embeddings.iter().zip(REFERENCE) {
            for (own, reference) in embedding.iter().step_by(64).zip(reference) {
                assert!((own - reference).abs() < 1e-5, "{text}: {own} is not {reference}");
            }
        }
    }

    #[test]
    fn a_folder_is_used_only_when_its_files_are_whole() {
        let [tokeniser, weights] = Source::choose(ABOUT, None).unwrap().files().unwrap();
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
        let refuses = |problem: &str| {
            let Err(Error::Input(message)) = ENCODER.open(Some(folder.path())) else { panic!("{problem}") };
            assert!(message.contains(problem) && message.contains("huggingface.co"), "{message}");
        };
        refuses("has no tokenizer.json");
        let (vocabulary, mut weights) = (fs::read_to_string(tokeniser).unwrap(), fs::read(weights).unwrap());
        write("model.safetensors", &weights[..1000]);
        write("tokenizer.json", b"{");
        refuses("not a whole tokeniser");
        write("tokenizer.json", vocabulary.replace("\"bowl\"", "\"bwol\"").as_bytes());
        refuses("vocabulary is damaged");
        write("tokenizer.json", vocabulary.as_bytes());
        refuses("not a whole safetensors file");
        write("model.safetensors", &weights);
        assert!(ENCODER.open(Some(folder.path())).is_ok());
        weights[1 << 20] ^= 1;
        write("model.safetensors", &weights);
        refuses("weights are damaged");
    }
}
