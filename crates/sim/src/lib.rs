//! The simulator backend: a torque-driven arm and its scene in Rapier.

mod arm;
mod contact_rules;
mod contacts;
mod dynamics;
mod gripper;
mod pacing;
mod physics;
mod rounding;
mod servo;
mod simulation;
mod stiction;

use bevy::{
    app::{App, Plugin},
    ecs::prelude::*,
};
pub use simulation::Simulation;
use tutelage_core::{
    episode::{Episode, Outcome},
    observation::Observation,
    start::Start,
    state::SceneState,
    step::{Command, ControlStep, ControlSystems, Reset},
    task::ActiveTask,
};

/// Stored with episodes and checkpoints. Raise it when the same action moves the robot differently.
pub const CONTROLLER: &str = "osc-1";

pub struct SimPlugin;

impl Plugin for SimPlugin {
    fn build(&self, app: &mut App) {
        app.add_systems(Reset, reset)
            .add_systems(ControlStep, (sense.in_set(ControlSystems::Sense), act.in_set(ControlSystems::Act)));
    }
}

/// Builds the physics afresh, so that nothing of an earlier episode is left in it.
fn reset(mut commands: Commands, task: Res<ActiveTask>, start: Res<Start>, mut state: ResMut<SceneState>) {
    let simulation = Simulation::new(task.0.clone(), &start);
    simulation.describe(&mut state);
    commands.insert_resource(simulation);
}

fn sense(task: Res<ActiveTask>, state: Res<SceneState>, mut observation: ResMut<Observation>) {
    observation.sense(&task, &state);
}

fn act(
    command: Res<Command>,
    mut simulation: ResMut<Simulation>,
    mut state: ResMut<SceneState>,
    mut episode: ResMut<Episode>,
) {
    match simulation.control_step(command.action) {
        Ok(()) => simulation.describe(&mut state),
        Err(physics::Fault) => episode.outcome = Some(Outcome::PhysicsFault),
    }
}
