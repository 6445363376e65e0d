//! The training sentences: generated, roughened as a hurried typist would, and encoded once.

use std::{collections::BTreeMap, sync::LazyLock};

use burn::tensor::f16;
use rand::{RngExt, seq::IteratorRandom};
use rayon::prelude::*;
use tutelage_core::{pouring::Act, seed::Rng};

use crate::{
    Encoder, generator,
    grammar::{GRAMMAR, Word},
    sense::Sense,
    spelling,
};

/// Words that are kept for testing, which no slip or swap may bring into training. The grammar
/// has "little" and "all" only inside phrases of amount.
pub(crate) const HELD_OUT_WORDS: [&str; 13] = [
    "circular",
    "quadrilateral",
    "little",
    "huge",
    "scarlet",
    "emerald",
    "beryl",
    "lemon",
    "rosy",
    "collect",
    "transfer",
    "bit",
    "all",
];
/// Each word's chance of a typing slip.
const SLIP_SHARE: f64 = 0.03;
/// The share of describing words that give way to any word at all, so that a new one is known by its place.
const SWAP_SHARE: f64 = 0.12;
/// Each other word's chance of being left out, and of a stray word before it, so that no form is learnt by heart.
const STRAY_SHARE: f64 = 0.02;
const KEYBOARD_ROWS: [&[u8]; 3] = [b"qwertyuiop", b"asdfghjkl", b"zxcvbnm"];
const TEXTS_PER_BATCH: usize = 32;
const BATCHES_PER_REPORT: usize = 16;

pub(crate) struct Lesson {
    pub words: Vec<String>,
    /// For each word, whether it describes the target.
    pub describes: Vec<bool>,
    pub act: Option<Act>,
    /// In half precision, because these are most of training's memory.
    pub in_context: Vec<f16>,
}

pub(crate) struct Lessons {
    /// Shortest first.
    pub sentences: Vec<Lesson>,
    /// Each word's vector out of context.
    pub alone: BTreeMap<String, Vec<f32>>,
    /// How often each describing word had each sense.
    pub senses: BTreeMap<(String, Sense), usize>,
}

impl Lessons {
    /// The sentences, not yet encoded.
    pub fn write(count: usize, encoder: &Encoder, rng: &mut Rng) -> Self {
        let mut lessons = Self { sentences: Vec::new(), alone: BTreeMap::new(), senses: BTreeMap::new() };
        for _ in 0..count {
            let (said, act) = generator::lesson(rng);
            let mut lesson = Lesson { words: Vec::new(), describes: Vec::new(), act, in_context: Vec::new() };
            for word in with_strays(said, rng) {
                let is_swapped = word.sense.is_some() && rng.random_bool(SWAP_SHARE);
                let typed = if is_swapped {
                    vec![any_word(rng)]
                } else if rng.random_bool(SLIP_SHARE) {
                    spelling::mended(&slip(&word.text, rng), encoder)
                } else {
                    vec![word.text.clone()]
                };
                let is_allowed = !typed.iter().any(|text| HELD_OUT_WORDS.contains(&text.as_str()));
                for text in if is_allowed { typed } else { vec![word.text] } {
                    if let Some(sense) = word.sense.filter(|_| !is_swapped) {
                        *lessons.senses.entry((text.clone(), sense)).or_default() += 1;
                    }
                    lesson.describes.push(word.sense.is_some());
                    lessons.alone.entry(text.clone()).or_default();
                    lesson.words.push(text);
                }
            }
            lessons.sentences.push(lesson);
        }
        lessons.sentences.sort_by_key(|lesson| lesson.words.len());
        lessons
    }

    pub fn encode(&mut self, encoder: &Encoder, mut progress: impl FnMut(f64)) {
        let mut words: Vec<_> = self.alone.iter_mut().collect();
        words.par_chunks_mut(TEXTS_PER_BATCH).for_each(|batch| {
            let texts: Vec<_> = batch.iter().map(|(word, _)| word.to_string()).collect();
            batch.iter_mut().zip(encoder.embed(&texts)).for_each(|(entry, vector)| *entry.1 = vector);
        });
        let word_count = |lessons: &[Lesson]| lessons.iter().map(|lesson| lesson.words.len()).sum::<usize>();
        let (total, mut done) = (word_count(&self.sentences), 0);
        for batches in self.sentences.chunks_mut(TEXTS_PER_BATCH * BATCHES_PER_REPORT) {
            batches.par_chunks_mut(TEXTS_PER_BATCH).for_each(|batch| {
                let sentences: Vec<_> = batch.iter().map(|lesson| &lesson.words[..]).collect();
                let vectors = encoder.words_in_context(&sentences);
                batch.iter_mut().zip(vectors).for_each(|(lesson, vectors)| {
                    lesson.in_context = vectors.into_iter().map(f16::from_f32).collect()
                });
            });
            done += word_count(batches);
            progress(done as f64 / total as f64);
        }
    }
}

fn with_strays(said: Vec<Word>, rng: &mut Rng) -> Vec<Word> {
    let mut words = Vec::new();
    for word in said {
        let is_free = word.sense.is_none() && !words.is_empty();
        if is_free && rng.random_bool(STRAY_SHARE) {
            words.push(Word { text: any_word(rng), sense: None });
        }
        if !(is_free && rng.random_bool(STRAY_SHARE)) {
            words.push(word);
        }
    }
    words
}

fn any_word(rng: &mut Rng) -> String {
    static WORDS: LazyLock<Vec<&String>> = LazyLock::new(|| {
        let is_fit = |word: &&String| word.len() > 3 && !HELD_OUT_WORDS.contains(&word.as_str());
        GRAMMAR.vocabulary.iter().filter(is_fit).collect()
    });
    WORDS[rng.random_range(0..WORDS.len())].clone()
}

fn slip(word: &str, rng: &mut Rng) -> String {
    if word.len() < 3 || !word.bytes().all(|letter| letter.is_ascii_lowercase()) {
        return word.replace('\'', "");
    }
    let mut letters = word.as_bytes().to_vec();
    let place = rng.random_range(0..letters.len());
    match rng.random_range(0..4) {
        0 => drop(letters.remove(place)),
        1 => letters.insert(place, if rng.random() { letters[place] } else { rng.random_range(b'a'..=b'z') }),
        2 => letters.swap(place.max(1) - 1, place.max(1)),
        _ => {
            let pairs = KEYBOARD_ROWS.iter().flat_map(|row| row.windows(2));
            let pair = pairs
                .filter(|pair| pair.contains(&letters[place]))
                .choose(rng)
                .expect("keys have neighbours");
            letters[place] = if pair[0] == letters[place] { pair[1] } else { pair[0] };
        }
    }
    letters.into_iter().map(char::from).collect()
}
