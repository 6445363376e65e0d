//! How often commands are understood, and how often the robot asks when it should.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;
use tutelage_core::{
    pouring::{Act, Amount, Object},
    seed::Seed,
};

use crate::{
    Encoder, Grounding,
    generator::{Case, Truth},
};

/// Rates are shares from 0 to 1, and 0 where there was no case.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Scores {
    pub clear: usize,
    /// A question counts as a miss.
    pub right_target: f64,
    /// The target, the act and the amount.
    pub right_order: f64,
    pub asked_when_clear: f64,
    pub unclear: usize,
    pub asked_when_unclear: f64,
    /// For `absent`, `ambiguous` and `off_topic`. Any question counts.
    pub asked_by_kind: BTreeMap<String, f64>,
}

/// On the frozen, model-written and model-labelled commands, with true appearances.
pub fn score_held_out(grounding: &Grounding, encoder: &Encoder) -> Scores {
    score(grounding, encoder, &held_out())
}

/// On a generated command for each of `count` seeds from `first`. About half are clear.
pub fn score_generated(grounding: &Grounding, encoder: &Encoder, first: Seed, count: usize) -> Scores {
    let seeds = (0..count as u64).map(|offset| first.stream.seed(first.number.wrapping_add(offset)));
    score(grounding, encoder, &seeds.map(|seed| Case::draw(&mut seed.rng("command"))).collect::<Vec<_>>())
}

pub(crate) fn held_out() -> Vec<Case> {
    let rows = include_str!("../../../assets/language/held-out.tsv").lines().skip(1);
    rows.map(|row| parse(row).expect("the built-in commands are well formed")).collect()
}

fn parse(row: &str) -> Option<Case> {
    let [act, target, objects, text] = row.splitn(4, '\t').collect::<Vec<_>>().try_into().ok()?;
    let clear = |act| Some(Truth::Clear(act, target.parse().ok()?));
    let truth = match act {
        "pick" => clear(Act::Pick)?,
        "little" => clear(Act::Pour(Amount::Little))?,
        "half" => clear(Act::Pour(Amount::Half))?,
        "all" => clear(Act::Pour(Amount::All))?,
        "absent" => Truth::Absent,
        "ambiguous" => Truth::Ambiguous,
        "off_topic" => Truth::OffTopic,
        _ => return None,
    };
    let objects = objects.split(", ").map(str::parse).collect::<Result<_, _>>().ok()?;
    Some(Case { text: text.into(), objects, truth })
}

fn score(grounding: &Grounding, encoder: &Encoder, cases: &[Case]) -> Scores {
    let answer = |case: &Case| {
        let candidates: Vec<_> = case.objects.iter().map(|object| object.appearance()).collect();
        let meaning = grounding.understand(encoder, &case.text, &candidates).meaning.ok();
        (case.truth, meaning.map(|meaning| (meaning.act, case.objects[meaning.target])))
    };
    tally(&cases.par_iter().map(answer).collect::<Vec<_>>())
}

/// Each truth comes with the robot's answer, or with `None` if it asked.
fn tally(answers: &[(Truth, Option<(Act, Object)>)]) -> Scores {
    let (mut clear, mut unclear) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for &(truth, answer) in answers {
        let kind = match truth {
            Truth::Clear(act, target) => {
                clear.push(((act, target), answer));
                continue;
            }
            Truth::Absent => "absent",
            Truth::Ambiguous => "ambiguous",
            Truth::OffTopic => "off_topic",
        };
        unclear.entry(kind).or_default().push(answer.is_none());
    }
    Scores {
        clear: clear.len(),
        right_target: share(clear.iter().map(|(truth, answer)| answer.is_some_and(|own| own.1 == truth.1))),
        right_order: share(clear.iter().map(|&(truth, answer)| answer == Some(truth))),
        asked_when_clear: share(clear.iter().map(|(_, answer)| answer.is_none())),
        unclear: answers.len() - clear.len(),
        asked_when_unclear: share(unclear.values().flatten().copied()),
        asked_by_kind: unclear
            .into_iter()
            .map(|(kind, asked)| (kind.into(), share(asked.into_iter())))
            .collect(),
    }
}

fn share(outcomes: impl Iterator<Item = bool> + Clone) -> f64 {
    outcomes.clone().filter(|&outcome| outcome).count() as f64 / outcomes.count().max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_misses_a_clear_order_and_answers_an_unclear_one() {
        let [bowl, other] =
            ["small round red bowl", "large round red bowl"].map(|name| name.parse().unwrap());
        let (half, all) = (Act::Pour(Amount::Half), Act::Pour(Amount::All));
        let clear = [Some((half, bowl)), Some((all, bowl)), Some((half, other)), None];
        let unclear = [(Truth::Absent, None), (Truth::OffTopic, Some((half, bowl)))];
        let scores = tally(&[&clear.map(|answer| (Truth::Clear(half, bowl), answer))[..], &unclear].concat());
        let expected = Scores {
            clear: 4,
            right_target: 0.5,
            right_order: 0.25,
            asked_when_clear: 0.25,
            unclear: 2,
            asked_when_unclear: 0.5,
            asked_by_kind: [("absent".into(), 1.0), ("off_topic".into(), 0.0)].into(),
        };
        assert_eq!(scores, expected);
    }
}
