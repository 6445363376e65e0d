//! The chain of question: one message in and one reply out, asking until the subject and the property are clear.

mod reading;
mod reply;

use std::{path::PathBuf, sync::Arc};

pub use reply::{Kind, Reply};
use tutelage_core::{
    Result,
    pouring::{Act, Object},
};
use tutelage_language::{ENCODER, Encoder, Grounding};

use crate::{
    Endpoint, Memory,
    answering::{Answer, Answerer},
    index::Found,
    orders,
    reference::{self, PRONOUNS},
    sight::{Sight, Subject},
    store::{MAX_TEXT_CHARS, Tuning},
    topic::{Topic, Topics},
    utterance::{Utterance, holds_no_answer},
    words::{Word, sentence, words},
};

const HELP: &str =
    "Ask me about something that I can see, such as what it is called, and correct me if I am wrong.";

#[derive(Clone, Default)]
pub struct Settings {
    pub memory: PathBuf,
    pub endpoint: Option<Endpoint>,
    /// The number of new events that starts a model update, or 0 for never.
    pub update_every: usize,
}

pub struct Chat {
    pub memory: Memory,
    /// Off, a past event is never an answer or a reference.
    pub recalls: bool,
    /// Off, a question goes to the pouring policy like any other text, and no vision-language model is loaded.
    pub takes_questions: bool,
    /// The pouring policy's, where there are orders to take.
    pub grounding: Option<Grounding>,
    encoder: &'static Encoder,
    topics: Option<Topics>,
    answerer: Answerer,
    update_every: usize,
    waiting: Waiting,
    /// The middle of what was last talked about.
    focus: Option<[f32; 2]>,
    latest_event: Option<i64>,
}

#[derive(Default)]
enum Waiting {
    #[default]
    Nothing,
    /// Which of the subjects at these places is meant.
    Subject(Vec<[f32; 2]>, Purpose),
    Property(Seen),
    /// Whether this answer was right.
    Verdict(Seen, String, String),
    /// The right answer to this question.
    Answer(Seen, String),
}

enum Purpose {
    /// `None` while the property is unclear.
    Ask(Option<String>),
    Teach(String, String),
    Order(Act),
}

/// A subject as it was when the question was put. The scene may have moved on by the time of a correction.
struct Seen {
    sight: Arc<Sight>,
    subject: Subject,
}

fn reply(kind: Kind, text: impl Into<String>) -> Result<Reply> {
    Ok(Reply { kind, text: text.into(), ..Reply::default() })
}

impl Seen {
    fn reply(&self, kind: Kind, text: String, question: Option<&str>) -> Reply {
        let (bounds, object) = (Some(self.subject.bounds), self.subject.object);
        Reply { kind, text, question: question.map(String::from), bounds, object, ..Reply::default() }
    }
}

impl Chat {
    pub fn open(settings: &Settings) -> Result<Self> {
        Ok(Self {
            memory: Memory::open(&settings.memory)?,
            recalls: true,
            takes_questions: true,
            grounding: None,
            encoder: ENCODER.get()?,
            topics: None,
            answerer: Answerer::new(settings.endpoint.clone()),
            update_every: settings.update_every,
            waiting: Waiting::Nothing,
            focus: None,
            latest_event: None,
        })
    }

    /// Loads all that a question needs, so that the first is no slower than the rest. `progress` is
    /// told how many of how many events have been embedded again.
    pub fn prepare(&mut self, progress: impl FnMut(usize, usize)) -> Result<()> {
        crate::likeness::blank(crate::VLM.get()?);
        self.topic("");
        self.memory.refresh(progress)?;
        self.answerer.update_if_due(&self.memory.store, self.update_every)
    }

    /// Drops the thread of the talk, because there is something else to look at.
    pub fn start_afresh(&mut self) {
        (self.waiting, self.focus) = (Waiting::Nothing, None);
    }

    pub fn is_updating(&self) -> bool {
        self.answerer.is_updating()
    }

