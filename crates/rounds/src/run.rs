//! The main job: demonstrations, then rounds of deployment with takeover and retraining.
//!
//! Each step looks at what the folder already holds and does only the rest, so a run that was
//! killed and resumed ends with the same files as one that was not.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use serde::Serialize;
use tutelage_core::{Error, Result, episode::Control, files, seed::Stream, task::Task};
use tutelage_learn::{Checkpoint, Method, Trainer};
use tutelage_memory::Recording;
use tutelage_sim::CONTROLLER;

use crate::{
    collect::{Collector, Quota, Totals, read_for},
    driver::{Driver, Help},
    evaluate::Evaluator,
    progress::note,
    report,
    run_folder::{POLICY, REPORT, Round, RunFolder, RunRecord, claim_default_folder},
    train::{train_and_save, untrained},
};

/// Run seed S numbers its episodes from S times this, so that no two runs share one.
pub const EPISODES_PER_SEED: u64 = 1_000_000;

pub struct RunOptions {
    pub out: Option<PathBuf>,
    pub seed: u32,
    pub demos_from: Option<PathBuf>,
    pub jobs: usize,
}

#[derive(Serialize)]
pub struct RunResult {
    pub policy: PathBuf,
    pub report: PathBuf,
    pub rounds: Vec<Round>,
}

struct Run {
    task: Arc<Task>,
    folder: RunFolder,
    recordings: Vec<Recording>,
    jobs: usize,
}

pub fn run(task: Task, options: RunOptions) -> Result<RunResult> {
    if task.pour.is_some() {
        if task.recipe.rounds > 0 {
            let problem = "has no scripted operator for later rounds; set rounds = 0, and take over yourself in `tutelage window`";
            return Err(Error::input(&task.source.name, problem));
        }
        // Its absence should stop the work before it starts.
        tutelage_language::ENCODER.get()?;
    }
    // A run that is past round 0 has its own copy of the demonstrations.
    let earlier = options.out.as_deref().map(RunRecord::read).transpose()?.flatten();
    let to_copy = options.demos_from.as_deref().filter(|_| earlier.is_none_or(|run| run.rounds.is_empty()));
    let given_demos = to_copy.map(|folder| demonstrations_in(&task, folder)).transpose()?;
    let out = options.out.map_or_else(|| claim_default_folder(&task.name), Ok)?;
    let record = RunRecord {
        format: 0,
        task: task.name.clone(),
        controller: CONTROLLER.into(),
        seed: options.seed,
        demos_from: options.demos_from.map(|folder| folder.canonicalize().unwrap_or(folder)),
        recipe: task.recipe.clone(),
        rounds: Vec::new(),
        definition: task.definition(),
    };
    let folder = RunFolder::open(&out, record)?;
    let mut run =
        Run { recordings: read_for(&task, &out)?, task: Arc::new(task), folder, jobs: options.jobs };

    run.folder.record.check_complete(&out, |round| run.totals(round).episodes)?;
    let finished = run.folder.record.rounds.len();
    note(format_args!(
        "{} {} in {}",
        if run.recordings.is_empty() { "Learning" } else { "Resuming" },
        run.task.name,
        out.display()
    ));
    if finished == 0 {
        run.copy_demonstrations(given_demos.unwrap_or_default())?;
    }
    for round in finished..=run.task.recipe.rounds {
        let round = run.round(round)?;
        run.folder.record.rounds.push(round);
        run.folder.save()?;
        run.publish()?;
    }
    if finished > run.task.recipe.rounds {
        run.publish()?;
    }
    Ok(RunResult {
        policy: run.folder.path(POLICY),
        report: run.folder.path(REPORT),
        rounds: run.folder.record.rounds,
    })
}

fn demonstrations_in(task: &Task, folder: &Path) -> Result<Vec<Recording>> {
    let mut recordings = read_for(task, folder)?;
    let all = recordings.len();
    recordings.retain(|recording| recording.episode.steps_under(Control::Demonstration) > 0);
    if recordings.is_empty() {
        return Err(Error::input(
            folder.display(),
            "holds no demonstrations; record some with `tutelage collect`",
        ));
    }
    let mut seeds = BTreeSet::new();
    if let Some(seed) =
        recordings.iter().map(|recording| recording.episode.seed.number).find(|&seed| !seeds.insert(seed))
    {
        return Err(Error::input(
            folder.display(),
            format!("holds two episodes with seed {seed}; remove one, or collect it with another --seed"),
        ));
    }
    if recordings.len() < all {
        note(format_args!(
            "{} episodes in {} are not demonstrations and are left out",
            all - recordings.len(),
            folder.display()
        ));
    }
    Ok(recordings)
}

impl Run {
    fn first_number(&self) -> u64 {
        u64::from(self.folder.record.seed) * EPISODES_PER_SEED
    }

    fn copy_demonstrations(&mut self, demonstrations: Vec<Recording>) -> Result<()> {
        for mut recording in demonstrations {
            if !self.folder.store.path_for(recording.episode.seed.number).exists() {
                recording.header.round = 0;
                self.folder.store.add(&recording)?;
                self.recordings.push(recording);
            }
        }
        Ok(())
    }

