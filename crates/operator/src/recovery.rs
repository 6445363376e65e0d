//! What the expert does when a stage will not work as it stands.
//!
//! A part that lies badly is [moved](clearing). One that jams on its way in is let go and picked up
//! afresh, and an arm that is stuck at a joint's limit goes home first.

use bevy::math::Vec3;
use tutelage_core::{action::GRIPPER_OPEN, kinematics::Kinematics, state::SceneState, task::Task};

use crate::{Progress, clearing, detour::Detour, expert::Intent, progress::Phase, wrist::Turn};

/// The expert tries something else once it has pushed for this long without moving this far.
const PATIENCE_STEPS: u32 = 20;
const STILL_M: f32 = 0.006;
/// A grasp takes under half as long from this near.
const FUMBLING_STEPS: u32 = 50;
const FUMBLING_M: f32 = 0.05;
const ABOVE_HOME_M: f32 = 0.12;
const UNWIND_STEPS: u32 = 32;
const NEAR_LIMIT_RAD: f32 = 0.1;
/// An elbow that has swung through straight rests at its limit, and pulling the hand in only holds it there.
const LOCKED_STEPS: u32 = 6;
/// The elbow swings this much further by itself.
const SWING_RAD: f32 = 0.15;
const UNLOCKED_RAD: f32 = 1.0;
const LET_GO_STEPS: u32 = 10;

#[derive(Default)]
pub struct Recovery {
    still_at: Vec3,
    steps_still: u32,
    steps_locked: u32,
    steps_fumbling: u32,
    clearings: u32,
    detour: Detour,
    under_way: Option<(Move, u32)>,
}

#[derive(Clone, Copy)]
enum Move {
    Clear,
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
        let grasp = &task.jobs[progress.job].grasp.frame;
        let part = grasp.body;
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
        let approach = &progress.approach;
        let is_near =
            progress.phase == Phase::Grasp && approach.along_m.hypot(approach.across_m) < FUMBLING_M;
        self.steps_fumbling = if is_near { self.steps_fumbling + 1 } else { 0 };
        let stalled = self.steps_still > patience;
        let is_loose = progress.phase == Phase::Grasp && task.scene.bodies[part].slide.is_none();
        let lies_badly = planned.obstructed && state.bodies[part].velocity_m_s.length() < 0.02;
        let (current, steps) = match self.under_way {
            Some(under_way) => under_way,
            None if stalled && at_a_limit(task, state) => (Move::Unwind, 0),
            None if is_loose && (stalled || lies_badly || self.steps_fumbling > FUMBLING_STEPS) => {
                self.detour = clearing::plan(task, state, grasp, self.clearings);
                self.clearings += 1;
                (Move::Clear, 0)
            }
            None if stalled && progress.phase == Phase::Insert && approach.engaged() => (Move::LetGo, 0),
            None => return planned,
        };
        self.under_way = Some((current, steps + 1));
        let intent = |shift_m, turn_rad, gripper| Intent { shift_m, turn_rad, gripper, ..planned };
        match current {
            Move::Clear => self.detour.follow(planned, task, state).unwrap_or_else(|| self.finish(planned)),
            Move::Unwind if steps < UNWIND_STEPS => {
                let robot = &task.scene.robot;
                let home = Kinematics::new(robot)
                    .tool_pose(&robot.home_rad)
                    .append_translation(Vec3::Z * ABOVE_HOME_M);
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
        *self = Self { clearings: self.clearings, ..Self::default() };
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
