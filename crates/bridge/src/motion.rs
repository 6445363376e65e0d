//! From what is asked to a short move within every limit. Each starts from the measured joints.
//!
//! An action stands for the speed at which the simulated arm would follow it. The real arm's goal is
//! placed so far ahead that its own controller gives the same speed.

use bevy::math::{Quat, Vec3};
use tutelage_core::{
    Pose,
    action::{Action, JOINT_SCALE_RAD, JOINT_STIFFNESS, TOOL_STIFFNESS, lead_s},
    frame::turn_between,
    kinematics::Kinematics,
    robot::Robot,
};

use crate::{Control, RobotFile, robot_file::Limits};

/// The arm stays this far inside its model's joint limits, at which a real one would fault.
const JOINT_MARGIN_RAD: f32 = 0.02;
const HOMING_M_S: f32 = 0.08;
const HOMING_RAD_S: f32 = 0.5;
/// Homing would close its last gap in this time.
const HOMING_EASE_S: f32 = 0.25;
const HOME_M: f32 = 0.008;
const HOME_RAD: f32 = 0.04;
/// A way home on which no joint moves this far in a step is barred.
const BARRED_RAD: f32 = 1e-3;
/// Homing first rises to within this of home's height, so that it sweeps nothing off the table.
const CLEARANCE_M: f32 = 0.04;
/// Further round than this, the short way might wind the wrist up against its limit.
const DIRECT_TURN_RAD: f32 = 0.5;

/// Where the arm is to go: the same place for the joints and for the tool, which is in the world's frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Goal {
    pub joints_rad: Vec<f32>,
    pub tool: Pose,
}

/// A speed.
enum Request {
    Tool { m_s: Vec3, rad_s: Vec3 },
    Joints(Vec<f32>),
}

pub struct Mover<'a> {
    pub file: &'a RobotFile,
    pub robot: &'a Robot,
    pub kinematics: &'a Kinematics,
}

