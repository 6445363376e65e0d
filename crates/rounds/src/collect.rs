//! Episodes that are stored: demonstrations, and deployment under the scripted operator.

use std::{collections::BTreeSet, ops::ControlFlow, path::Path, sync::Arc};

use bevy::app::App;
use serde::{Deserialize, Serialize};
use tutelage_core::{
    Error, Result,
    episode::{Control, Episode},
    seed::Stream,
    start::Start,
    step::Stepping,
    task::Task,
};
use tutelage_memory::{Header, Memory, Recording, Store, read_each};
use tutelage_sim::CONTROLLER;

use crate::{
    RunRecord, calls,
    driver::{Driver, Help},
    outside, progress,
    shard::Shard,
    workers,
};

/// After this many failed demonstrations in a row, the task is taken to be beyond the expert.
const MAX_FAILURES_IN_A_ROW: usize = 50;

pub struct Collector<'a> {
    pub task: &'a Arc<Task>,
    pub store: &'a Store,
    pub jobs: usize,
}

/// Collection ends at whichever of these comes first.
#[derive(Clone, Copy)]
pub struct Quota {
    pub episodes: usize,
    /// Demonstrated, or in takeovers.
    pub operator_steps: usize,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Totals {
    pub episodes: usize,
    pub successes: usize,
    pub steps: usize,
    pub demonstration_steps: usize,
    pub intervention_steps: usize,
    pub takeovers: usize,
}

impl Quota {
    pub fn of(episodes: usize) -> Self {
        Self { episodes, operator_steps: usize::MAX }
    }
}

impl Totals {
    pub fn of<'a>(episodes: impl IntoIterator<Item = &'a Episode>) -> Self {
        let mut totals = Self::default();
        episodes.into_iter().for_each(|episode| totals.add(episode));
        totals
    }

    pub fn add(&mut self, episode: &Episode) {
        self.episodes += 1;
        self.successes += usize::from(episode.succeeded());
        self.steps += episode.steps();
        self.demonstration_steps += episode.steps_under(Control::Demonstration);
        self.intervention_steps += episode.steps_under(Control::Intervention);
        self.takeovers += episode.takeovers();
    }

    pub fn operator_steps(&self) -> usize {
        self.demonstration_steps + self.intervention_steps
    }

    fn fill(&self, quota: Quota) -> bool {
        self.episodes >= quota.episodes || self.operator_steps() >= quota.operator_steps
    }
}

/// A folder to add episodes to. More episodes would change what an unfinished run comes to.
pub fn open_to_add(folder: &Path) -> Result<Store> {
    let store = Store::open(folder)?;
    if RunRecord::read(folder)?.is_some_and(|run| run.rounds.len() <= run.recipe.rounds) {
        let problem = "holds an unfinished run; resume it first, or choose another --out";
        return Err(Error::input(folder.display(), problem));
    }
    Ok(store)
}

/// Hands over the episodes in a folder, which must all be sound and of this task.
pub fn read_for(task: &Task, folder: &Path, take: impl FnMut(Recording)) -> Result<()> {
    let matches =
        read_each(folder, take)?.map(|header| header.check_matches(&Header::new(task, CONTROLLER, 0)));
    matches.unwrap_or(Ok(())).map_err(|problem| Error::input(folder.display(), problem))
}

/// What the task's recipe keeps of a folder's episodes.
pub fn remember(task: &Task, folder: &Path) -> Result<Memory> {
    let mut memory = Memory::new(&task.recipe);
    read_for(task, folder, |recording| memory.admit(recording)).map(|()| memory)
}

pub fn free_numbers(
    task: &Task,
    store: &Store,
    first: u64,
) -> Result<impl Iterator<Item = u64> + Clone + Send + use<>> {
    let mut taken = BTreeSet::new();
    read_for(task, store.folder(), |recording| _ = taken.insert(recording.episode.seed.number))?;
    Ok((first..).filter(move |number| !taken.contains(number)))
}

