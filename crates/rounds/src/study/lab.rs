//! What Sirius's studies share: a folder that resumes, seeds side by side, and rates pooled over them.
//!
//! A study's folder holds ordinary runs, and a small file for each further policy that was trained and measured.

use std::{
    ops::{ControlFlow, Range},
    path::{Path, PathBuf},
    sync::Arc,
};

use maud::{Html, html};
use serde::{Deserialize, Serialize};
use tutelage_core::{
    Error, Result, files,
    recipe::Recipe,
    seal,
    seed::Stream,
    task::{Definition, Task},
};
use tutelage_learn::{Device, Method, Model, Trainer};
use tutelage_sim::CONTROLLER;

use super::cost::Work;
use crate::{
    Data, Round, RunRecord,
    collect::remember,
    driver::{Driver, Help},
    evaluate::Evaluator,
    percent,
    plot::Point,
    progress::note,
    report::{self, interval},
    run::{EPISODES_PER_SEED, RunOptions, run},
    run_folder::REPORT,
    statistics::wilson,
    train::{prepare, train, untrained},
    workers,
};

const FORMAT: u32 = 1;
const RECORD: &str = "study.json";
const RESULTS: &str = "results.json";
const MAX_RECORD_MEGABYTES: u64 = 64;
/// A task's own number of demonstrations leaves nothing to improve, so a study starts from this share of them.
const DEMOS_SHARE: f64 = 0.06;
const LEAST_DEMOS: usize = 3;

/// One study: how it differs from a plain run, what is left of it, and the doing of it.
pub struct Plan {
    pub name: &'static str,
    pub(super) adapt: fn(Recipe) -> Recipe,
    pub(super) work_left: fn(&Lab, u32) -> Work,
    pub(super) carry_out: fn(&Lab) -> Result<(Findings, Html)>,
}

pub struct Findings {
    pub json: serde_json::Value,
    pub lines: Vec<String>,
}

pub struct Lab {
    plan: Plan,
    pub task: Arc<Task>,
    pub model: Model,
    pub device: Device,
    pub folder: PathBuf,
    pub seeds: Range<u32>,
    pub jobs: usize,
    usual_demos: usize,
}

/// What a resumed study must repeat.
#[derive(Deserialize, Serialize)]
struct Record {
    format: u32,
    study: String,
    controller: String,
    model: Model,
    recipe: Recipe,
    definition: Definition,
}

/// Success over the same number of evaluation episodes for each seed.
#[derive(Clone, Serialize)]
pub(super) struct Pooled {
    pub success_rate: f64,
    pub ci95: [f64; 2],
    pub by_seed: Vec<f64>,
}

impl Pooled {
    pub fn point(&self) -> Option<Point> {
        Some((100.0 * self.success_rate, Some(self.ci95.map(|end| 100.0 * end))))
    }

    pub fn cell(&self) -> Html {
        let seeds: Vec<_> = self.by_seed.iter().map(|rate| format!("{:.0}", 100.0 * rate)).collect();
        html! { td { strong { (percent(self.success_rate)) } br; small.note { (interval(self.ci95)) br; "seeds " (seeds.join(", ")) } } }
    }
}

impl Lab {
    /// Nothing is written until [`Self::run`].
    pub fn new(
        plan: Plan,
        mut task: Task,
        model: Model,
        settings: &[String],
        seeds: Range<u32>,
        jobs: usize,
    ) -> Result<Self> {
        if task.pour.is_some() {
            return Err(Error::input(&task.source.name, "has no scripted operator; study another task"));
        }
        let usual_demos = task.recipe.demos;
        let demos = ((usual_demos as f64 * DEMOS_SHARE).round() as usize).max(LEAST_DEMOS);
        task.recipe = (plan.adapt)(Recipe { demos, selection_episodes: 100, ..task.recipe });
        let task = Arc::new(prepare(task, model, settings)?);
        if task.recipe.rounds == 0 {
            return Err(Error::input(
                "--set rounds=0",
                "a study needs a round of deployment; give 1 or more",
            ));
        }
        Ok(Self { plan, task, model, device: Device::Cpu, folder: PathBuf::new(), seeds, jobs, usual_demos })
    }

