use std::path::PathBuf;

use clap::Args;
use tutelage_core::{Error, Result, task::Task};
use tutelage_learn::Model;
use tutelage_rounds::{
    Round,
    pour::Measures,
    run::{RunOptions, run},
    train::prepare,
};

use super::{Jobs, Network, Settings, Weighting};
use crate::output::{Output, percent, rate_with_interval};

#[derive(Args)]
pub struct Arguments {
    /// A shipped task's name, or a task file
    task: String,
    /// The run's folder; naming an unfinished run resumes it [default: a new one under runs/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Decides every episode and the training
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u32,
    /// What the policy observes; image makes the compact model the default [default: state]
    #[arg(long, value_parser = ["state", "image"], ignore_case = true)]
    obs: Option<String>,
    #[command(flatten)]
    network: Network,
    #[command(flatten)]
    weighting: Weighting,
    /// How many demonstrations to script, or a folder of recorded ones [default: the task's number]
    #[arg(long, value_name = "N|DIR")]
    demos: Option<String>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    jobs: Jobs,
}

impl Arguments {
    pub fn execute(self) -> Result<Output> {
        let mut settings = self.settings.settings;
        let mut demos_from = None;
        match self.demos {
            Some(count) if count.parse::<i64>().is_ok() => settings.push(format!("demos={count}")),
            folder => demos_from = folder.map(PathBuf::from),
        }
        let task = Task::open_for_work(&self.task)?;
        // A pouring policy always has pixels and its own joints.
        let sees = self.obs.filter(|_| task.pour.is_none()).map(|obs| obs.eq_ignore_ascii_case("image"));
        let model =
            self.network.model.unwrap_or(if sees == Some(true) { Model::Compact } else { Model::Mlp });
        if sees.is_some_and(|sees| sees != model.sees()) {
            let others = if model.sees() { "mlp or bc-rnn" } else { "compact or bc-rnn-image" };
            return Err(Error::Input(format!(
                "--model {model} does not go with that --obs; choose {others}, or leave out --obs"
            )));
        }
        let options = RunOptions {
            out: self.out,
            seed: self.seed,
            demos_from,
            model,
            method: self.weighting.method,
            device: self.network.device,
            jobs: self.jobs.count(),
            ..RunOptions::default()
        };
        let result = run(prepare(task, model, &settings)?, options)?;
        let mut lines = round_lines(&result.rounds);
        lines.push(format!("Policy: {}", result.policy.display()));
        lines.push(format!("Report: {}", result.report.display()));
        Output::new(result, lines)
    }
}

pub fn round_lines(rounds: &[Round]) -> Vec<String> {
    let line = |round: &Round| {
        let (success, ratio) =
            (rate_with_interval(round.success_rate, round.ci95), percent(round.intervention_ratio));
        match &round.pouring {
            Some(Measures { picking, pouring, .. }) => {
                format!("Picking {}, pouring {}, both {success}", percent(*picking), percent(*pouring))
            }
            None => format!("Round {}: success {success}, intervention ratio {ratio}", round.round),
        }
    };
    rounds.iter().map(line).collect()
}
