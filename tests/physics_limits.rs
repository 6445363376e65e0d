//! The limits in docs/physics.md, on every shipped task at the default settings.

use std::sync::Arc;

use bevy::math::{Quat, Vec3};
use tutelage_core::{
    Pose,
    action::{GRIPPER_CLOSE, GRIPPER_OPEN},
    episode::Outcome,
    frame::twist_between,
    start::Start,
    state::SceneState,
    step::Stepping,
    task::Task,
};
use tutelage_rounds::driver::{Driver, Help};
use tutelage_sim::Simulation;

use crate::support::{Bench, shipped_tasks, staged_tasks, start, task};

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

/// For each part that the expert lifts, in so many grasps: the arm holding it in the air, and the part's index.
fn lifted_parts(grasps: u64) -> impl Iterator<Item = (Bench, usize)> {
    let each_job = move |task: Arc<Task>| {
        let lifts = |job: &usize| task.scene.bodies[task.jobs[*job].grasp.frame.body].slide.is_none();
        (0..task.jobs.len())
            .filter(lifts)
            .flat_map(|job| (0..grasps).map(move |number| (job, number)))
            .map(|(job, number)| (task.clone(), job, number))
            .collect::<Vec<_>>()
    };
    shipped_tasks().flat_map(each_job).map(|(task, job, number)| {
        let mut bench = Bench::new(&task, start(&task, number));
        assert!(bench.expert_until(|bench| bench.stage() == 3 * job + 1));
        bench.push(Vec3::ZERO, GRIPPER_CLOSE, 5);
        bench.push(Vec3::Z, GRIPPER_CLOSE, 22);
        bench.push(Vec3::ZERO, GRIPPER_CLOSE, 10);
        (bench, task.jobs[job].grasp.frame.body)
    })
}

#[test]
fn the_contact_force_is_the_push_that_the_table_bears() {
    let task = task("nut-assembly");
    let mut bench = Bench::new(&task, start(&task, 0));
    bench.push(Vec3::ZERO, GRIPPER_CLOSE, 10);
    assert_eq!(bench.state().contact_force_n, Vec3::ZERO);
    bench.push(-0.5 * Vec3::Z, GRIPPER_CLOSE, 60);
    for push_n in [10.0, 30.0] {
        bench.simulation().push_hand(Vec3::NEG_Z * push_n);
        bench.push(Vec3::ZERO, GRIPPER_CLOSE, 20);
        let force_n = bench.state().contact_force_n;
        assert!((force_n.z - push_n).abs() < 1.0, "{force_n} against {push_n}");
    }
}

#[test]
fn a_gripped_part_moves_under_a_millimetre_in_thirty_seconds() {
    for (mut bench, part) in lifted_parts(8) {
        let (before, tool) = (in_hand(bench.state(), part), bench.state().tool);
        bench.push(Vec3::ZERO, GRIPPER_CLOSE, 600);
        let moved_m = moved_m(&bench.task, part, before, in_hand(bench.state(), part));
        println!("{} part {part}: moved {moved_m} m in the hand", bench.task.name);
        assert!(moved_m < 1e-3, "{} part {part}: {moved_m} m", bench.task.name);
        let sag_m = tool.translation.z - bench.state().tool.translation.z;
        assert!(sag_m.abs() < 5e-3, "{} part {part}: the arm sagged {sag_m} m", bench.task.name);
    }
}

