//! How far along a task is, read from the present state alone, as an onlooker would read it.

use bevy::math::{Quat, Vec3};
use tutelage_core::{
    Pose,
    action::ActionSpace,
    frame::Symmetry,
    stage::Job,
    state::{HALF_TURN_ABOUT_X, SceneState},
    task::Task,
};

use crate::wrist::{Turn, easiest_goal};

/// The fingers hold a part when they are this near its width, at rest, and this near its frame.
pub(crate) const WIDTH_SLACK_M: f32 = 0.004;
const SETTLED_FINGER_M_S: f32 = 0.02;
const GRIP_RADIUS_M: f32 = 0.022;
const GRIP_SKEW_RAD: f32 = 0.6;
/// A part this near the end of its way is let go.
const ARRIVED_M: f32 = 0.004;
/// After letting go, the hand backs out this far along its own axis.
pub(crate) const RETREAT_M: f32 = 0.05;
/// The fingertips pass the top of a part about this far from the grasp.
const GRASP_DEPTH_M: f32 = 0.028;
const GRASP_TOLERANCE_M: f32 = 0.008;
/// The tool waits this far outside the mouth while it lines up.
pub(crate) const HOVER_M: f32 = 0.015;
const STEEP_SLOPE: f32 = 2.0;
const SWEEP_M: f32 = 0.06;
/// An error of one radian counts as this much distance.
pub(crate) const LEVER_M: f32 = 0.04;

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum Phase {
    Grasp,
    Insert,
    Release,
}

/// A line to come down, and where the tool stands relative to it.
pub(crate) struct Approach {
    /// Where the tool ends up.
    pub goal: Pose,
    /// Points back along the line.
    pub axis: Vec3,
    pub turn: Vec3,
    /// The angle to the nearest of the goal's equivalents, whether or not the wrist can get there.
    skew_rad: f32,
    /// How far up the line the guided frame is, and how far to its side.
    pub along_m: f32,
    pub across_m: f32,
    pub depth_m: f32,
    pub tolerance_m: f32,
    pub over_m: f32,
}

pub struct Progress {
    pub(crate) job: usize,
    pub(crate) phase: Phase,
    pub(crate) approach: Approach,
}

impl Approach {
    fn new(
        target: Pose,
        turns: u32,
        tool_from_frame: Pose,
        [depth_m, tolerance_m, over_m]: [f32; 3],
        task: &Task,
        state: &SceneState,
        obstructed: impl Fn(Pose) -> bool,
    ) -> Self {
        let robot = &task.scene.robot;
        let mut goal = easiest_goal(target, turns, tool_from_frame, state, robot, obstructed);
        let mut turn = Turn::to(goal, robot, state).axis_angle;
        if task.action_space == ActionSpace::Yaw {
            // The tool cannot lean, so the frame has to go in as it is held.
            turn = Vec3::Z * turn.z;
            goal.rotation = Quat::from_scaled_axis(turn) * state.tool.rotation;
            goal.translation = target.translation - goal.rotation * tool_from_frame.translation;
        }
        let guided = state.tool.rotation * tool_from_frame.rotation;
        let axis = target.rotation * Vec3::Z;
        let offset = state.tool * tool_from_frame.translation - target.translation;
        Self {
            goal,
            axis,
            turn,
            skew_rad: Symmetry { turns, ..Symmetry::default() }
                .nearest(target.rotation, guided)
                .angle_between(guided),
            along_m: offset.dot(axis),
            across_m: offset.reject_from_normalized(axis).length(),
            depth_m,
            tolerance_m,
            over_m,
        }
    }

    /// `shift_m` moves the grasp along its frame's x axis.
    pub fn to_grasp(
        job: &Job,
        shift_m: f32,
        task: &Task,
        state: &SceneState,
        obstructed: impl Fn(Pose) -> bool,
    ) -> Self {
        let frame = &job.grasp.frame;
        let Pose { translation, rotation, .. } = frame.in_world(state);
        // A part in the hand may be any way up; one on the table is taken from above.
        let in_hand = state.closing && translation.distance(state.tool.translation) < GRIP_RADIUS_M;
        let up = if in_hand { state.tool.rotation * Vec3::NEG_Z } else { Vec3::Z };
        let untilted = Symmetry { tilt_rad: 0.0, ..frame.symmetry }.facing(rotation, up);
        let position = translation + untilted * Vec3::X * shift_m + Vec3::Z * job.grasp.lift_m;
        let target = Pose::from_parts(position, frame.symmetry.facing(rotation, up));
        let turns = frame.symmetry.turns;
        let grip = Pose::from_rotation(HALF_TURN_ABOUT_X);
        Self::new(
            target,
            turns,
            grip,
            [GRASP_DEPTH_M, GRASP_TOLERANCE_M, job.grasp.over_m],
            task,
            state,
            obstructed,
        )
    }

