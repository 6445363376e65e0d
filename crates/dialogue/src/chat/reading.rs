//! What a message means, as far as that does not depend on the talk so far.

use tutelage_core::pouring::Object;
use tutelage_language::Understanding;

use super::Chat;
use crate::{
    figures::COLOURS,
    reference,
    sight::Sight,
    topic::{Property, Topic, Topics},
    utterance::Statement,
    words::{Word, sentence, words},
};

impl Chat {
    pub(super) fn understand(&self, text: &str, sight: &Sight) -> Option<Understanding> {
        let appearances: Vec<_> =
            sight.subjects.iter().filter_map(|subject| subject.object).map(Object::appearance).collect();
        Some(self.grounding.as_ref()?.understand(self.encoder, text, &appearances))
    }

    pub(super) fn is_order(&self, text: &str, sight: &Sight) -> bool {
        self.understand(text, sight).is_some_and(|understood| understood.act.is_some())
    }

    /// "No, it's for coughs" after a question about the name is about the use.
    pub(super) fn question_for(&self, statement: &Statement, asked: String) -> String {
        let is_known = Property::ALL.iter().any(|property| property.question() == asked);
        statement.property.filter(|_| is_known).map_or(asked, |property| property.question().into())
    }

    /// What a statement that nobody asked for teaches, if that is plain.
    pub(super) fn taught_property(
        &self,
        statement: &Statement,
        text: &str,
        sight: &Sight,
    ) -> Option<Property> {
        let answer = words(&statement.answer);
        let guessed = match &answer[..] {
            _ if statement.subject.is_empty() => None,
            [word] if COLOURS.contains(&word.plain.as_str()) => Some(Property::Colour),
            [first, ..]
                if first.is_in("the my our")
                    && answer.len() <= 4
                    && !answer.iter().any(|word| word.is_in("one i")) =>
            {
                Some(Property::Name)
            }
            [first, ..]
                if self.takes_questions
                    && (first.is_in("a an") || statement.answer.starts_with(char::is_uppercase)) =>
            {
                Some(Property::Name)
            }
            _ => None,
        };
        let is_plain_name = guessed == Some(Property::Name) && self.description(&answer).is_empty();
        statement.property.or(guessed).filter(|property| {
            *property == Property::Name && (is_plain_name || statement.property.is_some())
                || !self.is_order(text, sight)
        })
    }

    pub(super) fn topic(&mut self, text: &str) -> Topic {
        let letters = || text.chars().filter(|letter| letter.is_alphabetic());
        if 2 * letters().filter(char::is_ascii).count() < letters().count() {
            return Topic::Foreign;
        }
        self.topics.get_or_insert_with(|| Topics::learn(self.encoder)).of(self.encoder, text)
    }

    /// The topic, and one clear question with "this" for its subject.
    pub(super) fn distil(&mut self, text: &str) -> (Topic, Option<String>) {
        let (said, mut text) = (words(text), text.to_owned());
        let pronoun = || said.iter().rposition(|word| word.is_in("it that")).map(|place| place..place + 1);
        if let Some(phrase) = reference::phrase(&said).or_else(pronoun) {
            text.replace_range(said[phrase.start].span.start..said[phrase.end - 1].span.end, "this");
        }
        let topic = self.topic(&text);
        let question = match topic {
            Topic::Known(property) => Some(property.question().into()),
            Topic::Other => Some(sentence(&format!("{}?", text.trim().trim_end_matches(['?', '.', '!'])))),
            Topic::Vague | Topic::Chatter | Topic::Foreign => None,
        };
        (topic, question)
    }

    /// Where there is a pouring policy, its learned lexicon says what an unlisted word means.
    fn meaning(&self, word: &Word) -> Option<&'static str> {
        let learned = || {
            self.grounding
                .as_ref()
                .filter(|_| !reference::is_padding(word))?
                .sense_of(self.encoder, &word.plain)
        };
        reference::meaning(word)
            .or_else(|| learned().filter(|sense| !["other-place", "other-quality"].contains(sense)))
    }

    pub(super) fn meanings_in_phrase(&self, said: &[Word]) -> Vec<&'static str> {
        said[reference::phrase(said).unwrap_or_default()]
            .iter()
            .filter_map(|word| self.meaning(word))
            .collect()
    }

    /// The meanings in a message that does nothing but describe a subject, such as "the small one".
    pub(super) fn description(&self, said: &[Word]) -> Vec<&'static str> {
        let said = &said[said.iter().take_while(|word| word.is_in("no nope")).count()..];
        let meanings =
            said.iter().filter(|word| !reference::is_padding(word) || reference::meaning(word).is_some());
        let can_describe = |word: &&Word| !word.is_in("not no never pick pour lift grab");
        meanings
            .map(|word| Some(word).filter(can_describe).and_then(|word| self.meaning(word)))
            .collect::<Option<_>>()
            .unwrap_or_default()
    }
}
