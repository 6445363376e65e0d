//! The limits in docs/physics.md, on every shipped task at the default settings.

use std::sync::Arc;

use bevy::math::Vec3;
use tutelage_core::{
    Pose,
    action::{GRIPPER_CLOSE, GRIPPER_OPEN},
    episode::Outcome,
    start::Start,
    state::SceneState,
    step::Stepping,
    task::Task,
};
use tutelage_rounds::driver::{Driver, Help};
use tutelage_sim::Simulation;

use crate::support::{Bench, shipped_tasks, start, task};

fn table_top_m(task: &Task) -> f32 {
    let table = &task.scene.bodies[task.scene.body_index("table").unwrap()];
    table.solids[0].shape.compute_aabb(&(table.pose * table.solids[0].pose)).maxs.z
}

/// The farthest that any corner of a part's pieces lies from where it was.
fn moved_m(task: &Task, body: usize, before: Pose, after: Pose) -> f32 {
    let corners = task.scene.bodies[body]
        .solids
        .iter()
        .flat_map(|solid| solid.shape.compute_aabb(&solid.pose).vertices());
    corners.map(|corner| (before * corner).distance(after * corner)).fold(0.0, f32::max)
}

fn in_hand(state: &SceneState, body: usize) -> Pose {
    state.tool.inverse() * state.bodies[body].pose
}

/// For each part that the expert lifts: the arm holding it in the air, and the part's index.
fn lifted_parts() -> impl Iterator<Item = (Bench, usize)> {
    let each_job = |task: Arc<Task>| (0..task.jobs.len()).map(move |job| (task.clone(), job));
    shipped_tasks().flat_map(each_job).map(|(task, job)| {
        let mut bench = Bench::new(&task, start(&task, 0));
        assert!(bench.expert_until(|bench| bench.stage() == 3 * job + 1));
        bench.push(Vec3::ZERO, GRIPPER_CLOSE, 5);
        bench.push(Vec3::Z, GRIPPER_CLOSE, 22);
        bench.push(Vec3::ZERO, GRIPPER_CLOSE, 10);
        (bench, task.jobs[job].grasp.frame.body)
    })
}

#[test]
fn a_gripped_part_moves_under_a_millimetre_in_thirty_seconds() {
    for (mut bench, part) in lifted_parts() {
        let (before, tool) = (in_hand(bench.state(), part), bench.state().tool);
        bench.push(Vec3::ZERO, GRIPPER_CLOSE, 600);
        let moved_m = moved_m(&bench.task, part, before, in_hand(bench.state(), part));
        assert!(moved_m < 1e-3, "{} part {part}: {moved_m} m", bench.task.name);
        let sag_m = tool.translation.z - bench.state().tool.translation.z;
        assert!(sag_m.abs() < 5e-3, "{} part {part}: the arm sagged {sag_m} m", bench.task.name);
    }
}

#[test]
fn a_gripped_part_stays_held_through_a_full_speed_shake() {
    for (mut bench, part) in lifted_parts() {
        let stage = bench.stage();
        for axis in [Vec3::X, Vec3::Y, Vec3::Z, Vec3::ONE].repeat(5) {
            bench.push(axis, GRIPPER_CLOSE, 4);
            bench.push(-axis, GRIPPER_CLOSE, 4);
        }
        assert_eq!(bench.stage(), stage, "{} part {part}", bench.task.name);
    }
}

#[test]
fn only_friction_holds_a_part() {
    for (mut bench, part) in lifted_parts() {
        let height_m = bench.state().bodies[part].pose.translation.z;
        bench.push(Vec3::ZERO, GRIPPER_OPEN, 30);
        assert!(bench.state().bodies[part].pose.translation.z < height_m - 0.1);
    }
}

#[test]
fn expert_episodes_penetrate_under_a_third_of_a_millimetre() {
    for task in shipped_tasks() {
        let mut app = Driver::Expert.app(&task, Help::None);
        let mut depths_m = Vec::new();
        for number in 0..100 {
            app.reset(start(&task, number));
            while app.episode().outcome.is_none() {
                app.step();
                depths_m.push(app.world().resource::<Simulation>().penetration_m());
            }
        }
        depths_m.sort_by(f32::total_cmp);
        let percentile_99_m = depths_m[depths_m.len() * 99 / 100];
        println!("{}: penetration at the 99th percentile {percentile_99_m} m", task.name);
        assert!(percentile_99_m > 0.0 && percentile_99_m < 3e-4, "{}: {percentile_99_m} m", task.name);
    }
}

#[test]
fn an_untouched_part_drifts_under_a_tenth_of_a_millimetre_in_a_minute() {
    for task in shipped_tasks() {
        let Start { bodies: before, .. } = start(&task, 1);
        let mut bench = Bench::new(&task, start(&task, 1));
        bench.push(Vec3::ZERO, 0.0, 1200);
        for (body, (before, after)) in before.iter().zip(&bench.state().bodies).enumerate() {
            let moved_m = moved_m(&task, body, *before, after.pose);
            assert!(moved_m < 1e-4, "{} body {body}: {moved_m} m", task.name);
        }
    }
}

