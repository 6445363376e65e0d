use std::{path::PathBuf, sync::Arc};

use clap::Args;
use tutelage_core::{Result, task::Task};
use tutelage_rounds::{
    collect::{Collector, open_to_add},
    driver::Driver,
};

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
    /// The operator looks only when the policy calls for help
    #[arg(long, requires = "policy")]
    on_call: bool,
    #[command(flatten)]
    jobs: Jobs,
}

impl Arguments {
    pub fn execute(self) -> Result<Output> {
        let mut task = Task::open_for_work(&self.task)?;
        task.recipe.on_call |= self.on_call;
        let task = Arc::new(task);
        let driver = Driver::open(&self.policy, &task)?;
        let store = open_to_add(&self.out)?;
        let collector = Collector { task: &task, store: &store, jobs: self.jobs.count() };
        let totals = collector.add(&driver, self.first.seed, self.episodes.unwrap_or(task.recipe.demos))?;
        Output::new(totals, vec![format!("Saved in {}: {}", self.out.display(), totals_line(&totals))])
    }
}
