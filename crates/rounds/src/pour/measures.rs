//! The paper's measures of picking and pouring, and of understanding.

use std::collections::BTreeMap;

use bevy::app::App;
use serde::{Deserialize, Serialize};
use tutelage_core::{
    Result,
    pouring::{Amount, Errand},
    seed::Seed,
    step::Stepping,
    task::Task,
};
use tutelage_language::{ENCODER, Scores, score_generated, score_held_out};
use tutelage_learn::pour::PourPolicy;

use super::Conversation;
use crate::percent;

#[derive(Deserialize, Serialize)]
pub struct EpisodeMeasures {
    pub commands: Vec<String>,
    pub picked: bool,
    pub poured: bool,
    pub amount: Amount,
    pub poured_fraction: f64,
    /// Of the poured balls.
    pub in_bowl_fraction: f64,
    right_targets: usize,
    questions: usize,
    /// The features that the last command named.
    named: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pushes_m: Vec<f32>,
}

/// Shares of the episodes, but where a comment says otherwise.
#[derive(Clone, Deserialize, Serialize)]
pub struct Measures {
    pub picking: f64,
    pub pouring: f64,
    pub both: f64,
    /// The mean share of the poured balls, over the episodes in which any was poured.
    pub balls_in_bowl: f64,
    pub right_amount: f64,
    /// Shares of the commands.
    pub right_target: f64,
    pub asked: f64,
    /// Pouring, by the features that its command named, and by the amount.
    pub by_features: BTreeMap<String, Rate>,
    pub by_amount: BTreeMap<String, Rate>,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Rate {
    pub episodes: usize,
    pub successes: usize,
}

/// Of sentences alone, with the objects known.
#[derive(Serialize)]
pub struct LanguageScores {
    pub held_out: Scores,
    pub generated: Scores,
}

impl LanguageScores {
    pub fn of(policy: &PourPolicy, first: Seed, generated: usize) -> Result<Self> {
        let (grounding, encoder) = (policy.grounding(), ENCODER.get()?);
        Ok(Self {
            held_out: score_held_out(grounding, encoder),
            generated: score_generated(grounding, encoder, first, generated),
        })
    }
}

impl EpisodeMeasures {
    /// Of the scripted user's episode that has just ended in `app`.
    pub(crate) fn of(app: &App, task: &Task) -> Self {
        let (conversation, state, commands) =
            (app.world().resource::<Conversation>(), app.state(), &app.episode().commands);
        let pour = commands.get(1).and_then(|given| given.goal.as_ref());
        let counts = pour.map(|goal| goal.poured(&task.scene, state)).unwrap_or_default();
        Self {
            commands: commands.iter().map(|given| given.text.clone()).collect(),
            picked: conversation.done.first() == Some(&true),
            poured: pour.is_some_and(|goal| goal.is_met(&task.scene, state)),
            amount: Errand::of(app.episode().seed).amount,
            poured_fraction: counts.share(),
            in_bowl_fraction: counts.share_in_target(),
            right_targets: conversation.right_targets,
            questions: commands.iter().filter(|given| given.intent.is_none()).count(),
            named: conversation.named.to_string(),
            pushes_m: conversation.pushes_m.clone(),
        }
    }

    /// The first step that went wrong, or else the last.
    pub(crate) fn stage(&self) -> &'static str {
        if self.picked { "pour" } else { "pick" }
    }
}

impl Measures {
    pub(crate) fn of(episodes: &[&EpisodeMeasures]) -> Self {
        let total =
            |value: fn(&EpisodeMeasures) -> f64| episodes.iter().map(|episode| value(episode)).sum::<f64>();
        let (count, commands) = (episodes.len() as f64, total(|episode| episode.commands.len() as f64));
        let pouring_by = |key: fn(&EpisodeMeasures) -> String| {
            let mut rates = BTreeMap::<_, Rate>::new();
            for episode in episodes {
                let rate = rates.entry(key(episode)).or_default();
                (rate.episodes, rate.successes) =
                    (rate.episodes + 1, rate.successes + usize::from(episode.poured));
            }
            rates
        };
        Self {
            picking: total(|episode| episode.picked.into()) / count,
            pouring: total(|episode| episode.poured.into()) / count,
            both: total(|episode| (episode.picked && episode.poured).into()) / count,
            balls_in_bowl: total(|episode| episode.in_bowl_fraction)
                / total(|episode| (episode.poured_fraction > 0.0).into()).max(1.0),
            right_amount: total(|episode| episode.amount.shares().contains(&episode.poured_fraction).into())
                / count,
            right_target: total(|episode| episode.right_targets as f64) / commands,
            asked: total(|episode| episode.questions as f64) / commands,
            by_features: pouring_by(|episode| episode.named.clone()),
            by_amount: pouring_by(|episode| format!("{:?}", episode.amount).to_lowercase()),
        }
    }

    /// Each measure's name and figure, for a terminal or a report.
    pub fn rows(&self) -> Vec<(&'static str, String)> {
        let rates = |rates: &BTreeMap<String, Rate>| {
            let each = rates
                .iter()
                .map(|(name, Rate { episodes, successes })| format!("{name} {successes}/{episodes}"));
            each.collect::<Vec<_>>().join(", ")
        };
        vec![
            ("Picking", percent(self.picking)),
            ("Pouring", percent(self.pouring)),
            ("Both", percent(self.both)),
            ("Poured balls in the bowl", percent(self.balls_in_bowl)),
            ("Right amount", percent(self.right_amount)),
            ("Right target", percent(self.right_target)),
            ("Asked instead", percent(self.asked)),
            ("Pouring by amount", rates(&self.by_amount)),
            ("Pouring by features named", rates(&self.by_features)),
        ]
    }
}