impl Mover<'_> {
    pub fn staying(&self, joints_rad: &[f32]) -> Goal {
        Goal { joints_rad: joints_rad.into(), tool: self.robot.tool_pose(joints_rad) }
    }

    pub fn acting(&self, joints_rad: &[f32], action: Action) -> Goal {
        // Clamping would turn what is not a number into the nearest limit.
        if !action.values().iter().all(|value| value.is_finite()) {
            return self.staying(joints_rad);
        }
        let request = if let Action::Joints([offsets @ .., _]) = action {
            Request::Joints(offsets.map(|offset| offset * JOINT_SCALE_RAD / lead_s(JOINT_STIFFNESS)).into())
        } else {
            let tool = self.robot.tool_pose(joints_rad);
            let (goal, stiffness) = action.tool_goal(tool);
            Request::Tool {
                m_s: action.translation_m() / lead_s(TOOL_STIFFNESS),
                rad_s: turn_between(tool.rotation, goal.rotation) / lead_s(stiffness),
            }
        };
        self.limited(joints_rad, request, &self.file.limits)
    }

    /// `None` once it is there. `has_risen` starts false, and is its to keep.
    pub fn homing(&self, joints_rad: &[f32], has_risen: &mut bool) -> Option<Goal> {
        let (tool, home) = (self.robot.tool_pose(joints_rad), self.robot.tool_pose(&self.robot.home_rad));
        let (shift, turn) = (home.translation - tool.translation, turn_between(tool.rotation, home.rotation));
        let offsets: Vec<_> =
            self.robot.home_rad.iter().zip(joints_rad).map(|(home, own)| home - own).collect();
        let is_wound = offsets.iter().any(|offset| {
            offset.abs()
                > if self.file.arm.control == Control::Pose { 3.0 * DIRECT_TURN_RAD } else { HOME_RAD }
        });
        if shift.length() < HOME_M && turn.length() < HOME_RAD && !is_wound {
            return None;
        }
        *has_risen |= shift.z < CLEARANCE_M;
        let by_joints = || Request::Joints(offsets.iter().map(|offset| offset / HOMING_EASE_S).collect());
        let by_tool = |turn: Vec3| Request::Tool { m_s: shift / HOMING_EASE_S, rad_s: turn / HOMING_EASE_S };
        // A joint's limit or the workspace's edge can bar one way and leave another open.
        let ways = if !*has_risen {
            [Request::Tool { m_s: Vec3::Z * HOMING_M_S, rad_s: Vec3::ZERO }, by_tool(turn), by_joints()]
        } else if is_wound || turn.length() > DIRECT_TURN_RAD {
            [by_joints(), by_tool(Vec3::ZERO), by_tool(turn)]
        } else {
            [by_tool(turn), by_joints(), by_tool(Vec3::ZERO)]
        };
        let limits = &self.file.limits;
        let slow = Limits {
            speed_m_s: limits.speed_m_s.min(HOMING_M_S),
            turn_rad_s: limits.turn_rad_s.min(HOMING_RAD_S),
            joint_speed_rad_s: limits.joint_speed_rad_s.min(HOMING_RAD_S),
            ..limits.clone()
        };
        let is_open = |goal: &Goal| {
            goal.joints_rad.iter().zip(joints_rad).any(|(to, from)| (to - from).abs() > BARRED_RAD)
        };
        let mut goals = ways.into_iter().map(|way| self.limited(joints_rad, way, &slow));
        Some(goals.find(is_open).unwrap_or_else(|| self.staying(joints_rad)))
    }

    /// The nearest point of the workspace, stretched to hold a tool that is outside, so that it is not pulled in.
    fn inside(&self, from: Vec3, to: Vec3) -> Vec3 {
        let ([low, high], base) = (self.file.limits.workspace_m.corners(), self.robot.world_from_base);
        let [from, to] = [from, to].map(|point| base.inverse_transform_point(point));
        base * to.max(low.min(from)).min(high.max(from))
    }

    /// The share of these offsets that the joints' speed and ranges allow.
    fn joint_share(&self, joints_rad: &[f32], offsets_rad: &[f32], limits: &Limits) -> f32 {
        let shares = joints_rad.iter().zip(offsets_rad).enumerate().map(|(i, (angle, offset))| {
            let ([low, high], [own_low, own_high]) = (
                self.robot.arm[i].limits,
                limits.joints_rad.get(&self.file.joints[i]).copied().unwrap_or([f32::MIN, f32::MAX]),
            );
            let room_rad = if *offset > 0.0 {
                own_high.min(high - JOINT_MARGIN_RAD) - angle
            } else {
                angle - own_low.max(low + JOINT_MARGIN_RAD)
            };
            room_rad.clamp(0.0, limits.joint_speed_rad_s * self.file.arm.lead_s) / offset.abs()
        });
        // A joint that does not move gives NaN or infinity, which `min` passes over.
        shares.fold(1.0, f32::min)
    }

    fn limited(&self, joints_rad: &[f32], request: Request, limits: &Limits) -> Goal {
        let (staying, lead_s) = (self.staying(joints_rad), self.file.arm.lead_s);
        let (tool, most_m, most_rad) = (
            staying.tool,
            limits.step_m.min(limits.speed_m_s * lead_s),
            limits.step_rad.min(limits.turn_rad_s * lead_s),
        );
        let moved = |offsets: &[f32], share: f32| {
            joints_rad.iter().zip(offsets).map(|(angle, offset)| angle + share * offset).collect::<Vec<_>>()
        };
        let goal = match request {
            Request::Tool { m_s, rad_s } => {
                let shift = self
                    .inside(tool.translation, tool.translation + (m_s * lead_s).clamp_length_max(most_m))
                    - tool.translation;
                let turn = (rad_s * lead_s).clamp_length_max(most_rad);
                let offsets = self.kinematics.offsets_rad(joints_rad, shift, turn);
                let share = self.joint_share(joints_rad, &offsets, limits);
                let goal = Pose::from_parts(
                    tool.translation + shift * share,
                    (Quat::from_scaled_axis(turn * share) * tool.rotation).normalize(),
                );
                if self.file.arm.control == Control::Trajectory {
                    // Near a singularity there is no exact answer, and the damped one has to do.
                    let solved = self
                        .kinematics
                        .solve_near(joints_rad, goal)
                        .unwrap_or_else(|| moved(&offsets, share));
                    let speeds = solved.iter().zip(joints_rad).map(|(goal, angle)| (goal - angle) / lead_s);
                    return self.limited(joints_rad, Request::Joints(speeds.collect()), limits);
                }
                Goal { joints_rad: moved(&offsets, share), tool: goal }
            }
            Request::Joints(speeds) => {
                let offsets: Vec<_> = speeds.iter().map(|speed| speed * lead_s).collect();
                let is_within = |goal: &Goal| {
                    let (to, slack) = (goal.tool.translation, 1.001);
                    to.distance(tool.translation) <= slack * most_m
                        && turn_between(tool.rotation, goal.tool.rotation).length() <= slack * most_rad
                        && self.inside(tool.translation, to).distance(to) < 1e-5
                };
                let shares =
                    std::iter::successors(Some(self.joint_share(joints_rad, &offsets, limits)), |share| {
                        Some(share * 0.9)
                    });
                shares
                    .take(40)
                    .map(|share| self.staying(&moved(&offsets, share)))
                    .find(is_within)
                    .unwrap_or(staying.clone())
            }
        };
        let is_finite = goal.tool.translation.is_finite()
            && goal.tool.rotation.is_finite()
            && goal.joints_rad.iter().all(|angle| angle.is_finite());
        if is_finite { goal } else { staying }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn with_mover<T>(name: &str, control: Control, test: impl FnOnce(&Mover) -> T) -> T {
        let mut file = RobotFile::open(name).unwrap();
        file.arm.control = control;
        let robot = Robot::shipped(name, Pose::from_translation(Vec3::new(-0.5, 0.1, 0.9))).unwrap();
        test(&Mover { file: &file, robot: &robot, kinematics: &Kinematics::new(&robot) })
    }

    fn value() -> impl Strategy<Value = f32> {
        prop_oneof![20 => -1.0f32..1.0, 1 => Just(f32::NAN), 1 => Just(f32::INFINITY), 1 => Just(1e9)]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 60, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        /// An arm that always reaches its goal is driven with one action until it can go no further, then home.
        #[test]
        fn no_action_leads_past_a_limit_and_homing_comes_back_slowly(values in prop::array::uniform7(value()), kind in 0..3) {
            let (name, control, action) = match kind {
                0 => ("panda", Control::Pose, Action::Pose(values)),
                1 => ("panda", Control::Trajectory, Action::Pose(values)),
                _ => ("ur5", Control::Trajectory, Action::Joints(values)),
            };
            with_mover(name, control, |mover| {
                let (limits, lead_s, mut joints) = (&mover.file.limits, mover.file.arm.lead_s, mover.robot.home_rad.clone());
                let [low, high] = limits.workspace_m.corners();
                let go = |joints: &mut Vec<f32>, goal: Goal, speed_m_s: f32| {
                    let tool = mover.robot.tool_pose(joints);
                    assert!(goal.tool.translation.distance(tool.translation) <= 1.002 * speed_m_s * lead_s);
                    assert!(turn_between(tool.rotation, goal.tool.rotation).length() <= 1.002 * limits.turn_rad_s * lead_s);
                    let [from, to] = [tool, goal.tool].map(|pose| mover.robot.world_from_base.inverse_transform_point(pose.translation));
                    assert!(to.cmpge(low.min(from) - 1e-4).all() && to.cmple(high.max(from) + 1e-4).all(), "{to}");
                    for ((angle, goal), link) in joints.iter().zip(&goal.joints_rad).zip(&mover.robot.arm) {
                        assert!((goal - angle).abs() <= 1.002 * limits.joint_speed_rad_s * lead_s);
                        assert!((link.limits[0]..link.limits[1]).contains(goal));
                    }
                    *joints = goal.joints_rad;
                };
                for _ in 0..40 {
                    let goal = mover.acting(&joints, action);
                    go(&mut joints, goal, limits.speed_m_s);
                }
                let mut has_risen = false;
                let is_home = (0..600).any(|_| mover.homing(&joints, &mut has_risen).map(|goal| go(&mut joints, goal, HOMING_M_S)).is_none());
                assert!(is_home, "{joints:?}");
            });
        }
    }
}
