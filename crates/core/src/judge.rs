//! Ends an episode on success or at the horizon.

use bevy::{app::App, ecs::prelude::*};

use crate::{
    episode::{Episode, Outcome},
    state::SceneState,
    step::{ControlStep, ControlSystems, Reset},
    task::ActiveTask,
};

/// Success must last a quarter of a second, so that a bounce or the top of a swing is not rest.
const STEPS_TO_CONFIRM: u32 = 5;

#[derive(Default, Resource)]
struct SuccessStreak(u32);

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<SuccessStreak>()
        .add_systems(Reset, |mut streak: ResMut<SuccessStreak>| streak.0 = 0)
        .add_systems(ControlStep, judge.in_set(ControlSystems::Judge));
}

fn judge(
    task: Res<ActiveTask>,
    state: Res<SceneState>,
    mut streak: ResMut<SuccessStreak>,
    mut episode: ResMut<Episode>,
) {
    if episode.outcome.is_some() {
        return;
    }
    streak.0 = if task.unmet_terms(&state).next().is_none() { streak.0 + 1 } else { 0 };
    if streak.0 >= STEPS_TO_CONFIRM {
        episode.outcome = Some(Outcome::Success);
    } else if episode.steps() + 1 >= task.horizon {
        episode.outcome = Some(Outcome::Timeout);
    }
}
