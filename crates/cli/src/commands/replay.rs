use std::{ops::ControlFlow, path::PathBuf};

use clap::Args;
use serde_json::json;
use tutelage_core::Result;
use tutelage_rounds::{
    progress,
    replay::{Replay, replay},
    workers,
};

use super::{Jobs, episode_files, no_episodes};
use crate::output::Output;

#[derive(Args)]
pub struct Arguments {
    /// An episode, or a folder of them
    path: PathBuf,
    #[command(flatten)]
    jobs: Jobs,
}

impl Arguments {
    pub fn execute(self) -> Result<Output> {
        let paths = episode_files(&self.path)?;
        if paths.is_empty() {
            return Err(no_episodes(&self.path));
        }
        let bar = progress::bar("replay", paths.len());
        let mut replays = Vec::new();
        workers::in_order(
            paths.iter().map(PathBuf::as_path),
            self.jobs.count(),
            || replay,
            |result| {
                replays.push(result?);
                bar.inc(1);
                Ok(ControlFlow::Continue(()))
            },
        )?;
        Output::new(json!({ "episodes": replays }), replays.iter().map(line).collect())
    }
}

fn line(replay: &Replay) -> String {
    let agreement = match replay.first_difference {
        None => "identical bit for bit".into(),
        Some(step) => {
            format!("differs from step {step}, tool error {:.2} mm RMS", 1000.0 * replay.tool_rmse_m)
        }
    };
    format!(
        "{}: {} in {} steps, {agreement}",
        replay.name,
        if replay.success { "success" } else { "no success" },
        replay.steps
    )
}