pub fn check_operator(task: &Task, driver: &Driver) -> Result<()> {
    let problem = "has no scripted operator; leave out --policy, or take over yourself in `tutelage window`";
    let is_served = task.pour.is_none() || matches!(driver, Driver::Expert);
    is_served.ok_or_else(|| Error::input(&task.source.name, problem))
}

/// The episode of this number in the collection stream.
pub fn record(app: &mut App, task: &Task, number: u64) -> Result<Episode> {
    app.reset(Start::draw(task, Stream::Collection.seed(number)));
    let episode = app.finish_episode();
    outside::check(app.world_mut()).map(|()| episode)
}

impl Collector<'_> {
    /// Adds `episodes` new episodes, numbered from `first` on but for the numbers already stored.
    pub fn add(&self, driver: &Driver, first: u64, episodes: usize) -> Result<Totals> {
        check_operator(self.task, driver)?;
        let numbers = free_numbers(self.task, self.store, first)?;
        self.collect(driver, numbers, 0, Quota::of(episodes), Totals::default(), drop)
    }

    /// Brings the folder up to its share of `episodes`, so that a shard that was killed can be run again.
    pub fn fill_shard(&self, driver: &Driver, first: u64, episodes: usize, shard: Shard) -> Result<Totals> {
        check_operator(self.task, driver)?;
        let (mut totals, mut next) = (Totals::default(), first);
        read_for(self.task, self.store.folder(), |Recording { episode, .. }| {
            totals.add(&episode);
            next = next.max(episode.seed.number + 1);
        })?;
        let numbers = shard.of(first..).skip_while(move |&number| number < next);
        self.collect(driver, numbers, 0, Quota::of(shard.share(episodes)), totals, drop)
    }

    /// Records until `totals` fills the quota, and hands over each episode once it is on disk.
    ///
    /// As in the paper, a failed demonstration is not kept.
    pub(crate) fn collect(
        &self,
        driver: &Driver,
        numbers: impl Iterator<Item = u64> + Clone + Send,
        round: usize,
        quota: Quota,
        mut totals: Totals,
        mut saved: impl FnMut(Recording),
    ) -> Result<Totals> {
        if totals.fill(quota) {
            return Ok(totals);
        }
        let demonstrating = matches!(driver, Driver::Expert);
        let is_on_call = self.task.recipe.on_call && !demonstrating;
        let monitor =
            is_on_call.then(|| calls::calibrate(self.task, driver, self.jobs)).transpose()?.flatten();
        if is_on_call && monitor.is_none() {
            progress::note(
                "  the policy succeeds too rarely to know when to call, so the operator watches throughout",
            );
        }
        let bar = progress::bar(if demonstrating { "demonstrations" } else { "deployment" }, quota.episodes);
        let header = Header::new(self.task, CONTROLLER, round);
        let new_worker = || {
            let mut app = driver.app(self.task, monitor.as_ref().map_or(Help::Operator, Help::OnCall));
            move |number| record(&mut app, self.task, number)
        };
        let mut failures_in_a_row = 0;
        workers::in_order(numbers, self.jobs, new_worker, |episode| {
            let episode = episode?;
            if demonstrating && !episode.succeeded() {
                failures_in_a_row += 1;
                return if failures_in_a_row < MAX_FAILURES_IN_A_ROW {
                    Ok(ControlFlow::Continue(()))
                } else {
                    Err(self.beyond_the_expert())
                };
            }
            failures_in_a_row = 0;
            let recording = Recording { header: header.clone(), episode };
            self.store.add(&recording)?;
            totals.add(&recording.episode);
            saved(recording);
            bar.set_position(totals.episodes as u64);
            Ok(if totals.fill(quota) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(totals)
    }

    fn beyond_the_expert(&self) -> Error {
        let name = &self.task.source.name;
        Error::Failed(format!(
            "the scripted expert failed {MAX_FAILURES_IN_A_ROW} times in a row; `tutelage eval {name} --policy expert` shows where"
        ))
    }
}
