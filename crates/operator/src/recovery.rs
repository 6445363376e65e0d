//! What the expert does when a stage will not work as it stands.
//!
//! A dropped part may land on its edge, or too near something else for the hand to fit. A person
//! would put a fingertip on it and drag it clear, which also topples it. A part that jams on its
//! way in is let go and picked up afresh, and an arm that is stuck at a joint's limit goes home first.

use bevy::math::{Quat, Vec3};
use tutelage_core::{
    Pose,
    action::{GRIPPER_CLOSE, GRIPPER_OPEN},
    kinematics::Kinematics,
    solid::{Solid, within_gap},
    state::{HALF_TURN_ABOUT_X, SceneState},
    task::Task,
};

use crate::{
    Progress,
    expert::Intent,
    progress::Phase,
    wrist::{Turn, easiest_goal},
};

/// The expert tries something else once it has pushed for this long without moving this far.
const PATIENCE_STEPS: u32 = 20;
const STILL_M: f32 = 0.006;
/// Further than this from its base, the arm reaches only with the hand leaning outwards.
const UPRIGHT_REACH_M: f32 = 0.72;
const LEAN_RAD: f32 = 0.4;
/// The closed fingertips reach this far beyond the tool.
const FINGERTIP_M: f32 = 0.009;
const FINGERTIPS_M: Vec3 = Vec3::new(0.03, 0.03, 0.02);
/// The hand crosses this far above the part, to pass whatever is beside it.
const CROSSING_M: f32 = 0.12;
const PRESS_M: f32 = 0.006;
const DRAG_STEPS: u32 = 10;
const UNWIND_STEPS: u32 = 32;
const NEAR_LIMIT_RAD: f32 = 0.1;
/// An elbow that has swung through straight rests at its limit, and pulling the hand in only holds it there.
const LOCKED_STEPS: u32 = 6;
/// The elbow swings this much further by itself.
const SWING_RAD: f32 = 0.15;
const UNLOCKED_RAD: f32 = 1.0;
const LET_GO_STEPS: u32 = 10;
/// No move of a recovery goes on for longer.
const MOST_STEPS: u32 = 50;

#[derive(Default)]
pub struct Recovery {
    still_at: Vec3,
    steps_still: u32,
    steps_locked: u32,
    under_way: Option<(Move, u32)>,
}

#[derive(Clone, Copy)]
enum Move {
    Touch,
    Drag(Vec3),
    LetGo,
    Unwind,
    Unlock(usize),
}

impl Recovery {
    /// `planned` if that will do, and otherwise the next motion of a recovery.
    pub fn revise(
        &mut self,
        planned: Intent,
        task: &Task,
        state: &SceneState,
        progress: &Progress,
    ) -> Intent {
        let part = task.jobs[progress.job].grasp.frame.body;
        let (pushing_m, patience) = if progress.phase == Phase::Grasp {
            (0.012, PATIENCE_STEPS)
        } else {
            (0.003, 2 * PATIENCE_STEPS)
        };
        self.steps_still += 1;
        if self.still_at.distance(state.tool.translation) > STILL_M || planned.shift_m.length() < pushing_m {
            (self.still_at, self.steps_still) = (state.tool.translation, 0);
        }
        let locked = locked_joint(task, state);
        self.steps_locked = if locked.is_some() { self.steps_locked + 1 } else { 0 };
        if let Some(joint) = locked.filter(|_| {
            self.steps_locked > LOCKED_STEPS && !matches!(self.under_way, Some((Move::Unlock(_), _)))
        }) {
            self.under_way = Some((Move::Unlock(joint), 0));
        }
        let stalled = self.steps_still > patience;
        let free_to_drag = progress.phase == Phase::Grasp && task.scene.bodies[part].slide.is_none();
        let lies_badly = planned.obstructed && state.bodies[part].velocity_m_s.length() < 0.02;
        let (current, steps) = match self.under_way {
            Some((Move::Touch | Move::Drag(_), _)) if !free_to_drag => return self.finish(planned),
            Some(under_way) => under_way,
            None if stalled && at_a_limit(task, state) => (Move::Unwind, 0),
            None if free_to_drag && (stalled || lies_badly) => (Move::Touch, 0),
            None if stalled && progress.phase == Phase::Insert && progress.approach.engaged() => {
                (Move::LetGo, 0)
            }
            None => return planned,
        };
        self.under_way = Some((current, steps + 1));
        let intent = |shift_m, turn_rad, gripper| Intent { shift_m, turn_rad, gripper, ..planned };
        match current {
            Move::Touch if steps < MOST_STEPS => {
                let (goal, homeward) = fingertip_goal(task, state, part);
                let to_goal = goal.translation - state.tool.translation;
                let distance_m = to_goal.truncate().length();
                if distance_m < 0.012 && to_goal.z > -0.003 || steps + 1 == MOST_STEPS {
                    self.under_way = Some((Move::Drag(homeward), 0));
                }
                let rise_m = to_goal.z + (4.0 * (distance_m - 0.01)).clamp(-0.004, CROSSING_M);
                let sideways =
                    if rise_m < 0.04 { to_goal.with_z(0.0).clamp_length_max(0.04) } else { Vec3::ZERO };
                // The fingers shut only once they are above the part, and clear of it.
                let gripper = if to_goal.z < -0.005 { GRIPPER_CLOSE } else { 0.0 };
                let turn = Turn::to(goal, &task.scene.robot, state).axis_angle.clamp_length_max(0.35);
                intent(2.0 * sideways.with_z(rise_m.clamp(-0.025, 0.04)), turn, gripper)
            }
            Move::Drag(homeward) if steps < DRAG_STEPS => {
                let upright =
                    Turn::to(fingertip_goal(task, state, part).0, &task.scene.robot, state).axis_angle;
                let pull_m = if steps < 2 { 0.0 } else { 0.045 };
                intent(homeward * pull_m - Vec3::Z * PRESS_M, upright.with_z(0.0), GRIPPER_CLOSE)
            }
            Move::Unwind if steps < UNWIND_STEPS => {
                let robot = &task.scene.robot;
                let home = Kinematics::new(robot)
                    .tool_pose(&robot.home_rad)
                    .append_translation(Vec3::Z * CROSSING_M);
                let to_home = home.translation - state.tool.translation;
                let shift = if steps < UNWIND_STEPS / 4 { Vec3::Z * 0.05 } else { to_home };
                intent(shift, Turn::to(home, robot, state).axis_angle.clamp_length_max(0.35), 0.0)
            }
            Move::Unlock(joint) if steps < UNWIND_STEPS && room_rad(task, state, joint) < UNLOCKED_RAD => {
                intent(unlocking_way(task, state, joint) * 0.05, Vec3::ZERO, 0.0)
            }
            Move::LetGo if steps < LET_GO_STEPS => intent(Vec3::ZERO, Vec3::ZERO, GRIPPER_OPEN),
            _ => self.finish(planned),
        }
    }

