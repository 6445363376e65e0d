//! One module for each command, and the arguments that several share.

pub mod chat;
pub mod check;
pub mod collect;
pub mod compare;
#[cfg(feature = "window")]
pub mod devices;
pub mod eval;
pub mod exchange;
pub mod inspect;
pub mod memory;
pub mod merge;
pub mod replay;
pub mod run;
pub mod serve;
pub mod stand_in;
pub mod study;
pub mod tasks;
pub mod tell;
pub mod train;
#[cfg(feature = "window")]
pub mod window;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use clap::{Args, builder::RangedU64ValueParser};
use tutelage_bridge::{Needs, RobotFile};
use tutelage_core::{Error, Result, seed::Stream, task::Task};
use tutelage_dialogue::{Endpoint, KEY_VARIABLE};
use tutelage_learn::{Device, Method, Model};
use tutelage_rounds::{
    cell::{Cell, Real},
    driver::Driver,
    evaluate::Evaluator,
    outside,
    shard::Shard,
};

const MAX_EPISODES: u64 = 10_000_000;

fn up_to<T: TryFrom<u64>>(least: u64, most: u64) -> RangedU64ValueParser<T> {
    RangedU64ValueParser::new().range(least..=most)
}

#[derive(Args)]
struct Jobs {
    /// Episodes to simulate at once; results do not depend on it [default: one for each core, or 1 for a policy server]
    #[arg(long, value_name = "J", value_parser = up_to::<usize>(1, 1024))]
    jobs: Option<usize>,
}

impl Jobs {
    fn count(&self) -> usize {
        self.jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
    }

    /// A server may keep one memory for all its connections, which two episodes at once would mix up.
    fn count_for(&self, drivers: &[Driver]) -> usize {
        let is_served = drivers.iter().any(|driver| matches!(driver, Driver::Outside(_)));
        if is_served { self.jobs.unwrap_or(1) } else { self.count() }
    }
}

#[derive(Args)]
struct KeysFile {
    /// For a ws:// policy: a file that says what to send, and under which names
    #[arg(long, value_name = "FILE")]
    keys: Option<String>,
}

impl KeysFile {
    /// The policy's name as `Driver::open` takes it.
    fn join(&self, policy: &str) -> Result<String> {
        match &self.keys {
            None => Ok(policy.into()),
            Some(file) if outside::is_address(policy) => Ok(format!("{policy}#{file}")),
            Some(_) => Err(Error::Input("--keys is for a policy server; add --policy ws://HOST:PORT".into())),
        }
    }
}

#[derive(Args)]
struct Sharding {
    /// Do only every Nth episode, as part I of a job that `merge` joins; count I from 0 or from 1
    #[arg(long, value_name = "I/N", conflicts_with = "robot")]
    shard: Option<Shard>,
}

#[derive(Args)]
struct FirstSeed {
    /// The first episode's number
    #[arg(long, value_name = "S", default_value_t = 0, value_parser = up_to::<u64>(0, 1 << 53))]
    seed: u64,
}

#[derive(Args)]
struct Settings {
    /// Override a setting of the task's recipe, such as updates=20000
    #[arg(long = "set", value_name = "KEY=VALUE")]
    settings: Vec<String>,
}

#[derive(Args)]
struct Backend {
    /// The simulator, or a real robot over ROS 2
    #[arg(long, default_value = "sim", value_parser = ["sim", "ros2"], ignore_case = true)]
    backend: String,
    /// With --backend ros2: panda, ur5, or a robot file
    #[arg(long, value_name = "NAME|FILE")]
    robot: Option<String>,
    /// With --backend ros2: print what would be sent, and send and save nothing
    #[arg(long)]
    dry_run: bool,
}

impl Backend {
    fn real(&self) -> Result<Option<Real>> {
        match (self.backend.eq_ignore_ascii_case("ros2"), &self.robot) {
            (true, Some(robot)) => Ok(Some(Real { file: RobotFile::open(robot)?, is_dry_run: self.dry_run })),
            (true, None) => {
                Err(Error::Input("--backend ros2 needs --robot; choose panda, ur5, or a robot file".into()))
            }
            (false, None) if !self.dry_run => Ok(None),
            (false, _) => {
                Err(Error::Input("--robot and --dry-run are for a real robot; add --backend ros2".into()))
            }
        }
    }
}

