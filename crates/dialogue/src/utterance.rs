//! The form of a message, and the answer that a correction holds. The rules are written out, because a
//! model this small cannot be trusted with what goes into memory.

use crate::{
    reference,
    topic::Property,
    words::{Word, covered, words},
};

const DENIALS: &str = "no nope nah wrong incorrect mistaken false not isnt aint actually";
const NEGATIONS: &str = "not isnt aint dont doesnt never cant";
const AGREEMENTS: &str = "yes yeah yep yup right correct exactly true indeed";
const INTERJECTIONS: &str = "no nope nah wrong incorrect actually sorry well um oh hmm ah hey yes yeah yep yup but so and ok okay remember";
/// A clause of these alone holds no answer.
const FILLERS: &str = "that thats this it its is was you youre your are got have quite close really at all again try one \
    answer i im think afraid in fact thanks thank please way by very much good great fine nice cool perfect interesting \
    idea clue problem worries sure know see a bit way off totally completely though either there now odd strange weird";
const QUESTION_WORDS: &str = "what whats which who whos whose where wheres when why how hows is are does do did can could \
    would should will tell describe explain identify";
/// What may come before the "is" of a statement, besides a phrase that points at the subject.
const SUBJECT_WORDS: &str = "it its this that the here i think in fact right correct real proper answer name colour color use purpose";
const BEFORE_ANSWER: &str = "actually really just called named known as used meant";
const AFTER_ANSWER: &str = "actually please thanks though instead";
const USE_WORDS: &str = "for to against treats cures relieves helps";
const TAKING_BACK: [&str; 4] = ["forget that", "forget it", "undo", "undo that"];
const CANCELLING: [&str; 6] = ["never mind", "nevermind", "cancel", "stop", "neither", "none"];

#[derive(Debug, PartialEq)]
pub(crate) enum Utterance {
    Yes,
    /// With no better answer.
    No,
    Cancel,
    /// "Forget that."
    TakeBack,
    Statement(Statement),
    Question,
    /// Such as "the small one".
    Other,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Statement {
    /// In the user's own words.
    pub answer: String,
    /// If the wording gives it away, as "it's called" does.
    pub property: Option<Property>,
    /// The words that point at the subject.
    pub subject: String,
}

/// People also start a new clause with no punctuation: "it's not Tarsil it's Velmora", "blue not green".
fn clauses(words: &[Word]) -> impl Iterator<Item = &[Word]> {
    words.chunk_by(|before, word| {
        let is_after_content =
            !before.is_in(FILLERS) && !before.is_in(INTERJECTIONS) && !before.is_in("call use take");
        !(word.starts_clause || word.is_in("but") || is_after_content && word.is_in("not its thats"))
    })
}

fn without<'a>(words: &'a [Word], leading: &str) -> &'a [Word] {
    &words[words.iter().take_while(|word| word.is_in(leading)).count()..]
}

pub(crate) fn holds_no_answer(clause: &[Word]) -> bool {
    let is_filler =
        |word: &Word| [FILLERS, INTERJECTIONS, DENIALS, AGREEMENTS].iter().any(|list| word.is_in(list));
    clause.iter().all(is_filler) || clause.iter().any(|word| word.is_in(NEGATIONS))
}

/// How many of a clause's words lead up to its answer, as in "the blue one is" and "we call it".
fn lead(clause: &[Word]) -> usize {
    let phrase = reference::phrase(clause).unwrap_or_default();
    let is_subject = |place: &usize| {
        phrase.contains(place) || clause[*place].is_in(SUBJECT_WORDS) || clause[*place].is_in("of")
    };
    let subject = (0..clause.len()).take_while(is_subject).count();
    let speaker = clause.len() - without(clause, "i we you they people lets just").len();
    let object = speaker + 1..if phrase.start == speaker + 1 { phrase.end } else { speaker + 2 };
    match &clause[speaker..] {
        _ if subject > 0 && clause.get(subject).is_some_and(|word| word.is_in("is was")) => subject + 1,
        [verb, thing, ..]
            if verb.is_in("call use take") && (thing.is_in("it this that") || object.len() > 1) =>
        {
            object.end
        }
        _ if clause.get(subject).is_some_and(|word| word.is_in(USE_WORDS)) => subject,
        _ => clause[..subject]
            .iter()
            .position(|word| word.is_in("its"))
            .or(clause.iter().take(1).position(|word| word.is_in("thats")))
            .map_or_default(|place| place + 1),
    }
}

impl Utterance {
    pub fn of(text: &str) -> Self {
        let all = words(text);
        let plain: Vec<_> = without(&all, INTERJECTIONS).iter().map(|word| word.plain.as_str()).collect();
        if TAKING_BACK.contains(&plain.join(" ").as_str()) {
            return Self::TakeBack;
        } else if CANCELLING.contains(&plain.join(" ").as_str()) {
            return Self::Cancel;
        }
        let clauses: Vec<_> = clauses(&all).map(|clause| without(clause, INTERJECTIONS)).collect();
        let asks = |clause: &&[Word]| {
            without(clause, "please").first().is_some_and(|word| word.is_in(QUESTION_WORDS))
        };
        let first = clauses.iter().position(|clause| !holds_no_answer(clause));
        let statement = first.and_then(|first| Statement::of(text, &all, &clauses[first..]));
        let is_polite =
            |pair: &[Word]| pair[0].is_in("no not") && pair[1].is_in("thanks idea clue problem worries sure");
        match statement {
            _ if clauses.iter().any(asks) => Self::Question,
            Some(statement) if !text.trim_end().ends_with('?') => Self::Statement(statement),
            _ if text.contains('?') => Self::Question,
            _ if all.windows(2).any(is_polite) => Self::Other,
            _ if all.first().is_some_and(|word| word.is_in("no nope nah wrong")) => Self::No,
            _ if first.is_some() || all.iter().any(|word| word.is_in("dont cant never")) => Self::Other,
            _ if all.iter().any(|word| word.is_in(DENIALS) && !word.is_in("actually")) => Self::No,
            _ if all.iter().any(|word| word.is_in(AGREEMENTS)) => Self::Yes,
            _ => Self::Other,
        }
    }
}

