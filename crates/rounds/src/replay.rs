//! Simulates an episode again from its first state and actions.

use std::{path::Path, sync::Arc};

use bevy::{app::App, ecs::world::World, math::Vec3};
use serde::Serialize;
use tutelage_core::{
    Error, Result,
    episode::{Episode, Outcome},
    judge::{SuccessStreak, TimeLimit},
    pouring::Given,
    start::Start,
    state::SceneState,
    step::{CONTROL_PERIOD_S, Stepping},
    task::Task,
};
use tutelage_memory::{Recording, robomimic::Demo};
use tutelage_sim::Simulation;

use crate::{driver::simulator, video::Clip};

/// robosuite's success needs no rest and ends a recording, so ours gets this long to follow.
const SETTLING_STEPS: usize = (1.0 / CONTROL_PERIOD_S) as usize;

#[derive(Serialize)]
pub struct Replay {
    pub name: String,
    pub success: bool,
    pub steps: usize,
    /// The root-mean-square distance between the recorded and the replayed tool.
    pub tool_rmse_m: f64,
    /// Whether every observation came out bit for bit.
    pub exact: bool,
    /// Not looked for in a real robot's or another simulator's episodes, which are never exact.
    pub first_difference: Option<usize>,
}

/// One of Tutelage's own episode files. A real robot's is simulated from its first observation, and its clip shows what was measured.
pub fn replay(path: &Path) -> Result<(Replay, Clip)> {
    let recording = Recording::read(path)?;
    let header = &recording.header;
    let task = Arc::new(
        Task::from_definition(&header.definition).map_err(|error| Error::input(path.display(), error))?,
    );
    let mut start = Start::draw(&task, recording.episode.seed);
    let measured = header.robot.as_ref().map(|_| {
        let mut states = scenes(&task, &recording);
        states.extend(states.last().cloned());
        states
    });
    let Recording { header, episode: recorded } = recording;
    if let Some([first, ..]) = measured.as_deref() {
        let bodies = first.bodies.iter().map(|body| body.pose).collect();
        start = Start { joints_rad: first.joints_rad.clone(), finger_m: first.fingers_m[0], bodies, ..start };
    }
    let (app, states) = play(&task, start, &recorded.actions, &recorded.commands);
    let offset = header.layout.tool_offset();
    let tool_path = (0..recorded.steps()).map(|step| Vec3::from_slice(&recorded.observation(step)[offset..]));
    let first_difference = first_difference(&recorded, app.episode()).filter(|_| measured.is_none());
    let replay = Replay {
        name: path.display().to_string(),
        success: app.episode().succeeded(),
        steps: recorded.steps(),
        tool_rmse_m: tool_rmse_m(tool_path, &states),
        exact: first_difference.is_none() && measured.is_none(),
        first_difference,
    };
    let (name, success) =
        (replay.name.clone(), if measured.is_some() { recorded.succeeded() } else { replay.success });
    Ok((replay, Clip { name, task, episode: recorded, states: measured.unwrap_or(states), success }))
}

/// The scene before each step, as it was recorded. Bodies that move but are not observed are simulated again.
pub(crate) fn scenes(task: &Arc<Task>, Recording { header, episode }: &Recording) -> Vec<SceneState> {
    let start = Start::draw(task, episode.seed);
    let mut states = if task.unrecorded_body().is_some() && header.robot.is_none() {
        play(task, start, &episode.actions, &episode.commands).1
    } else {
        vec![start.posed(task); episode.steps()]
    };
    states.truncate(episode.steps());
    for (step, state) in states.iter_mut().enumerate() {
        state.recall(task, &header.layout, episode.observation(step));
        state.photos = episode.photos.get(step).cloned().unwrap_or_default();
    }
    states
}

pub fn replay_demo(task: &Arc<Task>, demo: &Demo) -> (Replay, Clip) {
    let (mut app, states) = play(task, demo.start.clone(), &demo.actions, &[]);
    for _ in 0..SETTLING_STEPS {
        if app.episode().outcome.is_none() {
            app.step_with(task.action_space.hold());
        }
    }
    let (name, success) = (demo.name.clone(), app.episode().succeeded());
    let replay = Replay {
        name: name.clone(),
        success,
        steps: demo.control.len(),
        tool_rmse_m: tool_rmse_m(demo.tool_path.iter().copied(), &states),
        exact: false,
        first_difference: None,
    };
    (
        replay,
        Clip {
            name,
            task: task.clone(),
            episode: Episode { seed: demo.start.seed, control: demo.control.clone(), ..Episode::default() },
            states,
            success,
        },
    )
}

/// The simulator as it was at the end of an unfinished episode, to carry on from.
pub struct Moment(Simulation, SceneState, SuccessStreak);

impl Moment {
    pub fn after(task: &Arc<Task>, episode: &Episode) -> Self {
        let (mut app, _) = play(task, Start::draw(task, episode.seed), &episode.actions, &episode.commands);
        let world = app.world_mut();
        let taken =
            (|| Some(Self(world.remove_resource()?, world.remove_resource()?, world.remove_resource()?)))();
        taken.expect("a simulator has these")
    }

    pub fn restore(self, world: &mut World) {
        world.insert_resource(self.0);
        world.insert_resource(self.1);
        world.insert_resource(self.2);
    }
}

/// Gives the state before each action, and after the last. A physics fault freezes the scene.
fn play(task: &Arc<Task>, start: Start, actions: &[f32], commands: &[Given]) -> (App, Vec<SceneState>) {
    let mut app = simulator(task);
    app.insert_resource(TimeLimit::Off).reset(start);
    let mut states = vec![app.state().clone()];
    for (step, action) in actions.chunks_exact(task.action_space.size()).enumerate() {
        let given = commands.iter().filter(|given| given.step == step).cloned();
        app.world_mut().resource_mut::<Episode>().commands.extend(given);
        if app.episode().outcome != Some(Outcome::PhysicsFault) {
            app.step_with(task.action_space.action(|i| action[i]));
        }
        states.push(app.state().clone());
    }
    (app, states)
}

fn tool_rmse_m(recorded: impl ExactSizeIterator<Item = Vec3>, replayed: &[SceneState]) -> f64 {
    let steps = recorded.len();
    let squares_m2 =
        recorded.zip(replayed).map(|(tool, state)| tool.distance_squared(state.tool.translation));
    (squares_m2.map(f64::from).sum::<f64>() / steps as f64).sqrt()
}

fn first_difference(recorded: &Episode, replayed: &Episode) -> Option<usize> {
    (0..recorded.steps()).find(|&step| {
        let bits = |episode: &Episode| -> Vec<_> {
            episode.observation(step).iter().map(|value| value.to_bits()).collect()
        };
        step >= replayed.steps() || bits(recorded) != bits(replayed)
    })
}
