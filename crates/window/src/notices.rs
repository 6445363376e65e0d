//! What the window has to tell the person.

use std::{
    fmt::Display,
    time::{Duration, Instant},
};

use bevy::prelude::*;

const NEWS_LASTS: Duration = Duration::from_secs(6);

/// A newer problem with the same thing replaces the older.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Subject {
    Task,
    Policy,
    Server,
    Saving,
    Episodes,
    Training,
    Review,
    Settings,
    Dialogue,
    Update,
    Arming,
}

#[derive(Default, Resource)]
pub struct Notices {
    news: Option<(String, Instant)>,
    /// These stay until they are put right or dismissed.
    pub problems: Vec<(Subject, String)>,
}

impl Notices {
    pub(crate) fn tell(&mut self, text: impl Display) {
        self.news = Some((text.to_string(), Instant::now()));
    }

    pub fn news(&self) -> Option<&str> {
        self.news.as_ref().filter(|(_, told)| told.elapsed() < NEWS_LASTS).map(|(text, _)| text.as_str())
    }

    pub(crate) fn raise(&mut self, subject: Subject, problem: impl Display) {
        self.clear(subject);
        self.problems.push((subject, problem.to_string()));
    }

    pub(crate) fn clear(&mut self, subject: Subject) {
        self.problems.retain(|(other, _)| *other != subject);
    }

    /// Raises the failure, or clears an earlier one.
    pub(crate) fn check<T>(&mut self, subject: Subject, result: Result<T, impl Display>) -> Option<T> {
        self.clear(subject);
        result.map_err(|problem| self.raise(subject, problem)).ok()
    }
}

impl Subject {
    pub(crate) fn heading(self) -> &'static str {
        match self {
            Self::Task => "The task did not load",
            Self::Policy => "The policy did not load",
            Self::Server => "Paused, because the policy's server failed; play to try again",
            Self::Saving => "An episode is not saved yet",
            Self::Episodes => "Some episodes cannot be read",
            Self::Training => "Training failed; no episode is lost",
            Self::Review => "The episode cannot be shown as it was",
            Self::Dialogue => "The robot could not reply",
            Self::Update => "The model update failed; no event is lost",
            Self::Arming => "The robot cannot be armed",
            Self::Settings => "Your settings are not remembered",
        }
    }
}