    fn record(&self) -> Record {
        let (recipe, definition) = (self.task.recipe.clone(), self.task.definition());
        Record {
            format: FORMAT,
            study: self.plan.name.into(),
            controller: CONTROLLER.into(),
            model: self.model,
            recipe,
            definition,
        }
    }

    /// That the folder is new, or holds this very study.
    pub fn check_folder(&self) -> Result<()> {
        let (path, wrong) =
            (self.folder.join(RECORD), |problem: String| Error::input(self.folder.display(), problem));
        if !path.exists() {
            let is_free =
                self.folder.read_dir().map_or(!self.folder.exists(), |mut entries| entries.next().is_none());
            return if is_free {
                Ok(())
            } else {
                Err(wrong("is in use and holds no study; choose another --out".into()))
            };
        }
        let text = files::read(&path, MAX_RECORD_MEGABYTES)?;
        let earlier: Record = seal::parse_header(&String::from_utf8_lossy(&text), FORMAT).map_err(wrong)?;
        let own = self.record();
        let texts = |record: &Record| {
            [&record.definition.task.text, &record.definition.scene.text, &record.controller]
                .map(String::clone)
        };
        let conflict = (earlier.study != own.study)
            .then(|| format!("`study {}`", earlier.study))
            .or((texts(&earlier) != texts(&own))
                .then(|| format!("another task, or another version of {}", earlier.definition.task.stem())))
            .or((earlier.model != own.model).then(|| format!("--model {}", earlier.model)))
            .or(earlier.recipe.unlike(&own.recipe));
        conflict.map_or(Ok(()), |made| {
            Err(wrong(format!(
                "holds a study made with {made}; repeat that to resume it, or choose another --out"
            )))
        })
    }

    pub fn seconds_left(&self) -> Result<f64> {
        self.seconds_for(self.seeds.clone().map(|seed| (self.plan.work_left)(self, seed)).sum())
    }

    /// Does what is left, and writes the results and the report.
    pub fn run(&self) -> Result<Findings> {
        let json = |value: &serde_json::Value| serde_json::to_vec_pretty(value).expect("it is plain data");
        files::replace(&self.folder.join(RECORD), &json(&serde_json::json!(self.record())))?;
        let (mut findings, body) = (self.plan.carry_out)(self)?;
        let (recipe, seeds) = (&self.task.recipe, format!("{} to {}", self.seeds.start, self.seeds.end - 1));
        let page = html! {
            p.note {
                "Each seed starts from " (recipe.demos) " scripted demonstrations"
                @if recipe.demos < self.usual_demos { ", and not the task's usual " (self.usual_demos) ", after which nothing is left to tell methods apart" }
                ". The operator is scripted too. Success is unassisted, on " (recipe.eval_episodes) " episodes for each of seeds " (seeds)
                ", none used for training or selection. The 95% intervals cover the draw of those episodes; each seed's own figure "
                "shows how much more a new start varies. The paper had people, images and other physics, so its figures are context only."
            }
            (body)
            (report::settings(&[("model", self.model.to_string()), ("controller", CONTROLLER.into())], recipe))
        };
        let report = self.folder.join(REPORT);
        files::replace(
            &report,
            report::page(&format!("study {}: {}", self.plan.name, self.task.name), page).as_bytes(),
        )?;
        files::replace(&self.folder.join(RESULTS), &json(&findings.json))?;
        findings.json["report"] = report.to_string_lossy().into();
        findings.lines.push(format!("Report: {}", report.display()));
        Ok(findings)
    }

