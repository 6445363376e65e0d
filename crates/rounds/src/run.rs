//! The main job: demonstrations, then rounds of deployment with takeover and retraining.
//!
//! Each step looks at what the folder already holds and does only the rest, so a run that was
//! killed and resumed ends with the same files as one that was not.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use serde::Serialize;
use tutelage_core::{Error, Result, counted, episode::Control, files, seed::Stream, task::Task};
use tutelage_learn::{Checkpoint, Device, Method, Model, Trainer};
use tutelage_memory::{Memory, Recording};
use tutelage_sim::CONTROLLER;

use crate::{
    collect::{Collector, Quota, Totals, read_for},
    driver::{Driver, Help},
    evaluate::Evaluator,
    progress::note,
    report,
    run_folder::{Data, POLICY, REPORT, Round, RunFolder, RunRecord, checkpoint_path, claim_default_folder},
    train::{train_and_save, untrained},
};

/// Run seed S numbers its episodes from S times this, so that no two runs share one.
pub const EPISODES_PER_SEED: u64 = 1_000_000;

#[derive(Clone, Default)]
pub struct RunOptions {
    pub out: Option<PathBuf>,
    pub seed: u32,
    pub demos_from: Option<PathBuf>,
    pub model: Model,
    pub method: Method,
    pub device: Device,
    pub jobs: usize,
    /// A finished run to share round 0 with, and where the later rounds' episodes come from.
    pub follows: Option<(PathBuf, Data)>,
    pub is_quiet: bool,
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
    options: RunOptions,
    stock: Stock,
}

/// What the folder's episodes come to. Only those in memory are held.
struct Stock {
    memory: Memory,
    by_round: BTreeMap<usize, Totals>,
    next_number: u64,
}

impl Stock {
    fn add(&mut self, recording: Recording) {
        self.by_round.entry(recording.header.round).or_default().add(&recording.episode);
        self.next_number = self.next_number.max(recording.episode.seed.number + 1);
        self.memory.admit(recording);
    }

    fn totals(&self, round: usize) -> Totals {
        self.by_round.get(&round).copied().unwrap_or_default()
    }
}

