//! The control step: one run of one single-threaded schedule, 50 ms of robot time.

use std::sync::Arc;

use bevy::{
    app::{App, Plugin},
    ecs::{
        prelude::*,
        schedule::{LogLevel, ScheduleBuildSettings, ScheduleLabel, SingleThreadedExecutor},
    },
};

use crate::{
    action::Action,
    episode::{self, Control, Episode},
    judge,
    observation::Observation,
    start::Start,
    state::SceneState,
    task::{ActiveTask, Task},
};

pub const CONTROL_PERIOD_S: f32 = 0.05;

#[derive(Clone, Debug, Eq, Hash, PartialEq, ScheduleLabel)]
pub struct ControlStep;

/// Runs before each episode, once [`Start`] is set.
#[derive(Clone, Debug, Eq, Hash, PartialEq, ScheduleLabel)]
pub struct Reset;

#[derive(Clone, Debug, Eq, Hash, PartialEq, SystemSet)]
pub enum ControlSystems {
    /// The backend writes [`Observation`].
    Sense,
    /// A policy may write [`RobotProposal`], and an operator [`OperatorProposal`].
    Propose,
    /// One proposal becomes the [`Command`].
    Arbitrate,
    /// The backend carries out the command and updates [`SceneState`].
    Act,
    Judge,
    /// The step joins the [`Episode`].
    Remember,
}

#[derive(Default, Resource)]
pub struct RobotProposal(pub Option<Action>);

#[derive(Default, Resource)]
pub struct OperatorProposal(pub Option<Action>);

/// Why the robot calls for help.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Alarm {
    Unfamiliar,
    Disagreement,
    NoProgress,
}

/// The robot's call for help after the latest step, if a monitor watches it.
#[derive(Default, Resource)]
pub struct Call(pub Option<Alarm>);

/// The latest step's action, and who chose it.
#[derive(Resource)]
pub struct Command {
    pub action: Action,
    pub control: Control,
}

/// The control step for one task. An app also needs a backend, and someone to propose actions.
pub struct ControlPlugin(pub Arc<Task>);

impl Plugin for ControlPlugin {
    fn build(&self, app: &mut App) {
        for mut schedule in [Schedule::new(Reset), Schedule::new(ControlStep)] {
            schedule.set_executor(SingleThreadedExecutor::new());
            // Two systems in no stated order could make an episode depend on more than its seed.
            schedule.set_build_settings(ScheduleBuildSettings {
                ambiguity_detection: LogLevel::Error,
                ..Default::default()
            });
            app.add_schedule(schedule);
        }
        use ControlSystems::*;
        app.configure_sets(ControlStep, (Sense, Propose, Arbitrate, Act, Judge, Remember).chain())
            .insert_resource(ActiveTask(self.0.clone()))
            .insert_resource(Command { action: self.0.action_space.hold(), control: Control::Robot })
            .init_resource::<Start>()
            .init_resource::<SceneState>()
            .init_resource::<Observation>()
            .init_resource::<Call>()
            .init_resource::<RobotProposal>()
            .init_resource::<OperatorProposal>()
            .add_systems(ControlStep, arbitrate.in_set(Arbitrate))
            .add_plugins((judge::plugin, episode::plugin));
    }
}

/// The operator always wins. With no proposal at all, the robot holds still.
fn arbitrate(
    task: Res<ActiveTask>,
    mut robot: ResMut<RobotProposal>,
    mut operator: ResMut<OperatorProposal>,
    mut command: ResMut<Command>,
) {
    let (action, control) = match (operator.0.take(), robot.0.take()) {
        (Some(action), Some(_)) => (action, Control::Intervention),
        (Some(action), None) => (action, Control::Demonstration),
        (None, action) => (action.unwrap_or(task.action_space.hold()), Control::Robot),
    };
    *command = Command { action, control };
}

/// Drives an app by hand, as fast as it will go. Its world can be driven alone, and can move between threads.
pub trait Stepping {
    fn as_world(&self) -> &World;
    fn as_world_mut(&mut self) -> &mut World;

    fn reset(&mut self, start: Start) {
        self.as_world_mut().insert_resource(start);
        self.as_world_mut().run_schedule(Reset);
    }

    fn step(&mut self) {
        self.as_world_mut().run_schedule(ControlStep);
    }

    /// One step with `action` as the robot's proposal.
    fn step_with(&mut self, action: Action) {
        self.as_world_mut().resource_mut::<RobotProposal>().0 = Some(action);
        self.step();
    }

    /// Steps until the episode ends, and takes it.
    fn finish_episode(&mut self) -> Episode {
        while self.episode().outcome.is_none() {
            self.step();
        }
        std::mem::take(&mut self.as_world_mut().resource_mut::<Episode>())
    }

    fn state(&self) -> &SceneState {
        self.as_world().resource()
    }

    fn episode(&self) -> &Episode {
        self.as_world().resource()
    }
}

impl Stepping for App {
    fn as_world(&self) -> &World {
        self.world()
    }

    fn as_world_mut(&mut self) -> &mut World {
        self.world_mut()
    }
}

impl Stepping for World {
    fn as_world(&self) -> &World {
        self
    }

    fn as_world_mut(&mut self) -> &mut World {
        self
    }
}