    /// One more seed than cores is under way, because training a small network keeps only one busy.
    pub(super) fn for_each_seed<T: Send>(&self, work: impl Fn(u32) -> Result<T> + Sync) -> Result<Vec<T>> {
        let mut results = Vec::new();
        let at_once = if self.model == Model::Mlp { self.jobs + 1 } else { 1 };
        workers::in_order(
            self.seeds.clone(),
            at_once,
            || &work,
            |result| {
                results.push(result?);
                Ok(ControlFlow::Continue(()))
            },
        )?;
        Ok(results)
    }

    pub(super) fn pool(&self, by_seed: impl Iterator<Item = f64>) -> Pooled {
        let by_seed: Vec<_> = by_seed.collect();
        let (success_rate, episodes) = (
            by_seed.iter().sum::<f64>() / by_seed.len() as f64,
            by_seed.len() * self.task.recipe.eval_episodes,
        );
        Pooled {
            success_rate,
            ci95: wilson((success_rate * episodes as f64).round() as usize, episodes),
            by_seed,
        }
    }

    pub(super) fn path(&self, seed: u32, name: &str) -> PathBuf {
        self.folder.join(format!("seed-{seed}")).join(name)
    }

    fn task_with(&self, recipe: Recipe) -> Result<Task> {
        let mut task = Task::from_definition(&self.task.definition())?;
        task.recipe = recipe;
        Ok(task)
    }

    pub(super) fn rounds_left(&self, seed: u32, name: &str) -> usize {
        let finished = RunRecord::read(&self.path(seed, name))
            .ok()
            .flatten()
            .map_or_default(|record| record.rounds.len());
        (self.task.recipe.rounds + 1).saturating_sub(finished)
    }

    pub(super) fn rounds(
        &self,
        seed: u32,
        name: &str,
        method: Method,
        follows: Option<(PathBuf, Data)>,
    ) -> Result<Vec<Round>> {
        let (out, was_left) = (Some(self.path(seed, name)), self.rounds_left(seed, name) > 0);
        let Self { model, device, jobs, .. } = *self;
        let options =
            RunOptions { out, seed, demos_from: None, model, method, device, jobs, follows, is_quiet: true };
        let rounds = run(self.task_with(self.task.recipe.clone())?, options)?.rounds;
        if was_left {
            note(format_args!(
                "Seed {seed}, {name}: {}",
                rounds.iter().map(|round| percent(round.success_rate)).collect::<Vec<_>>().join(", ")
            ));
        }
        Ok(rounds)
    }

    pub(super) fn trial_path(&self, seed: u32, name: &str) -> PathBuf {
        self.path(seed, &format!("{name}.json"))
    }

    /// The success rate of a new policy, trained on what the recipe keeps of a run's episodes.
    pub(super) fn trial(
        &self,
        seed: u32,
        name: &str,
        episodes: &Path,
        method: Method,
        recipe: Recipe,
    ) -> Result<f64> {
        let path = self.trial_path(seed, name);
        if path.exists() {
            let damaged = |_| Error::input(path.display(), "is damaged; delete it, and it is measured again");
            return serde_json::from_slice(&files::read(&path, 1)?).map_err(damaged);
        }
        let (task, first) = (Arc::new(self.task_with(recipe)?), u64::from(seed) * EPISODES_PER_SEED);
        let trainer =
            Trainer { recipe: &task.recipe, method, seed: Stream::Training.seed(first), device: self.device };
        let policy = train(
            &trainer,
            &task,
            &untrained(&task, self.model, trainer.seed),
            &remember(&task, episodes)?,
            drop,
        )?;
        let evaluator =
            Evaluator::new(&task, Stream::Evaluation.seed(first), task.recipe.eval_episodes, self.jobs);
        let rate = evaluator.evaluate(&Driver::Learned(policy), Help::None, name)?.success_rate;
        note(format_args!("Seed {seed}, {name}: {}", percent(rate)));
        files::replace(&path, rate.to_string().as_bytes()).map(|()| rate)
    }
}
