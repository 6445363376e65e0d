//! Named frames on bodies, which success terms, expert stages and policy inputs refer to.

use std::f32::consts::{FRAC_PI_2, TAU};

use bevy::math::{EulerRot, Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::{
    Pose,
    state::{HALF_TURN_ABOUT_X, SceneState},
};

/// A pose as files give it: a position, then roll, pitch and yaw about the fixed axes.
pub fn pose(at: [f32; 3], rpy_deg: [f32; 3]) -> Pose {
    let [roll, pitch, yaw] = rpy_deg.map(f32::to_radians);
    Pose::from_parts(at.into(), Quat::from_euler(EulerRot::ZYX, yaw, pitch, roll))
}

/// The shortest turn from one orientation to another, as an axis-angle vector in world axes.
pub fn turn_between(from: Quat, to: Quat) -> Vec3 {
    let turn = to * from.inverse();
    if turn.w < 0.0 { -turn } else { turn }.to_scaled_axis()
}

/// The turn about its own z that takes `from` nearest to `to`, within ±π.
pub fn twist_between(from: Quat, to: Quat) -> f32 {
    let turn = from.inverse() * to;
    2.0 * (turn.z * turn.w.signum()).atan2(turn.w.abs())
}

/// The orientations in which a frame is as good as itself.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub struct Symmetry {
    /// How many equal positions a full turn about z has.
    pub turns: u32,
    /// Whether it is the same upside down, turned about x.
    pub flips: bool,
    /// Whether it is the same with any of its six faces up, as a cube is.
    pub tumbles: bool,
    /// A lean about y, given after any flip and before any turn, so that either side up leans alike.
    pub tilt_rad: f32,
}

impl Default for Symmetry {
    fn default() -> Self {
        Self { turns: 1, flips: false, tumbles: false, tilt_rad: 0.0 }
    }
}

impl Symmetry {
    /// `rotation` with the side up whose z is nearer to `up`, and leaning as stated.
    pub fn facing(self, rotation: Quat, up: Vec3) -> Quat {
        let tilt = Quat::from_rotation_y(self.tilt_rad);
        let quarters = [FRAC_PI_2, -FRAC_PI_2]
            .into_iter()
            .flat_map(|angle| [Quat::from_rotation_x(angle), Quat::from_rotation_y(angle)]);
        let others = [HALF_TURN_ABOUT_X].into_iter().chain(quarters).take(if self.tumbles {
            5
        } else {
            usize::from(self.flips)
        });
        let height = |rotation: Quat| (rotation * Vec3::Z).dot(up);
        others
            .map(|side| rotation * side * tilt)
            .fold(rotation * tilt, |best, other| if height(other) > height(best) { other } else { best })
    }

    /// The equivalent of `rotation` that is nearest to `other`.
    pub fn nearest(self, rotation: Quat, other: Quat) -> Quat {
        let rotation = self.facing(rotation, other * Vec3::Z);
        let pitch = TAU / self.turns as f32;
        rotation * Quat::from_rotation_z((twist_between(rotation, other) / pitch).round() * pitch)
    }

    /// Whether it has so many positions that turning to one is never worth a thought.
    pub fn is_round(self) -> bool {
        self.turns > 8
    }
}

/// `body` or `body.frame` in a task file. The scene fills in all but the name.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(from = "String")]
pub struct Frame {
    pub name: String,
    pub body: usize,
    pub body_from_frame: Pose,
    pub symmetry: Symmetry,
}

impl From<String> for Frame {
    fn from(name: String) -> Self {
        Self { name, ..Self::default() }
    }
}

impl Frame {
    pub fn in_world(&self, state: &SceneState) -> Pose {
        state.bodies[self.body].pose * self.body_from_frame
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn rotation() -> impl Strategy<Value = Quat> {
        prop::array::uniform3(-180.0f32..180.0).prop_map(|rpy| pose([0.0; 3], rpy).rotation)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_turn_arrives_by_the_short_way(from in rotation(), to in rotation()) {
            let turn = turn_between(from, to);
            prop_assert!(turn.length() <= TAU / 2.0 + 1e-4);
            prop_assert!((Quat::from_scaled_axis(turn) * from).angle_between(to) < 2e-3);
        }

        #[test]
        fn no_equivalent_is_nearer_than_the_nearest(
            own in rotation(), other in rotation(), turns in 1u32..9
        ) {
            let best = Symmetry { turns, ..Symmetry::default() }.nearest(own, other).angle_between(other);
            for i in 0..turns {
                let equivalent = own * Quat::from_rotation_z(i as f32 * TAU / turns as f32);
                prop_assert!(best <= equivalent.angle_between(other) + 2e-3);
            }
        }
    }
}