    fn totals(&self, round: usize) -> Totals {
        Totals::of(
            self.recordings
                .iter()
                .filter(|recording| recording.header.round == round)
                .map(|recording| &recording.episode),
        )
    }

    fn policy(&self, round: usize) -> Result<Checkpoint> {
        Checkpoint::read(&self.folder.checkpoint(round))
    }

    fn round(&mut self, round: usize) -> Result<Round> {
        let started = Instant::now();
        let collected = self.collect(round)?;
        note(match round {
            0 => format!("Round 0: {} demonstrations, {} steps", collected.episodes, collected.steps),
            _ => format!(
                "Round {round}: {} episodes, {} takeovers, {} operator steps",
                collected.episodes, collected.takeovers, collected.intervention_steps
            ),
        });
        let driver = Driver::ready(self.train(round)?, &self.task)?;

        let recipe = &self.task.recipe;
        let evaluator = |stream: Stream, episodes| Evaluator {
            task: &self.task,
            first: stream.seed(self.first_number()),
            episodes,
            jobs: self.jobs,
            cameras: None,
            hardships: Default::default(),
        };
        let selection_successes = evaluator(Stream::Selection, recipe.selection_episodes)
            .evaluate(&driver, Help::None, "selection")?
            .successes;
        let better_before = self
            .folder
            .record
            .rounds
            .last()
            .filter(|before| before.selection_successes > selection_successes);
        let result = match better_before {
            Some(before) => {
                note(format_args!(
                    "  the new policy did worse on the selection seeds; round {}'s stays",
                    before.policy_round
                ));
                Round { round, collected, ..before.clone() }
            }
            None => {
                let evaluator = evaluator(Stream::Evaluation, recipe.eval_episodes);
                let alone = evaluator.evaluate(&driver, Help::None, "evaluation")?;
                // Pouring has no scripted operator.
                let with_operator = || evaluator.evaluate(&driver, Help::Operator, "operator's workload");
                let helped = self.task.pour.is_none().then(with_operator).transpose()?;
                let helped = helped.as_ref().unwrap_or(&alone);
                let steps =
                    helped.results.iter().map(|result| result.intervention_steps).sum::<usize>() as f64;
                let takeovers = helped.results.iter().map(|result| result.takeovers).sum::<usize>() as f64;
                Round {
                    round,
                    success_rate: alone.success_rate,
                    ci95: alone.ci95,
                    physics_faults: alone.physics_faults,
                    intervention_ratio: steps / helped.control_steps as f64,
                    intervention_frequency: takeovers / helped.episodes as f64,
                    intervention_length: steps / takeovers.max(1.0),
                    policy_round: round,
                    selection_successes,
                    collected,
                    pouring: alone.pouring,
                    seconds: 0.0,
                }
            }
        };
        note(format_args!(
            "  {:.1}% unassisted on {} unseen seeds",
            100.0 * result.success_rate,
            recipe.eval_episodes
        ));
        Ok(Round { seconds: started.elapsed().as_secs_f64(), ..result })
    }

    fn collect(&mut self, round: usize) -> Result<Totals> {
        let (recipe, so_far) = (&self.task.recipe, self.totals(round));
        let (driver, quota) = match self.folder.record.rounds.last() {
            None if self.folder.record.demos_from.is_some() => return Ok(so_far),
            None => (Driver::Expert, Quota { episodes: recipe.demos, intervention_steps: usize::MAX }),
            Some(before) => {
                let budget =
                    (self.totals(0).demonstration_steps as f64 * recipe.round_budget).ceil() as usize;
                (
                    Driver::Learned(self.policy(before.policy_round)?),
                    Quota { episodes: recipe.round_episodes, intervention_steps: budget },
                )
            }
        };
        let after_stored = self.recordings.iter().map(|recording| recording.episode.seed.number + 1);
        let first = after_stored.fold(self.first_number(), u64::max);
        let collector = Collector { task: &self.task, store: &self.folder.store, jobs: self.jobs };
        collector.collect(&driver, first.., round, quota, so_far, |recording| self.recordings.push(recording))
    }

    /// Each round carries on from the last round's weights, on every episode so far.
    fn train(&self, round: usize) -> Result<Checkpoint> {
        let checkpoint = self.folder.checkpoint(round);
        if checkpoint.exists() {
            return self.policy(round);
        }
        let seed = Stream::Training.seed(self.first_number() + round as u64);
        let before = match round {
            0 => untrained(&self.task, seed),
            _ => self.policy(round - 1)?,
        };
        let trainer = Trainer { recipe: &self.task.recipe, method: Method::Sirius, seed };
        train_and_save(
            &trainer,
            &self.task,
            &before,
            &self.recordings,
            &checkpoint,
            &self.folder.curves(round),
            drop,
        )
    }

    /// Brings the policy and the report up to the last finished round.
    fn publish(&self) -> Result<()> {
        let record = &self.folder.record;
        let last = record.rounds.last().expect("a round has finished");
        files::replace(&self.folder.path(POLICY), &self.policy(last.policy_round)?.encode())?;
        files::replace(&self.folder.path(REPORT), report::html(record).as_bytes())
    }
}
