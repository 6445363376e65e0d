use std::{path::PathBuf, sync::Arc};

use clap::Args;
use serde_json::json;
use tutelage_core::{Error, Result, files, recipe::Recipe, seed::Stream, task::Task};
use tutelage_learn::{Checkpoint, Description, Method, Trainer};
use tutelage_memory::{Header, read_all};
use tutelage_rounds::{
    driver::open_policy,
    train::{train_and_save, untrained},
};
use tutelage_sim::CONTROLLER;

use super::{Settings, no_episodes};
use crate::output::Output;

#[derive(Args)]
pub struct Arguments {
    /// A folder of episodes, from `collect` or `run`
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The checkpoint to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// How steps are weighted: sirius, iwr or bc
    #[arg(long, default_value = "sirius")]
    method: Method,
    /// The kind of network
    #[arg(long, default_value = "mlp", value_parser = ["mlp"], ignore_case = true)]
    model: String,
    /// Carry on from this policy, keeping its model: pretrained, or a checkpoint
    #[arg(long, value_name = "POLICY")]
    from: Option<String>,
    /// Decides the initial weights and the batches
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    settings: Settings,
}

/// The settings that a checkpoint fixes.
const MODEL_SETTINGS: [&str; 5] = ["relations", "width", "layers", "chunk", "execute"];

impl Arguments {
    pub fn execute(self) -> Result<Output> {
        files::require_new(&self.out)?;
        let recordings = read_all(&self.folder)?;
        let header = &recordings.last().ok_or_else(|| no_episodes(&self.folder))?.header;
        let mut task = Task::from_definition(&header.definition)?;
        header
            .check_matches(&Header::new(&task, CONTROLLER, 0))
            .map_err(|problem| Error::input(self.folder.display(), problem))?;
        let earlier = self.from.as_deref().map(|name| open_policy(name, &task)).transpose()?;
        match &earlier {
            Some(Checkpoint::State(policy)) => {
                let Description { width, layers, chunk, execute, .. } = policy.description;
                task.recipe = Recipe { width, layers, chunk, execute, ..task.recipe };
            }
            Some(Checkpoint::Language(policy)) => task.recipe.width = policy.description.width,
            None => {}
        }
        let unset = json!(task.recipe);
        let task = Arc::new(task.with_settings(&self.settings.settings)?);
        if let Some(key) =
            MODEL_SETTINGS.iter().find(|&&key| earlier.is_some() && json!(task.recipe)[key] != unset[key])
        {
            return Err(Error::Input(format!(
                "--from keeps its policy's {key}; leave out either it or --set {key}"
            )));
        }
        let seed = Stream::Training.seed(self.seed);
        let policy = earlier.unwrap_or_else(|| untrained(&task, seed));
        let curves = self.out.with_added_extension("tensorboard");
        let trainer = Trainer { recipe: &task.recipe, method: self.method, seed };
        train_and_save(&trainer, &task, &policy, &recordings, &self.out, &curves, drop)?;
        let lines = vec![
            format!("Trained for {} updates on {} episodes", task.recipe.updates, recordings.len()),
            format!("Policy: {}", self.out.display()),
            format!("TensorBoard curves: {}", curves.display()),
        ];
        Output::new(
            json!({ "policy": self.out.to_string_lossy(), "episodes": recordings.len(), "tensorboard": curves.to_string_lossy() }),
            lines,
        )
    }
}
