//! What was saved while the window was open, and how well it kept time.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard},
    time::Instant,
};

use bevy::prelude::*;
use serde::Serialize;
use tutelage_core::{Error, Result, episode::Episode};
use tutelage_rounds::collect::Totals;

/// Frame times are counted in bins this wide, so that hours of them take no more room than seconds.
const BIN_MS: f64 = 0.01;
const BINS: usize = 10_000;
/// These compile shaders and lay out fonts, and say nothing of the frames that follow.
const START_UP_FRAMES: u32 = 10;

#[derive(Clone, Default, Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub saved: Totals,
    pub folders: Vec<PathBuf>,
    pub frames: u64,
    /// The time that passed, slowed by any slow motion, and the time that the robot was given for it.
    pub clock_seconds: f64,
    pub robot_seconds: f64,
    /// Input, control steps, sensor cameras and panels: all of a frame but the renderer.
    pub frame_work_median_ms: f64,
    pub frame_work_p99_ms: f64,
}

/// It outlives the app.
#[derive(Clone, Default, Resource)]
pub struct Tally(Arc<Mutex<Counts>>);

#[derive(Default)]
struct Counts {
    summary: Summary,
    frames_by_bin: Vec<u64>,
    failure: Option<Error>,
}

#[derive(Resource)]
struct FrameStart(Instant);

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Tally>()
        .insert_resource(FrameStart(Instant::now()))
        .add_systems(First, |mut start: ResMut<FrameStart>| start.0 = Instant::now())
        .add_systems(Last, count_frame.run_if(not(on_message::<AppExit>)));
}

impl Tally {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().expect("nothing panics while holding the lock")
    }

    pub(crate) fn count_saved(&self, folder: &Path, episode: &Episode) {
        let summary = &mut self.counts().summary;
        summary.saved.add(episode);
        if !summary.folders.iter().any(|known| known == folder) {
            summary.folders.push(folder.into());
        }
    }

    pub(crate) fn fail(&self, failure: Error) {
        self.counts().failure = Some(failure);
    }

    /// Fails if an episode could not be saved, or the window could not be drawn.
    pub fn summary(&self) -> Result<Summary> {
        let mut counts = self.counts();
        let quantile = |share: f64| {
            let mut left = share * counts.summary.frames as f64;
            let below = counts.frames_by_bin.iter().take_while(|&&frames| {
                left -= frames as f64;
                left > 0.0
            });
            below.count() as f64 * BIN_MS
        };
        let summary = Summary {
            frame_work_median_ms: quantile(0.5),
            frame_work_p99_ms: quantile(0.99),
            ..counts.summary.clone()
        };
        counts.failure.take().map_or(Ok(summary), Err)
    }
}

fn count_frame(
    tally: Res<Tally>,
    start: Res<FrameStart>,
    (real, slowed, robot): (Res<Time<Real>>, Res<Time<Virtual>>, Res<Time<Fixed>>),
    (mut frames, mut robot_before_s): (Local<u32>, Local<f64>),
) {
    let robot_s =
        robot.elapsed_secs_f64() - std::mem::replace(&mut *robot_before_s, robot.elapsed_secs_f64());
    *frames = frames.saturating_add(1);
    if *frames > START_UP_FRAMES {
        let Counts { summary, frames_by_bin, .. } = &mut *tally.counts();
        summary.frames += 1;
        summary.clock_seconds += real.delta_secs_f64() * slowed.effective_speed_f64();
        summary.robot_seconds += robot_s;
        frames_by_bin.resize(BINS, 0);
        frames_by_bin[((1000.0 * start.0.elapsed().as_secs_f64() / BIN_MS) as usize).min(BINS - 1)] += 1;
    }
}
