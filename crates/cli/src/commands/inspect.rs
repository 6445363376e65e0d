use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use clap::Args;
use serde::Serialize;
use tutelage_core::{Error, Result, counted, files::has_extension};
use tutelage_memory::{Recording, read_in_order};
use tutelage_rounds::{Round, RunRecord, collect::Totals, progress};

use super::{episode_files, run::round_lines};
use crate::output::Output;

#[derive(Args)]
pub struct Arguments {
    /// A folder from `run` or `collect`, an episode, or a checkpoint
    path: PathBuf,
}

#[derive(Default, Serialize)]
struct Inspection {
    #[serde(flatten)]
    totals: Totals,
    #[serde(skip)]
    episodes_by_round: BTreeMap<usize, usize>,
    tasks: BTreeSet<String>,
    checkpoints: Vec<Checkpoint>,
    rounds: Vec<Round>,
    damaged: Vec<Damage>,
}

#[derive(Serialize)]
struct Checkpoint {
    path: PathBuf,
    task: String,
    model: String,
    parameters: usize,
    updates: usize,
    layout: String,
}

#[derive(Serialize)]
struct Damage {
    path: PathBuf,
    problem: String,
}

impl Arguments {
    pub fn execute(self) -> Result<Output> {
        let mut inspection = Inspection::default();
        let mut paths = episode_files(&self.path)?;
        for folder in [self.path.clone(), self.path.join("checkpoints")] {
            let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            paths.extend(entries.filter(|path| has_extension(path, "safetensors")).collect::<BTreeSet<_>>());
        }
        let (episodes, others): (Vec<_>, _) =
            paths.into_iter().partition(|path| has_extension(path, "parquet"));
        for (path, read) in progress::bar("verifying", episodes.len()).wrap_iter(read_in_order(&episodes)) {
            match read {
                Ok(recording) => inspection.add_episode(recording),
                Err(error) => {
                    inspection.damaged.push(Damage { path: path.clone(), problem: error.to_string() })
                }
            }
        }
        for path in others {
            let Err(error) = inspection.add_checkpoint(&path) else { continue };
            if !has_extension(&path, "safetensors") {
                return Err(Error::input(
                    path.display(),
                    "is no episode or checkpoint; to validate a task or scene, use `tutelage check`",
                ));
            }
            inspection.damaged.push(Damage { path, problem: error.to_string() });
        }
        if let Err(error) = inspection.add_run(&self.path) {
            inspection.damaged.push(Damage { path: self.path.join("run.json"), problem: error.to_string() });
        }
        let (lines, damaged) = (inspection.lines(), inspection.damaged.len());
        Ok(Output::new(inspection, lines)?
            .failing_if((damaged > 0).then(|| format!("damaged files: {damaged}"))))
    }
}

impl Inspection {
    fn add_episode(&mut self, recording: Recording) {
        self.totals.add(&recording.episode);
        *self.episodes_by_round.entry(recording.header.round).or_default() += 1;
        self.tasks.insert(recording.header.task);
    }

    fn add_run(&mut self, folder: &Path) -> Result<()> {
        let Some(record) = RunRecord::read(folder)? else { return Ok(()) };
        self.rounds.clone_from(&record.rounds);
        record.check_complete(folder, |round| self.episodes_by_round.get(&round).copied().unwrap_or(0))
    }

    fn add_checkpoint(&mut self, path: &Path) -> Result<()> {
        let policy = tutelage_learn::Checkpoint::read(path)?;
        let (parameters, about) = (policy.parameters(), policy.about());
        let layout = about.layout.to_string();
        self.checkpoints.push(Checkpoint {
            path: path.into(),
            task: about.task,
            model: about.model,
            parameters,
            updates: about.updates,
            layout,
        });
        Ok(())
    }

    fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if !self.tasks.is_empty() {
            lines.push(format!(
                "{}: {}",
                Vec::from_iter(self.tasks.iter().cloned()).join(", "),
                totals_line(&self.totals)
            ));
        }
        lines.extend(round_lines(&self.rounds));
        lines.extend(self.checkpoints.iter().map(
            |Checkpoint { path, task, model, parameters, updates, .. }| {
                format!("{}: {model} for {task}, {parameters} parameters, {updates} updates", path.display())
            },
        ));
        lines.extend(self.damaged.iter().map(|damage| damage.problem.clone()));
        if self.damaged.is_empty() {
            lines.push(
                if lines.is_empty() { "No episodes or checkpoints are here." } else { "Nothing is damaged." }
                    .into(),
            );
        }
        lines
    }
}

pub fn totals_line(totals: &Totals) -> String {
    let Totals { episodes, successes, steps, demonstration_steps, intervention_steps, takeovers } = totals;
    let (episodes, takeovers) = (counted(*episodes, "episode"), counted(*takeovers, "takeover"));
    format!(
        "{episodes} ({successes} successful), {steps} steps ({demonstration_steps} demonstrated, {intervention_steps} in {takeovers})"
    )
}
