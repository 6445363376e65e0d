//! The controller's model of the arm: mass matrix, Jacobian, inverse dynamics and air drag.
//!
//! Rapier keeps its own private, and only for the present pose.

use bevy::math::{Mat3, Quat, Vec3};
use bevy_rapier3d::{na, rapier::prelude::MassProperties};
use tutelage_core::{
    Pose,
    robot::{Mass, Robot},
};

use crate::physics::GRAVITY;

/// One vector register wide. An arm with fewer joints leaves the rest at zero.
pub const MAX_JOINTS: usize = 8;
pub type Joints = na::SVector<f32, MAX_JOINTS>;
pub type JointMatrix = na::SMatrix<f32, MAX_JOINTS, MAX_JOINTS>;
/// Each column holds the joint torques of a unit force (0 to 2) or torque (3 to 5) on the tool.
pub type JacobianTransposed = na::SMatrix<f32, MAX_JOINTS, 6>;

const AIR_DENSITY_KG_M3: f32 = 1.2;

pub struct ArmModel {
    world_from_base: Pose,
    last_link_from_tool: Pose,
    links: Vec<LinkModel>,
}

struct LinkModel {
    parent_from_joint: Pose,
    axis: Vec3,
    armature: f32,
    kg: f32,
    centre: Vec3,
    inertia: Mat3,
    drag_boxes: Vec<DragBox>,
}

/// MuJoCo's air model: quadratic drag on the box that has a body's mass and inertia.
struct DragBox {
    pose: Pose,
    linear: Vec3,
    angular: Vec3,
}

/// The arm at one set of joint angles, in world axes.
pub struct Posture<'a> {
    model: &'a ArmModel,
    frames: [Pose; MAX_JOINTS],
    pub axes: [Vec3; MAX_JOINTS],
}

/// A force, and its torque about a link's origin.
#[derive(Clone, Copy, Default)]
struct Wrench {
    force: Vec3,
    torque: Vec3,
}

pub fn mass_properties<'a>(masses: impl IntoIterator<Item = &'a Mass>) -> MassProperties {
    let each = masses.into_iter().map(|mass| {
        MassProperties::with_principal_inertia_frame(
            mass.pose.translation,
            mass.kg,
            mass.inertia_kg_m2,
            mass.pose.rotation,
        )
    });
    each.sum()
}

impl DragBox {
    fn new(mass: &Mass) -> Self {
        let inertia = mass.inertia_kg_m2;
        let size = ((inertia.element_sum() - 2.0 * inertia) * 6.0 / mass.kg).max(Vec3::ZERO).map(f32::sqrt);
        let (next, last) = (Vec3::new(size.y, size.z, size.x), Vec3::new(size.z, size.x, size.y));
        Self {
            pose: mass.pose,
            linear: 0.5 * AIR_DENSITY_KG_M3 * next * last,
            angular: AIR_DENSITY_KG_M3 * size * (next.powf(4.0) + last.powf(4.0)) / 64.0,
        }
    }
}

impl ArmModel {
    pub fn new(robot: &Robot) -> Self {
        let links = robot.arm.iter().enumerate().map(|(i, link)| {
            let mut masses = link.masses.clone();
            if i + 1 == robot.arm.len() {
                // The fingers move oppositely, so where they are hardly matters to the arm.
                for finger in &robot.fingers {
                    let place = finger.slid(robot.finger_drive.home_m);
                    masses.extend(finger.masses.iter().map(|mass| Mass { pose: place * mass.pose, ..*mass }));
                }
            }
            let whole = mass_properties(&masses);
            LinkModel {
                parent_from_joint: link.parent_from_joint,
                axis: link.axis,
                armature: link.armature,
                kg: whole.mass(),
                centre: whole.local_com,
                inertia: whole.reconstruct_inertia_matrix(),
                drag_boxes: masses.iter().map(DragBox::new).collect(),
            }
        });
        Self {
            world_from_base: robot.world_from_base,
            last_link_from_tool: robot.last_link_from_tool,
            links: links.collect(),
        }
    }

