//! Static friction's memory of where the pads took hold.
//!
//! Rapier's friction stops sliding speed but not sliding, so rounding lets a gripped part creep.
//! A real pad shears and springs back. This aims friction at undoing the shear, within the same
//! limit as ever, and takes anything larger to be a true slip.

use bevy::math::Vec3;
use bevy_rapier3d::rapier::prelude::{RigidBodyHandle, RigidBodySet};
use tutelage_core::{Pose, frame::turn_between};

const MAX_SHEAR_M: f32 = 1e-4;
const MAX_SHEAR_RAD: f32 = 0.002;
const SWINGING_RAD: f32 = 5e-4;
/// 1.5 s. A swing takes longer than that to move a part, and a part that is just picked up always turns a little.
const BRIEF_RENEWALS: u32 = 60;
const SWING_MEMORY: f32 = 0.9;
/// The share of the shear that is undone in a second.
const RECOVERY_PER_S: f32 = 3.0;

#[derive(Clone, Copy)]
pub struct Stiction {
    pub part: RigidBodyHandle,
    hand: RigidBodyHandle,
    hand_from_part: Pose,
    /// How far the part has turned in the pads of late, fading at each renewal.
    swing_rad: f32,
    renewals: u32,
}

impl Stiction {
    /// The `earlier` hold if the part has not slipped from it, and otherwise a hold where it is now.
    pub fn renew(
        earlier: Option<Self>,
        hand: RigidBodyHandle,
        part: RigidBodyHandle,
        bodies: &RigidBodySet,
    ) -> Self {
        let now = bodies[hand].position().inv_mul(bodies[part].position());
        let fresh = Self { part, hand, hand_from_part: now, swing_rad: 0.0, renewals: 0 };
        let Some(earlier) = earlier.filter(|earlier| earlier.part == part) else { return fresh };
        let turn_rad = turn_between(earlier.hand_from_part.rotation, now.rotation).length();
        let holds = earlier.hand_from_part.translation.distance(now.translation) < MAX_SHEAR_M
            && turn_rad < MAX_SHEAR_RAD;
        let swing_rad = turn_rad.min(MAX_SHEAR_RAD).max(earlier.swing_rad * SWING_MEMORY);
        Self { swing_rad, renewals: earlier.renewals + 1, ..if holds { earlier } else { fresh } }
    }

    pub fn is_swinging(&self) -> bool {
        self.renewals > BRIEF_RENEWALS && self.swing_rad > SWINGING_RAD
    }

    /// The velocity, relative to the pads, that takes the part's `point` back to where it was held.
    pub fn restoring_velocity(&self, point: Vec3, bodies: &RigidBodySet) -> Vec3 {
        let on_part = bodies[self.part].position().inverse_transform_point(point);
        (bodies[self.hand].position() * (self.hand_from_part * on_part) - point) * RECOVERY_PER_S
    }
}
