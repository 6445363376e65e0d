//! Simulates a stored episode again from its seed and actions.

use std::{path::Path, sync::Arc};

use bevy::math::Vec3;
use serde::Serialize;
use tutelage_core::{
    Error, Result, episode::Episode, observation::Layout, start::Start, step::Stepping, task::Task,
};
use tutelage_memory::Recording;

use crate::driver::simulator;

#[derive(Serialize)]
pub struct Replay {
    pub name: String,
    pub success: bool,
    pub steps: usize,
    /// The root-mean-square distance between the recorded and the replayed tool.
    pub tool_rmse_m: f64,
    /// Whether every observation came out bit for bit.
    pub exact: bool,
    pub first_difference: Option<usize>,
}

pub fn replay(path: &Path) -> Result<Replay> {
    let Recording { header, episode: recorded } = Recording::read(path)?;
    let task = Arc::new(
        Task::from_definition(&header.definition).map_err(|error| Error::input(path.display(), error))?,
    );
    let mut app = simulator(&task);
    app.reset(Start::draw(&task, recorded.seed));
    for step in 0..recorded.steps() {
        app.step_with(task.action_space.action(|i| recorded.action(step)[i]));
    }
    Ok(Replay::compare(path.display().to_string(), &header.layout, &recorded, app.episode()))
}

impl Replay {
    fn compare(name: String, layout: &Layout, recorded: &Episode, replayed: &Episode) -> Self {
        let steps = recorded.steps();
        let tool =
            |episode: &Episode, step| Vec3::from_slice(&episode.observation(step)[layout.tool_offset()..]);
        let squared_m2: f64 = (0..steps)
            .map(|step| f64::from(tool(recorded, step).distance_squared(tool(replayed, step))))
            .sum();
        let first_difference = (0..steps).find(|&step| {
            recorded
                .observation(step)
                .iter()
                .zip(replayed.observation(step))
                .any(|(a, b)| a.to_bits() != b.to_bits())
        });
        Self {
            name,
            success: replayed.succeeded(),
            steps,
            tool_rmse_m: (squared_m2 / steps as f64).sqrt(),
            exact: first_difference.is_none(),
            first_difference,
        }
    }
}
