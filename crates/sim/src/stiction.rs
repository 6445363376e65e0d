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
/// The share of the shear that is undone in a second. It must outrun the drift of a part that moves
/// in straight steps while the hand swings on an arc.
const RECOVERY_PER_S: f32 = 20.0;

#[derive(Clone, Copy)]
pub struct Stiction {
    pub part: RigidBodyHandle,
    hand: RigidBodyHandle,
    hand_from_part: Pose,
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
        let holds = |earlier: &Self| {
            earlier.part == part
                && earlier.hand_from_part.translation.distance(now.translation) < MAX_SHEAR_M
                && turn_between(earlier.hand_from_part.rotation, now.rotation).length() < MAX_SHEAR_RAD
        };
        earlier.filter(holds).unwrap_or(Self { part, hand, hand_from_part: now })
    }

    /// The velocity, relative to the pads, that takes the part's `point` back to where it was held.
    pub fn restoring_velocity(&self, point: Vec3, bodies: &RigidBodySet) -> Vec3 {
        let on_part = bodies[self.part].position().inverse_transform_point(point);
        (bodies[self.hand].position() * (self.hand_from_part * on_part) - point) * RECOVERY_PER_S
    }
}
