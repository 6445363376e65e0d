use std::{collections::BTreeMap, path::PathBuf, sync::Arc, time::Instant};

use clap::Args;
use tutelage_bridge::{Need, Needs};
use tutelage_camera::CameraPlugin;
use tutelage_core::{Error, Result, counted, files, task::Task};
use tutelage_language::Scores;
use tutelage_rounds::{
    calls::{CallScores, Caught},
    driver::{Driver, Help},
    evaluate::{Evaluation, Evaluator},
    frames, junit,
    pour::{Hardships, LanguageScores, Measures},
    shard::{Shard, Ticket},
};

use super::{Backend, KeysFile, Sharding, Trial, open_cell};
use crate::output::{Output, percent, rate_with_interval};

#[derive(Args)]
pub struct Arguments {
    /// A shipped task's name, or a task file
    task: String,
    /// expert, random, pretrained, pretrained-image, a checkpoint, or ws://HOST:PORT
    #[arg(long)]
    policy: String,
    #[command(flatten)]
    keys: KeysFile,
    #[command(flatten)]
    trial: Trial,
    #[command(flatten)]
    gate: Gate,
    /// Save a GIF of each of the first 10 failed episodes in this folder
    #[arg(long, value_name = "DIR", conflicts_with = "robot")]
    videos: Option<PathBuf>,
    #[command(flatten)]
    sharding: Sharding,
    /// Draw the scene's cameras at every step
    #[arg(long)]
    cameras: bool,
    /// Save the first episode's colour, depth and part images in a new folder; implies --cameras
    #[arg(long, value_name = "DIR")]
    frames: Option<PathBuf>,
    /// Also measure how well the policy knows when to call for help
    #[arg(long, conflicts_with = "shard")]
    monitor: bool,
    /// In a pouring task, light each scene with two lights of random colours
    #[arg(long)]
    coloured_light: bool,
    /// In a pouring task, push the tool 5 cm off its path during each command
    #[arg(long)]
    push: bool,
    #[command(flatten)]
    backend: Backend,
}

/// What a CI job makes of an evaluation.
#[derive(Args)]
pub struct Gate {
    /// Exit with status 1 if the success rate is below this share, such as 0.95
    #[arg(long, value_name = "R", value_parser = share)]
    min_success: Option<f64>,
    /// Write a JUnit XML report, with a test for each episode
    #[arg(long, value_name = "FILE.xml", value_parser = xml_path)]
    junit: Option<PathBuf>,
}

impl Gate {
    pub fn is_set(&self) -> bool {
        self.min_success.is_some() || self.junit.is_some()
    }

    /// Writes any report, and tells why the evaluation fails, if it does.
    pub fn judge(&self, result: &Evaluation) -> Result<Option<String>> {
        self.junit
            .iter()
            .try_for_each(|path| files::replace(path, junit::report(result, self.min_success).as_bytes()))?;
        let missed = self.min_success.filter(|&least| result.success_rate < least);
        Ok(missed.map(|least| {
            format!("success of {} is below --min-success {least}", percent(result.success_rate))
        }))
    }
}

/// A report replaces the last one, and must never replace anything else.
fn xml_path(text: &str) -> Result<PathBuf, &'static str> {
    Some(PathBuf::from(text))
        .filter(|path| files::has_extension(path, "xml"))
        .ok_or("choose a name that ends in .xml")
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("give a share from 0 to 1, such as 0.95")
}

