use std::sync::Arc;

use clap::Args;
use serde_json::json;
use tutelage_core::{Result, task::Task};
use tutelage_rounds::{
    driver::{Driver, Help},
    statistics::paired_difference,
};

use super::Trial;
use crate::output::{Output, rate_with_interval};

#[derive(Args)]
pub struct Arguments {
    /// A shipped task's name, or a task file
    task: String,
    /// expert, random, pretrained, pretrained-image, a checkpoint, or ws://HOST:PORT with any #KEYS_FILE
    first_policy: String,
    /// The policy whose success rate is subtracted from the first's
    second_policy: String,
    #[command(flatten)]
    trial: Trial,
}

impl Arguments {
    pub fn execute(self) -> Result<Output> {
        let task = Arc::new(Task::open_for_work(&self.task)?);
        let drivers = [Driver::open(&self.first_policy, &task)?, Driver::open(&self.second_policy, &task)?];
        let evaluator = self.trial.evaluator(&task, &drivers);
        let first = evaluator.evaluate(&drivers[0], Help::None, "first policy")?;
        let second = evaluator.evaluate(&drivers[1], Help::None, "second policy")?;
        let (difference, ci95) =
            paired_difference(first.results.iter().zip(&second.results).map(|(a, b)| (a.success, b.success)));

        let both = [(&self.first_policy, &first), (&self.second_policy, &second)];
        let mut lines = both
            .map(|(name, result)| format!("{name}: {}", rate_with_interval(result.success_rate, result.ci95)))
            .to_vec();
        let [points, low, high] = [difference, ci95[0], ci95[1]].map(|share| 100.0 * share);
        lines.push(format!("First less second: {points:+.1} points (95% interval {low:+.1} to {high:+.1})"));
        lines.push(match (low > 0.0, high < 0.0) {
            (true, _) => "The first is better.".into(),
            (_, true) => "The second is better.".into(),
            _ => format!("{} episodes do not tell them apart.", first.episodes),
        });
        let policies = both.map(|(name, result)| {
            json!({ "policy": name, "successes": result.successes, "success_rate": result.success_rate, "ci95": result.ci95,
                    "physics_faults": result.physics_faults, "digest": result.digest })
        });
        Output::new(
            json!({ "episodes": first.episodes, "difference": difference, "ci95": ci95, "policies": policies }),
            lines,
        )
    }
}
