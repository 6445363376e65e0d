//! Replays as an animated GIF that says who has control at each step.

mod animation;
mod frame;
mod sheet;

use std::sync::Arc;

use tutelage_core::{Error, Result, episode::Episode, state::SceneState, step::CONTROL_PERIOD_S, task::Task};

use crate::progress;
use animation::Animation;
use frame::Composer;

/// A video shows only this many episodes, which keeps it to a few megabytes.
pub const MAX_EPISODES: usize = 10;
/// How long each episode's last frame stays, with its outcome.
const PAUSE_S: f32 = 1.5;
/// The palette is chosen from about this many frames.
const PALETTE_FRAMES: usize = 20;

/// What it takes to draw a replayed episode.
pub struct Clip {
    pub name: String,
    pub task: Arc<Task>,
    pub episode: Episode,
    /// Before each step, and after the last.
    pub states: Vec<SceneState>,
    pub success: bool,
}

pub fn encode(clips: &[Clip]) -> Result<Vec<u8>> {
    let total: usize = clips.iter().map(|clip| clip.states.len()).sum();
    let mut samples = Vec::new();
    for clip in clips {
        let mut composer = Composer::new(clip)?;
        let steps = (0..clip.states.len()).rev().step_by(total.div_ceil(PALETTE_FRAMES));
        samples.extend(steps.flat_map(|step| composer.frame(step).pixels));
    }
    let failed = |cause| Error::Failed(format!("cannot encode the video: {cause}"));
    let mut animation = Animation::new(frame::SIZE_PX, samples, &frame::INKS).map_err(failed)?;
    let bar = progress::bar("video", total);
    for clip in clips {
        let mut composer = Composer::new(clip)?;
        for step in 0..clip.states.len() {
            let duration_s = if step < clip.episode.steps() { CONTROL_PERIOD_S } else { PAUSE_S };
            animation.add(&composer.frame(step).pixels, duration_s).map_err(failed)?;
            bar.inc(1);
        }
    }
    animation.finish().map_err(failed)
}
