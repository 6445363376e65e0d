//! Ends an episode on success or at the horizon.

use bevy::{app::App, ecs::prelude::*};

use crate::{
    episode::{Control, Episode, Outcome},
    pouring::Given,
    state::SceneState,
    step::{ControlStep, ControlSystems, Reset},
    task::{ActiveTask, MAX_HORIZON},
};

/// Success must last a quarter of a second, so that a bounce or the top of a swing is not rest.
const STEPS_TO_CONFIRM: u32 = 5;

#[derive(Default, Resource)]
pub struct SuccessStreak(u32);

/// Which steps count towards the task's horizon.
#[derive(Clone, Copy, Default, Resource)]
pub enum TimeLimit {
    #[default]
    AllSteps,
    /// A person takes as long as they need.
    RobotSteps,
    /// A replay lasts as long as its recording.
    Off,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<SuccessStreak>()
        .init_resource::<TimeLimit>()
        .add_systems(Reset, |mut streak: ResMut<SuccessStreak>| streak.0 = 0)
        .add_systems(ControlStep, judge.in_set(ControlSystems::Judge));
}

fn judge(
    task: Res<ActiveTask>,
    state: Res<SceneState>,
    limit: Res<TimeLimit>,
    mut streak: ResMut<SuccessStreak>,
    mut episode: ResMut<Episode>,
) {
    if episode.outcome.is_some() {
        return;
    }
    let is_done = task.show.is_none()
        && task.unmet_terms(&state).next().is_none()
        && (task.pour.is_none() || Given::completes(&episode.commands, &task.scene, &state));
    streak.0 = if is_done { streak.0 + 1 } else { 0 };
    let counted = match *limit {
        TimeLimit::AllSteps => episode.steps(),
        TimeLimit::RobotSteps => episode.steps_under(Control::Robot),
        TimeLimit::Off => 0,
    };
    if streak.0 >= STEPS_TO_CONFIRM {
        episode.outcome = Some(Outcome::Success);
    } else if counted + 1 >= task.horizon || episode.steps() + 1 >= MAX_HORIZON {
        episode.outcome = Some(Outcome::Timeout);
    }
}
