//! The give of the finger pads.
//!
//! A rigid pad that is a hair out of true bears on one corner, and the part swings about that point
//! like a pendulum. A rubber pad spreads the load over all that lies within its give.

use bevy_rapier3d::rapier::pipeline::{ContactModificationContext, PhysicsHooks};

const GIVE_M: f32 = 3e-4;
/// What is left of a difference in depth within the give, so that the squeeze still squares a part up.
const FIRMNESS: f32 = 0.05;

pub struct SoftPads;

impl PhysicsHooks for SoftPads {
    fn modify_solver_contacts(&self, context: &mut ContactModificationContext) {
        let deepest_m = context.solver_contacts.iter().map(|contact| contact.dist).fold(f32::MAX, f32::min);
        for contact in context.solver_contacts.iter_mut() {
            contact.dist -= (contact.dist - deepest_m).min(GIVE_M) * (1.0 - FIRMNESS);
        }
    }
}
