//! A push on the hand in mid-motion, once in each command. It grows until the tool is 5 cm off its path.

use std::{f32::consts::TAU, ops::Range};

use bevy::{
    app::App,
    ecs::prelude::*,
    math::{Quat, Vec3},
};
use rand::RngExt;
use tutelage_core::{
    action::JOINT_SCALE_RAD,
    episode::Episode,
    state::SceneState,
    step::{Command, ControlStep, ControlSystems, Reset},
    task::ActiveTask,
};
use tutelage_sim::Simulation;

use super::Conversation;

const DISPLACEMENT_M: f32 = 0.05;
/// After the command, while the arm is on its way to the target.
const STARTS_STEPS: Range<usize> = 15..35;
const GROWTH_N: f32 = 25.0;
const EASING_N: f32 = 80.0;

#[derive(Default, Resource)]
struct Push {
    direction: Vec3,
    force_n: f32,
    is_growing: bool,
    /// The tool's offset from its target when the push began.
    lag: Vec3,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Push>()
        .add_systems(Reset, |mut push: ResMut<Push>| *push = Push::default())
        .add_systems(ControlStep, push.after(ControlSystems::Arbitrate).before(ControlSystems::Act));
}

fn push(
    (task, state, command, episode): (Res<ActiveTask>, Res<SceneState>, Res<Command>, Res<Episode>),
    mut push: ResMut<Push>,
    mut simulation: ResMut<Simulation>,
    mut conversation: ResMut<Conversation>,
) {
    let Some(given) = episode.commands.last() else { return };
    let targets_rad: Vec<_> = state
        .joints_rad
        .iter()
        .zip(command.action.values())
        .map(|(angle, offset)| angle + offset * JOINT_SCALE_RAD)
        .collect();
    let offset = state.tool.translation - task.scene.robot.tool_pose(&targets_rad).translation;
    let mut rng = episode.seed.rng(&format!("push {}", episode.commands.len()));
    if conversation.is_busy && episode.steps() == given.step + rng.random_range(STARTS_STEPS) {
        // Across the motion, so that none of the arm's own lag counts as displacement.
        let along = offset.normalize_or(Vec3::X);
        let direction =
            Quat::from_axis_angle(along, rng.random_range(0.0..TAU)) * along.any_orthonormal_vector();
        *push = Push { direction, force_n: 0.0, is_growing: true, lag: offset };
        conversation.pushes_m.push(0.0);
    }
    if let Some(furthest_m) =
        conversation.pushes_m.last_mut().filter(|_| push.is_growing || push.force_n > 0.0)
    {
        *furthest_m = furthest_m.max((offset - push.lag).dot(push.direction));
        push.is_growing &= *furthest_m < DISPLACEMENT_M;
        push.force_n = (push.force_n + if push.is_growing { GROWTH_N } else { -EASING_N }).max(0.0);
        simulation.push_hand(push.direction * push.force_n);
    }
}