    pub fn finished_update(&mut self) -> Option<Result<Tuning>> {
        self.answerer.finished_update()
    }

    /// The pouring policy has asked which of these objects to act on.
    pub fn await_target(&mut self, act: Act, among: &[Object], sight: &Sight) {
        let among =
            sight.subjects.iter().filter(|subject| subject.object.is_some_and(|own| among.contains(&own)));
        self.waiting =
            Waiting::Subject(among.map(|subject| subject.bounds.middle()).collect(), Purpose::Order(act));
    }

    /// What memory would offer for a question in the user's own words, with nothing generated.
    pub fn recollect(&mut self, text: &str, subject: &Subject) -> Result<Found> {
        self.distil(text).1.map_or(Ok(Found::default()), |question| self.memory.recall(subject, &question))
    }

    /// `pointed` is a place in the picture that the person points at. With it, the text may be empty.
    pub fn say(&mut self, text: &str, sight: &Arc<Sight>, pointed: Option<[f32; 2]>) -> Result<Reply> {
        if text.chars().nth(MAX_TEXT_CHARS).is_some() {
            return reply(
                Kind::Remark,
                format!("That is too long for me. Please say it in under {MAX_TEXT_CHARS} characters."),
            );
        }
        let text = &text.replace(char::is_control, " ");
        let (said, pointed) = (words(text), pointed.and_then(|place| sight.subject_at(place)));
        let everything = || (0..sight.subjects.len()).collect::<Vec<_>>();
        let resolved = orders::with_names_resolved(&self.memory.store, text)?;
        let description = self.description(&words(&resolved));
        let is_elsewhere = |seen: &Seen| {
            pointed.is_some_and(|index| !seen.subject.bounds.contains(sight.subjects[index].bounds.middle()))
        };
        let utterance = Utterance::of(text);
        let names_a_subject = matches!(&utterance, Utterance::Statement(own) if !self.meanings_in_phrase(&words(&own.subject)).is_empty());

        match (std::mem::take(&mut self.waiting), utterance) {
            (Waiting::Subject(_, purpose), _)
                if pointed.is_some() && said.iter().all(reference::is_padding) =>
            {
                self.choose(sight, pointed.into_iter().collect(), purpose)
            }
            (Waiting::Subject(places, purpose), _) if !description.is_empty() => {
                let among = places.into_iter().filter_map(|place| sight.subject_at(place)).collect();
                let among = Some(reference::narrowed(&sight.subjects, among, &description))
                    .filter(|among| !among.is_empty());
                self.choose(
                    sight,
                    among.unwrap_or_else(|| reference::narrowed(&sight.subjects, everything(), &description)),
                    purpose,
                )
            }
            (waiting, _) if said.is_empty() => {
                self.waiting = waiting;
                reply(Kind::Remark, HELP)
            }
            (_, Utterance::TakeBack) if let Some(event) = self.latest_event.take() => {
                self.memory.forget(event)?;
                reply(Kind::Remark, format!("I have forgotten event {event}."))
            }
            (waiting, Utterance::Cancel | Utterance::TakeBack) if !matches!(waiting, Waiting::Nothing) => {
                reply(Kind::Remark, "All right.")
            }
            // "No, the blue one" corrects the subject, not the answer.
            (Waiting::Verdict(_, question, _), _)
                if !description.is_empty() && !self.meanings_in_phrase(&said).is_empty() =>
            {
                self.choose(
                    sight,
                    reference::narrowed(&sight.subjects, everything(), &description),
                    Purpose::Ask(Some(question)),
                )
            }
            (Waiting::Verdict(seen, question, answer), Utterance::Yes) => {
                self.teach(&seen, &question, answer.trim_end_matches('.'))
            }
            (Waiting::Verdict(seen, question, _), Utterance::No) => {
                let reply = seen.reply(Kind::Asked, "What is the right answer?".into(), Some(&question));
                self.waiting = Waiting::Answer(seen, question);
                Ok(reply)
            }
            (
                Waiting::Verdict(seen, question, _) | Waiting::Answer(seen, question),
                Utterance::Statement(statement),
            ) if !names_a_subject && !is_elsewhere(&seen) && !self.is_order(&resolved, sight) => {
                let question = self.question_for(&statement, question);
                self.teach(&seen, &question, &statement.answer)
            }
            (Waiting::Answer(seen, question), Utterance::Other)
                if !holds_no_answer(&said) && !self.is_order(&resolved, sight) =>
            {
                self.teach(&seen, &question, text.trim().trim_end_matches(['.', '!']))
            }
            (_, Utterance::Statement(statement))
                if let Some(property) = self.taught_property(&statement, &resolved, sight) =>
            {
                let among = self.candidates(&words(&statement.subject), sight, pointed, true);
                self.choose(sight, among, Purpose::Teach(property.question().into(), statement.answer))
            }
            _ if self.is_order(&resolved, sight) || !self.takes_questions => {
                self.order(resolved, sight, pointed)
            }
            (Waiting::Property(seen), utterance)
                if !is_elsewhere(&seen) && self.meanings_in_phrase(&said).is_empty() =>
            {
                match self.distil(text) {
                    (Topic::Known(_), question) => self.ask(seen, question),
                    (Topic::Other, question) if utterance == Utterance::Question => self.ask(seen, question),
                    _ => self.ask(seen, None),
                }
            }
            (waiting, utterance) => {
                self.question(&resolved, utterance == Utterance::Question, waiting, sight, pointed)
            }
        }
    }