    fn to_insert(job: &Job, task: &Task, state: &SceneState) -> Self {
        let insert = &job.insert;
        let (own, theirs) = (insert.frame.symmetry, insert.onto.symmetry);
        let (mut frame, mut onto) = (insert.frame.in_world(state), insert.onto.in_world(state));
        onto.rotation = theirs.facing(onto.rotation, Vec3::Z);
        frame.rotation = own.facing(frame.rotation, onto.rotation * Vec3::Z);
        let held = state.tool.inverse() * frame;
        Self::new(
            onto,
            own.turns.max(theirs.turns),
            held,
            [insert.depth_m, insert.tolerance_m, insert.over_m],
            task,
            state,
            |_| false,
        )
    }

    /// From the tool to where it waits outside the mouth.
    pub fn to_hover(&self, state: &SceneState) -> Vec3 {
        self.goal.translation + self.axis * (self.depth_m + HOVER_M) - state.tool.translation
    }

    /// How high above the hover point a cone of this slope is, here. A part that has yet to turn
    /// sweeps a wide circle, so it counts as further out.
    pub fn cone_m(&self, slope: f32, ceiling_m: f32, state: &SceneState) -> f32 {
        let away_m = self.to_hover(state).truncate().length() + SWEEP_M * self.turn.length().min(1.0);
        (slope * (away_m - 0.02)).clamp(0.0, ceiling_m)
    }

    /// How high above the hover point the tool must be here, to pass over tall things.
    pub fn height_to_clear_m(&self, state: &SceneState) -> f32 {
        self.cone_m(STEEP_SLOPE, self.over_m, state)
    }

    /// 1 at the edge of the tolerance.
    pub fn misalignment(&self) -> f32 {
        self.across_m.hypot(self.turn.length() * LEVER_M) / self.tolerance_m
    }

    /// Past the mouth and still on the line, so that backing out would only lose ground.
    pub fn engaged(&self) -> bool {
        self.along_m < self.depth_m - 0.003
            && self.across_m < 2.0 * self.tolerance_m + 0.002
            && self.turn.length() < 0.5
    }

    fn grips(&self, job: &Job, state: &SceneState) -> bool {
        state.closing
            && (state.finger_width_m() - job.grasp.width_m).abs() < WIDTH_SLACK_M
            && state.finger_speeds_m_s[0].abs() < SETTLED_FINGER_M_S
            && self.along_m.hypot(self.across_m) < GRIP_RADIUS_M
            && self.skew_rad < GRIP_SKEW_RAD
    }
}

impl Progress {
    pub fn of(task: &Task, state: &SceneState) -> Self {
        let in_place = |job: &Job| task.all_hold(&job.release.when, state);
        let Some(done) = task.jobs.iter().rposition(in_place) else {
            return Self::of_job(0, false, task, state);
        };
        let finishing = Self::of_job(done, true, task, state);
        let hand_is_clear = finishing.phase == Phase::Release && !around_the_part(&task.jobs[done], state);
        if hand_is_clear && done + 1 < task.jobs.len() {
            Self::of_job(done + 1, false, task, state)
        } else {
            finishing
        }
    }

    fn of_job(index: usize, in_place: bool, task: &Task, state: &SceneState) -> Self {
        let job = &task.jobs[index];
        let grasp = Approach::to_grasp(job, 0.0, task, state, |_| false);
        let (phase, approach) = if grasp.grips(job, state) {
            let insert = Approach::to_insert(job, task, state);
            let arrived = in_place && insert.engaged() && insert.along_m < ARRIVED_M;
            (if arrived { Phase::Release } else { Phase::Insert }, insert)
        } else {
            (if in_place { Phase::Release } else { Phase::Grasp }, grasp)
        };
        Self { job: index, phase, approach }
    }

    /// The stage's place among all of the task's stages.
    pub fn stage(&self) -> usize {
        self.job * 3 + self.phase as usize
    }

    /// The way still to go in this stage: up clear of things, across, and down the line.
    pub(crate) fn remaining_m(&self, state: &SceneState) -> f32 {
        let approach = &self.approach;
        let way_m = if self.phase == Phase::Release {
            // Opening the fingers and backing out.
            -state.finger_width_m() - approach.goal.translation.distance(state.tool.translation)
        } else if approach.engaged() {
            approach.along_m + approach.across_m
        } else {
            let to_hover = approach.to_hover(state);
            let clearing_m = approach.height_to_clear_m(state);
            let climb_m = (to_hover.z + clearing_m).max(0.0);
            climb_m
                + to_hover.truncate().length()
                + (-to_hover.z).max(clearing_m)
                + approach.depth_m
                + HOVER_M
        };
        way_m + approach.turn.length() * LEVER_M
    }
}

/// Whether the open fingers are still either side of a job's part.
pub(crate) fn around_the_part(job: &Job, state: &SceneState) -> bool {
    let part = state.tool.inverse_transform_point(job.grasp.frame.in_world(state).translation);
    part.truncate().length() < GRIP_RADIUS_M && part.z.abs() < RETREAT_M
}