impl Statement {
    /// `clauses` starts with the first that holds an answer. A list such as "colds, coughs and flu" stays whole.
    fn of(text: &str, all: &[Word], clauses: &[&[Word]]) -> Option<Self> {
        let (clause, place) =
            (clauses[0], |word: &Word| all.partition_point(|own| own.span.start < word.span.start));
        let (lead, rest) = clause.split_at(lead(clause));
        let starts_anew = |next: &[Word]| {
            self::lead(next) > 0
                || next[0].is_in("i we you")
                || text[..next[0].span.start].trim_end().ends_with(['.', '!'])
        };
        let last = clauses[1..]
            .iter()
            .take_while(|next| !holds_no_answer(next) && !starts_anew(next))
            .last()
            .unwrap_or(&clause);
        let mut answer = &all[place(without(rest, BEFORE_ANSWER).first()?)..=place(last.last()?)];
        while let [kept @ .., last] = answer
            && last.is_in(AFTER_ANSWER)
        {
            answer = kept;
        }
        let before = &all[place(&clause[0])..place(answer.first()?)];
        let says = |list: &str| before.iter().any(|word| word.is_in(list));
        let property = match () {
            () if says("name named called call known") => Some(Property::Name),
            () if says("colour color") => Some(Property::Colour),
            () if says("use used purpose") || answer[0].is_in(USE_WORDS) => Some(Property::Use),
            () => None,
        };
        let starts_with_denial = all[..place(&clause[0])].iter().any(|word| word.is_in(DENIALS));
        let is_about_the_speaker = lead.is_empty() && answer[0].is_in("i im we you lets");
        (!lead.is_empty() || starts_with_denial && !is_about_the_speaker).then(|| Self {
            answer: covered(text, answer).into(),
            property,
            subject: covered(text, lead).into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;
    use tutelage_core::seed::Seed;

    use super::*;

    #[test]
    fn a_correction_gives_its_answer_in_the_users_own_words() {
        use Property::*;
        for (text, answer, property) in [
            ("No, it's Zinc Plus.", "Zinc Plus", None),
            ("NO IT IS CALLED vitamin B6", "vitamin B6", Some(Name)),
            ("it's not aspirin it's ibuprofen", "ibuprofen", None),
            ("It’s teal, not green!", "teal", None),
            ("No. Teal not green", "Teal", None),
            (
                "Close, but it is for colds, coughs and flu. I take it daily.",
                "for colds, coughs and flu",
                Some(Use),
            ),
            ("that is the salad bowl", "the salad bowl", None),
            ("The large blue bowl is my salad bowl", "my salad bowl", None),
            ("call the left one Bob please", "Bob", Some(Name)),
            ("wrong,it's 2.5 mg", "2.5 mg", None),
            ("no, we use it to open jars", "to open jars", Some(Use)),
            ("The colour of this one is really navy", "navy", Some(Colour)),
            ("No, it's 维生素", "维生素", None),
        ] {
            let Utterance::Statement(statement) = Utterance::of(text) else { panic!("{text}") };
            assert_eq!((statement.answer.as_str(), statement.property), (answer, property), "{text}");
        }
    }

    #[test]
    fn nothing_else_is_taken_for_an_answer() {
        use Utterance::*;
        for (texts, form) in [
            (&["yes", "Right, thanks!", "that is correct"][..], Yes),
            (&["no", "That's wrong.", "not quite", "No, it isn't blue", "no, I doubt that"], No),
            (&["no, what is it for?", "it's Tarsil?", "please tell me its name"], Question),
            (
                &[
                    "ok",
                    "thanks",
                    "no thanks",
                    "No idea",
                    "that's interesting",
                    "I don't know",
                    "the small one",
                    "",
                ],
                Other,
            ),
            (&["Never mind."], Cancel),
            (&["no, forget that"], TakeBack),
        ] {
            texts.iter().for_each(|text| assert_eq!(Utterance::of(text), form, "{text}"));
        }
    }

    #[test]
    fn any_jumble_parses_and_an_answer_is_part_of_it() {
        let lists = [
            DENIALS,
            SUBJECT_WORDS,
            BEFORE_ANSWER,
            AFTER_ANSWER,
            "call take is was one bottle left on , . ? é 瓶 but",
        ];
        let pieces: Vec<_> = lists.iter().flat_map(|list| list.split_whitespace()).collect();
        let mut rng = Seed::default().rng("jumbles");
        for length in (0..20_000).map(|number| number % 9) {
            let text =
                (0..length).filter_map(|_| pieces.choose(&mut rng).copied()).collect::<Vec<_>>().join(" ");
            if let Utterance::Statement(Statement { answer, .. }) = Utterance::of(&text) {
                assert!(!answer.is_empty() && text.contains(&answer), "{text}");
            }
        }
    }
}