    fn question(
        &mut self,
        text: &str,
        is_asked: bool,
        waiting: Waiting,
        sight: &Arc<Sight>,
        pointed: Option<usize>,
    ) -> Result<Reply> {
        let (said, (topic, question)) = (words(text), self.distil(text));
        let has_subject = pointed.is_some()
            || reference::phrase(&said).is_some()
            || said.iter().any(|word| word.is_in(PRONOUNS));
        // "I don't know what it is for" asks, whereas "it isn't blue" does not.
        let speaks_of_self = has_subject && said[0].is_in("i im we");
        match topic {
            Topic::Known(_) | Topic::Vague if is_asked || speaks_of_self || !holds_no_answer(&said) => {}
            Topic::Other if is_asked && has_subject => {}
            Topic::Other if is_asked && self.grounding.is_none() => {
                return self.ask(Seen { sight: sight.clone(), subject: sight.whole() }, question);
            }
            _ if self.grounding.is_some() && matches!(waiting, Waiting::Nothing) => {
                return reply(Kind::Order, text);
            }
            _ => {
                let hint = match &waiting {
                    _ if topic == Topic::Foreign => "I understand only English.",
                    Waiting::Subject(..) => "Tell me which one you mean, by its colour or its place.",
                    Waiting::Verdict(..) | Waiting::Answer(..) => {
                        "If I was wrong, say \"No, it is …\". If I was right, say \"Yes\"."
                    }
                    _ => HELP,
                };
                // Chatter is no verdict, and what follows it may be none either.
                if matches!(waiting, Waiting::Subject(..) | Waiting::Verdict(..)) {
                    self.waiting = waiting;
                }
                return reply(Kind::Remark, hint);
            }
        }
        let is_follow_up = said.iter().any(|word| word.is_in("it its")) || !has_subject;
        self.choose(sight, self.candidates(&said, sight, pointed, is_follow_up), Purpose::Ask(question))
    }

    /// The subjects that some words could mean.
    fn candidates(
        &self,
        said: &[Word],
        sight: &Sight,
        pointed: Option<usize>,
        keeps_focus: bool,
    ) -> Vec<usize> {
        let meanings = self.meanings_in_phrase(said);
        let fitting = reference::narrowed(&sight.subjects, (0..sight.subjects.len()).collect(), &meanings);
        let focus = self
            .focus
            .and_then(|place| sight.subject_at(place))
            .filter(|_| keeps_focus && meanings.is_empty());
        pointed.or(focus).filter(|index| fitting.contains(index)).map_or(fitting, |index| vec![index])
    }

