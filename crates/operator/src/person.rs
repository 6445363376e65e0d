//! A person at the controls, whatever the device: any motion takes over, and letting go hands back.

use std::ops::Add;

use bevy::{
    app::App,
    ecs::prelude::*,
    math::{Quat, Vec3},
};
use tutelage_core::{
    action::{GRIPPER_CLOSE, GRIPPER_OPEN, ROTATION_SCALE_RAD, TRANSLATION_SCALE_M},
    state::SceneState,
    step::{ControlStep, ControlSystems, OperatorProposal, Reset, RobotProposal},
    task::ActiveTask,
};

/// The arm waits this long after the last input, so that a change of keys is not a hand-back.
pub const LINGER_STEPS: u32 = 10;
/// After a hand-back the gripper stays as it was left, while the policy takes in where it now is.
pub const GRIP_GRACE_STEPS: u32 = 10;

/// Shares of the fastest motion, from -1 to 1 on each axis.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Motion {
    pub shift: Vec3,
    pub turn: Vec3,
}

impl Motion {
    pub fn map(self, change: impl Fn(Vec3) -> Vec3) -> Self {
        Self { shift: change(self.shift), turn: change(self.turn) }
    }

    pub fn turned(self, by: Quat) -> Self {
        self.map(|axes| by * axes)
    }

    /// Nothing within the dead zone, and a rise from zero beyond it.
    pub fn beyond(self, dead_zone: f32) -> Self {
        self.map(|axes| axes.signum() * ((axes.abs() - dead_zone) / (1.0 - dead_zone)).max(Vec3::ZERO))
    }

    pub fn is_still(self) -> bool {
        self == Self::default()
    }
}

impl Add for Motion {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { shift: self.shift + other.shift, turn: self.turn + other.turn }
    }
}

#[derive(Default, Resource)]
pub struct Person {
    /// In world axes, for the coming step.
    pub motion: Motion,
    /// Keeps control without any input.
    pub latched: bool,
    /// Opens or closes the gripper at the coming step.
    pub switches_gripper: bool,
    /// Whether the gripper is to close, for as long as that is the person's say.
    closing: Option<bool>,
    /// Steps since the last input, if there has been one.
    idle_steps: Option<u32>,
}

impl Person {
    pub fn gives_input(&self) -> bool {
        !self.motion.is_still() || self.switches_gripper
    }

    /// Whether they have control even though a policy is at work.
    pub fn has_taken_over(&self) -> bool {
        self.latched || self.idle_steps.is_some_and(|steps| steps <= LINGER_STEPS)
    }
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Person>()
        .add_systems(Reset, |mut person: ResMut<Person>| *person = Person::default())
        .add_systems(ControlStep, propose.after(ControlSystems::Propose).before(ControlSystems::Arbitrate));
}

fn propose(
    task: Res<ActiveTask>,
    state: Res<SceneState>,
    mut person: ResMut<Person>,
    mut robot: ResMut<RobotProposal>,
    mut operator: ResMut<OperatorProposal>,
) {
    let is_active = person.gives_input() || person.latched;
    person.idle_steps = if is_active { Some(0) } else { person.idle_steps.map(|steps| steps + 1) };
    let command = |closing| if closing { GRIPPER_CLOSE } else { GRIPPER_OPEN };
    if person.has_taken_over() || robot.0.is_none() {
        // A part that the policy had only begun to let go of is still held, and stays so.
        let closing = person.closing.unwrap_or(state.closing || state.held.is_some());
        let closing = closing != std::mem::take(&mut person.switches_gripper);
        person.closing = Some(closing);
        let Motion { shift, turn } = person.motion;
        operator.0 = Some(task.action_towards(
            &state,
            shift * TRANSLATION_SCALE_M,
            turn * ROTATION_SCALE_RAD,
            command(closing),
        ));
    } else {
        let in_grace = person.idle_steps.is_some_and(|steps| steps <= LINGER_STEPS + GRIP_GRACE_STEPS);
        person.closing = person.closing.filter(|_| in_grace);
        if let Some(closing) = person.closing {
            robot.0 = robot.0.map(|action| action.with_gripper(command(closing)));
        }
    }
}
