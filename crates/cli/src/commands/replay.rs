use std::{
    ops::ControlFlow,
    path::{Path, PathBuf},
    sync::Arc,
};

use clap::Args;
use serde_json::json;
use tutelage_core::{Error, Result, files};
use tutelage_memory::robomimic::{self, Dataset};
use tutelage_rounds::{
    progress,
    replay::{Replay, replay, replay_demo},
    video::{self, Clip},
    workers,
};

use super::{Jobs, episode_files, no_episodes};
use crate::output::Output;

#[derive(Args)]
pub struct Arguments {
    /// An episode, a folder of them, or a robomimic HDF5 file
    path: PathBuf,
    /// Also write a GIF of the first 10 episodes, which shows who has control at each step
    #[arg(long, value_name = "FILE.gif")]
    video: Option<PathBuf>,
    #[command(flatten)]
    jobs: Jobs,
}

impl Arguments {
    pub fn execute(self) -> Result<Output> {
        self.video.as_deref().map_or(Ok(()), check_video_path)?;
        let (replays, clips) = if robomimic::is_hdf5(&self.path) {
            let Dataset { task, demos } = Dataset::read(&self.path)?;
            let task = Arc::new(task);
            self.replay_all(&demos, |demo| Ok(replay_demo(&task, demo)))?
        } else {
            self.replay_all(&episode_files(&self.path)?, |path| replay(path))?
        };
        let mut result = json!({ "episodes": replays });
        let mut lines: Vec<_> = replays.iter().map(line).collect();
        if let Some(path) = &self.video {
            files::create(path, &video::encode(&clips)?)?;
            result["video"] = json!({ "path": path.display().to_string(), "episodes": clips.len() });
            lines.push(format!("Video of {} of {} episodes: {}", clips.len(), replays.len(), path.display()));
        }
        Output::new(result, lines)
    }

    /// Every episode's result, and the clips that the video has room for.
    fn replay_all<Source: Sync>(
        &self,
        episodes: &[Source],
        replay: impl Fn(&Source) -> Result<(Replay, Clip)> + Sync,
    ) -> Result<(Vec<Replay>, Vec<Clip>)> {
        if episodes.is_empty() {
            return Err(no_episodes(&self.path));
        }
        let bar = progress::bar("replay", episodes.len());
        let (mut replays, mut clips) = (Vec::new(), Vec::new());
        workers::in_order(
            episodes.iter(),
            self.jobs.count(),
            || &replay,
            |result| {
                let (replay, clip) = result?;
                replays.push(replay);
                if self.video.is_some() && clips.len() < video::MAX_EPISODES {
                    clips.push(clip);
                }
                bar.inc(1);
                Ok(ControlFlow::Continue(()))
            },
        )?;
        Ok((replays, clips))
    }
}

fn check_video_path(path: &Path) -> Result<()> {
    if !files::has_extension(path, "gif") {
        return Err(Error::input(path.display(), "videos are GIFs; choose a name that ends in .gif"));
    }
    files::require_new(path)
}

fn line(replay: &Replay) -> String {
    let error = format!("tool error {:.2} mm RMS", 1000.0 * replay.tool_rmse_m);
    let agreement = match replay.first_difference {
        Some(step) => format!("differs from step {step}, {error}"),
        None if replay.exact => "identical bit for bit".into(),
        None => error,
    };
    format!(
        "{}: {} in {} steps, {agreement}",
        replay.name,
        if replay.success { "success" } else { "no success" },
        replay.steps
    )
}
