//! The simulator on a robot file's topics, in real time, to try the bridge with no hardware.

use std::{
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use tutelage_bridge::{
    RobotFile,
    serving::{Server, Target},
};
use tutelage_camera::{CameraPlugin, Studio};
use tutelage_core::{
    Error, Result,
    action::{Action, ActionSpace, JOINT_STIFFNESS, JOINTS, TOOL_STIFFNESS, lead_s},
    frame::turn_between,
    start::Start,
    state::SceneState,
    step::CONTROL_PERIOD_S,
    task::Task,
};
use tutelage_sim::Simulation;

use crate::progress::note;

const TICK_S: f32 = CONTROL_PERIOD_S / 2.0;
/// It lays out a new scene when the tool has been further from home than the first, and is back within the second.
const AWAY_M: f32 = 0.08;
const HOME_M: f32 = 0.012;

/// Serves until the process is ended. `next_start` stands in for the person who sets each scene.
pub fn serve(
    task: &Arc<Task>,
    file: &RobotFile,
    mut next_start: impl FnMut() -> Result<Start>,
) -> Result<()> {
    let (server, robot, start) = (Server::open(file, task)?, &task.scene.robot, next_start()?);
    let mut studio = CameraPlugin::new(task).ok().map(|cameras| Studio::new(&cameras.0, task, start.seed));
    let (mut simulation, mut state, mut pictures) =
        (Simulation::new(task.clone(), &start), SceneState::default(), Vec::new());
    let (mut target, mut gripper, mut has_been_away) = (Target::Joints(start.joints_rad), 0.0, false);
    note(format_args!("Standing in for {} in {}; Ctrl-C ends it", file.name, task.name));

    let mut due = Instant::now();
    for is_whole_step in [true, false].into_iter().cycle() {
        simulation.describe(&mut state);
        if let Some(studio) = &mut studio {
            studio.draw(&task.scene, &state, &mut pictures);
            server.publish_pictures(|camera| pictures[camera].colour.concat());
        }
        server.publish(&state);
        due = (due + Duration::from_secs_f32(TICK_S)).max(Instant::now());
        thread::sleep(due.saturating_duration_since(Instant::now()));

        target = server.target().unwrap_or(target);
        gripper = server.closes().map_or(gripper, |closes| if closes { 1.0 } else { -1.0 });
        // The fingers' target ramps by control steps.
        let action = following(task, &state, &target, file.arm.lead_s)
            .with_gripper(gripper * f32::from(is_whole_step));
        if !simulation.half_step(action) {
            return Err(Error::Failed("the simulation blew up; start the stand-in again".into()));
        }

        let from_home_m = state.tool.translation.distance(robot.tool_pose(&robot.home_rad).translation);
        has_been_away |= from_home_m > AWAY_M;
        if has_been_away && from_home_m < HOME_M && !state.closing && state.held.is_none() {
            let start =
                Start { joints_rad: state.joints_rad.clone(), finger_m: state.fingers_m[0], ..next_start()? };
            (simulation, has_been_away) = (Simulation::new(task.clone(), &start), false);
            note(format_args!("The arm is home, so scene {} is laid out", start.seed.number));
        }
    }
    Ok(())
}

/// What a controller with the file's lead would do, as an action for the simulated one.
fn following(task: &Task, state: &SceneState, target: &Target, wanted_lead_s: f32) -> Action {
    let gain = |stiffness| (lead_s(stiffness) - TICK_S / 2.0) / (wanted_lead_s - TICK_S / 2.0);
    let goal = match target {
        Target::Joints(goal) if goal.len() == JOINTS => {
            return Action::joint_offsets(
                std::array::from_fn(|i| (goal[i] - state.joints_rad[i]) * gain(JOINT_STIFFNESS)),
                0.0,
            );
        }
        Target::Joints(goal) => task.scene.robot.tool_pose(goal),
        Target::Tool(goal) => *goal,
    };
    let (shift, turn) =
        (goal.translation - state.tool.translation, turn_between(state.tool.rotation, goal.rotation));
    ActionSpace::Pose.towards(shift * gain(TOOL_STIFFNESS), turn * gain(TOOL_STIFFNESS), 0.0)
}
