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
fn a_nut_balanced_on_top_of_the_peg_is_not_down() {
    assert_times_out(with_nut_at(Pose::translation(0.2155, 0.1, 0.96)), 0.0, &["down"]);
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
