//! Episodes that are measured and not trained on.

use std::{
    collections::BTreeMap,
    ops::ControlFlow,
    path::{Path, PathBuf},
    sync::Arc,
};

use bevy::app::App;
use serde::{Deserialize, Serialize};
use tutelage_camera::CameraPlugin;
use tutelage_core::{
    Result,
    episode::{Control, Episode, Outcome},
    files,
    seed::Seed,
    start::Start,
    state::SceneState,
    step::Stepping,
    task::Task,
};
use tutelage_memory::{Header, Recording};
use tutelage_operator::Progress;
use tutelage_sim::CONTROLLER;
use xxhash_rust::xxh3::Xxh3Default;

use crate::{
    driver::{Driver, Help},
    outside,
    pour::{self, EpisodeMeasures, Hardships, Measures},
    progress,
    shard::Shard,
    statistics::wilson,
    video::{self, Clip},
    workers,
};

/// Where an episode that ends in a physics fault is kept for `replay`.
const FAULTS_FOLDER: &str = "runs/physics-faults";

pub struct Evaluator<'a> {
    pub task: &'a Arc<Task>,
    /// The episodes are numbered from this seed's number on, in its stream.
    pub first: Seed,
    pub episodes: usize,
    pub jobs: usize,
    /// Drawn at every step, if given.
    pub cameras: Option<CameraPlugin>,
    /// For a task that is done on command.
    pub hardships: Hardships,
    /// Which of the episodes are played here.
    pub shard: Shard,
    /// Where to put videos of the first failed episodes.
    pub videos: Option<&'a Path>,
}

#[derive(Deserialize, Serialize)]
pub struct Evaluation {
    pub task: String,
    pub episodes: usize,
    pub successes: usize,
    pub success_rate: f64,
    pub ci95: [f64; 2],
    pub physics_faults: usize,
    /// On a real robot, by the operator or a guard.
    pub stopped: usize,
    pub control_steps: usize,
    /// The cameras that were drawn at every step.
    pub cameras: Vec<String>,
    /// How many failed episodes left each success term unmet.
    pub unmet_terms: BTreeMap<String, usize>,
    /// How many failed episodes got as far as each stage.
    pub failed_stages: BTreeMap<String, usize>,
    #[serde(flatten)]
    pub pouring: Option<Measures>,
    pub digest: String,
    pub results: Vec<EpisodeResult>,
}

#[derive(Deserialize, Serialize)]
pub struct EpisodeResult {
    pub seed: u64,
    pub success: bool,
    pub outcome: Outcome,
    pub steps: usize,
    pub hash: String,
    /// The furthest of the expert's stages that the episode reached.
    pub stage: String,
    /// Why a real robot was stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped_by: Option<String>,
    pub unmet_terms: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recording: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub video: Option<PathBuf>,
    #[serde(flatten)]
    pub pouring: Option<EpisodeMeasures>,
    #[serde(skip)]
    pub intervention_steps: usize,
    #[serde(skip)]
    pub takeovers: usize,
}

impl<'a> Evaluator<'a> {
    pub fn new(task: &'a Arc<Task>, first: Seed, episodes: usize, jobs: usize) -> Self {
        Self {
            task,
            first,
            episodes,
            jobs,
            cameras: None,
            hardships: Hardships::default(),
            shard: Shard::WHOLE,
            videos: None,
        }
    }

    pub(crate) fn seeds(&self) -> impl Iterator<Item = Seed> + Clone + Send {
        self.shard.of((self.first.number..).take(self.episodes)).map(|number| self.first.stream.seed(number))
    }

