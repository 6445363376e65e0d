//! Noticing that the robot has stopped getting anywhere.

use tutelage_core::{state::SceneState, task::Task};

use crate::Progress;

const VISIBLE_GAIN_M: f32 = 0.004;

#[derive(Default)]
pub struct Stall {
    pub stage: Option<usize>,
    /// The least that has remained of this stage.
    pub nearest_m: f32,
    steps: u32,
}

impl Stall {
    /// Takes in one step, and gives the number of steps since the last visible gain.
    pub fn steps(&mut self, stage: usize, remaining_m: f32) -> u32 {
        self.steps += 1;
        if self.stage != Some(stage) || remaining_m < self.nearest_m - VISIBLE_GAIN_M {
            *self = Self { stage: Some(stage), nearest_m: remaining_m, steps: 0 };
        }
        self.steps
    }
}

/// The furthest that an episode has got. If it fails, its failure began there.
#[derive(Default)]
pub struct Furthest(Stall);

impl Furthest {
    /// Takes in one step, and tells whether it is visibly further on than any before.
    pub fn is_passed(&mut self, task: &Task, state: &SceneState) -> bool {
        let progress = Progress::of(task, state);
        Some(progress.stage()) >= self.0.stage
            && self.0.steps(progress.stage(), progress.remaining_m(state)) == 0
    }
}
