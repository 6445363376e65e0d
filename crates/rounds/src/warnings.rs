//! What is probably wrong with a task that is valid as written.

use std::sync::Arc;

use tutelage_core::{seed::Stream, source::shipped_scene_file, start::Start, step::Stepping, task::Task};
use tutelage_operator::unreachable_grasps;

use crate::driver::simulator;

const SETTLING_STEPS: usize = 20;
const SETTLING_M: f32 = 0.002;

pub fn warnings(task: &Arc<Task>) -> Vec<String> {
    let mut warnings: Vec<_> = unreachable_grasps(task)
        .map(|frame| format!("{frame} seems to start out of the arm's reach"))
        .collect();

    let (mut app, start) = (simulator(task), Start::draw(task, Stream::Selection.seed(0)));
    app.reset(start.clone());
    (0..SETTLING_STEPS).for_each(|_| app.step());
    for ((body, before), after) in task.scene.bodies.iter().zip(&start.bodies).zip(&app.state().bodies) {
        let moved_m = before.translation.distance(after.pose.translation);
        if moved_m > SETTLING_M && body.starts_in.is_none() {
            warnings.push(format!(
                "{} moves {:.0} mm by itself; it starts in the air or inside something",
                body.name,
                1000.0 * moved_m
            ));
        }
    }

    let labels =
        task.scene.bodies.iter().flat_map(|body| &body.visuals).filter_map(|visual| visual.label.as_ref());
    warnings.extend(
        labels
            .filter(|label| !label.is_file() && shipped_scene_file(label).is_none())
            .map(|label| format!("the label {} is missing", label.display())),
    );
    warnings
}
