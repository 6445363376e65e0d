//! Tells whether anything could touch within a span of time. Where nothing can, steps may be long.

use bevy::math::{Mat3, Vec3};
use bevy_rapier3d::rapier::prelude::{RigidBody, RigidBodyHandle};
use tutelage_core::{Pose, solid::Solid};

use crate::physics::{Effort, Physics};

const TOLERATED_OVERLAP_M: f32 = 1e-4;

/// What the arm's acceleration can add to its travel within a span.
const ACCELERATION_MARGIN_M: f32 = 0.002;

/// How a span is simulated.
#[derive(Clone, Copy, PartialEq)]
pub struct Pace {
    pub steps: u32,
    /// Of the contact solver, in each step.
    iterations: usize,
}

impl Pace {
    /// The arm alone moves, and reaches nothing.
    pub const FREE: Self = Self { steps: 1, iterations: 1 };
    /// The only contact is a steady grip. With fewer iterations, a shake works the part out of it.
    pub const CARRYING: Self = Self { steps: 2, iterations: 16 };
    /// Something is within reach, but nothing more than a steady grip touches yet.
    pub const NEAR: Self = Self { steps: 3, iterations: 8 };
    /// With fewer steps or iterations, a light part pinched by the heavy arm sinks in too far.
    pub const CONTACT: Self = Self { steps: 5, iterations: 14 };
    /// Loose balls are awake. They are light, and press on nothing hard.
    pub const POURING: Self = Self { steps: 5, iterations: 10 };
    /// A loose part is falling or swinging, or one is wedged.
    pub const IMPACT: Self = Self { steps: 10, iterations: 16 };

    /// What one step needs, given the deepest overlap of late.
    ///
    /// The solver converges slowly where the heavy arm drives a light part into something, and a
    /// contact's stiffness follows the light part's mass.
    pub fn effort(self, overlap_m: f32, colliding: bool) -> Effort {
        let strain = overlap_m / TOLERATED_OVERLAP_M;
        let needed = if strain > 1.0 { 50.0 * strain } else { 0.0 };
        let foreseen = if colliding { 64 } else { 0 };
        Effort {
            iterations: (needed.min(256.0) as usize).max(foreseen).max(self.iterations),
            stiffening: strain.clamp(1.0, 3.0),
            strained: strain > 1.0,
        }
    }
}

/// A body's solids, each inside a box, and all inside one more.
pub struct Outline {
    pub body: RigidBodyHandle,
    whole: Bounds,
    pieces: Vec<Bounds>,
    radius_m: f32,
}

#[derive(Clone, Copy)]
struct Bounds {
    centre: Vec3,
    axes: Mat3,
    half_size: Vec3,
}

/// How far a body may go within the span: a known shift, and slack in any direction.
#[derive(Clone, Copy)]
struct Travel {
    shift: Vec3,
    slack_m: f32,
}

impl Bounds {
    fn moved(&self, pose: &Pose) -> Self {
        Self {
            centre: *pose * self.centre,
            axes: Mat3::from_quat(pose.rotation) * self.axes,
            half_size: self.half_size,
        }
    }

    /// Whether a face of this box parts it from `other` for the whole of `other`'s travel.
    fn fences_off(&self, other: &Self, travel: Travel) -> bool {
        let to_local = self.axes.transpose();
        let reach = self.half_size + (to_local * other.axes).abs() * other.half_size + travel.slack_m;
        let before = to_local * (other.centre - self.centre);
        let after = before + to_local * travel.shift;
        before.min(after).cmpgt(reach).any() || before.max(after).cmplt(-reach).any()
    }

    fn stays_clear(&self, other: &Self, travel: Travel) -> bool {
        self.fences_off(other, travel) || other.fences_off(self, Travel { shift: -travel.shift, ..travel })
    }
}

impl Outline {
    pub fn new(body: RigidBodyHandle, solids: &[Solid]) -> Option<Self> {
        let boxes = solids.iter().map(|solid| solid.shape.compute_aabb(&solid.pose));
        let (low, high) =
            boxes.map(|aabb| (aabb.mins, aabb.maxs)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        let pieces = solids.iter().map(|solid| {
            let aabb = solid.shape.compute_local_aabb();
            Bounds { centre: aabb.center(), axes: Mat3::IDENTITY, half_size: aabb.half_extents() }
                .moved(&solid.pose)
        });
        let whole =
            Bounds { centre: (low + high) / 2.0, axes: Mat3::IDENTITY, half_size: (high - low) / 2.0 };
        Some(Self { body, whole, pieces: pieces.collect(), radius_m: whole.half_size.length() })
    }

    fn velocity(&self, body: &RigidBody) -> Vec3 {
        body.velocity_at_point(*body.position() * self.whole.centre)
    }

    /// No point of the body moves faster than this.
    pub fn top_speed_m_s(&self, physics: &Physics) -> f32 {
        let body = physics.body(self.body);
        self.velocity(body).length() + body.angvel().length() * self.radius_m
    }

    /// Whether this body stays clear of `still`, which does not move.
    pub fn stays_clear(&self, still: &Self, physics: &Physics, span_s: f32) -> bool {
        let body = physics.body(self.body);
        let (pose, still_pose) = (body.position(), physics.body(still.body).position());
        let travel = Travel {
            shift: self.velocity(body) * span_s,
            slack_m: body.angvel().length() * self.radius_m * span_s + ACCELERATION_MARGIN_M,
        };
        let whole = self.whole.moved(pose);
        still.whole.moved(still_pose).stays_clear(&whole, travel)
            || still.pieces.iter().all(|obstacle| {
                let obstacle = obstacle.moved(still_pose);
                obstacle.stays_clear(&whole, travel)
                    || self.pieces.iter().all(|piece| obstacle.stays_clear(&piece.moved(pose), travel))
            })
    }
}
