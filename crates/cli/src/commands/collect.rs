use std::{path::PathBuf, sync::Arc};

use clap::Args;
use tutelage_core::{Error, Result, task::Task};
use tutelage_memory::Store;
use tutelage_rounds::{RunRecord, collect::Collector, driver::Driver};

use super::{FirstSeed, Jobs, MAX_EPISODES, inspect::totals_line, up_to};
use crate::output::Output;

#[derive(Args)]
pub struct Arguments {
    /// A shipped task's name, or a task file
    task: String,
    /// The folder to add the episodes to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How many episodes to add [default: the task's number of demonstrations]
    #[arg(long, value_name = "N", value_parser = up_to::<usize>(1, MAX_EPISODES))]
    episodes: Option<usize>,
    #[command(flatten)]
    first: FirstSeed,
    /// Who works while the scripted operator watches; the expert demonstrates instead
    #[arg(long, default_value = "expert")]
    policy: String,
    #[command(flatten)]
    jobs: Jobs,
}

impl Arguments {
    pub fn execute(self) -> Result<Output> {
        let task = Arc::new(Task::open(&self.task)?);
        let driver = Driver::open(&self.policy, &task)?;
        let store = Store::open(&self.out)?;
        if RunRecord::read(&self.out)?.is_some_and(|run| run.rounds.len() <= run.recipe.rounds) {
            return Err(Error::input(
                self.out.display(),
                "holds an unfinished run; resume it first, or choose another --out",
            ));
        }
        let collector = Collector { task: &task, store: &store, jobs: self.jobs.count() };
        let totals = collector.add(&driver, self.first.seed, self.episodes.unwrap_or(task.recipe.demos))?;
        Output::new(totals, vec![format!("Saved in {}: {}", self.out.display(), totals_line(&totals))])
    }
}
