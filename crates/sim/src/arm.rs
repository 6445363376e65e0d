//! The robot as a Rapier multibody, moved only by applied torques and forces.
//!
//! This Rapier's joint motors give almost no squeeze, so none is used.

use bevy::math::{Quat, Vec3};
use bevy_rapier3d::rapier::prelude::*;
use tutelage_core::{
    Pose,
    robot::{Link, Robot},
    start::Start,
};

use crate::{
    contact_rules::PAD,
    dynamics::{Joints, mass_properties},
    physics::{Physics, collider},
};

/// Where Rapier keeps a joint's coordinate, among three slides and three turns.
const SLIDE: usize = JointAxis::LinX as usize;
const TURN: usize = JointAxis::AngX as usize;
/// A limit costs a solver row, so it is switched on only within this share of the joint's range.
const LIMIT_MARGIN: f32 = 0.02;

pub struct Arm {
    multibody: MultibodyIndex,
    pub links: Vec<RigidBodyHandle>,
    pub fingers: [RigidBodyHandle; 2],
}

/// Joint coordinates, and speeds averaged over the last physics step.
pub struct Reading {
    pub angles: Joints,
    pub speeds: Joints,
    pub fingers_m: [f32; 2],
    pub finger_speeds_m_s: [f32; 2],
}

impl Arm {
    pub fn new(physics: &mut Physics, robot: &Robot, start: &Start) -> Self {
        let base = physics.bodies.bodies.insert(RigidBodyBuilder::fixed().pose(robot.world_from_base));
        let mut hand = base;
        let links = robot.arm.iter().map(|link| {
            hand = add_link(physics, hand, link, JointAxesMask::LOCKED_REVOLUTE_AXES, None);
            hand
        });
        let links: Vec<_> = links.collect();
        let friction = robot.finger_drive.pad_friction;
        let fingers = [0, 1].map(|i| {
            add_link(physics, hand, &robot.fingers[i], JointAxesMask::LOCKED_PRISMATIC_AXES, Some(friction))
        });

        let joints = &mut physics.joints.multibody_joints;
        let index = joints.rigid_body_link(hand).expect("the hand is a link").multibody;
        let multibody = joints.get_multibody_mut(index).expect("the arm was just added");
        // The first pass finds the base to be fixed, and drops its six free coordinates.
        multibody.forward_kinematics(&physics.bodies.bodies, true);
        for (i, link) in robot.arm.iter().chain(&robot.fingers).enumerate() {
            multibody.armature_mut()[i] = link.armature;
            // The servo accounts for the arm's slight damping; the fingers' must be implicit.
            multibody.damping_mut()[i] = if i < links.len() { 0.0 } else { link.damping };
        }
        multibody.add_dof_coupling(MultibodyDofCoupling {
            link1: links.len() + 1,
            dof1: 0,
            axis1: SLIDE,
            link2: links.len() + 2,
            dof2: 0,
            axis2: SLIDE,
            coeff: 1.0,
            offset: 0.0,
        });
        multibody.apply_displacements(&[&start.joints_rad[..], &[start.finger_m; 2]].concat());
        multibody.forward_kinematics(&physics.bodies.bodies, true);
        multibody.update_rigid_bodies(&mut physics.bodies.bodies, true);
        Self { multibody: index, links, fingers }
    }

    pub fn hand(&self) -> RigidBodyHandle {
        self.links[self.links.len() - 1]
    }

    pub fn read(&self, physics: &Physics) -> Reading {
        let multibody = &physics.joints.multibody_joints[self.multibody];
        let coordinate =
            |joint: usize, axis: usize| multibody.link(joint + 1).expect("a link").joint.coords()[axis];
        let (count, speeds) = (self.links.len(), multibody.generalized_velocity());
        Reading {
            angles: Joints::from_fn(|i, _| if i < count { coordinate(i, TURN) } else { 0.0 }),
            speeds: Joints::from_fn(|i, _| if i < count { speeds[i] } else { 0.0 }),
            fingers_m: [0, 1].map(|i| coordinate(count + i, SLIDE)),
            finger_speeds_m_s: [0, 1].map(|i| speeds[count + i]),
        }
    }

