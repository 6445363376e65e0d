//! Pictures from the overhead camera: for the policy when it is given a command, and for its detector to learn from.

use std::{f32::consts::TAU, sync::Arc};

use bevy::math::Vec2;
use rand::{RngExt, seq::IteratorRandom};
use tutelage_camera::Look;
use tutelage_core::{
    Pose,
    pouring::{Object, Table},
    seed::{Rng, Seed},
    start::Start,
    state::SceneState,
    task::Task,
};
use tutelage_learn::pour::Labelled;

use crate::sights::Eye;

const COLOURED_LIGHT_SHARE: f64 = 0.7;

pub(super) fn look(task: &Task, seed: Seed, has_coloured_light: bool) -> Look {
    if has_coloured_light { Look::coloured(&task.scene, seed) } else { Look::of_episode(task, seed) }
}

pub(super) fn overhead<'a>(kept: &'a mut Option<Eye>, task: &Arc<Task>) -> &'a mut Eye {
    Eye::kept_for(kept, task).expect("a driver is ready once the scene can be drawn")
}

/// Scenes from `first` on, each posed as some command might find it. Nothing is simulated.
pub(crate) fn labelled_pictures(task: &Arc<Task>, first: Seed) -> impl FnMut() -> Labelled {
    let (mut eye, mut numbers) = (None, first.number..);
    move || {
        let seed = first.stream.seed(numbers.next().expect("the numbers never end"));
        let (table, mut rng) = (task.pour.as_ref().expect("the task pours"), seed.rng("picture"));
        let mut state = Start::draw(task, seed).posed(task);
        if rng.random() {
            pose_after_picking(task, table, &mut state, &mut rng);
        }
        let in_base = |body: usize| {
            task.scene.robot.world_from_base.inverse_transform_point(state.bodies[body].pose.translation)
        };
        let standing = table.present(&state).filter(|(_, body)| Some(*body) != state.held);
        let objects = standing.map(|(object, body)| (object, in_base(body).truncate())).collect();
        Labelled {
            pixels: overhead(&mut eye, task)
                .picture(&state, &look(task, seed, rng.random_bool(COLOURED_LIGHT_SHARE)))
                .colour
                .clone(),
            objects,
        }
    }
}

/// Puts a cup in the hand, and sometimes some of its balls in a bowl.
fn pose_after_picking(task: &Task, table: &Table, state: &mut SceneState, rng: &mut Rng) {
    let mut any =
        |is_cup| table.present(state).filter(|(object, _)| Object::is_cup(*object) == is_cup).choose(rng);
    let (Some((_, cup)), Some((kind, bowl))) = (any(true), any(false)) else { return };
    let lift = state.tool.translation - state.bodies[cup].pose.translation;
    let (world_from_bowl, outside) =
        (state.bodies[bowl].pose, task.scene.bodies[bowl].bounds(Pose::IDENTITY));
    let poured_share = if rng.random_bool(0.8) { rng.random_range(0.0..1.4f64).min(1.0) } else { 0.0 };
    // The heap's own outline must not give away the bowl's, or the detector would go by that.
    let (heap, spread) =
        (Vec2::from([(); 2].map(|()| rng.random_range(-0.7..0.7))), rng.random_range(0.3..1.6));
    state.held = Some(cup);
    for (index, body) in task
        .scene
        .bodies
        .iter()
        .enumerate()
        .filter(|(index, body)| *index == cup || body.starts_in == Some(cup))
    {
        state.bodies[index].pose = if index != cup && rng.random_bool(poured_share) {
            // Poured balls roll as far as the walls, and gather there.
            let reach_m = outside.maxs.x - 2.0 * body.radius_m;
            let scatter = Vec2::from_angle(rng.random_range(0.0..TAU)) * rng.random::<f32>().sqrt();
            let across = (heap + spread * scatter).clamp(Vec2::NEG_ONE, Vec2::ONE);
            let across = if kind.appearance().square > 0.5 { across } else { across.clamp_length_max(1.0) };
            Pose::from_translation(
                world_from_bowl * (across * reach_m).extend(outside.mins.z + 2.0 * body.radius_m),
            )
        } else {
            state.bodies[index].pose.append_translation(lift)
        };
    }
}
