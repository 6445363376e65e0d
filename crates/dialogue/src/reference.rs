//! How a person picks out a subject in words: by colour, size, shape and place.

use std::ops::Range;

use tutelage_core::pouring::Object;

use crate::{
    figures::COLOURS,
    sight::Subject,
    words::{Word, listed, words},
};

const DETERMINERS: &str = "the this that my these those";
const NOUNS: &str = "one ones thing object item bottle bottles jar bowl dish cup mug container";
const PLACES: &str = "left right middle centre center far lying standing down up its side very";
pub(crate) const PRONOUNS: &str = "this that thats it its these those";
/// One subject is larger or taller than another only by this factor or more.
const CLEARLY: f32 = 1.15;
const MAX_DESCRIBING_WORDS: usize = 4;

/// Each meaning, and the words that have it.
const SYNONYMS: [(&str, &str); 16] = [
    ("left", "left leftmost left-hand first 1st"),
    ("right", "right rightmost right-hand last"),
    ("middle", "middle centre center central"),
    ("second", "second 2nd"),
    ("third", "third 3rd"),
    ("small", "small smaller smallest little tiny"),
    ("large", "large larger largest big bigger biggest"),
    ("tall", "tall taller tallest"),
    ("short", "short shorter shortest squat"),
    ("lying", "lying fallen horizontal"),
    ("standing", "standing upright vertical"),
    ("round", "round"),
    ("square", "square"),
    ("cup", "cup mug"),
    ("bowl", "bowl dish"),
    ("grey", "gray"),
];

/// The meaning of a word that says which subject is meant.
pub(crate) fn meaning(word: &Word) -> Option<&'static str> {
    let listed = SYNONYMS.iter().find(|(_, words)| word.is_in(words)).map(|(meaning, _)| *meaning);
    listed.or(COLOURS.into_iter().find(|&colour| colour == word.plain))
}

/// The first phrase that points at a subject, such as "the blue one on the left".
pub(crate) fn phrase(words: &[Word]) -> Option<Range<usize>> {
    let noun_phrase = |start: usize| {
        let after = words[start + 1..].iter().take(MAX_DESCRIBING_WORDS + 1);
        let mut after = after.take_while(|word| {
            !word.is_in(DETERMINERS) && !word.is_in("of is on in for") && !word.starts_clause
        });
        let mut end = start + 2 + after.position(|word| word.is_in(NOUNS))?;
        let tail = words[end..].iter().take_while(|word| word.is_in(PLACES) || word.is_in("on in at to the"));
        end += tail
            .enumerate()
            .filter(|(_, word)| word.is_in(PLACES))
            .last()
            .map_or_default(|(place, _)| place + 1);
        Some(start..end)
    };
    (0..words.len()).filter(|&start| words[start].is_in(DETERMINERS)).find_map(noun_phrase)
}

/// Whether a word can be part of a bare description, such as "I mean the one on the left, please".
pub(crate) fn is_padding(word: &Word) -> bool {
    [
        DETERMINERS,
        NOUNS,
        PLACES,
        "i im mean meant want please thanks oh sorry well um on in into at to from is it thats use take and",
    ]
    .iter()
    .any(|list| word.is_in(list))
}

/// Those of `among` that fit every meaning. Places and sizes are relative to the others that fit.
pub(crate) fn narrowed(subjects: &[Subject], mut among: Vec<usize>, meanings: &[&str]) -> Vec<usize> {
    let is_relative = |meaning: &&&str| SYNONYMS[..9].iter().any(|(own, _)| own == *meaning);
    let is_place = |meaning: &&&str| SYNONYMS[..5].iter().any(|(own, _)| own == *meaning);
    let mut meanings = meanings.to_vec();
    meanings.sort_by_key(|meaning| (is_relative(&meaning), is_place(&meaning)));
    meanings.dedup();
    for meaning in meanings {
        let size = |index: usize| subjects[index].bounds.size();
        let (area, height) = (|index| size(index)[0] * size(index)[1], |index| size(index)[1]);
        let extreme = |measure: &dyn Fn(usize) -> f32| {
            let is_beaten = |own: usize| among.iter().any(|&other| measure(other) > CLEARLY * measure(own));
            among.iter().copied().filter(|&own| !is_beaten(own)).collect()
        };
        let nth = |place: usize| among.get(place).copied().into_iter().collect();
        let having = |has: &dyn Fn(&Subject) -> bool| {
            among.iter().copied().filter(|&index| has(&subjects[index])).collect()
        };
        let are_objects = among.iter().all(|&index| subjects[index].object.is_some());
        among = match meaning {
            "left" => nth(0),
            "second" => nth(1),
            "third" => nth(2),
            "right" => nth(among.len().saturating_sub(1)),
            "middle" if among.len() > 2 => among[1..among.len() - 1].into(),
            _ if are_objects => {
                having(&|subject| subject.object.is_some_and(|object| is_true_of(meaning, object)))
            }
            "small" => extreme(&|index| area(index).recip()),
            "large" => extreme(&area),
            "short" => extreme(&|index| height(index).recip()),
            "tall" => extreme(&height),
            "lying" => extreme(&|index| size(index)[0] / height(index)),
            "standing" => extreme(&|index| height(index) / size(index)[0]),
            _ if COLOURS.contains(&meaning) => {
                having(&|subject| subject.colour.is_none_or(|colour| colour == meaning))
            }
            _ => continue,
        };
    }
    among
}

fn is_true_of(meaning: &str, object: Object) -> bool {
    ["middle", "standing"].contains(&meaning)
        || words(&object.to_string()).iter().any(|word| word.plain == meaning)
}

/// Each of `among` in words that [`narrowed`] would take back.
pub(crate) fn choices(subjects: &[Subject], among: &[usize], joint: &str) -> String {
    let name = |(place, &index): (usize, &usize)| {
        let Subject { object, colour, .. } = subjects[index];
        let side = match place {
            _ if among.len() == 1 => "",
            0 => " on the left",
            _ if place + 1 == among.len() => " on the right",
            _ => " in the middle",
        };
        object.map_or_else(
            || format!("the {} one{side}", colour.unwrap_or("only")),
            |object| format!("the {object}"),
        )
    };
    listed(among.iter().enumerate().map(name).collect(), joint)
}
