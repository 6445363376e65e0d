use std::{path::PathBuf, sync::Arc};

use clap::Args;
use serde_json::json;
use tutelage_core::{Error, Result, counted, files, seed::Stream, task::Task};
use tutelage_learn::{Checkpoint, Trainer};
use tutelage_memory::{Header, Recording, episode_paths, read_each};
use tutelage_rounds::{
    collect::remember,
    driver::open_policy,
    train::{prepare, train_and_save, untrained},
};
use tutelage_sim::CONTROLLER;

use super::{Network, Settings, Weighting, no_episodes};
use crate::output::Output;

#[derive(Args)]
pub struct Arguments {
    /// A folder of episodes, from `collect` or `run`
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The checkpoint to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    weighting: Weighting,
    #[command(flatten)]
    network: Network,
    /// Carry on from this policy, keeping its model: pretrained, pretrained-image, or a checkpoint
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
        self.network.device.check()?;
        // The recipe says what memory keeps, and it is itself in the episodes.
        let newest =
            episode_paths(&self.folder)?.into_iter().rev().find_map(|path| Recording::read(&path).ok());
        let header = match newest {
            Some(recording) => recording.header,
            None => read_each(&self.folder, drop)?.ok_or_else(|| no_episodes(&self.folder))?,
        };
        let task = Task::from_definition(&header.definition)?;
        header
            .check_matches(&Header::new(&task, CONTROLLER, 0))
            .map_err(|problem| Error::input(self.folder.display(), problem))?;
        let earlier = self.from.as_deref().map(|name| open_policy(name, &task)).transpose()?;
        let earlier_model = earlier.as_ref().and_then(Checkpoint::model);
        let model = self.network.model.or(earlier_model).unwrap_or_default();
        if let Some(kept) = earlier_model.filter(|&kept| kept != model) {
            return Err(Error::Input(format!(
                "--from keeps its policy's model, {kept}; leave out either it or --model"
            )));
        }
        let mut task = prepare(task, model, &[])?;
        earlier.iter().for_each(|policy| task.recipe = policy.shaping(task.recipe.clone()));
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
        let policy = earlier.unwrap_or_else(|| untrained(&task, model, seed));
        let (memory, curves) = (remember(&task, &self.folder)?, self.out.with_added_extension("tensorboard"));
        let trainer = Trainer {
            recipe: &task.recipe,
            method: self.weighting.method,
            seed,
            device: self.network.device,
        };
        train_and_save(&trainer, &task, &policy, &memory, &self.out, &curves, drop)?;
        let (kept, stored) = (memory.recordings().len(), memory.admitted());
        let of_stored = if kept < stored {
            format!(", which is what memory_cap keeps of {stored}")
        } else {
            String::new()
        };
        let lines = vec![
            format!(
                "Trained for {} updates on {}{of_stored}",
                policy.updates_under(&task.recipe),
                counted(kept, "episode")
            ),
            format!("Policy: {}", self.out.display()),
            format!("TensorBoard curves: {}", curves.display()),
        ];
        Output::new(
            json!({ "policy": self.out.to_string_lossy(), "episodes": kept, "stored_episodes": stored, "tensorboard": curves.to_string_lossy() }),
            lines,
        )
    }
}
