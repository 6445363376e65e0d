//! The scripted expert: the motion that the present stage calls for. It keeps no state of its own.

use std::ops::Range;

use bevy::math::Vec3;
use tutelage_core::{
    Pose,
    action::{GRIPPER_CLOSE, GRIPPER_OPEN},
    solid::within_gap,
    state::{BodyState, SceneState},
    task::Task,
};

use crate::progress::{Approach, HOVER_M, Phase, Progress, WIDTH_SLACK_M, around_the_part};

/// Seen from its goal, the tool stays above a cone of this slope, up to a ceiling.
const CONE_SLOPE: f32 = 0.6;
const LANDING_GAIN: f32 = 0.85;
const MAX_LEAN_RAD: f32 = 0.5;
/// No part of the hand that could meet a body is further than this from the tool.
const HAND_REACH_M: f32 = 0.15;
const REACH_CEILING_M: f32 = 0.12;
const CARRY_CEILING_M: f32 = 0.01;
/// The fingers start to close within this range of the grasp, and carry on within twice that.
const CLOSE_WITHIN_M: Range<f32> = -0.0015..0.003;
const SHUTTING_M_S: f32 = 0.005;
/// The goal is set this many times the error away. The arm covers about a quarter of it in a step.
const STEERING_GAIN: f32 = 1.9;
/// Low, because this controller turns a correction of tilt into a sideways push.
const TURNING_GAIN: f32 = 0.9;
const TWIST_RAD: f32 = 0.06;
const TWISTING_PUSH_M: f32 = 0.005;
const DESCENT_M: f32 = 0.035;

/// Where the expert wants the tool, relative to where it is.
#[derive(Clone, Copy)]
pub struct Intent {
    pub shift_m: Vec3,
    pub turn_rad: Vec3,
    pub gripper: f32,
    /// How precise the stage needs the motion to be.
    pub tolerance_m: f32,
    /// The part lies so that the hand cannot take it.
    pub obstructed: bool,
}

/// `grasp_shift` from -1 to 1 picks the grasp within the task's spread.
pub fn intent(task: &Task, state: &SceneState, progress: &Progress, grasp_shift: f32) -> Intent {
    let job = &task.jobs[progress.job];
    match progress.phase {
        Phase::Grasp => {
            let collides = |goal| !state.closing && hand_collides(goal, job.grasp.frame.body, task, state);
            let approach = Approach::to_grasp(job, grasp_shift * job.grasp.spread_m, task, state, collides);
            let lean_rad = approach.axis.angle_between(Vec3::Z) - job.grasp.frame.symmetry.tilt_rad.abs();
            let room_m = state.finger_width_m() - job.grasp.width_m;
            let close = approach.engaged()
                && if state.closing {
                    // Fingers that stop at the wrong width have caught the wrong thing.
                    let shutting = state.finger_speeds_m_s[0] < -SHUTTING_M_S || room_m.abs() < WIDTH_SLACK_M;
                    shutting && approach.along_m < 2.0 * CLOSE_WITHIN_M.end && room_m > -WIDTH_SLACK_M
                } else {
                    CLOSE_WITHIN_M.contains(&approach.along_m)
                        && state.finger_speeds_m_s[0].abs() < SHUTTING_M_S
                };
            // Fingers that are too narrow would land on the part.
            let wait = !close && room_m < 0.012 && !(approach.engaged() && room_m > -WIDTH_SLACK_M);
            Intent {
                gripper: if close { GRIPPER_CLOSE } else { GRIPPER_OPEN },
                tolerance_m: if approach.engaged() { CLOSE_WITHIN_M.end } else { approach.tolerance_m },
                obstructed: lean_rad > MAX_LEAN_RAD || collides(approach.goal),
                ..follow(&approach, state, REACH_CEILING_M, wait)
            }
        }
        Phase::Insert => {
            let approach = &progress.approach;
            let mut intent = follow(approach, state, CARRY_CEILING_M, false);
            if job.insert.twist && approach.engaged() {
                intent.turn_rad += approach.axis * TWIST_RAD;
                intent.shift_m +=
                    approach.axis * (-intent.shift_m.dot(approach.axis) - TWISTING_PUSH_M).max(0.0);
            }
            intent
        }
        Phase::Release => {
            let clear = state.finger_width_m() > job.grasp.width_m + 0.01;
            let back = clear && around_the_part(job, state);
            Intent {
                shift_m: if back { state.tool.rotation * Vec3::NEG_Z * 0.03 } else { Vec3::ZERO },
                turn_rad: Vec3::ZERO,
                gripper: GRIPPER_OPEN,
                tolerance_m: progress.approach.tolerance_m.min(0.003),
                obstructed: false,
            }
        }
    }
}

