//! Keys, by their place on the keyboard.

use bevy::{input::keyboard::KeyboardInput, prelude::*};
use tutelage_operator::person::Motion;

use super::Attention;
use crate::{Mode, Order, view::Preset};

/// A key starts at this share of its speed, so that a tap is a nudge, and gains the rest over [`RAMP_STEPS`].
const FIRST_SHARE: f32 = 0.3;
const RAMP_STEPS: u32 = 8;

const CONTROL: [KeyCode; 4] =
    [KeyCode::ControlLeft, KeyCode::ControlRight, KeyCode::SuperLeft, KeyCode::SuperRight];
const SHIFT: [KeyCode; 2] = [KeyCode::ShiftLeft, KeyCode::ShiftRight];

/// Along, then about, the axes to the right, away and up. Each has its positive key, then its negative.
const AXES: [[KeyCode; 2]; 6] = {
    use KeyCode::*;
    [[KeyD, KeyA], [KeyW, KeyS], [KeyE, KeyQ], [KeyI, KeyK], [KeyU, KeyO], [KeyJ, KeyL]]
};

/// Not every task lets the tool do this.
pub(crate) const TILT: &str = "Tilt";
/// Keys and what they do, as the help shows them.
pub(crate) const MOTION_HELP: [(&str, &str); 8] = [
    ("W A S D", "Move"),
    ("Q E", "Down, up"),
    ("J L", "Turn"),
    ("I K U O", TILT),
    ("Space", "Gripper"),
    ("Shift", "Precise"),
    ("T", "Keep control"),
    ("Right drag", "Move"),
];
pub(crate) const VIEW_HELP: [(&str, &str); 5] = [
    ("Left drag", "Orbit"),
    ("Middle drag", "Pan"),
    ("Wheel", "Zoom"),
    ("1 to 5", "Views"),
    ("H", "Hide keys"),
];

/// What throws work away needs Ctrl, so that a slip of the finger does not.
fn order(key: KeyCode, with_control: bool) -> Option<Order> {
    use KeyCode::*;
    Some(match (key, with_control) {
        (KeyN, true) => Order::Discard,
        (KeyR, true) => Order::Retry,
        (KeyQ, true) => Order::Quit,
        (KeyZ, _) => Order::Rewind,
        (_, true) => return None,
        (Space, _) => Order::SwitchGripper,
        (KeyT, _) => Order::Latch,
        (KeyP, _) => Order::PlayOrPause,
        (Period, _) => Order::Step,
        (Comma, _) => Order::CycleSpeed,
        (Enter | NumpadEnter, _) => Order::Keep,
        (F1, _) => Order::Mode(Mode::Record),
        (F2, _) => Order::Mode(Mode::Deploy),
        (F3, _) => Order::Review(None),
        (F5, _) => Order::Arm,
        (F6, _) => Order::Home,
        (F7, _) => Order::Mark(true),
        (F8, _) => Order::Mark(false),
        (KeyV, _) => Order::SwitchAxes,
        (KeyH, _) => Order::SwitchHelp,
        _ => {
            let digit = [Digit1, Digit2, Digit3, Digit4, Digit5].iter().position(|&digit| digit == key)?;
            Order::View(Preset::ALL[digit].0)
        }
    })
}

#[derive(Default, Resource)]
pub(crate) struct Keyboard {
    /// Cleared at each control step, so that a press counts for one step however brief it was.
    down: ButtonInput<KeyCode>,
    steps_held: [u32; 6],
}

/// Events are taken in order, because in a slow frame Ctrl may go down and up again around its key.
pub(super) fn read(
    mut events: MessageReader<KeyboardInput>,
    attention: Res<Attention>,
    mut keyboard: ResMut<Keyboard>,
    mut orders: MessageWriter<Order>,
) {
    let events: Vec<_> = events.read().collect();
    // The stop key counts whatever else is pressed or being typed.
    orders.write_batch(
        events
            .iter()
            .filter(|event| event.key_code == KeyCode::Escape && event.state.is_pressed())
            .map(|_| Order::Stop),
    );
    if !attention.has_focus || attention.is_typing {
        return *keyboard = Keyboard::default();
    }
    for event in events.into_iter().filter(|event| !event.repeat) {
        let key = event.key_code;
        if !event.state.is_pressed() {
            keyboard.down.release(key);
            continue;
        }
        // Alt's combinations are the desktop's.
        let (with_control, with_alt) =
            (keyboard.down.any_pressed(CONTROL), keyboard.down.pressed(KeyCode::AltLeft));
        orders.write_batch(order(key, with_control).filter(|_| !with_alt));
        if !with_control && !with_alt {
            keyboard.down.press(key);
        }
    }
}

impl Keyboard {
    fn counts(&self, key: KeyCode) -> bool {
        self.down.pressed(key) || self.down.just_pressed(key)
    }

    pub(super) fn is_precise(&self) -> bool {
        SHIFT.into_iter().any(|key| self.counts(key))
    }

    pub(super) fn take_motion(&mut self) -> Motion {
        let [x, y, z, roll, pitch, yaw] = std::array::from_fn(|axis| {
            let [plus, minus] = AXES[axis].map(|key| f32::from(self.counts(key)));
            let steps = &mut self.steps_held[axis];
            *steps = if self.down.any_just_pressed(AXES[axis]) { 0 } else { (*steps + 1).min(RAMP_STEPS) };
            (plus - minus) * FIRST_SHARE.lerp(1.0, *steps as f32 / RAMP_STEPS as f32)
        });
        self.down.clear();
        Motion { shift: Vec3::new(x, y, z), turn: Vec3::new(roll, pitch, yaw) }
    }

    /// Taps made while nothing could move must not move it later.
    pub(super) fn forget_taps(&mut self) {
        self.down.clear();
    }
}