#[test]
fn a_nut_lowered_off_centre_stays_on_top_of_the_peg() {
    let task = task("nut-assembly");
    // The clearance is 6.75 mm a side.
    for miss in [Vec3::X, -Vec3::X, Vec3::Y, -Vec3::Y].map(|direction| direction * 0.009) {
        let mut bench = Bench::new(&task, start(&task, 2));
        assert!(bench.expert_until(
            |bench| bench.body("nut").translation.distance(Vec3::new(0.23, 0.1, 0.975)) < 0.006
        ));
        let above = (Vec3::new(0.23, 0.1, 0.963) + miss) - bench.body("nut").translation;
        bench.move_to(bench.state().tool.append_translation(above), GRIPPER_CLOSE, 40);
        for _ in 0..40 {
            bench.push(Vec3::NEG_Z, GRIPPER_CLOSE, 1);
            // It may tip, or slide until the hole lines up, but it may not go down through the peg.
            let peg_top = bench.body("nut").inverse_transform_point(Vec3::new(0.23, 0.1, 0.95));
            assert!(
                peg_top.z < 0.0 || peg_top.truncate().abs().max_element() < 0.0075 + 0.5 * peg_top.z,
                "{miss}: {peg_top}"
            );
            println!("{miss} {peg_top} {}", bench.simulation().penetration_m());
        }
    }
}

#[test]
fn the_arm_cannot_push_through_the_table() {
    let task = task("nut-assembly");
    let mut bench = Bench::new(&task, start(&task, 0));
    for _ in 0..100 {
        bench.push(Vec3::NEG_Z, GRIPPER_CLOSE, 1);
        assert!(bench.state().tool.translation.z > table_top_m(&task));
        assert!(bench.simulation().penetration_m() < 5e-4);
    }
    assert!(bench.state().tool.translation.z < table_top_m(&task) + 0.02);
}

#[test]
fn the_arm_holds_still_until_it_is_pushed_and_then_yields() {
    let task = task("nut-assembly");
    let mut bench = Bench::new(&task, start(&task, 0));
    let before = bench.state().tool.translation;
    bench.push(Vec3::ZERO, 0.0, 200);
    assert!(bench.state().tool.translation.distance(before) < 1e-4);
    bench.simulation().push_hand(Vec3::Y * 20.0);
    bench.push(Vec3::ZERO, 0.0, 20);
    assert!(bench.state().tool.translation.y - before.y > 0.02);
}

#[test]
fn joints_stop_at_their_limits() {
    let task = task("nut-assembly");
    let mut closest_rad = f32::MAX;
    for (axis, sign) in (0..6).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
        let mut bench = Bench::new(&task, start(&task, 0));
        for _ in 0..200 {
            bench.app.step_with(task.action_space.action(|i| if i == axis { sign } else { 0.0 }));
            for (angle, link) in bench.state().joints_rad.iter().zip(&task.scene.robot.arm) {
                closest_rad = closest_rad.min(angle - link.limits[0]).min(link.limits[1] - angle);
            }
        }
        assert_ne!(bench.app.episode().outcome, Some(Outcome::PhysicsFault));
    }
    assert!((-0.03..0.01).contains(&closest_rad), "{closest_rad}");
}

#[test]
fn a_hundred_thousand_random_steps_break_nothing() {
    for task in shipped_tasks() {
        let top_m = table_top_m(&task);
        let mut app = Driver::Random.app(&task, Help::None);
        for number in 0..100_000u64.div_ceil(task.horizon as u64) {
            app.reset(start(&task, number));
            for _ in 0..task.horizon {
                app.step();
                let state = app.state();
                let parts =
                    state.bodies.iter().zip(&task.scene.bodies).filter(|(_, body)| body.mass_kg.is_some());
                for point in parts.map(|(part, _)| part.pose.translation).chain([state.tool.translation]) {
                    let inside_table = point.truncate().abs().max_element() < 0.39
                        && (top_m - 0.05..top_m - 0.002).contains(&point.z);
                    assert!(point.is_finite() && !inside_table, "{} seed {number}: {point}", task.name);
                }
            }
            assert_ne!(app.episode().outcome, Some(Outcome::PhysicsFault), "{} seed {number}", task.name);
        }
    }
}

#[test]
fn a_blown_up_simulation_ends_its_episode_as_a_fault() {
    let task = task("nut-assembly");
    let mut bench = Bench::new(&task, start(&task, 0));
    bench.simulation().knock(task.scene.body_index("nut").unwrap(), Vec3::NAN);
    bench.push(Vec3::ZERO, 0.0, 1);
    assert_eq!(bench.app.episode().outcome, Some(Outcome::PhysicsFault));
    assert_eq!(bench.app.episode().steps(), 1);
}
