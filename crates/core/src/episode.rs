//! An episode as it is recorded: each step's observation, action and who had control.

use bevy::ecs::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use crate::{
    observation::Observation,
    pouring::Given,
    seed::Seed,
    start::Start,
    state::Photo,
    step::{Command, ControlStep, ControlSystems, Reset},
    task::Task,
};

/// Who had control. The numbers are Sirius's `action_modes`.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Control {
    Demonstration = -1,
    Robot = 0,
    Intervention = 1,
}

impl Control {
    pub fn from_mode(mode: i8) -> Option<Self> {
        [Self::Demonstration, Self::Robot, Self::Intervention]
            .into_iter()
            .find(|control| *control as i8 == mode)
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Success,
    Timeout,
    /// The simulation blew up. It counts against the success rate, but is no fault of the policy.
    PhysicsFault,
    /// The operator or a guard stopped a real robot.
    Stopped,
    /// The operator marked it so.
    Failure,
}

/// The episode under way, or a finished one.
#[derive(Clone, Debug, Default, PartialEq, Resource)]
pub struct Episode {
    pub seed: Seed,
    /// One observation for each step, taken before its action.
    pub observations: Vec<f32>,
    pub actions: Vec<f32>,
    pub control: Vec<Control>,
    /// From a real robot: each step's, or none at all.
    pub photos: Vec<Vec<Photo>>,
    /// In a task that is done on command.
    pub commands: Vec<Given>,
    /// `None` until the episode ends.
    pub outcome: Option<Outcome>,
}

impl Episode {
    pub fn steps(&self) -> usize {
        self.control.len()
    }

    pub fn observation(&self, step: usize) -> &[f32] {
        let size = self.observations.len() / self.steps();
        &self.observations[step * size..][..size]
    }

    pub fn action(&self, step: usize) -> &[f32] {
        let size = self.actions.len() / self.steps();
        &self.actions[step * size..][..size]
    }

    /// Whether this step's action closes the fingers.
    pub fn closes(&self, step: usize) -> bool {
        self.action(step).last().is_some_and(|&gripper| gripper > 0.0)
    }

    pub fn succeeded(&self) -> bool {
        self.outcome == Some(Outcome::Success)
    }

    /// The latest command before this step's action, or else what the task is.
    pub fn instruction<'a>(&'a self, task: &'a Task, step: usize) -> &'a str {
        let given = self.commands.iter().rfind(|given| given.step <= step).map(|given| &given.text);
        given.unwrap_or(if task.description.is_empty() { &task.name } else { &task.description })
    }

    pub fn steps_under(&self, control: Control) -> usize {
        self.control.iter().filter(|&&other| other == control).count()
    }

    pub fn takeovers(&self) -> usize {
        self.control.chunk_by(|a, b| a == b).filter(|run| run[0] == Control::Intervention).count()
    }

    /// An unfinished episode of just these steps.
    pub fn only(&self, steps: impl Iterator<Item = usize>) -> Self {
        let mut part = Self { seed: self.seed, ..Self::default() };
        let mut commands = self.commands.iter().peekable();
        for step in steps {
            while let Some(given) = commands.next_if(|given| given.step <= step) {
                part.commands.push(Given { step: part.steps(), ..given.clone() });
            }
            part.observations.extend(self.observation(step));
            part.actions.extend(self.action(step));
            part.control.push(self.control[step]);
            part.photos.extend(self.photos.get(step).cloned());
        }
        part
    }

    /// Equal only for the same observations and actions, bit for bit.
    pub fn trajectory_hash(&self) -> u64 {
        let mut hasher = Xxh3Default::new();
        hasher.update(bytemuck::cast_slice(&self.observations));
        hasher.update(bytemuck::cast_slice(&self.actions));
        hasher.digest()
    }
}

pub(crate) fn plugin(app: &mut bevy::app::App) {
    app.init_resource::<Episode>()
        .add_systems(Reset, begin)
        .add_systems(ControlStep, remember.in_set(ControlSystems::Remember));
}

fn begin(start: Res<Start>, mut episode: ResMut<Episode>) {
    *episode = Episode { seed: start.seed, ..Episode::default() };
}

fn remember(observation: Res<Observation>, command: Res<Command>, mut episode: ResMut<Episode>) {
    episode.observations.extend(&observation.0);
    episode.actions.extend(command.action.values());
    episode.control.push(command.control);
}