    fn choose(&mut self, sight: &Arc<Sight>, mut among: Vec<usize>, purpose: Purpose) -> Result<Reply> {
        let can_be_meant = |index: &usize| match purpose {
            Purpose::Order(act) => {
                sight.subjects[*index].object.is_some_and(|object| object.is_cup() == (act == Act::Pick))
            }
            _ => true,
        };
        among.retain(can_be_meant);
        let &[index] = &among[..] else {
            let opening = if among.is_empty() { "I see no such thing. " } else { "" };
            if among.is_empty() {
                among.extend((0..sight.subjects.len()).filter(can_be_meant));
            }
            let choices = reference::choices(&sight.subjects, &among, "or");
            self.waiting = Waiting::Subject(
                among.iter().map(|&index| sight.subjects[index].bounds.middle()).collect(),
                purpose,
            );
            return reply(Kind::Asked, format!("{opening}Which do you mean: {choices}?"));
        };
        let seen = Seen { sight: sight.clone(), subject: sight.subjects[index].clone() };
        self.focus = Some(seen.subject.bounds.middle());
        match purpose {
            Purpose::Ask(question) => self.ask(seen, question),
            Purpose::Teach(question, answer) => self.teach(&seen, &question, &answer),
            Purpose::Order(act) => Ok(seen.reply(
                Kind::Order,
                orders::completed(act, seen.subject.object.expect("only an object can be meant")),
                None,
            )),
        }
    }

    fn ask(&mut self, seen: Seen, question: Option<String>) -> Result<Reply> {
        let Some(question) = question else {
            let reply = seen.reply(
                Kind::Asked,
                "What would you like to know: its name, its colour, what it is for, or something else?"
                    .into(),
                None,
            );
            self.waiting = Waiting::Property(seen);
            return Ok(reply);
        };
        let Answer { text, recalled, is_direct } =
            self.answerer.answer(&mut self.memory, &seen.subject, &question, self.recalls)?;
        let (kind, said) = match &recalled {
            _ if text.is_empty() => (Kind::Generated, "I do not know. Please tell me.".into()),
            Some(_) => (if is_direct { Kind::Recalled } else { Kind::Generated }, text.clone()),
            None => (Kind::Generated, format!("My guess: {text}")),
        };
        let reply = Reply { recalled, ..seen.reply(kind, said, Some(&question)) };
        self.waiting = if text.is_empty() {
            Waiting::Answer(seen, question)
        } else {
            Waiting::Verdict(seen, question, text)
        };
        Ok(reply)
    }

    fn teach(&mut self, seen: &Seen, question: &str, answer: &str) -> Result<Reply> {
        let event = self.memory.teach(&seen.sight.picture, &seen.subject, question, answer)?;
        self.latest_event = Some(event);
        self.answerer.update_if_due(&self.memory.store, self.update_every)?;
        let about = seen.subject.object.map_or_default(|object| format!(" about the {object}"));
        Ok(Reply {
            event: Some(event),
            ..seen.reply(
                Kind::Noted,
                format!("Noted{about}: {question} {}", sentence(answer)),
                Some(question),
            )
        })
    }

    /// Passes an order on. A click settles which of several objects it means.
    fn order(&mut self, text: String, sight: &Arc<Sight>, pointed: Option<usize>) -> Result<Reply> {
        let understood = self.understand(&text, sight);
        match understood.map(|understood| (understood.act, understood.meaning)) {
            Some((_, Ok(meaning))) => self.focus = Some(sight.subjects[meaning.target].bounds.middle()),
            Some((Some(act), Err(tutelage_language::Question::Ambiguous(among))))
                if let Some(index) = pointed.filter(|index| among.contains(index)) =>
            {
                return self.choose(sight, vec![index], Purpose::Order(act));
            }
            _ => {}
        }
        reply(Kind::Order, text)
    }
}