#[test]
fn a_gripped_part_stays_held_through_a_full_speed_shake() {
    for (mut bench, part) in lifted_parts(8) {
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
    for (mut bench, part) in lifted_parts(1) {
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
        // A pouring episode has ten times the work of any other.
        for number in 0..if task.pour.is_some() { 20 } else { 100 } {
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
        let Start { bodies: mut before, .. } = start(&task, 1);
        let mut bench = Bench::new(&task, start(&task, 1));
        // Loose balls are packed by geometry, so their minute begins once the pile has slumped.
        bench.push(Vec3::ZERO, 0.0, 200);
        for ball in (0..before.len()).filter(|&body| task.scene.bodies[body].starts_in.is_some()) {
            before[ball] = bench.state().bodies[ball].pose;
        }
        bench.push(Vec3::ZERO, 0.0, 1200);
        for (body, (before, after)) in before.iter().zip(&bench.state().bodies).enumerate() {
            let moved_m = moved_m(&task, body, *before, after.pose);
            assert!(moved_m < 1e-4, "{} body {body}: {moved_m} m", task.name);
        }
    }
}

#[test]
fn a_part_pushed_down_off_centre_does_not_pass_through_material() {
    // Each miss exceeds the clearance plus any chamfer or taper.
    let fits = [
        ("nut-assembly", 0, 0.009),
        ("tool-hang", 0, 0.0055),
        ("gear-insertion", 0, 0.003),
        ("gear-insertion", 1, 0.003),
        ("coffee-pod", 1, 0.007),
    ];
    for (name, job, miss_m) in fits {
        let task = task(name);
        let insert = &task.jobs[job].insert;
        let from_goal = |bench: &Bench| {
            insert.frame.in_world(bench.state()).translation - insert.onto.in_world(bench.state()).translation
        };
        for miss in [Vec3::X, -Vec3::X, Vec3::Y, -Vec3::Y].map(|direction| direction * miss_m) {
            let mut bench = Bench::new(&task, start(&task, 2));
            assert!(bench.expert_until(
                |bench| bench.stage() == 3 * job + 1 && from_goal(bench).truncate().length() < 0.002
            ));
            let mouth = miss + Vec3::Z * (insert.depth_m + 0.002);
            bench.move_to(
                bench.state().tool.append_translation(mouth - from_goal(&bench)),
                GRIPPER_CLOSE,
                40,
            );
            let (mut depths_m, mut nearest_m) = (Vec::new(), f32::MAX);
            for _ in 0..40 {
                bench.push(Vec3::NEG_Z, GRIPPER_CLOSE, 1);
                depths_m.push(bench.simulation().penetration_m());
                nearest_m = nearest_m.min(from_goal(&bench).truncate().length());
            }
            // It may tip, slide off, or slide until it does line up.
            let in_place = task.all_hold(&task.jobs[job].release.when, bench.state());
            // An impact may dent for a step or two, but no overlap may last.
            depths_m.sort_by(f32::total_cmp);
            assert!(depths_m[20] < 1e-3, "{name} job {job} missed by {miss}: {depths_m:?}");
            assert!(!in_place || nearest_m < miss_m - 0.002, "{name} job {job} missed by {miss}");
        }
    }
}

#[test]
fn turning_one_seated_gear_turns_the_other_by_the_ratio_of_their_teeth() {
    let task = task("gear-insertion");
    let mut bench = Bench::new(&task, start(&task, 0));
    assert!(bench.expert_until(|bench| bench.stage() == 5));
    let before = ["red_gear", "blue_gear"].map(|gear| bench.body(gear).rotation);
    let turned = Pose::from_parts(
        bench.state().tool.translation,
        Quat::from_rotation_z(0.4) * bench.state().tool.rotation,
    );
    bench.move_to(turned, GRIPPER_CLOSE, 40);
    let [red, blue] = [(0, "red_gear"), (1, "blue_gear")]
        .map(|(i, gear)| twist_between(before[i], bench.body(gear).rotation));
    assert!(red > 0.3 && (blue + red * 20.0 / 30.0).abs() < 0.05, "{red} {blue}");
}

#[test]
fn the_drawer_moves_only_along_its_runners_and_stops_at_their_end() {
    let task = task("coffee-pod");
    let mut bench = Bench::new(&task, start(&task, 0));
    let shut = bench.body("drawer").translation;
    assert!(bench.expert_until(|bench| bench.stage() == 1));
    bench.push(Vec3::new(-0.5, 0.1, 0.0), GRIPPER_CLOSE, 40);
    assert!((bench.body("drawer").translation - shut).distance(Vec3::NEG_X * 0.125) < 1e-3);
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
    for task in staged_tasks() {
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
                    // Open fingers may straddle the table's edge.
                    let inside_table = point.truncate().abs().max_element() < 0.35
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
