//! Makes up commands, clear and unclear, together with what they mean.

use std::{collections::HashSet, sync::LazyLock};

use rand::{
    RngExt,
    seq::{IndexedRandom, IteratorRandom, SliceRandom},
};
use tutelage_core::{
    pouring::{Act, Amount, Colour, Errand, Features, Object},
    seed::Rng,
};

use crate::{
    grammar::{GRAMMAR, Grammar, Style, Word},
    scores,
    sense::Sense,
    spelling,
};

/// The share of commands that may name more features than they need to.
const WORDY_SHARE: f64 = 0.35;
/// The chance that a feature follows the noun: "the bowl that is red".
const AFTER_NOUN_SHARE: f64 = 0.15;
/// The share of pours of everything that name no amount.
const UNMEASURED_SHARE: f64 = 0.25;
/// The share of training sentences that order nothing that the robot can do.
const NO_ORDER_SHARE: f64 = 0.33;

#[derive(Clone, Debug, PartialEq)]
pub struct Spoken {
    pub text: String,
    pub named: Features,
}

/// A sentence said over a table of objects.
pub(crate) struct Case {
    pub text: String,
    pub objects: Vec<Object>,
    pub truth: Truth,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Truth {
    Clear(Act, Object),
    Absent,
    Ambiguous,
    OffTopic,
}

/// A command that singles out `target` among `objects`.
pub fn speak(act: Act, target: Object, objects: &[Object], rng: &mut Rng) -> Spoken {
    let descriptions = target.descriptions(objects);
    let fewest = descriptions.clone().map(Features::count).min();
    let is_wordy = rng.random_bool(WORDY_SHARE);
    let named = descriptions.filter(|named| is_wordy || Some(named.count()) == fewest).choose(rng);
    // Nothing singles out one of two twins, so say all there is to say.
    let named = named.unwrap_or(Features { colour: true, size: !target.is_cup(), shape: !target.is_cup() });
    Spoken { text: written(&order(act, target, named, Style::Everyday, rng)), named }
}

/// A sentence to train on, and the act that it orders. What is on the table plays no part in reading it.
pub(crate) fn lesson(rng: &mut Rng) -> (Vec<Word>, Option<Act>) {
    let (mut words, act) = if rng.random_bool(NO_ORDER_SHARE) {
        (no_order(Style::Wide, rng), None)
    } else {
        let act = any_act(0.38, rng);
        let (target, named) = any_description(act, rng);
        (order(act, target, named, Style::Wide, rng), Some(act))
    };
    words.retain(|word| word.text != ",");
    (words, act)
}

impl Case {
    /// Half are clear, and the rest are shared equally between the three reasons to ask.
    pub fn draw(rng: &mut Rng) -> Self {
        let (kind, act) = (rng.random_range(0..6), any_act(0.5, rng));
        loop {
            let Errand { objects, cup, bowl, .. } = Errand::draw(rng);
            let (imagined, named) = any_description(act, rng);
            let fitting = objects.iter().filter(|&&object| imagined.is_like(object, named)).count();
            let target = if act == Act::Pick { cup } else { bowl };
            let (text, truth) = match (kind, fitting) {
                (0, 0) => (written(&order(act, imagined, named, Style::Everyday, rng)), Truth::Absent),
                (1, 2..) => (written(&order(act, imagined, named, Style::Everyday, rng)), Truth::Ambiguous),
                (0 | 1, _) => continue,
                (2, _) => (written(&no_order(Style::Everyday, rng)), Truth::OffTopic),
                _ => (speak(act, target, &objects, rng).text, Truth::Clear(act, target)),
            };
            return Self { text, objects, truth };
        }
    }
}

fn any_act(pick_share: f64, rng: &mut Rng) -> Act {
    if rng.random_bool(pick_share) { Act::Pick } else { Act::Pour(Amount::ALL[rng.random_range(0..3)]) }
}

/// Of any object that `act` could be done to, including cups in colours that only bowls come in.
fn any_description(act: Act, rng: &mut Rng) -> (Object, Features) {
    let colour = *Colour::ALL.choose(rng).expect("there are colours");
    if act == Act::Pick {
        return (Object::Cup(colour), Features { colour: rng.random_bool(0.85), ..Features::default() });
    }
    let [named_colour, size, shape] = [0.7, 0.5, 0.5].map(|share| rng.random_bool(share));
    let bowl = Object::Bowl { colour, is_large: rng.random(), is_square: rng.random() };
    (bowl, Features { colour: named_colour, size, shape })
}

fn no_order(style: Style, rng: &mut Rng) -> Vec<Word> {
    sentence("no-order", &Grammar::default(), style, rng)
}

fn order(act: Act, target: Object, named: Features, style: Style, rng: &mut Rng) -> Vec<Word> {
    let mut supplied = target_rules(target, named, rng);
    let rule = match act {
        Act::Pick => "pick",
        Act::Pour(Amount::All) if rng.random_bool(UNMEASURED_SHARE) => "empty",
        Act::Pour(amount) => {
            let amount = ["little", "half", "all"][amount as usize];
            for rule in ["amount", "amount-of", "amount-way", "amount-after"] {
                supplied.define(rule, &format!("<{}>", rule.replace("amount", amount)));
            }
            "pour"
        }
    };
    sentence(rule, &supplied, style, rng)
}

/// Draws again if, by chance, the grammar makes one of the held-out commands.
fn sentence(rule: &str, supplied: &Grammar, style: Style, rng: &mut Rng) -> Vec<Word> {
    static HELD_OUT: LazyLock<HashSet<Vec<String>>> = LazyLock::new(|| {
        scores::held_out().iter().map(|case| spelling::words(&case.text).collect()).collect()
    });
    loop {
        let words = GRAMMAR.expand(rule, supplied, style, rng);
        if !HELD_OUT.contains(&spelling::words(&written(&words)).collect::<Vec<_>>()) {
            return words;
        }
    }
}

fn target_rules(target: Object, named: Features, rng: &mut Rng) -> Grammar {
    let [kind, colour, size, shape] = Sense::names_for(target);
    let shape_after = format!("<{shape}-after>");
    let mut features = [
        (named.size, "<size-before>", "<size-after>"),
        (named.shape, "<shape-before>", &shape_after),
        (named.colour, "<colour-before>", "<colour-after>"),
    ];
    // English prefers this order, but does not insist.
    if rng.random_bool(0.35) {
        features.shuffle(rng);
    }
    let features: Vec<_> = features.into_iter().filter(|feature| feature.0).collect();
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for &(_, leading, trailing) in &features {
        if rng.random_bool(AFTER_NOUN_SHARE) { after.push(trailing) } else { before.push(leading) }
    }
    let leading: Vec<_> = features.iter().map(|feature| feature.1).collect();
    let (group, member) = leading.split_at(rng.random_range(0..leading.len().max(1)));
    let phrase = if before.is_empty() { "<unqualified>" } else { "<qualified>" };
    let mut rules = Grammar::default();
    rules.define("cup", phrase);
    rules.define("bowl", phrase);
    rules.define("before", &format!("<extra> {}", before.join(" (12* | and) ")));
    rules.define("after", &after.join(" [and] "));
    rules.define("group", &group.join(" "));
    rules.define(
        "member",
        &if member.is_empty() { phrase.into() } else { format!("the {} (one | <noun>)", member.join(" ")) },
    );
    rules.define("kinds", &format!("{kind}s"));
    rules.define("noun", &format!("<{kind}-noun>"));
    for (rule, list) in [("colour", colour), ("size", size), ("shape", shape)] {
        rules.define(rule, &format!("<{list}>"));
    }
    rules
}

fn written(words: &[Word]) -> String {
    let capitalised = |word: &str| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    let words = words.iter().enumerate().map(|(place, Word { text, .. })| {
        let next = words.get(place + 1).map_or("", |next| &next.text);
        let text = if text == "a" && next.starts_with(['a', 'e', 'i', 'o']) { "an" } else { text };
        if place == 0 || text == "i" || text.starts_with("i'") { capitalised(text) } else { text.into() }
    });
    words.collect::<Vec<_>>().join(" ").replace(" ,", ",").trim_end_matches(',').into()
}

#[cfg(test)]
mod tests {
    use tutelage_core::seed::Stream;

