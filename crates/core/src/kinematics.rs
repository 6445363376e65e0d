//! Forward and inverse kinematics by `k`. Its own `nalgebra` goes no further than this file.

use bevy::math::{Quat, Vec3};
use k::{InverseKinematicsSolver, JacobianIkSolver, nalgebra as na};

use crate::{Pose, frame::turn_between, robot::Robot};

/// The solver converges only on nearby targets, so it is led there in this many hops.
const HOPS: u32 = 24;
const DAMPING: f64 = 0.03;

pub struct Kinematics {
    chain: k::SerialChain<f64>,
    world_from_base: Pose,
}

impl Kinematics {
    pub fn new(robot: &Robot) -> Self {
        let whole = k::Chain::<f64>::from(&robot.urdf);
        let mount = &k::urdf::link_to_joint_map(&robot.urdf)[&robot.tool_link];
        let tool = whole.find(mount).expect("the tool link has a joint");
        Self { chain: k::SerialChain::from_end(tool), world_from_base: robot.world_from_base }
    }

    pub fn tool_pose(&self, joints_rad: &[f32]) -> Pose {
        let joints: Vec<f64> = joints_rad.iter().map(|&angle| angle.into()).collect();
        self.chain.set_joint_positions_unchecked(&joints);
        self.world_from_base * from_k(self.chain.end_transform())
    }

    /// The joint offsets that move the tool by a small shift and turn, damped near a singularity.
    pub fn offsets_rad(&self, joints_rad: &[f32], shift_m: Vec3, turn_rad: Vec3) -> Vec<f32> {
        self.tool_pose(joints_rad);
        let in_base = [shift_m, turn_rad]
            .map(|motion| (self.world_from_base.rotation.inverse() * motion).as_dvec3().to_array());
        let jacobian = k::jacobian(&self.chain);
        let damped = &jacobian * jacobian.transpose() + na::DMatrix::identity(6, 6) * DAMPING.powi(2);
        let pull = damped
            .cholesky()
            .map(|factors| factors.solve(&na::DVector::from_row_slice(in_base.as_flattened())));
        (jacobian.transpose() * pull.unwrap_or(na::DVector::zeros(6)))
            .iter()
            .map(|&offset| offset as f32)
            .collect()
    }

    /// As [`Self::solve`], quickly and exactly, for a target that is near.
    pub fn solve_near(&self, from_rad: &[f32], target: Pose) -> Option<Vec<f32>> {
        self.tool_pose(from_rad);
        JacobianIkSolver::new(1e-6, 1e-5, 1.0, 10)
            .solve(&self.chain, &to_k(self.world_from_base.inverse() * target))
            .ok()?;
        Some(self.chain.joint_positions().into_iter().map(|angle| angle as f32).collect())
    }

    /// Joint angles within the limits that put the tool at `target`, moving there from `from_rad`.
    pub fn solve(&self, from_rad: &[f32], target: Pose) -> Option<Vec<f32>> {
        let start = self.tool_pose(from_rad);
        let turn = turn_between(start.rotation, target.rotation);
        let solver = JacobianIkSolver::new(5e-4, 5e-3, 0.7, 50);
        for hop in 1..=HOPS {
            let fraction = hop as f32 / HOPS as f32;
            let waypoint = Pose::from_parts(
                start.translation.lerp(target.translation, fraction),
                Quat::from_scaled_axis(turn * fraction) * start.rotation,
            );
            solver.solve(&self.chain, &to_k(self.world_from_base.inverse() * waypoint)).ok()?;
        }
        Some(self.chain.joint_positions().into_iter().map(|angle| angle as f32).collect())
    }
}

fn from_k(pose: na::Isometry3<f64>) -> Pose {
    let pose = pose.cast::<f32>();
    Pose::from_parts(
        Vec3::from_slice(pose.translation.vector.as_slice()),
        Quat::from_slice(pose.rotation.coords.as_slice()),
    )
}

fn to_k(pose: Pose) -> na::Isometry3<f64> {
    let rotation = na::UnitQuaternion::new_normalize(na::Quaternion::from(pose.rotation.to_array()));
    na::Isometry3::from_parts(pose.translation.to_array().into(), rotation).cast()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn panda() -> Robot {
        Robot::shipped("panda", Pose::from_translation(Vec3::new(-0.56, 0.0, 0.912))).unwrap()
    }

    #[test]
    fn the_tool_starts_where_robosuites_does() {
        let robot = panda();
        let tool = Kinematics::new(&robot).tool_pose(&robot.home_rad);
        assert!(tool.translation.distance(Vec3::new(-0.103, 0.0, 1.011)) < 1e-3, "{tool:?}");
    }

    #[test]
    fn a_point_two_metres_away_has_no_solution() {
        let robot = panda();
        let kinematics = Kinematics::new(&robot);
        let far = kinematics.tool_pose(&robot.home_rad).append_translation(Vec3::X * 2.0);
        assert_eq!(kinematics.solve(&robot.home_rad, far), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn solved_joints_reach_the_target(offsets in prop::array::uniform7(-0.2f32..0.2)) {
            let robot = panda();
            let kinematics = Kinematics::new(&robot);
            let joints: Vec<f32> = robot.home_rad.iter().zip(offsets).map(|(home, by)| home + by).collect();
            let target = kinematics.tool_pose(&joints);
            let reached = kinematics.tool_pose(&kinematics.solve(&robot.home_rad, target).unwrap());
            prop_assert!(reached.translation.distance(target.translation) < 1e-3);
            prop_assert!(reached.rotation.angle_between(target.rotation) < 1e-2);
        }
    }
}