/// Connects to a real robot, for episodes that a script runs.
fn open_cell(real: Real, task: &Arc<Task>, needs: Needs) -> Result<Cell> {
    if task.pour.is_some() {
        let problem = "has a scripted user, who needs the simulator to know what is on the table; give the commands yourself, with `tell` or `window`";
        return Err(Error::input(&task.source.name, problem));
    }
    Cell::open(real, task, needs)
}

#[derive(Args)]
struct Network {
    /// mlp or bc-rnn on state; compact or bc-rnn-image on the cameras [default: mlp]
    #[arg(long, value_name = "NAME")]
    model: Option<Model>,
    /// Where to train: cpu, or wgpu or cuda in a build with that feature
    #[arg(long, value_name = "NAME", default_value = "cpu")]
    device: Device,
}

#[derive(Args)]
struct Weighting {
    /// How steps are weighted: sirius, iwr, bc, iql, or iql-sparse for a reward on success alone
    #[arg(long, value_name = "NAME", default_value = "sirius")]
    method: Method,
}

#[derive(Args)]
struct MemoryFolder {
    /// The folder that keeps what the robot is taught
    #[arg(long, global = true, value_name = "DIR", default_value = "runs/memory")]
    memory: PathBuf,
}

#[derive(Args)]
struct Dialogue {
    #[command(flatten)]
    folder: MemoryFolder,
    /// Tune the model in the background after this many new events; 0 for never
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = update_interval)]
    update_every: usize,
    /// Send pictures and questions to this OpenAI-compatible server, with the key in TUTELAGE_API_KEY
    #[arg(long, value_name = "URL", requires = "model")]
    endpoint: Option<String>,
    /// The server's name for its model
    #[arg(long, value_name = "NAME", requires = "endpoint")]
    model: Option<String>,
    /// How long the server may take over each of three tries
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = up_to::<u64>(1, 3600))]
    timeout: u64,
}

fn update_interval(text: &str) -> Result<usize, String> {
    let least = tutelage_dialogue::MIN_EVENTS;
    text.parse()
        .ok()
        .filter(|&count| count == 0 || count >= least)
        .ok_or(format!("give {least} or more, or 0 for never"))
}

impl Dialogue {
    fn settings(&self) -> Result<tutelage_dialogue::Settings> {
        let endpoint = self.endpoint.as_ref().zip(self.model.as_ref()).map(|(url, model)| {
            Endpoint::new(url, model, std::env::var(KEY_VARIABLE).ok(), Duration::from_secs(self.timeout))
        });
        Ok(tutelage_dialogue::Settings {
            memory: self.folder.memory.clone(),
            endpoint: endpoint.transpose()?,
            update_every: self.update_every,
        })
    }
}

/// Which episodes a policy is measured on.
#[derive(Args)]
struct Trial {
    /// How many episodes
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = up_to::<usize>(1, MAX_EPISODES))]
    episodes: usize,
    #[command(flatten)]
    first: FirstSeed,
    #[command(flatten)]
    jobs: Jobs,
}

impl Trial {
    fn evaluator<'a>(&self, task: &'a Arc<Task>, drivers: &[Driver]) -> Evaluator<'a> {
        Evaluator::new(
            task,
            Stream::Evaluation.seed(self.first.seed),
            self.episodes,
            self.jobs.count_for(drivers),
        )
    }
}

/// A folder's episode files, or the one file that `path` names.
fn episode_files(path: &Path) -> Result<Vec<PathBuf>> {
    let is_folder = path.metadata().map_err(|cause| Error::reading(path, cause))?.is_dir();
    if is_folder { tutelage_memory::episode_paths(path) } else { Ok(vec![path.into()]) }
}

fn no_episodes(folder: &Path) -> Error {
    Error::input(folder.display(), "holds no episodes; record some with `tutelage collect`")
}