    use super::*;
    use crate::lessons::HELD_OUT_WORDS;

    fn lessons() -> impl Iterator<Item = (Vec<Word>, Option<Act>)> {
        let mut rng = Stream::Training.seed(0).rng("sentences");
        (0..50_000).map(move |_| lesson(&mut rng))
    }

    #[test]
    fn held_out_words_are_never_said() {
        let known = HELD_OUT_WORDS.into_iter().filter(|&word| GRAMMAR.vocabulary.contains(word));
        assert_eq!(known.collect::<Vec<_>>(), ["little", "all"]);
        for (words, _) in lessons() {
            let text = format!(" {} ", written(&words).to_lowercase());
            let rest = ["a little ", "very little ", "all of it "]
                .iter()
                .fold(text, |text, phrase| text.replace(phrase, ""));
            assert!(!rest.contains(" little ") && !rest.contains(" all "), "{rest}");
            assert!(words.iter().all(|word| word.text != "little" || word.sense.is_none()));
        }
    }

    #[test]
    fn no_frozen_sentence_is_said() {
        let plain = |text: &str| spelling::words(text).collect::<Vec<_>>();
        let frozen: HashSet<_> = scores::held_out().iter().map(|case| plain(&case.text)).collect();
        assert!(frozen.len() > 100);
        assert_eq!(lessons().filter(|(words, _)| frozen.contains(&plain(&written(words)))).count(), 0);
    }

    #[test]
    fn an_order_names_just_the_features_asked_for() {
        let mut rng = Stream::Training.seed(1).rng("orders");
        for _ in 0..5000 {
            let act = any_act(0.5, &mut rng);
            let (target, named) = any_description(act, &mut rng);
            let words = order(act, target, named, Style::Everyday, &mut rng);
            let senses: Vec<_> = words.iter().filter_map(|word| word.sense).collect();
            for other in Object::all().filter(|other| other.is_cup() == target.is_cup()) {
                let fits = senses.iter().all(|sense| sense.is_true_of(other));
                assert_eq!(fits, target.is_like(other, named), "{}: {other}", written(&words));
            }
        }
    }

    #[test]
    fn a_command_names_enough_features_and_sometimes_more() {
        let mut rng = Stream::Training.seed(2).rng("commands");
        let is_wordy = |_: &usize| {
            let Errand { objects, bowl, amount, .. } = Errand::draw(&mut rng);
            let named = speak(Act::Pour(amount), bowl, &objects, &mut rng).named;
            assert_eq!(objects.iter().filter(|&&other| bowl.is_like(other, named)).count(), 1);
            bowl.descriptions(&objects).any(|other| other.count() < named.count())
        };
        assert!((100..350).contains(&(0..1000).filter(is_wordy).count()));
    }
}
