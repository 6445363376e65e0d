//! One module for each command, and the arguments that several share.

pub mod check;
pub mod collect;
pub mod compare;
#[cfg(feature = "window")]
pub mod devices;
pub mod eval;
pub mod inspect;
pub mod replay;
pub mod run;
pub mod tasks;
pub mod tell;
pub mod train;
#[cfg(feature = "window")]
pub mod window;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use clap::{Args, builder::RangedU64ValueParser};
use tutelage_core::{Error, Result, seed::Stream, task::Task};
use tutelage_rounds::evaluate::Evaluator;

const MAX_EPISODES: u64 = 10_000_000;

fn up_to<T: TryFrom<u64>>(least: u64, most: u64) -> RangedU64ValueParser<T> {
    RangedU64ValueParser::new().range(least..=most)
}

#[derive(Args)]
struct Jobs {
    /// Episodes to simulate at once; results do not depend on it [default: one for each core]
    #[arg(long, value_name = "J", value_parser = up_to::<usize>(1, 1024))]
    jobs: Option<usize>,
}

impl Jobs {
    fn count(&self) -> usize {
        self.jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
    }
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
    fn evaluator<'a>(&self, task: &'a Arc<Task>) -> Evaluator<'a> {
        Evaluator {
            task,
            first: Stream::Evaluation.seed(self.first.seed),
            episodes: self.episodes,
            jobs: self.jobs.count(),
            cameras: None,
            hardships: Default::default(),
        }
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
