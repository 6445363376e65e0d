//! Picking and pouring on command: who gives the commands, who carries them out, and how that is measured.

mod conversation;
mod measures;
mod performer;
mod pictures;
mod push;
mod scripted_user;
pub mod tell;

use bevy::{
    app::App,
    ecs::{prelude::*, schedule::ScheduleConfigs, system::ScheduleSystem},
};
pub use conversation::{Conversation, Reply};
pub use measures::{EpisodeMeasures, LanguageScores, Measures};
pub(crate) use performer::obey;
pub(crate) use pictures::labelled_pictures;
pub(crate) use push::plugin as push_plugin;
use tutelage_core::{
    step::{ControlStep, ControlSystems, OperatorProposal, Reset, RobotProposal},
    task::ActiveTask,
};

/// What makes an evaluation harder.
#[derive(Clone, Copy, Default, Resource, serde::Serialize)]
pub struct Hardships {
    pub coloured_light: bool,
    /// The hand is pushed 5 cm off its path, once in each command.
    pub push: bool,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Conversation>()
        .init_resource::<performer::Performer>()
        .init_resource::<Hardships>()
        .add_systems(
            Reset,
            |mut conversation: ResMut<Conversation>, mut performer: ResMut<performer::Performer>| {
                (*conversation, *performer) = Default::default();
            },
        );
}

pub(crate) fn systems() -> ScheduleConfigs<ScheduleSystem> {
    (performer::resume, scripted_user::command, performer::hear, performer::propose)
        .chain()
        .run_if(|task: Res<ActiveTask>| task.pour.is_some())
}

/// Records the expert's steps as an operator's.
pub(crate) fn as_demonstrations(app: &mut App) {
    let relabel = |mut robot: ResMut<RobotProposal>, mut operator: ResMut<OperatorProposal>| {
        operator.0 = robot.0.take()
    };
    app.add_systems(ControlStep, relabel.after(ControlSystems::Propose).before(ControlSystems::Arbitrate));
}
