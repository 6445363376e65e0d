//! A gamepad's sticks and buttons. One is seen only in a build with the `gamepad` feature.

use bevy::prelude::*;
use tutelage_operator::person::Motion;

use super::Attention;
use crate::Order;

const BUTTONS: [(GamepadButton, Order); 6] = [
    (GamepadButton::South, Order::SwitchGripper),
    (GamepadButton::RightTrigger, Order::Latch),
    (GamepadButton::West, Order::Rewind),
    (GamepadButton::North, Order::Keep),
    (GamepadButton::Select, Order::Retry),
    (GamepadButton::Start, Order::PlayOrPause),
];

pub(super) fn motion(gamepad: &Gamepad) -> Motion {
    let (left, right, pad) = (gamepad.left_stick(), gamepad.right_stick(), gamepad.dpad());
    Motion { shift: left.extend(right.y), turn: Vec3::new(pad.y, -pad.x, -right.x) }
}

pub(super) fn is_precise(gamepad: &Gamepad) -> bool {
    gamepad.pressed(GamepadButton::LeftTrigger)
}

pub(super) fn read_buttons(
    gamepads: Query<&Gamepad>,
    attention: Res<Attention>,
    mut orders: MessageWriter<Order>,
) {
    for gamepad in gamepads.iter().filter(|_| attention.has_focus) {
        orders.write_batch(
            BUTTONS.into_iter().filter(|(button, _)| gamepad.just_pressed(*button)).map(|(_, order)| order),
        );
    }
}

/// The names of those that are connected, or `None` in a build that cannot see any.
pub fn gamepads() -> Option<Vec<String>> {
    let mut app = App::new();
    app.add_plugins(bevy::input::InputPlugin);
    #[cfg(feature = "gamepad")]
    app.add_plugins(bevy::gilrs::GilrsPlugin);
    app.update();
    let mut names = app.world_mut().query_filtered::<&Name, With<Gamepad>>();
    cfg!(feature = "gamepad").then(|| names.iter(app.world()).map(Name::to_string).collect())
}
