//! Noticing that the robot has stopped getting anywhere.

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
