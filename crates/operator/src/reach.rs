//! Whether the arm can get to a task's parts at all.

use tutelage_core::{
    kinematics::Kinematics,
    seed::Stream,
    start::Start,
    state::{BodyState, SceneState},
    task::Task,
};

use crate::progress::Approach;

const STARTS_TRIED: u64 = 20;

/// The grasp frames for which inverse kinematics finds no solution in most starts.
pub fn unreachable_grasps(task: &Task) -> impl Iterator<Item = &str> {
    let kinematics = Kinematics::new(&task.scene.robot);
    let out_of_reach = task.jobs.iter().filter(move |job| {
        let solved = (0..STARTS_TRIED).filter_map(|number| {
            let Start { joints_rad, bodies, .. } = Start::draw(task, Stream::Selection.seed(number));
            let bodies = bodies.into_iter().map(|pose| BodyState { pose, ..BodyState::default() }).collect();
            let state = SceneState {
                tool: kinematics.tool_pose(&joints_rad),
                joints_rad,
                bodies,
                ..SceneState::default()
            };
            kinematics.solve(&state.joints_rad, Approach::to_grasp(job, 0.0, task, &state, |_| false).goal)
        });
        solved.count() < STARTS_TRIED as usize / 2
    });
    out_of_reach.map(|job| job.grasp.frame.name.as_str())
}
