//! The plugin that takes the simulator's place.

use std::sync::Arc;

use bevy::{
    app::{App, Plugin},
    ecs::prelude::*,
};
use tutelage_core::{
    episode::{Episode, Outcome},
    observation::{Layout, Observation},
    state::SceneState,
    step::{Command, ControlStep, ControlSystems, Reset},
};

use crate::Link;

/// A reset moves nothing: the episode starts from wherever the arm and the objects are.
#[derive(Clone, Resource)]
pub struct BridgePlugin {
    pub link: Arc<Link>,
    /// Whether a step waits until it is due. The window has a clock of its own.
    pub keeps_time: bool,
}

impl Plugin for BridgePlugin {
    fn build(&self, app: &mut App) {
        app.insert_resource(self.clone())
            .add_systems(Reset, |bridge: Res<Self>, mut state: ResMut<SceneState>| {
                bridge.link.describe(&mut state)
            })
            .add_systems(ControlStep, (sense.in_set(ControlSystems::Sense), act.in_set(ControlSystems::Act)));
    }
}

fn sense(bridge: Res<BridgePlugin>, mut state: ResMut<SceneState>, mut observation: ResMut<Observation>) {
    let (link, task) = (&bridge.link, &bridge.link.task);
    if bridge.keeps_time {
        link.await_step();
    }
    link.describe(&mut state);
    observation.sense(task, &state);
    if !task.observed.is_empty() && !link.knows_objects() {
        observation.0[Layout::of(task).range("object")].fill(f32::NAN);
    }
}

fn act(
    bridge: Res<BridgePlugin>,
    command: Res<Command>,
    state: Res<SceneState>,
    mut episode: ResMut<Episode>,
) {
    if !bridge.link.act(command.action) {
        episode.outcome = Some(Outcome::Stopped);
    }
    // A policy that takes commands learns nothing from an episode's pictures.
    if !state.photos.is_empty() && !bridge.link.task.jobs.is_empty() {
        episode.photos.push(state.photos.clone());
    }
}
