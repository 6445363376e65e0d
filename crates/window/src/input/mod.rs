//! Every device's input as one [`Motion`] for the coming control step, and as [`Order`]s.

mod gamepad;
pub(crate) mod keyboard;
pub(crate) mod mouse;

use std::f32::consts::FRAC_PI_2;

use bevy::{input::InputSystems, prelude::*};
pub use gamepad::gamepads;
use keyboard::Keyboard;
use mouse::Drag;
use tutelage_core::task::ActiveTask;
use tutelage_operator::{
    person::{Motion, Person},
    spacemouse::SpaceMouse,
};

use crate::{Order, Review, Settings, Work, view::Orbit};

/// What full deflection asks for at a sensitivity of 1, as a share of the fastest motion.
const SHIFT_SHARE: f32 = 0.6;
const TURN_SHARE: f32 = 0.3;
const SPACEMOUSE_BUTTONS: [Order; 2] = [Order::SwitchGripper, Order::Latch];

/// Which input is meant for the robot and the view.
#[derive(Default, Resource)]
pub(crate) struct Attention {
    /// Input meant for another window moves nothing.
    pub has_focus: bool,
    pub is_typing: bool,
    pub is_over_panel: bool,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Attention>()
        .init_resource::<Keyboard>()
        .init_resource::<Drag>()
        .init_resource::<Orbit>()
        .add_systems(
            PreUpdate,
            (
                note_focus,
                forget_taps,
                keyboard::read,
                mouse::read,
                gamepad::read_buttons,
                read_spacemouse_buttons,
            )
                .chain()
                .after(InputSystems),
        );
}

fn note_focus(windows: Query<&Window>, mut attention: ResMut<Attention>) {
    attention.has_focus = windows.iter().any(|window| window.focused);
}

fn forget_taps(work: Res<Work>, review: Res<Review>, mut keyboard: ResMut<Keyboard>) {
    if work.paused || review.is_open {
        keyboard.forget_taps();
    }
}

fn read_spacemouse_buttons(
    mouse: Option<Res<SpaceMouse>>,
    attention: Res<Attention>,
    mut orders: MessageWriter<Order>,
) {
    let presses = mouse.map_or_default(|mouse| mouse.take_presses());
    let pressed = SPACEMOUSE_BUTTONS.into_iter().enumerate().filter(|(bit, _)| presses >> bit & 1 == 1);
    orders.write_batch(pressed.filter(|_| attention.has_focus).map(|(_, order)| order));
}

/// Runs just before each control step, so that the step has the latest of every device.
pub(crate) fn steer(
    (settings, attention, orbit, task): (Res<Settings>, Res<Attention>, Res<Orbit>, Res<ActiveTask>),
    (mut keyboard, drag, spacemouse): (ResMut<Keyboard>, Res<Drag>, Option<Res<SpaceMouse>>),
    gamepads: Query<&Gamepad>,
    mut person: ResMut<Person>,
) {
    let is_precise = keyboard.is_precise() || gamepads.iter().any(gamepad::is_precise);
    let analogue =
        spacemouse.iter().map(|mouse| mouse.reading().motion).chain(gamepads.iter().map(gamepad::motion));
    let motion = analogue
        .fold(keyboard.take_motion() + drag.motion(), |all, one| all + one.beyond(settings.dead_zone));
    let scale = settings.sensitivity * if is_precise { settings.precision } else { 1.0 };
    let Motion { shift, turn } = motion.map(|axes| axes.clamp(Vec3::NEG_ONE, Vec3::ONE) * scale);
    // Devices have y pointing away, whereas the robot's base faces along its x.
    let base = task.scene.robot.world_from_base.rotation * Quat::from_rotation_z(-FRAC_PI_2);
    let motion = Motion { shift: shift * SHIFT_SHARE, turn: turn * TURN_SHARE }
        .turned(if settings.follow_view { orbit.heading() } else { base });
    person.motion = if attention.has_focus { motion } else { Motion::default() };
}
