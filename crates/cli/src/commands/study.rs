use std::{path::PathBuf, sync::Arc};

use clap::{Args, Subcommand};
use serde_json::json;
use tutelage_core::{Result, files, task::Task};
use tutelage_rounds::{
    claim_default_folder,
    progress::note,
    study::{Lab, Plan, dialogue, memory, sirius, thresholds, weights},
};

use super::{Jobs, Network, Settings, up_to};
use crate::output::{Output, percent, rate_with_interval};

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    name: Name,
    /// A shipped task's name, or a task file [default: nut-assembly; bottles for dialogue and thresholds]
    #[arg(long, global = true)]
    task: Option<String>,
}

#[derive(Args)]
struct Experiment {
    /// The study's folder; naming an unfinished study resumes it [default: a new one under runs/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The first seed
    #[arg(long, value_name = "S", default_value_t = 0, value_parser = up_to::<u32>(0, 1 << 31))]
    seed: u32,
    /// How many seeds
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = up_to::<u32>(1, 1000))]
    seeds: u32,
    /// Say how long it would take, and stop
    #[arg(long)]
    estimate: bool,
    #[command(flatten)]
    network: Network,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    jobs: Jobs,
}

#[derive(Subcommand)]
enum Name {
    /// Sirius beside IWR, BC, IQL and more demonstrations, round by round
    Sirius(Experiment),
    /// Each class's weight removed, and the interventions' share swept
    Weights(Experiment),
    /// Five ways of bounding memory, beside keeping everything
    Memory(Experiment),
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
        let (named, shown) =
            (self.task.as_deref(), || Task::open(self.task.as_deref().unwrap_or("bottles")).map(Arc::new));
        match self.name {
            Name::Sirius(experiment) => experiment.execute(sirius::PLAN, named),
            Name::Weights(experiment) => experiment.execute(weights::PLAN, named),
            Name::Memory(experiment) => experiment.execute(memory::PLAN, named),
            Name::Dialogue { out, seed, dialogues } => {
                let task = shown()?;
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
                let found = thresholds::run(&shown()?, views)?;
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

impl Experiment {
    fn execute(self, plan: Plan, task: Option<&str>) -> Result<Output> {
        let (name, task) =
            (format!("study-{}", plan.name), Task::open_for_work(task.unwrap_or("nut-assembly"))?);
        let (model, seeds) = (self.network.model.unwrap_or_default(), self.seed..self.seed + self.seeds);
        let mut lab = Lab::new(plan, task, model, &self.settings.settings, seeds, self.jobs.count())?;
        lab.device = self.network.device;
        if let Some(out) = &self.out {
            lab.folder.clone_from(out);
            lab.check_folder()?;
        }
        let seconds = lab.seconds_left()?;
        let estimate = format!("About {} minutes of work are left", (seconds / 60.0).ceil());
        if self.estimate {
            return Output::new(json!({ "estimate_s": seconds }), vec![estimate]);
        }
        lab.folder = self.out.map_or_else(|| claim_default_folder(&name), Ok)?;
        note(format_args!("{estimate} in {}; give that as --out to resume", lab.folder.display()));
        let findings = lab.run()?;
        Output::new(findings.json, findings.lines)
    }
}