    pub fn posture(&self, angles: &Joints) -> Posture<'_> {
        let mut posture =
            Posture { model: self, frames: [Pose::IDENTITY; MAX_JOINTS], axes: [Vec3::ZERO; MAX_JOINTS] };
        let mut frame = self.world_from_base;
        for (i, link) in self.links.iter().enumerate() {
            frame *= link.parent_from_joint;
            frame.rotation *= Quat::from_axis_angle(link.axis, angles[i]);
            posture.frames[i] = frame;
            posture.axes[i] = frame.rotation * link.axis;
        }
        posture
    }
}

impl Posture<'_> {
    fn joints(&self) -> usize {
        self.model.links.len()
    }

    pub fn tool(&self) -> Pose {
        self.frames[self.joints() - 1] * self.model.last_link_from_tool
    }

    pub fn jacobian_transposed(&self) -> JacobianTransposed {
        let tool = self.tool().translation;
        let mut jacobian = JacobianTransposed::zeros();
        for i in 0..self.joints() {
            let linear = self.axes[i].cross(tool - self.frames[i].translation);
            for k in 0..3 {
                jacobian[(i, k)] = linear[k];
                jacobian[(i, k + 3)] = self.axes[i][k];
            }
        }
        jacobian
    }

    /// The joint torques that exert `force` at a world point that moves with the hand.
    pub fn torques_for(&self, force: Vec3, point: Vec3) -> Joints {
        Joints::from_fn(|i, _| self.axes[i].dot((point - self.frames[i].translation).cross(force)))
    }

    /// By composite rigid bodies, with moments taken about the wrist to keep `f32` precise.
    pub fn mass_matrix(&self) -> JointMatrix {
        let origin = self.frames[self.joints() - 1].translation;
        let sweep = self.frames.map(|frame| frame.translation - origin);
        let mut matrix = JointMatrix::identity();
        let (mut kg, mut moment, mut inertia) = (0.0, Vec3::ZERO, Mat3::ZERO);
        for (j, link) in self.model.links.iter().enumerate().rev() {
            let axes = Mat3::from_quat(self.frames[j].rotation);
            let centre = sweep[j] + axes * link.centre;
            let outer = Mat3::from_cols(centre * centre.x, centre * centre.y, centre * centre.z);
            kg += link.kg;
            moment += link.kg * centre;
            inertia += axes * link.inertia * axes.transpose()
                + link.kg * (Mat3::IDENTITY * centre.length_squared() - outer);

            let velocity = sweep[j].cross(self.axes[j]);
            let linear = kg * velocity + self.axes[j].cross(moment);
            let angular = inertia * self.axes[j] + moment.cross(velocity);
            for i in 0..=j {
                let entry = self.axes[i].dot(angular - sweep[i].cross(linear));
                (matrix[(i, j)], matrix[(j, i)]) = (entry, entry);
            }
            matrix[(j, j)] += link.armature;
        }
        matrix
    }

    /// The torques that give these accelerations against gravity, by Newton and Euler.
    pub fn inverse_dynamics(&self, speeds: &Joints, accelerations: &Joints) -> Joints {
        let mut wrenches = [Wrench::default(); MAX_JOINTS];
        let (mut spin, mut spin_rate, mut acceleration) = (Vec3::ZERO, Vec3::ZERO, -GRAVITY);
        for (i, link) in self.model.links.iter().enumerate() {
            let at = |offset: Vec3, spin: Vec3, spin_rate: Vec3| {
                spin_rate.cross(offset) + spin.cross(spin.cross(offset))
            };
            acceleration += at(self.offset_from_parent(i), spin, spin_rate);
            spin_rate += self.axes[i] * accelerations[i] + spin.cross(self.axes[i] * speeds[i]);
            spin += self.axes[i] * speeds[i];

            let axes = Mat3::from_quat(self.frames[i].rotation);
            let inertia = |vector: Vec3| axes * (link.inertia * (axes.transpose() * vector));
            let centre = axes * link.centre;
            let force = link.kg * (acceleration + at(centre, spin, spin_rate));
            wrenches[i] = Wrench {
                force,
                torque: inertia(spin_rate) + spin.cross(inertia(spin)) + centre.cross(force),
            };
        }
        let mut torques = self.joint_torques(&wrenches);
        for (i, link) in self.model.links.iter().enumerate() {
            torques[i] += link.armature * accelerations[i];
        }
        torques
    }

    pub fn air_drag(&self, speeds: &Joints) -> Joints {
        let mut wrenches = [Wrench::default(); MAX_JOINTS];
        let (mut spin, mut velocity) = (Vec3::ZERO, Vec3::ZERO);
        for (i, link) in self.model.links.iter().enumerate() {
            velocity += spin.cross(self.offset_from_parent(i));
            spin += self.axes[i] * speeds[i];
            for drag_box in &link.drag_boxes {
                let axes = Mat3::from_quat(self.frames[i].rotation * drag_box.pose.rotation);
                let resist = |motion: Vec3, by: Vec3| {
                    let local = axes.transpose() * motion;
                    axes * (-by * local * local.abs())
                };
                let centre = self.frames[i].rotation * drag_box.pose.translation;
                let force = resist(velocity + spin.cross(centre), drag_box.linear);
                wrenches[i].force += force;
                wrenches[i].torque += resist(spin, drag_box.angular) + centre.cross(force);
            }
        }
        self.joint_torques(&wrenches)
    }

    fn offset_from_parent(&self, link: usize) -> Vec3 {
        self.frames[link].translation - self.frames[link.saturating_sub(1)].translation
    }

    fn joint_torques(&self, wrenches: &[Wrench; MAX_JOINTS]) -> Joints {
        let mut torques = Joints::zeros();
        let mut carried = Wrench::default();
        for i in (0..self.joints()).rev() {
            carried.force += wrenches[i].force;
            carried.torque += wrenches[i].torque;
            torques[i] = self.axes[i].dot(carried.torque);
            carried.torque += self.offset_from_parent(i).cross(carried.force);
        }
        torques
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use tutelage_core::{frame::turn_between, kinematics::Kinematics};

    use super::*;

    fn panda() -> Robot {
        Robot::shipped("panda", Pose::IDENTITY).unwrap()
    }

    fn joints() -> impl Strategy<Value = Joints> {
        prop::array::uniform7(-2.5f32..2.5)
            .prop_map(|values| Joints::from_fn(|i, _| *values.get(i).unwrap_or(&0.0)))
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_tool_is_where_k_puts_it(angles in joints()) {
            let robot = panda();
            let ours = ArmModel::new(&robot).posture(&angles).tool();
            let theirs = Kinematics::new(&robot).tool_pose(&angles.as_slice()[..7]);
            prop_assert!(ours.translation.distance(theirs.translation) < 1e-5);
            prop_assert!(turn_between(ours.rotation, theirs.rotation).length() < 1e-4);
        }

        #[test]
        fn the_jacobian_matches_finite_differences(angles in joints(), direction in joints()) {
            let model = ArmModel::new(&panda());
            let [before, after] = [-1e-3, 1e-3].map(|by| model.posture(&(angles + direction * by)).tool());
            let motion = model.posture(&angles).jacobian_transposed().transpose() * direction;
            let moved = (after.translation - before.translation) / 2e-3;
            let turned = turn_between(before.rotation, after.rotation) / 2e-3;
            prop_assert!(moved.distance(Vec3::from_slice(motion.as_slice())) < 5e-3);
            prop_assert!(turned.distance(Vec3::from_slice(&motion.as_slice()[3..])) < 5e-3);
        }

        #[test]
        fn the_mass_matrix_agrees_with_inverse_dynamics(angles in joints(), speeds in joints(), rates in joints()) {
            let model = ArmModel::new(&panda());
            let posture = model.posture(&angles);
            let inertial = posture.inverse_dynamics(&speeds, &rates) - posture.inverse_dynamics(&speeds, &Joints::zeros());
            prop_assert!((posture.mass_matrix() * rates - inertial).amax() < 1e-3);
        }

        #[test]
        fn air_only_takes_energy_away(angles in joints(), speeds in joints()) {
            prop_assert!(ArmModel::new(&panda()).posture(&angles).air_drag(&speeds).dot(&speeds) < 0.0);
        }
    }
}