    /// The velocity of a world point that moves with the hand, and the hand's spin.
    ///
    /// Those that Rapier keeps for a link are from before the last step.
    pub fn hand_motion(&self, physics: &Physics, point: Vec3) -> (Vec3, Vec3) {
        let multibody = &physics.joints.multibody_joints[self.multibody];
        let motion = multibody.body_jacobian(self.links.len()) * multibody.generalized_velocity();
        let [velocity, spin] = [0, 3].map(|row| Vec3::from_slice(&motion.as_slice()[row..]));
        (velocity + spin.cross(point - physics.body(self.hand()).center_of_mass()), spin)
    }

    /// Switches on the limits that `span_s` could bring into play. True if an arm joint has one on.
    pub fn guard_limits(&self, physics: &mut Physics, robot: &Robot, reading: &Reading, span_s: f32) -> bool {
        let multibody =
            physics.joints.multibody_joints.get_multibody_mut_internal(self.multibody).expect("the arm");
        let turning =
            (0..self.links.len()).map(|i| (reading.angles[i], reading.speeds[i], JointAxesMask::ANG_X));
        let sliding =
            (0..2).map(|i| (reading.fingers_m[i], reading.finger_speeds_m_s[i], JointAxesMask::LIN_X));
        let described = robot.arm.iter().chain(&robot.fingers).zip(turning.chain(sliding));
        let mut arm_near_limit = false;
        for (simulated, (link, (position, speed, axis))) in multibody.links_mut().skip(1).zip(described) {
            let [low, high] = link.limits;
            let near =
                (position - low).min(high - position) < LIMIT_MARGIN * (high - low) + speed.abs() * span_s;
            simulated.joint.data.limit_axes.set(axis, near);
            arm_near_limit |= near && axis == JointAxesMask::ANG_X;
        }
        arm_near_limit
    }

    /// Each joint's torque acts on its link, and oppositely on the link before.
    pub fn apply(
        &self,
        physics: &mut Physics,
        robot: &Robot,
        torques: impl Iterator<Item = Vec3>,
        finger_force_n: f32,
    ) {
        let mut torques = torques.take(self.links.len()).peekable();
        for &link in &self.links {
            let net = torques.next().unwrap_or_default() - torques.peek().copied().unwrap_or_default();
            let body = physics.body_mut(link);
            body.reset_torques(false);
            body.add_torque(net, false);
        }
        // The two forces are equal, opposite and in line, so the hand feels no reaction.
        for (&finger, link) in self.fingers.iter().zip(&robot.fingers) {
            let body = physics.body_mut(finger);
            body.reset_forces(false);
            body.add_force(*body.rotation() * link.axis * finger_force_n, false);
        }
    }
}

fn add_link(
    physics: &mut Physics,
    parent: RigidBodyHandle,
    link: &Link,
    locked: JointAxesMask,
    pad_friction: Option<f32>,
) -> RigidBodyHandle {
    let body = RigidBodyBuilder::dynamic()
        .additional_mass_properties(mass_properties(&link.masses))
        .can_sleep(false);
    let handle = physics.bodies.bodies.insert(body);
    let not_itself = InteractionGroups::new(Group::GROUP_2, !Group::GROUP_2, InteractionTestMode::And);
    for (i, solid) in link.solids.iter().enumerate() {
        let hard = collider(solid).density(0.0).friction(1.0).collision_groups(not_itself);
        // A finger's last solid is its pad.
        match pad_friction.filter(|_| i + 1 == link.solids.len()) {
            Some(friction) => physics.attach(handle, hard.friction(friction).user_data(PAD)),
            None => physics.attach(handle, hard),
        }
    }
    physics.bodies.bodies[handle].recompute_mass_properties_from_colliders(&physics.colliders.colliders);

    // Rapier's joints turn about, or slide along, their frames' x axis.
    let along_x = Pose::from_rotation(Quat::from_rotation_arc(Vec3::X, link.axis));
    let mut joint = GenericJointBuilder::new(locked)
        .local_frame1(link.parent_from_joint * along_x)
        .local_frame2(along_x)
        .build();
    for axis in [SLIDE, TURN] {
        joint.limits[axis] = link.limits.into();
    }
    physics.joints.multibody_joints.insert(parent, handle, joint, true).expect("the arm is a tree");
    handle
}
