//! Text to plain words, with typing slips put right. The encoder breaks a misspelt word into pieces
//! that mean something else.

use std::{collections::BTreeMap, sync::LazyLock};

use tutelage_core::seed::Seed;

use crate::{Encoder, generator, grammar::GRAMMAR};

/// Enough sentences to tell which of two near words is the more common.
const COUNTED_SENTENCES: usize = 1000;
/// A shorter word is one slip away from too many others.
const MIN_MENDED_LETTERS: usize = 3;
/// A run-together word is parted only into words that were counted this often.
const MIN_PART_COUNT: usize = 8;

/// Every word of the grammar, and how often it came up.
static COUNTS: LazyLock<BTreeMap<&str, usize>> = LazyLock::new(|| {
    let mut counts: BTreeMap<_, _> = GRAMMAR.vocabulary.iter().map(|word| (word.as_str(), 0)).collect();
    let mut rng = Seed::default().rng("word counts");
    for word in (0..COUNTED_SENTENCES).flat_map(|_| generator::lesson(&mut rng).0) {
        counts.get_mut(word.text.as_str()).into_iter().for_each(|count| *count += 1);
    }
    counts
});

/// Lower case, without punctuation.
pub(crate) fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|letter: char| !letter.is_alphanumeric() && !"'’/%½".contains(letter))
        .map(|word| word.trim_matches(['\'', '’', '/']).to_lowercase().replace('’', "'").replace('½', "1/2"))
        .filter(|word| !word.is_empty())
}

/// The word or two words that were meant. Only what neither the encoder nor the grammar knows is changed.
pub(crate) fn mended(word: &str, encoder: &Encoder) -> Vec<String> {
    if encoder.knows(word) { vec![word.into()] } else { nearest(word) }
}

fn nearest(word: &str) -> Vec<String> {
    if word.len() < MIN_MENDED_LETTERS || COUNTS.contains_key(word) || !word.starts_with(char::is_alphabetic)
    {
        return vec![word.into()];
    }
    let near = COUNTS.iter().filter(|(known, _)| is_one_slip(word.as_bytes(), known.as_bytes()));
    let is_common =
        |part: &str| part.len() > 1 && COUNTS.get(part).is_some_and(|&count| count >= MIN_PART_COUNT);
    let mut parted = (1..word.len()).filter_map(|place| word.split_at_checked(place));
    if let Some((&known, _)) = near.max_by_key(|(_, count)| **count) {
        vec![known.into()]
    } else if let Some((first, second)) = parted.find(|(first, second)| is_common(first) && is_common(second))
    {
        vec![first.into(), second.into()]
    } else {
        vec![word.into()]
    }
}

/// A letter added, left out or changed, or two neighbours swapped.
fn is_one_slip(typed: &[u8], meant: &[u8]) -> bool {
    let shared = typed.iter().zip(meant).take_while(|(a, b)| a == b).count();
    match (&typed[shared..], &meant[shared..]) {
        ([a, b, typed @ ..], [c, d, meant @ ..]) if (a, b) == (d, c) && typed == meant => true,
        ([_, typed @ ..], [_, meant @ ..]) if typed == meant => true,
        ([_, typed @ ..], meant) if typed == meant => true,
        (typed, [_, meant @ ..]) => typed == meant,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn capitals_and_punctuation_are_dropped() {
        let words: Vec<_> = words("  Don’t—POUR 50%, into 'the' red-coloured bowl?! ").collect();
        assert_eq!(words, ["don't", "pour", "50%", "into", "the", "red", "coloured", "bowl"]);
    }

    #[test]
    fn each_kind_of_slip_is_mended_and_a_strange_word_is_kept() {
        let pairs = [("bwol", "bowl"), ("yelow", "yellow"), ("sqquare", "square"), ("grren", "green")];
        for (typed, meant) in pairs.into_iter().chain([("redcup", "red cup"), ("zeugma", "zeugma")]) {
            assert_eq!(nearest(typed).join(" "), meant);
        }
    }
}
