//! Turning the tool without running the last joint into its limit.

use std::f32::consts::{PI, TAU};

use bevy::math::{Quat, Vec3};
use tutelage_core::{
    Pose,
    frame::{Symmetry, turn_between, twist_between},
    robot::Robot,
    state::SceneState,
};

/// The last joint is kept this far inside its range.
const LIMIT_MARGIN_RAD: f32 = 0.15;

/// In a larger swing the other wrist joints take up an unknown share of the twist.
const MAX_PREDICTABLE_SWING_RAD: f32 = 0.3;

/// A way to reach an orientation.
pub struct Turn {
    /// In world axes. It may exceed half a turn, where the short way is blocked.
    pub axis_angle: Vec3,
    within_limits: bool,
}

impl Turn {
    pub fn to(goal: Pose, robot: &Robot, state: &SceneState) -> Self {
        let twist = twist_between(state.tool.rotation, goal.rotation);
        let swing = turn_between(state.tool.rotation * Quat::from_rotation_z(twist), goal.rotation);
        if swing.length() > MAX_PREDICTABLE_SWING_RAD {
            return Self {
                axis_angle: turn_between(state.tool.rotation, goal.rotation),
                within_limits: true,
            };
        }
        let pointing = state.tool.rotation * Vec3::Z;
        // Swinging round the base turns the tool too, and the last joint must undo that.
        let bearing = |pose: Pose| (pose.translation - robot.world_from_base.translation).truncate();
        let carried = bearing(state.tool).angle_to(bearing(goal)) * pointing.z;
        let [low, high] = robot.last_link().limits;
        let past_middle = state.joints_rad[robot.arm.len() - 1] + twist - carried - (low + high) / 2.0;
        let wrapped = (past_middle + PI).rem_euclid(TAU) - PI;
        Self {
            axis_angle: swing + pointing * (twist + wrapped - past_middle),
            within_limits: wrapped.abs() < (high - low) / 2.0 - LIMIT_MARGIN_RAD,
        }
    }

    fn cost(&self) -> f32 {
        self.axis_angle.length() + if self.within_limits { 0.0 } else { TAU }
    }
}

/// The tool pose, among `target`'s equivalents, that takes the least turning and is not `obstructed`.
///
/// `tool_from_frame` is the frame that must meet `target`: the held part's, or the grip itself.
pub fn easiest_goal(
    target: Pose,
    turns: u32,
    tool_from_frame: Pose,
    state: &SceneState,
    robot: &Robot,
    obstructed: impl Fn(Pose) -> bool,
) -> Pose {
    let symmetry = Symmetry { turns, ..Symmetry::default() };
    let nearest = symmetry.nearest(target.rotation, state.tool.rotation * tool_from_frame.rotation);
    let tried = if symmetry.is_round() { 1 } else { turns };
    let goals = (0..tried).map(|i| {
        let rotation = nearest * Quat::from_rotation_z(TAU * i as f32 / tried as f32);
        let goal = Pose::from_parts(target.translation, rotation) * tool_from_frame.inverse();
        (Turn::to(goal, robot, state).cost() + if obstructed(goal) { 2.0 * TAU } else { 0.0 }, goal)
    });
    goals.min_by(|a, b| a.0.total_cmp(&b.0)).expect("a frame has at least one position").1
}
