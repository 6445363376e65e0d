use std::{path::PathBuf, sync::Arc};

use clap::{Args, Subcommand};
use serde_json::json;
use tutelage_core::{Result, files, task::Task};
use tutelage_rounds::{
    claim_default_folder,
    study::{dialogue, thresholds},
};

use super::up_to;
use crate::output::{Output, percent, rate_with_interval};

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    name: Name,
    /// bottles, or a task file with a [show] table
    #[arg(long, global = true, default_value = "bottles")]
    task: String,
}

#[derive(Subcommand)]
enum Name {
    /// iLearnRobot's three rounds and its ablation, with scripted users
    Dialogue {
        /// A new folder for the report and the memory [default: a new one under runs/]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        /// Decides every scene and wording
        #[arg(long, value_name = "S", default_value_t = 0)]
        seed: u32,
        /// How many in each round
        #[arg(long, value_name = "N", default_value_t = 150, value_parser = up_to::<usize>(15, 10_000))]
        dialogues: usize,
    },
    /// Calibrate retrieval's two thresholds
    Thresholds {
        /// How many views of the objects
        #[arg(long, value_name = "N", default_value_t = 300, value_parser = up_to::<usize>(10, 10_000))]
        views: usize,
    },
}

impl Arguments {
    pub fn execute(self) -> Result<Output> {
        let task = Arc::new(Task::open(&self.task)?);
        match self.name {
            Name::Dialogue { out, seed, dialogues } => {
                out.as_deref()
                    .map_or(Ok(()), |out| files::require_new(&out.components().collect::<PathBuf>()))?;
                let out = out.map_or_else(|| claim_default_folder("study-dialogue"), Ok)?;
                let study = dialogue::run(&task, &out, seed, dialogues)?;
                let line = |round: &dialogue::Round| {
                    format!(
                        "{}: {}; the paper has {}",
                        round.name,
                        rate_with_interval(round.accuracy, round.ci95),
                        percent(round.paper)
                    )
                };
                let (report, mut result) = (out.join("report.html"), json!(study));
                result["report"] = json!(report);
                let closing = [study.wrong_memory.sentence(), format!("Report: {}", report.display())];
                Output::new(result, study.rounds.iter().map(line).chain(closing).collect())
            }
            Name::Thresholds { views } => {
                let found = thresholds::run(&task, views)?;
                let lines = [("Image", &found.image), ("Question", &found.question)].map(|(name, own)| {
                    format!(
                        "{name}: threshold {:.4}, which a right event passes for {} of probes",
                        own.threshold,
                        percent(own.recall)
                    )
                });
                Output::new(&found, lines.into())
            }
        }
    }
}