    fn finish(&mut self, planned: Intent) -> Intent {
        *self = Self::default();
        planned
    }
}

/// From a joint to the nearer of its limits.
fn room_rad(task: &Task, state: &SceneState, joint: usize) -> f32 {
    let [low, high] = task.scene.robot.arm[joint].limits;
    (state.joints_rad[joint] - low).min(high - state.joints_rad[joint])
}

fn at_a_limit(task: &Task, state: &SceneState) -> bool {
    (0..state.joints_rad.len()).any(|joint| room_rad(task, state, joint) < NEAR_LIMIT_RAD)
}

/// Outwards until the elbow is straight, and then inwards, which bends it the usual way.
fn unlocking_way(task: &Task, state: &SceneState, elbow: usize) -> Vec3 {
    let robot = &task.scene.robot;
    let reach = |homeward_rad: f32| {
        let mut joints_rad = state.joints_rad.clone();
        joints_rad[elbow] += homeward_rad * (robot.home_rad[elbow] - joints_rad[elbow]).signum();
        let links: Vec<_> = robot.link_poses(&joints_rad).map(|pose| pose.translation).collect();
        links[elbow + 1] - links[1]
    };
    reach(0.0).normalize() * (reach(2.0 * SWING_RAD).length() - reach(0.0).length()).signum()
}

/// One at its limit between the shoulder and the wrist.
fn locked_joint(task: &Task, state: &SceneState) -> Option<usize> {
    (2..state.joints_rad.len() - 3).find(|&joint| room_rad(task, state, joint) < NEAR_LIMIT_RAD)
}

/// The tool's pose with a fingertip on the part, and the way towards where the part started.
fn fingertip_goal(task: &Task, state: &SceneState, part: usize) -> (Pose, Vec3) {
    let (body, pose) = (&task.scene.bodies[part], state.bodies[part].pose);
    let homeward = (body.pose.translation - pose.translation).with_z(0.0).normalize_or(Vec3::NEG_X);
    let tops = body
        .solids
        .iter()
        .map(|solid| solid.bounds(pose))
        .map(|bounds| bounds.center().with_z(bounds.maxs.z));
    let merit = |top: &Vec3| 10.0 * top.z + top.dot(homeward);
    let top = tops.max_by(|a, b| merit(a).total_cmp(&merit(b))).expect("a body has a shape");
    // A fingertip hooked through a hole pulls far better than one pressed on top.
    let fingertips = Solid::cuboid(Pose::IDENTITY, FINGERTIPS_M);
    let has_hole =
        !within_gap((pose, &body.solids), (Pose::from_translation(pose.translation), &[fingertips]), 0.0);
    let top = if has_hole && top.z - pose.translation.z < FINGERTIPS_M.z { pose.translation } else { top };
    // The hand is thinnest along its x axis, so that side faces whatever is in the way.
    let target =
        Pose::from_parts(top + Vec3::Z * FINGERTIP_M, Quat::from_rotation_z(homeward.truncate().to_angle()));
    let robot = &task.scene.robot;
    let mut goal = easiest_goal(target, 2, Pose::from_rotation(HALF_TURN_ABOUT_X), state, robot, |_| false);
    let outward = (top - robot.world_from_base.translation).with_z(0.0);
    if outward.length() > UPRIGHT_REACH_M {
        goal.rotation = Quat::from_axis_angle(outward.cross(Vec3::Z).normalize(), LEAN_RAD) * goal.rotation;
    }
    (goal, homeward)
}