impl Arguments {
    pub fn execute(self) -> Result<Output> {
        let task = Arc::new(Task::open_for_work(&self.task)?);
        if task.pour.is_none() && (self.coloured_light || self.push) {
            return Err(Error::Input(
                "--coloured-light and --push are for pouring tasks; leave them out".into(),
            ));
        }
        let hardships = Hardships { coloured_light: self.coloured_light, push: self.push };
        let driver = Driver::open(&self.keys.join(&self.policy)?, &task)?;
        let real = self.backend.real()?;
        if real.is_some() && (self.cameras || self.frames.is_some() || self.monitor) {
            return Err(Error::Input(
                "--cameras, --frames and --monitor are for the simulator; leave them out".into(),
            ));
        }
        // Nothing is recorded, so pictures are taken only for a policy that needs them.
        let needs = driver.needs(Help::None);
        let needs = Needs { cameras: if needs.cameras == Need::Yes { Need::Yes } else { Need::No }, ..needs };
        let cell = real.map(|real| open_cell(real, &task, needs)).transpose()?;
        let cameras =
            (self.cameras || self.frames.is_some()).then(|| CameraPlugin::new(&task)).transpose()?;
        let (shard, videos) = (self.sharding.shard.unwrap_or(Shard::WHOLE), self.videos.as_deref());
        let evaluator = Evaluator {
            cameras,
            hardships,
            shard,
            videos,
            ..self.trial.evaluator(&task, std::slice::from_ref(&driver))
        };
        let ticket = self.sharding.shard.map(|_| Ticket::for_evaluation(&evaluator, &driver)).transpose()?;
        if let (Some(folder), Some(cameras)) = (&self.frames, &evaluator.cameras) {
            files::require_new(folder)?;
            frames::save(&task, &driver, cameras, evaluator.first, folder)?;
        }
        let calls = self.monitor.then(|| evaluator.score_calls(&driver)).transpose()?;
        let started = Instant::now();
        let result = match &cell {
            Some(cell) => cell.evaluate(&driver, evaluator.first, evaluator.episodes)?,
            None => evaluator.evaluate(&driver, Help::None, "evaluation")?,
        };
        if self.backend.dry_run {
            return dry_run(&result);
        }
        let steps_per_s = result.control_steps as f64 / started.elapsed().as_secs_f64();

        let mut lines = summary(&result);
        let scores = |policy: &Arc<_>| LanguageScores::of(policy, evaluator.first, 4 * evaluator.episodes);
        let language = driver.language_policy().map(scores).transpose()?;
        if let Some(LanguageScores { held_out, generated }) = &language {
            lines.extend([scores_line("Held-out", held_out), scores_line("Generated", generated)]);
        }
        lines.extend(calls.iter().flat_map(call_lines));
        if cell.is_some() {
            lines.push(format!("Stopped by the operator or a guard: {}", result.stopped));
        } else {
            lines.push(format!("Physics faults: {}", result.physics_faults));
            // Filming takes longer than simulating.
            let rate =
                if videos.is_some() { String::new() } else { format!(" at {steps_per_s:.0} a second") };
            lines.push(format!("Control steps: {}{rate}", result.control_steps));
        }
        if !result.cameras.is_empty() {
            lines.push(format!("Cameras: {}, at {} px", result.cameras.join(", "), task.image_px));
        }
        lines.extend(self.frames.map(|folder| format!("Frames: {}", folder.display())));
        lines.push(format!("Digest: {}", result.digest));
        let filmed = result.results.iter().filter(|result| result.video.is_some()).count();
        lines.extend(
            videos.filter(|_| filmed > 0).map(|folder| {
                format!("Videos of {}: {}", counted(filmed, "failed episode"), folder.display())
            }),
        );
        let failure = self.gate.judge(&result)?.or(cell.and(cut_short(result.episodes, evaluator.episodes)));
        let mut result = serde_json::json!(result);
        ticket.iter().for_each(|ticket| ticket.stamp(&mut result));
        if let Some(language) = language {
            result["language"] = serde_json::json!(language);
        }
        if let Some(calls) = calls {
            result["calls"] = serde_json::json!(calls);
        }
        Ok(Output::new(result, lines)?.failing_if(failure))
    }
}

pub fn summary(result: &Evaluation) -> Vec<String> {
    let rate = rate_with_interval(result.success_rate, result.ci95);
    let mut lines = vec![format!("{} of {} episodes succeeded: {rate}", result.successes, result.episodes)];
    lines.extend(
        result.pouring.iter().flat_map(Measures::rows).map(|(name, figure)| format!("{name}: {figure}")),
    );
    lines.extend(counts("Failures by stage reached", &result.failed_stages));
    lines.extend(counts("Failures by unmet term", &result.unmet_terms));
    lines
}

pub fn dry_run(result: &Evaluation) -> Result<Output> {
    let line = format!("A dry run of {} steps. Nothing was sent.", result.control_steps);
    Output::new(serde_json::json!({ "dry_run": true, "control_steps": result.control_steps }), vec![line])
}

pub fn cut_short(done: usize, wanted: usize) -> Option<String> {
    (done < wanted).then(|| format!("the operator quit after {done} of {wanted} episodes"))
}

fn call_lines(scores: &CallScores) -> Vec<String> {
    let caught = |who: &str, Caught { in_time, ci95, mean_delay_s }: &Caught| {
        format!(
            "{who} caught {} of {} failures within 3 s, after {mean_delay_s:.1} s on average",
            rate_with_interval(*in_time, *ci95),
            scores.failures
        )
    };
    let catches = [
        caught("The monitor", &scores.monitor),
        caught(&format!("A timer of {:.1} s", scores.timer_s), &scores.timer),
    ];
    let false_calls = format!(
        "The monitor called in {} of the episodes that succeeded",
        rate_with_interval(scores.false_calls, scores.false_calls_ci95)
    );
    catches.into_iter().filter(|_| scores.failures > 0).chain([false_calls]).collect()
}

fn scores_line(kind: &str, scores: &Scores) -> String {
    let [target, order, asked, asked_rightly] =
        [scores.right_target, scores.right_order, scores.asked_when_clear, scores.asked_when_unclear]
            .map(percent);
    let (clear, unclear) = (scores.clear, scores.unclear);
    format!(
        "{kind} sentences: of {clear} clear, right target {target}, whole order {order}, asked {asked}; of {unclear} unclear, asked {asked_rightly}"
    )
}

fn counts(heading: &str, counts: &BTreeMap<String, usize>) -> Option<String> {
    let entries: Vec<_> = counts.iter().map(|(name, count)| format!("{name} {count}")).collect();
    (!entries.is_empty()).then(|| format!("{heading}: {}", entries.join(", ")))
}