pub fn run(task: Task, options: RunOptions) -> Result<RunResult> {
    options.device.check()?;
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
    let out = options.out.clone().map_or_else(|| claim_default_folder(&task.name), Ok)?;
    let record = RunRecord {
        format: 0,
        task: task.name.clone(),
        controller: CONTROLLER.into(),
        seed: options.seed,
        demos_from: options.demos_from.clone().map(|folder| folder.canonicalize().unwrap_or(folder)),
        model: options.model,
        method: options.method,
        data: options.follows.as_ref().map_or(Data::Deployment, |(_, data)| *data),
        recipe: task.recipe.clone(),
        rounds: Vec::new(),
        definition: task.definition(),
    };
    let folder = RunFolder::open(&out, record)?;
    let next_number = u64::from(options.seed) * EPISODES_PER_SEED;
    let mut stock = Stock { memory: Memory::new(&task.recipe), by_round: BTreeMap::new(), next_number };
    read_for(&task, &out, |recording| stock.add(recording))?;
    folder.record.check_complete(&out, |round| stock.totals(round).episodes)?;
    let mut run = Run { task: Arc::new(task), folder, options, stock };

    let finished = run.folder.record.rounds.len();
    let verb = if run.stock.by_round.is_empty() { "Learning" } else { "Resuming" };
    run.note(format!("{verb} {} in {}", run.task.name, out.display()));
    if finished == 0 {
        run.copy(given_demos.unwrap_or_default(), 0)?;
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
    let (mut recordings, mut all) = (Vec::new(), 0);
    read_for(task, folder, |recording| {
        all += 1;
        recordings.extend((recording.episode.steps_under(Control::Demonstration) > 0).then_some(recording));
    })?;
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

fn rounds_of(leader: &Path) -> Result<Vec<Round>> {
    RunRecord::read(leader)?
        .map(|record| record.rounds)
        .ok_or_else(|| Error::input(leader.display(), "holds no run"))
}

impl Run {
    fn first_number(&self) -> u64 {
        u64::from(self.folder.record.seed) * EPISODES_PER_SEED
    }

    fn note(&self, text: impl std::fmt::Display) {
        if !self.options.is_quiet {
            note(text);
        }
    }

    fn copy(&mut self, recordings: Vec<Recording>, round: usize) -> Result<()> {
        for mut recording in recordings {
            if !self.folder.store.path_for(recording.episode.seed.number).exists() {
                recording.header.round = round;
                self.folder.store.add(&recording)?;
                self.stock.add(recording);
            }
        }
        Ok(())
    }

    fn borrow(&mut self, leader: &Path, round: usize) -> Result<Totals> {
        let mut recordings = Vec::new();
        read_for(&self.task, leader, |recording| {
            recordings.extend((recording.header.round == round).then_some(recording))
        })?;
        self.copy(recordings, round).map(|()| self.stock.totals(round))
    }

    fn policy(&self, round: usize) -> Result<Checkpoint> {
        Checkpoint::read(&self.folder.checkpoint(round))
    }

    fn round(&mut self, round: usize) -> Result<Round> {
        if let Some((leader, _)) = self.options.follows.clone().filter(|_| round == 0) {
            self.borrow(&leader, 0)?;
            files::replace(
                &self.folder.checkpoint(0),
                &Checkpoint::read(&checkpoint_path(&leader, 0))?.encode(),
            )?;
            return Ok(rounds_of(&leader)?.remove(0));
        }
        let started = Instant::now();
        let collected = self.collect(round)?;
        self.note(match round {
            0 => format!("Round 0: {} demonstrations, {} steps", collected.episodes, collected.steps),
            _ => format!(
                "Round {round}: {}, {}, {} operator steps",
                counted(collected.episodes, "episode"),
                counted(collected.takeovers, "takeover"),
                collected.intervention_steps
            ),
        });
        let driver = Driver::ready(self.train(round)?, &self.task)?;

        let recipe = &self.task.recipe;
        let evaluator = |stream: Stream, episodes| {
            Evaluator::new(&self.task, stream.seed(self.first_number()), episodes, self.options.jobs)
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
                self.note(format_args!(
                    "  the new policy did worse on the selection seeds; round {}'s stays",
                    before.policy_round
                ));
                Round { round, collected, ..before.clone() }
            }
            None => {
                let evaluator = evaluator(Stream::Evaluation, recipe.eval_episodes);
                let alone = evaluator.evaluate(&driver, Help::None, "evaluation")?;
                // Pouring has no scripted operator, and a policy that is never deployed gives it no work.
                let with_operator = || evaluator.evaluate(&driver, Help::Operator, "operator's workload");
                let helped = (self.task.pour.is_none() && self.folder.record.data == Data::Deployment)
                    .then(with_operator)
                    .transpose()?;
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
        self.note(format_args!(
            "  {:.1}% unassisted on {} unseen seeds",
            100.0 * result.success_rate,
            recipe.eval_episodes
        ));
        Ok(Round { seconds: started.elapsed().as_secs_f64(), ..result })
    }

    fn collect(&mut self, round: usize) -> Result<Totals> {
        let (recipe, so_far) = (&self.task.recipe, self.stock.totals(round));
        let (driver, quota) = match (self.folder.record.rounds.last(), self.options.follows.clone()) {
            (None, _) if self.folder.record.demos_from.is_some() => return Ok(so_far),
            (None, _) => (Driver::Expert, Quota::of(recipe.demos)),
            (_, Some((leader, Data::Borrowed))) => return self.borrow(&leader, round),
            (_, Some((leader, Data::Demonstrations))) => {
                // What one round's last demonstration overran comes off the next round's share.
                let spent = |rounds: &[Round]| {
                    rounds.iter().take(round + 1).map(|round| round.collected.operator_steps()).sum::<usize>()
                };
                let operator_steps =
                    spent(&rounds_of(&leader)?).saturating_sub(spent(&self.folder.record.rounds));
                (Driver::Expert, Quota { episodes: usize::MAX, operator_steps })
            }
            (Some(before), _) => {
                let budget =
                    (self.stock.totals(0).demonstration_steps as f64 * recipe.round_budget).ceil() as usize;
                (
                    Driver::Learned(self.policy(before.policy_round)?),
                    Quota { episodes: recipe.round_episodes, operator_steps: budget },
                )
            }
        };
        let collector = Collector { task: &self.task, store: &self.folder.store, jobs: self.options.jobs };
        collector.collect(&driver, self.stock.next_number.., round, quota, so_far, |recording| {
            self.stock.add(recording)
        })
    }

    /// Each round carries on from the last round's weights, on every episode in memory.
    fn train(&self, round: usize) -> Result<Checkpoint> {
        let checkpoint = self.folder.checkpoint(round);
        if checkpoint.exists() {
            return self.policy(round);
        }
        let seed = Stream::Training.seed(self.first_number() + round as u64);
        let before = match round {
            0 => untrained(&self.task, self.options.model, seed),
            _ => self.policy(round - 1)?,
        };
        let (memory, RunOptions { method, device, .. }) = (&self.stock.memory, &self.options);
        if memory.recordings().len() < memory.admitted() {
            self.note(format_args!(
                "  memory keeps {} of {} episodes",
                memory.recordings().len(),
                memory.admitted()
            ));
        }
        let trainer = Trainer { recipe: &self.task.recipe, method: *method, seed, device: *device };
        train_and_save(&trainer, &self.task, &before, memory, &checkpoint, &self.folder.curves(round), drop)
    }

    /// Brings the policy and the report up to the last finished round.
    fn publish(&self) -> Result<()> {
        let record = &self.folder.record;
        let last = record.rounds.last().expect("a round has finished");
        files::replace(&self.folder.path(POLICY), &self.policy(last.policy_round)?.encode())?;
        files::replace(&self.folder.path(REPORT), report::html(record).as_bytes())
    }
}