/// Whether the open hand, with its tool at `goal`, would be inside anything but `part`.
pub fn hand_collides(goal: Pose, part: usize, task: &Task, state: &SceneState) -> bool {
    let robot = &task.scene.robot;
    // Grazing the table is no obstacle.
    let hand = goal.append_translation(Vec3::Z * 0.005) * robot.last_link_from_tool.inverse();
    let fingers =
        robot.fingers.iter().map(|finger| (hand * finger.slid(finger.limits[1]), &finger.solids[..]));
    let others =
        || task.scene.bodies.iter().zip(&state.bodies).enumerate().filter(|(index, _)| *index != part);
    fingers.chain([(hand, &robot.last_link().solids[..])]).any(|piece| {
        others().any(|(_, (body, BodyState { pose, .. }))| {
            pose.translation.distance(goal.translation) < body.radius_m + HAND_REACH_M
                && within_gap((*pose, &body.solids), piece, 0.0)
        })
    })
}

/// Rises clear, crosses to the line, and comes down it once lined up.
fn follow(approach: &Approach, state: &SceneState, ceiling_m: f32, wait: bool) -> Intent {
    let to_goal = approach.goal.translation - state.tool.translation;
    let down_m = -to_goal.dot(approach.axis);
    let sideways = to_goal.reject_from_normalized(approach.axis) * STEERING_GAIN;
    let descend = |most_m: f32| sideways - approach.axis * (down_m * LANDING_GAIN).min(most_m);
    let intent = |shift_m, turn: Vec3| Intent {
        shift_m,
        turn_rad: turn * TURNING_GAIN,
        gripper: GRIPPER_CLOSE,
        tolerance_m: approach.tolerance_m,
        obstructed: false,
    };
    if approach.engaged() && !wait {
        // Pushing on while askew would wedge the part.
        let askew = smoothstep(0.4, 1.6, approach.misalignment());
        return intent(descend(DESCENT_M * (1.0 - 1.1 * askew)), approach.turn);
    }

    let to_hover = approach.to_hover(state);
    let distance_m = to_hover.truncate().length();
    let clearing_m = approach.height_to_clear_m(state);
    let rise_m = to_hover.z + approach.cone_m(CONE_SLOPE, ceiling_m, state).max(clearing_m);
    // Far from the goal the tool may set off while it is still climbing; near it, it may not.
    let allowed_m = HOVER_M + 0.4 * (distance_m - 0.1).max(0.0);
    let clear = 1.0 - smoothstep(allowed_m - 0.008, allowed_m + 0.02, to_hover.z);
    let clear = if approach.over_m > 0.0 {
        1.0 - smoothstep(HOVER_M, HOVER_M + 0.03, to_hover.z + clearing_m)
    } else {
        clear
    };
    let hover = (to_hover.truncate().clamp_length_max(0.05) * clear).extend(rise_m.clamp(-0.05, 0.05))
        * STEERING_GAIN;
    // Low down, the part could sweep the table and the wrist is close to folding through itself.
    let high_enough = 1.0 - smoothstep(HOVER_M, HOVER_M + 0.03, to_hover.z);

    // With the wrist nearly straight, a brisk turn saturates its motors and throws the arm about.
    let wrist_bend = state.joints_rad[state.joints_rad.len() - 2].sin().abs();
    let most_turn_rad = 0.2 + 0.4 * smoothstep(0.15, 0.6, wrist_bend);

    let lined_up = if wait { 0.0 } else { 1.0 - smoothstep(0.6, 1.4, approach.misalignment()) };
    let entering_m = (4.0 * approach.tolerance_m).max(approach.along_m - approach.depth_m).min(DESCENT_M);
    intent(
        hover.lerp(descend(entering_m), lined_up),
        approach.turn.clamp_length_max(most_turn_rad) * high_enough.min(clear).max(lined_up),
    )
}

fn smoothstep(low: f32, high: f32, value: f32) -> f32 {
    let t = ((value - low) / (high - low)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}
