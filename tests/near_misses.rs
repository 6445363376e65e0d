//! States that look like success and are not.

use bevy::math::{Quat, Vec3};
use tutelage_core::{
    Pose,
    action::{GRIPPER_CLOSE, GRIPPER_OPEN},
    episode::Outcome,
    step::Stepping,
};

use crate::support::{Bench, start, task};

fn with_nut_at(pose: Pose) -> Bench {
    let task = task("nut-assembly");
    let mut start = start(&task, 0);
    start.bodies[task.scene.body_index("nut").unwrap()] = pose;
    Bench::new(&task, start)
}

fn assert_times_out(mut bench: Bench, gripper: f32, unmet: &[&str]) {
    bench.push(Vec3::ZERO, gripper, 400);
    assert_eq!(bench.unmet_terms(), unmet);
    assert_eq!(bench.app.episode().outcome, Some(Outcome::Timeout));
}

#[test]
fn a_nut_beside_the_peg_is_not_on_it() {
    assert_times_out(with_nut_at(Pose::translation(0.23, 0.1601, 0.83)), 0.0, &["on_peg"]);
}

#[test]
fn the_round_peg_is_the_wrong_one() {
    assert_times_out(with_nut_at(Pose::translation(0.23, -0.1, 0.83)), 0.0, &["on_peg"]);
}

#[test]
fn a_nut_hung_askew_on_top_of_the_peg_is_not_down() {
    assert_times_out(with_nut_at(Pose::translation(0.244, 0.1, 0.96)), 0.0, &["on_peg", "down"]);
}

#[test]
fn a_nut_held_halfway_down_the_peg_is_not_down() {
    let task = task("nut-assembly");
    let mut bench = Bench::new(&task, start(&task, 0));
    assert!(
        bench.expert_until(|bench| bench.body("nut").translation.distance(Vec3::new(0.23, 0.1, 0.9)) < 0.01)
    );
    assert_times_out(bench, GRIPPER_CLOSE, &["down", "released"]);
}

#[test]
fn a_nut_still_in_the_fingers_is_not_released() {
    let task = task("nut-assembly");
    let mut bench = Bench::new(&task, start(&task, 0));
    assert!(bench.expert_until(|bench| bench.stage() == 2));
    assert_times_out(bench, GRIPPER_CLOSE, &["released"]);
}

#[test]
fn a_falling_nut_succeeds_only_once_it_has_come_to_rest() {
    let mut bench = with_nut_at(Pose::from_parts(
        Vec3::new(0.23, 0.1, 0.839),
        Quat::from_rotation_x(std::f32::consts::PI),
    ));
    bench.simulation().knock(3, Vec3::Z * 0.04);
    bench.push(Vec3::ZERO, GRIPPER_OPEN, 1);
    assert!(bench.unmet_terms().contains(&"at_rest"));
    bench.push(Vec3::ZERO, GRIPPER_OPEN, 4);
    assert_eq!(bench.app.episode().outcome, None);
    bench.push(Vec3::ZERO, GRIPPER_OPEN, 10);
    assert_eq!(bench.app.episode().outcome, Some(Outcome::Success));
}

/// The terms that are still unmet when the expert reaches `stage` and the robot then does nothing.
fn unmet_at_stage(name: &str, stage: usize) -> Vec<String> {
    let task = task(name);
    let mut bench = Bench::new(&task, start(&task, 0));
    assert!(bench.expert_until(|bench| bench.stage() == stage));
    bench.push(Vec3::ZERO, 0.0, 40);
    assert_eq!(bench.app.episode().outcome, None);
    bench.unmet_terms().into_iter().map(String::from).collect()
}

#[test]
fn half_a_task_is_not_success() {
    assert_eq!(unmet_at_stage("tool-hang", 3), ["ring_round_arm", "ring_across_arm", "hanging"]);
    assert!(unmet_at_stage("tool-hang", 5).contains(&"released".into()));
    assert_eq!(unmet_at_stage("gear-insertion", 3), ["red_seated"]);
    assert_eq!(unmet_at_stage("gear-insertion", 5).last().unwrap(), "red_released");
    assert_eq!(unmet_at_stage("coffee-pod", 6), ["drawer_shut"]);
}

#[test]
fn a_gear_resting_on_the_others_teeth_is_not_seated() {
    let task = task("gear-insertion");
    let mut start = start(&task, 0);
    // Tooth above tooth.
    start.bodies[task.scene.body_index("blue_gear").unwrap()] = Pose::translation(0.03025, 0.0, 0.825);
    start.bodies[task.scene.body_index("red_gear").unwrap()] = Pose::translation(-0.02025, 0.0, 0.8326);
    let mut bench = Bench::new(&task, start);
    bench.push(Vec3::ZERO, 0.0, 40);
    assert_eq!(bench.unmet_terms(), ["red_seated"]);
}
