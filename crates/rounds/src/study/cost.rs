//! How long a study will take, from a short trial of each kind of work on this machine.

use std::{iter::Sum, ops::Add, time::Instant};

use tutelage_core::{Result, recipe::Recipe, seed::Stream, start::Start, step::Stepping};
use tutelage_learn::{Method, Model, Trainer};
use tutelage_memory::{Header, Memory, Recording};
use tutelage_sim::CONTROLLER;

use super::Lab;
use crate::{
    driver::{Driver, Help},
    train::{train, untrained},
};

/// The trial training grows until it takes this long.
const TRIAL_S: f64 = 0.3;

#[derive(Clone, Copy, Default)]
pub(super) struct Work {
    updates: usize,
    episodes: usize,
}

impl Add for Work {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { updates: self.updates + other.updates, episodes: self.episodes + other.episodes }
    }
}

impl Sum for Work {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Self::add)
    }
}

impl Lab {
    /// `deployed` is how many episodes a round records, if it records its own.
    pub(super) fn work_of_rounds(&self, rounds: usize, method: Method, deployed: Option<usize>) -> Work {
        let Recipe { updates, selection_episodes, eval_episodes, .. } = self.task.recipe;
        let episodes =
            selection_episodes + eval_episodes + deployed.map_or_default(|episodes| episodes + eval_episodes);
        // A critic is three small networks.
        Work {
            updates: rounds * updates * if method == Method::Iql { 3 } else { 1 },
            episodes: rounds * episodes,
        }
    }

    pub(super) fn work_of_trial(&self, seed: u32, name: &str, updates: usize) -> Work {
        if self.trial_path(seed, name).exists() {
            Work::default()
        } else {
            Work { updates, episodes: self.task.recipe.eval_episodes }
        }
    }

    pub(super) fn seconds_for(&self, work: Work) -> Result<f64> {
        let (task, seed) = (&self.task, Stream::Training.seed(0));
        let play = |driver: &Driver| {
            let (mut app, started) = (driver.app(task, Help::None), Instant::now());
            app.reset(Start::draw(task, seed));
            let episode = app.finish_episode();
            (started.elapsed().as_secs_f64() / episode.steps() as f64, episode)
        };
        let (expert_step_s, episode) = play(&Driver::Expert);
        // A policy that is still learning takes somewhere between the expert's time and all that there is.
        let steps = (2 * episode.steps() + task.horizon) as f64 / 3.0;
        let mut memory = Memory::new(&task.recipe);
        memory.admit(Recording { header: Header::new(task, CONTROLLER, 0), episode });

        let (policy, mut updates) = (untrained(task, self.model, seed), 1);
        let update_s = loop {
            let tracker_updates = (updates * task.recipe.tracker_updates).div_ceil(task.recipe.updates);
            let (recipe, started) =
                (Recipe { updates, tracker_updates, ..task.recipe.clone() }, Instant::now());
            train(
                &Trainer { recipe: &recipe, method: Method::Bc, seed, device: self.device },
                task,
                &policy,
                &memory,
                drop,
            )?;
            if started.elapsed().as_secs_f64() > TRIAL_S * if self.model == Model::Mlp { 1.0 } else { 10.0 } {
                break started.elapsed().as_secs_f64() / updates as f64;
            }
            updates *= 3;
        };
        let step_s = play(&Driver::Learned(policy)).0.max(expert_step_s);
        let trainings_at_once = if self.model == Model::Mlp { self.jobs.min(self.seeds.len()) } else { 1 };
        Ok(work.updates as f64 * update_s / trainings_at_once as f64
            + work.episodes as f64 * steps * step_s / self.jobs as f64)
    }
}
