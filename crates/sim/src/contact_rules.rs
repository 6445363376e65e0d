//! Which contacts are solved, and how the finger pads give.

use bevy::math::Vec3;
use bevy_rapier3d::rapier::{
    geometry::{ContactId, SolverContact},
    pipeline::{ContactModificationContext, ModifiableContacts, PhysicsHooks},
};

use crate::stiction::Stiction;

/// The `user_data` of a finger pad's collider.
pub const PAD: u128 = 1;

const PAD_GIVE_M: f32 = 3e-4;
/// What is left of a difference in depth within the give, so that the squeeze still squares a part up.
const PAD_FIRMNESS: f32 = 0.05;
/// The most that Rapier solves for one face.
const MAX_CONTACTS: usize = 4;

pub struct ContactRules {
    pub step_s: f32,
    /// A gap wider than this needs a contact only if it is closing.
    pub open_gap_m: f32,
    pub stiction: Option<Stiction>,
}

impl PhysicsHooks for ContactRules {
    /// Keeps only the points that touch or may within this step.
    ///
    /// A shaft in a bore is near every wall at once, and solving for them all is slow. And where a
    /// face has many points, Rapier keeps the outermost even if a part stands on the inner ones.
    fn modify_solver_contacts(&self, context: &mut ContactModificationContext) {
        let (ModifiableContacts::Rigid(rigid), Some(first), Some(second)) =
            (&mut context.contacts, context.rigid_body1, context.rigid_body2)
        else {
            return;
        };
        let Some(&template) = rigid.solver_contacts.first() else { return };
        let (manifold, normal) = (rigid.manifold, *rigid.normal);
        let colliders = [context.collider1, context.collider2].map(|collider| &context.colliders[collider]);
        let bodies = [first, second].map(|body| &context.bodies[body]);
        let poses = [(0, manifold.subshape_pos1()), (1, manifold.subshape_pos2())].map(|(i, piece)| {
            piece.map_or(*colliders[i].position(), |piece| colliders[i].position() * piece)
        });

        // A rigid pad that is a hair out of true bears on one corner, and the part swings about it.
        // A rubber pad spreads the load over all that lies within its give.
        let give_m =
            if colliders.iter().any(|collider| collider.user_data == PAD) { PAD_GIVE_M } else { 0.0 };
        let deepest_m = manifold.points.iter().map(|point| point.dist).fold(f32::MAX, f32::min);

        rigid.solver_contacts.clear();
        for (index, point) in manifold.points.iter().enumerate() {
            let mut contact = template;
            contact.contact_id = [index as _];
            (contact.anchor1, contact.anchor2) = (poses[0] * point.local_p1, poses[1] * point.local_p2);
            contact.dist = point.dist - (point.dist - deepest_m).min(give_m) * (1.0 - PAD_FIRMNESS);
            let closing_m_s = || {
                (bodies[0].velocity_at_point(contact.anchor1) - bodies[1].velocity_at_point(contact.anchor2))
                    .dot(normal)
            };
            let gap_m = contact.dist - self.open_gap_m - give_m;
            if gap_m < 0.0 || gap_m < 2.0 * closing_m_s() * self.step_s {
                rigid.solver_contacts.push(contact);
            }
        }
        if rigid.solver_contacts.len() > MAX_CONTACTS {
            let kept = widest_four(rigid.solver_contacts, normal);
            rigid.solver_contacts.retain(|contact| kept.contains(&contact.contact_id));
        }
        if let Some(stiction) =
            self.stiction.filter(|stiction| give_m > 0.0 && [first, second].contains(&stiction.part))
        {
            let sign = if stiction.part == second { 1.0 } else { -1.0 };
            for contact in rigid.solver_contacts.iter_mut() {
                contact.tangent_velocity =
                    sign * stiction.restoring_velocity(contact.anchor1, context.bodies);
            }
        }
    }
}

/// The deepest contact, the one farthest from it, and the farthest either side of their line.
fn widest_four(contacts: &[SolverContact], normal: Vec3) -> [[ContactId; 1]; MAX_CONTACTS] {
    let most = |score: &dyn Fn(&SolverContact) -> f32| {
        contacts.iter().max_by(|a, b| score(a).total_cmp(&score(b))).expect("more than four")
    };
    let deepest = most(&|contact| -contact.dist);
    let farthest = most(&|contact| contact.anchor1.distance_squared(deepest.anchor1));
    let side = (farthest.anchor1 - deepest.anchor1).cross(normal);
    [
        deepest,
        farthest,
        most(&|contact| contact.anchor1.dot(side)),
        most(&|contact| -contact.anchor1.dot(side)),
    ]
    .map(|contact| contact.contact_id)
}
