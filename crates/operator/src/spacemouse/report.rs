//! What a SpaceMouse's HID reports say. The layout is told by a report's length, never by the model.

use bevy::math::Vec3;

use crate::person::Motion;

/// Full deflection. Some units overshoot it.
const FULL_SCALE: f32 = 350.0;
const MOTION_REPORT: u8 = 1;
const TURN_REPORT: u8 = 2;
const BUTTON_REPORT: u8 = 3;
const TRIPLE_BYTES: usize = 6;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reading {
    /// To the right, away from the user and up.
    pub motion: Motion,
    /// A bit for each button; the lowest two are left and right, or Menu and Fit.
    pub buttons: u32,
}

impl Reading {
    /// Takes in one report, and tells whether it was about motion. Unknown ones change nothing.
    pub fn apply(&mut self, report: &[u8]) -> bool {
        let Some((&id, body)) = report.split_first() else { return false };
        match (id, body.as_chunks::<TRIPLE_BYTES>().0) {
            (MOTION_REPORT, [shift, turn, ..]) => {
                self.motion = Motion { shift: axes(shift), turn: axes(turn) }
            }
            (MOTION_REPORT, [shift]) => self.motion.shift = axes(shift),
            (TURN_REPORT, [turn, ..]) => self.motion.turn = axes(turn),
            (BUTTON_REPORT, _) => {
                self.buttons = u32::from_le_bytes(std::array::from_fn(|i| body.get(i).copied().unwrap_or(0)));
                return false;
            }
            _ => return false,
        }
        true
    }
}

/// The device's own y is towards the user and its z is down.
fn axes(bytes: &[u8; TRIPLE_BYTES]) -> Vec3 {
    let [x, y, z] = std::array::from_fn(|i| f32::from(i16::from_le_bytes([bytes[2 * i], bytes[2 * i + 1]])));
    (Vec3::new(x, -y, -z) / FULL_SCALE).clamp(Vec3::NEG_ONE, Vec3::ONE)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const EXPECTED: Motion = Motion { shift: Vec3::new(1.0, 0.5, -0.1), turn: Vec3::new(-0.2, 0.0, 1.0) };

    fn after(reports: &[&[u8]]) -> Reading {
        let mut reading = Reading::default();
        for report in reports {
            reading.apply(report);
        }
        reading
    }

    #[test]
    fn both_layouts_give_right_away_and_up() {
        let split = after(&[&[1, 0x5e, 0x01, 0x51, 0xff, 0x23, 0], &[2, 0xba, 0xff, 0, 0, 0xa2, 0xfe]]);
        let combined = after(&[&[1, 0x5e, 0x01, 0x51, 0xff, 0x23, 0, 0xba, 0xff, 0, 0, 0xa2, 0xfe]]);
        assert_eq!([split.motion, combined.motion], [EXPECTED; 2]);
    }

    #[test]
    fn buttons_are_bits_of_any_length() {
        assert_eq!(after(&[&[3, 2]]).buttons, 0b10);
        assert_eq!(after(&[&[3, 1, 0, 0x40, 0, 0xff, 0xff]]).buttons, 1 | 1 << 22);
    }

    #[test]
    fn battery_key_and_cut_reports_change_nothing() {
        let ignored: [&[u8]; 4] =
            [&[0x17, 80, 0], &[0x1c, 9, 0, 9, 0, 9, 0, 9, 0, 9, 0, 9, 0], &[1, 9, 9, 9], &[]];
        assert_eq!(after(&ignored), Reading::default());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_bytes_stay_within_full_deflection(id in 0u8..4, body in prop::collection::vec(any::<u8>(), 0..64)) {
            let Motion { shift, turn } = after(&[&[&[id], &body[..]].concat()]).motion;
            prop_assert!(shift.abs().max(turn.abs()).max_element() <= 1.0);
        }
    }
}