    pub fn evaluate(&self, driver: &Driver, help: Help, label: &str) -> Result<Evaluation> {
        let bar = progress::bar(label, self.shard.share(self.episodes));
        let new_worker = || {
            let mut app = driver.app(self.task, help);
            if let Some(cameras) = &self.cameras {
                app.add_plugins(cameras.clone());
            }
            app.insert_resource(self.hardships);
            if self.hardships.push {
                app.add_plugins(pour::push_plugin);
            }
            move |seed| {
                let mut states = Vec::new();
                let film = |state: &SceneState| states.extend(self.videos.map(|_| state.clone()));
                let (result, episode) = play(&mut app, self.task, seed, film, |_| {});
                outside::check(app.world_mut()).map(|()| (result, episode, states))
            }
        };
        let (mut results, mut filmed) = (Vec::new(), 0);
        workers::in_order(self.seeds(), self.jobs, new_worker, |played| {
            let (mut result, episode, states) = played?;
            if let Some(folder) = self.videos.filter(|_| !result.success && filmed < video::MAX_EPISODES) {
                let name = format!("{}-seed-{}", self.task.name, result.seed);
                let path = folder.join(format!("{name}.gif"));
                let clip =
                    Clip { name, task: self.task.clone(), episode: episode.clone(), states, success: false };
                files::replace(&path, &video::encode(&[clip])?)?;
                (result.video, filmed) = (Some(path), filmed + 1);
            }
            if result.outcome == Outcome::PhysicsFault {
                let path =
                    Path::new(FAULTS_FOLDER).join(format!("{}-{}.parquet", self.task.name, result.hash));
                files::replace(
                    &path,
                    &Recording { header: Header::new(self.task, CONTROLLER, 0), episode }.encode(),
                )?;
                bar.suspend(|| progress::note(format_args!("physics fault, kept as {}", path.display())));
                result.recording = Some(path);
            }
            results.push(result);
            bar.inc(1);
            Ok(ControlFlow::Continue(()))
        })?;
        let cameras = self.cameras.iter().flat_map(|_| self.task.scene.cameras.keys().cloned());
        Ok(Evaluation::new(&self.task.name, cameras.collect(), results))
    }
}

/// `watch` sees the scene before each step and after the last. `ended` may change the outcome.
pub(crate) fn play(
    app: &mut App,
    task: &Task,
    seed: Seed,
    mut watch: impl FnMut(&SceneState),
    ended: impl FnOnce(&mut App),
) -> (EpisodeResult, Episode) {
    app.reset(Start::draw(task, seed));
    let mut stage = 0;
    while app.episode().outcome.is_none() {
        watch(app.state());
        app.step();
        if task.pour.is_none() {
            stage = Progress::of(task, app.state()).stage().max(stage);
        }
    }
    watch(app.state());
    ended(app);
    let pouring = task.pour.as_ref().map(|_| EpisodeMeasures::of(app, task));
    let stage_name = task.jobs.iter().flat_map(|job| &job.stage_names).nth(stage).map(String::as_str);
    let episode = app.finish_episode();
    let result = EpisodeResult {
        seed: seed.number,
        success: episode.succeeded(),
        outcome: episode.outcome.expect("it has ended"),
        steps: episode.steps(),
        hash: format!("{:016x}", episode.trajectory_hash()),
        stage: stage_name
            .or(pouring.as_ref().map(EpisodeMeasures::stage))
            .expect("a stage of this task")
            .into(),
        unmet_terms: task.unmet_terms(app.state()).cloned().collect(),
        stopped_by: None,
        recording: None,
        video: None,
        pouring,
        intervention_steps: episode.steps_under(Control::Intervention),
        takeovers: episode.takeovers(),
    };
    (result, episode)
}

impl Evaluation {
    pub(crate) fn new(task: &str, cameras: Vec<String>, results: Vec<EpisodeResult>) -> Self {
        let (episodes, successes) = (results.len(), results.iter().filter(|result| result.success).count());
        let count = |outcome| results.iter().filter(|result| result.outcome == outcome).count();
        let timed_out = || results.iter().filter(|result| result.outcome == Outcome::Timeout);
        let poured: Vec<_> = results.iter().filter_map(|result| result.pouring.as_ref()).collect();
        let mut digest = Xxh3Default::new();
        results.iter().for_each(|result| digest.update(result.hash.as_bytes()));
        Self {
            task: task.into(),
            episodes,
            successes,
            success_rate: successes as f64 / episodes as f64,
            ci95: wilson(successes, episodes),
            physics_faults: count(Outcome::PhysicsFault),
            stopped: count(Outcome::Stopped),
            control_steps: results.iter().map(|result| result.steps).sum(),
            cameras,
            unmet_terms: tally(timed_out().flat_map(|result| &result.unmet_terms)),
            failed_stages: tally(timed_out().map(|result| &result.stage)),
            pouring: (!poured.is_empty()).then(|| Measures::of(&poured)),
            digest: format!("{:016x}", digest.digest()),
            results,
        }
    }
}

fn tally<'a>(names: impl Iterator<Item = &'a String>) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    names.for_each(|name| *counts.entry(name.clone()).or_default() += 1);
    counts
}
