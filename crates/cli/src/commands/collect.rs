use std::{path::PathBuf, sync::Arc};

use clap::Args;
use serde_json::json;
use tutelage_core::{Error, Result, task::Task};
use tutelage_rounds::{
    collect::{Collector, open_to_add},
    driver::{Driver, Help},
    shard::Ticket,
};

use super::{
    Backend, FirstSeed, Jobs, KeysFile, MAX_EPISODES, Sharding,
    eval::{cut_short, dry_run},
    inspect::totals_line,
    open_cell, up_to,
};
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
    keys: KeysFile,
    #[command(flatten)]
    sharding: Sharding,
    /// The operator looks only when the policy calls for help
    #[arg(long, requires = "policy")]
    on_call: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    backend: Backend,
}

impl Arguments {
    pub fn execute(self) -> Result<Output> {
        let mut task = Task::open_for_work(&self.task)?;
        task.recipe.on_call |= self.on_call;
        let task = Arc::new(task);
        let driver = Driver::open(&self.keys.join(&self.policy)?, &task)?;
        let (real, episodes) = (self.backend.real()?, self.episodes.unwrap_or(task.recipe.demos));
        if real.is_some() && task.recipe.on_call {
            return Err(Error::Input(
                "on a real robot the scripted operator watches throughout; leave out on-call".into(),
            ));
        }
        let options = json!({ "on_call": task.recipe.on_call });
        let ticket = self
            .sharding
            .shard
            .map(|shard| Ticket::new(shard, &task, &driver, self.first.seed, episodes, options))
            .transpose()?;
        let store = (!self.backend.dry_run).then(|| open_to_add(&self.out)).transpose()?;
        let cell = real.map(|real| open_cell(real, &task, driver.needs(Help::Operator))).transpose()?;
        let totals = match (&cell, &store) {
            (Some(cell), Some(store)) => cell.collect(&driver, store, self.first.seed, episodes)?,
            (Some(cell), None) => return dry_run(&cell.evaluate(&driver, Default::default(), 1)?),
            (None, store) => {
                let store = store.as_ref().expect("only a real robot has a dry run");
                let collector = Collector {
                    task: &task,
                    store,
                    jobs: self.jobs.count_for(std::slice::from_ref(&driver)),
                };
                ticket.iter().try_for_each(|ticket| ticket.claim(store))?;
                match self.sharding.shard {
                    Some(shard) => collector.fill_shard(&driver, self.first.seed, episodes, shard)?,
                    None => collector.add(&driver, self.first.seed, episodes)?,
                }
            }
        };
        let mut result = json!(totals);
        if let Some(ticket) = ticket {
            ticket.stamp(&mut result);
            result["folder"] = json!(self.out.to_string_lossy());
        }
        let line = format!("Saved in {}: {}", self.out.display(), totals_line(&totals));
        Ok(Output::new(result, vec![line])?.failing_if(cell.and(cut_short(totals.episodes, episodes))))
    }
}
