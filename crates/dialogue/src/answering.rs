//! From a clear question about one subject to an answer: from memory, from a model, or from a model that is reminded.

use tutelage_core::{Result, job::Job};

use crate::{
    Endpoint, Memory,
    index::Found,
    sight::Subject,
    store::{Event, Store, Tuning},
    update::{Course, adapter_of},
    vlm::{Adapter, VLM},
    words::sentence,
};

/// A question this like the recalled one gets its answer as it stands.
const SAME_QUESTION: f32 = 0.9;

pub(crate) struct Answerer {
    pub endpoint: Option<Endpoint>,
    /// With its update's number.
    adapter: Option<(i64, Adapter)>,
    update: Option<Job<Tuning>>,
    has_failed_to_update: bool,
}

pub(crate) struct Answer {
    pub text: String,
    pub recalled: Option<Event>,
    /// Whether the words are a person's, and not a model's.
    pub is_direct: bool,
}

impl Answerer {
    pub fn new(endpoint: Option<Endpoint>) -> Self {
        Self { endpoint, adapter: None, update: None, has_failed_to_update: false }
    }

    pub fn answer(
        &mut self,
        memory: &mut Memory,
        subject: &Subject,
        question: &str,
        recalls: bool,
    ) -> Result<Answer> {
        let Found { matches, is_familiar } = memory.recall(subject, question)?;
        let newest = matches.first().filter(|_| recalls);
        let recalled = newest.map(|found| memory.store.event(found.event)).transpose()?;
        let prompt = match &recalled {
            Some(event) if newest.is_some_and(|found| found.question_similarity >= SAME_QUESTION) => {
                return Ok(Answer { text: sentence(&event.answer), recalled, is_direct: true });
            }
            Some(Event { question: earlier, answer, .. }) => {
                format!("Known fact: {earlier} {}\nAnswer from that fact. {question}", sentence(answer))
            }
            None => question.into(),
        };
        let text = if let Some(endpoint) = &self.endpoint {
            endpoint.answer(&subject.crop, &prompt)?
        } else {
            // A tuned model has a taught answer for everything, so it is asked only about what it was tuned on.
            let tuning = memory.store.tuning_in_use()?.filter(|_| is_familiar && recalled.is_none());
            if let Some(tuning) = tuning
                .as_ref()
                .filter(|tuning| self.adapter.as_ref().is_none_or(|own| own.0 != tuning.number))
            {
                self.adapter = Some((tuning.number, adapter_of(&memory.store, tuning)?));
            }
            let vlm = VLM.get()?;
            vlm.answer(&vlm.look(&subject.crop), &prompt, tuning.and(self.adapter.as_ref()).map(|own| &own.1))
        };
        Ok(Answer { text, recalled, is_direct: false })
    }

    /// Starts an update in the background if one is due. An endpoint's model cannot be tuned from here.
    pub fn update_if_due(&mut self, store: &Store, every: usize) -> Result<()> {
        let is_free = self.update.is_none() && self.endpoint.is_none() && !self.has_failed_to_update;
        if is_free && every > 0 && store.events_since_tuning()? >= every as i64 {
            let store = Store::open(store.folder())?;
            self.update = Some(Job::spawn_sparing_a_core(move || {
                Course::prepare(&store, drop)?.run(&store, true, |_, _| ())
            }));
        }
        Ok(())
    }

    pub fn is_updating(&self) -> bool {
        self.update.is_some()
    }

    pub fn finished_update(&mut self) -> Option<Result<Tuning>> {
        Job::collect(&mut self.update).inspect(|result| self.has_failed_to_update = result.is_err())
    }
}
