//! Scripted episodes: what they record, and that the seed alone decides them.

use bevy::math::Vec3;
use tutelage_core::{
    action::GRIPPER_CLOSE,
    episode::Control,
    observation::{Layout, pose_at},
    seed::Stream,
    start::Start,
    step::Stepping,
};
use tutelage_rounds::driver::{Driver, Help};

use crate::support::{Bench, Sandbox, shipped_tasks, staged_tasks, start, task};

#[test]
fn an_episode_does_not_depend_on_the_ones_before_it() {
    for task in shipped_tasks() {
        let mut app = Driver::open("pretrained", &task).unwrap().app(&task, Help::Operator);
        let [first, other, again] = [5, 6, 5].map(|number| {
            app.reset(start(&task, number));
            app.finish_episode()
        });
        assert_eq!(first, again);
        assert_ne!(first.trajectory_hash(), other.trajectory_hash());
    }
}

#[test]
fn the_digest_is_the_same_for_any_number_of_jobs() {
    let sandbox = Sandbox::new();
    for policy in ["expert", "pretrained", "random"] {
        let [one, two, five] = [1, 2, 5].map(|jobs| {
            sandbox.json(&format!("eval nut-assembly --policy {policy} --episodes 7 --jobs {jobs}"))
        });
        assert_eq!(one, two);
        assert_eq!(one, five);
        let later = sandbox.json(&format!("eval nut-assembly --policy {policy} --episodes 1 --seed 4"));
        assert_eq!(later["results"][0], one["results"][4]);
        assert_ne!(later["digest"], one["digest"]);
    }
}

#[test]
fn recorded_episodes_replay_bit_for_bit() {
    let sandbox = Sandbox::new();
    for task in staged_tasks() {
        let name = &task.name;
        sandbox.json(&format!("collect {name} --out {name} --episodes 2"));
        sandbox.json(&format!("collect {name} --out {name} --episodes 2 --policy random"));
        let replays = sandbox.json(&format!("replay {name}"))["episodes"].as_array().unwrap().clone();
        assert_eq!(replays.len(), 4);
        assert!(
            replays.iter().all(|replay| replay["exact"] == true && replay["tool_rmse_m"] == 0.0),
            "{replays:?}"
        );
        assert_eq!(replays[0]["success"], true);
    }
}

#[test]
fn the_streams_give_different_starts_for_one_number() {
    let task = task("nut-assembly");
    let [a, b, c] = [Stream::Collection, Stream::Selection, Stream::Evaluation]
        .map(|stream| Start::draw(&task, stream.seed(0)).bodies[3]);
    assert!(a != b && b != c && a != c);
}

#[test]
fn the_nut_starts_anywhere_in_robosuites_range() {
    let task = task("nut-assembly");
    let mut quadrants = [0; 4];
    for nut in (0..400).map(|number| start(&task, number).bodies[3]) {
        assert!((-0.115..=-0.11).contains(&nut.translation.x) && (0.11..=0.225).contains(&nut.translation.y));
        let handle = nut.rotation * Vec3::X;
        quadrants[usize::from(handle.x > 0.0) * 2 + usize::from(handle.y > 0.0)] += 1;
    }
    assert!(quadrants.iter().all(|&count| count > 70), "{quadrants:?}");
}

#[test]
fn observations_follow_robomimics_conventions() {
    let task = task("nut-assembly");
    let (layout, mut bench) = (Layout::of(&task), Bench::new(&task, start(&task, 0)));
    bench.push(Vec3::ZERO, 0.0, 1);
    let observation = bench.app.episode().observation(0);
    let key = |name| &observation[layout.range(name)];
    assert!(key("robot0_eef_quat")[0] > 0.99, "x comes first, and the hand points down");
    assert_eq!(key("robot0_gripper_qpos"), [0.020833, -0.020833]);
    let (tool, object) = (pose_at(observation, layout.tool_offset()), key("object"));
    assert!((tool * pose_at(object, 0)).translation.distance(pose_at(object, 7).translation) < 1e-5);
    assert_eq!(object[9], 0.83);
}

#[test]
fn a_held_action_moves_the_tool_and_the_fingers_at_robosuites_speeds() {
    let task = task("nut-assembly");
    let mut bench = Bench::new(&task, start(&task, 0));
    bench.push(Vec3::Y, -1.0, 10);
    let (before, width_m) = (bench.state().tool.translation, bench.state().finger_width_m());
    bench.push(Vec3::Y, GRIPPER_CLOSE, 6);
    let stride_m = (bench.state().tool.translation.y - before.y) / 6.0;
    assert!((0.011..0.014).contains(&stride_m), "{stride_m}");
    assert!((0.028..0.036).contains(&(width_m - bench.state().finger_width_m())));
}

#[test]
fn the_operator_rescues_a_hopeless_policy_and_hands_back_between_stages() {
    let task = task("nut-assembly");
    let mut app = Driver::Random.app(&task, Help::Operator);
    app.reset(start(&task, 0));
    let episode = app.finish_episode();
    assert!(episode.control[..10].iter().all(|&control| control == Control::Robot));
    assert!(episode.takeovers() >= 2 && episode.steps_under(Control::Demonstration) == 0);
}
