//! Training beside the work, and policies coming and going.

use tutelage_core::task::ActiveTask;
use tutelage_operator::{Hands, Progress};
use tutelage_window::{Calling, Learning, Mode, Phase, Policies};

use super::*;

fn learner(sandbox: &Sandbox, policy: &str, recipe: &[&str]) -> Desk {
    let recipe = recipe.iter().chain(&["selection_episodes=6"]).map(|setting| setting.to_string()).collect();
    Desk::open(Options { policy: Some(policy.into()), mode: Some(Mode::Deploy), recipe, ..options(sandbox) })
}

fn finish_training(desk: &mut Desk) {
    desk.wait_for("training", |desk| !desk.get::<Learning>().is_busy());
}

#[test]
fn a_correction_starts_training_and_the_better_policy_comes_in_between_episodes() {
    let sandbox = Sandbox::new();
    sandbox.json("collect nut-assembly --out out --episodes 20");
    let mut desk = learner(&sandbox, "untrained", &["updates=2500"]);
    desk.app.world_mut().resource_mut::<Settings>().learn_while_working = true;
    desk.hold(KeyCode::KeyE, 3);
    desk.order(Order::Keep);
    desk.wait_for("the first loss", |desk| !desk.get::<Learning>().losses.is_empty());
    desk.steps(10);
    finish_training(&mut desk);
    assert_eq!((desk.get::<Policies>().name(), desk.app.episode().steps()), ("untrained", 10));

    desk.order(Order::Discard);
    assert!(desk.get::<Policies>().name().ends_with("window-1.safetensors"));
    desk.finish_episode();
    assert!(desk.app.episode().succeeded());
    desk.order(Order::EarlierPolicy);
    assert_eq!(desk.get::<Policies>().name(), "untrained");
    assert_eq!(sandbox.json("inspect out")["checkpoints"][0]["updates"], 2500);
}

#[test]
fn a_call_for_help_holds_the_robot_until_the_person_takes_over_or_lets_it_go_on() {
    let sandbox = Sandbox::new();
    let mut desk = learner(&sandbox, "pretrained", &[]);
    desk.app.world_mut().resource_mut::<Settings>().calls_for_help = true;
    desk.order(Order::PlayOrPause);
    eventually("calibration", || {
        desk.steps(1);
        desk.get::<Calling>().is_ready
    });
    desk.order(Order::PlayOrPause);
    let is_calling = |app: &App| matches!(app.world().resource::<Work>().phase, Phase::Calling(_));
    // Closing the gripper on nothing, high above the table, is nothing that it has known.
    desk.hold(KeyCode::KeyE, 25);
    desk.order(Order::SwitchGripper);
    desk.step_until(is_calling);
    let steps = desk.app.episode().steps();
    desk.steps(50);
    assert!(steps < 100 && desk.app.episode().steps() == steps);

    desk.hold(KeyCode::KeyE, 2);
    assert_eq!(desk.app.episode().control[steps..], [Control::Intervention; 2]);
    desk.step_until(is_calling);
    desk.order(Order::PlayOrPause);
    desk.step_until(|app| is_calling(app) || app.episode().outcome.is_some());
    assert!(desk.app.episode().outcome.is_some());
}

#[test]
fn the_window_trains_on_what_memory_keeps() {
    let sandbox = Sandbox::new();
    sandbox.json("collect nut-assembly --out out --episodes 1");
    sandbox.json("train out --from pretrained --seed 1 --out alone.safetensors --set updates=20");
    sandbox.json("collect nut-assembly --out out --episodes 2 --policy random");
    let mut desk = learner(&sandbox, "pretrained", &["updates=20", "memory_cap=0"]);
    desk.order(Order::Train);
    finish_training(&mut desk);
    assert!(sandbox.read("out/checkpoints/window-1.safetensors") == sandbox.read("alone.safetensors"));
}

#[test]
fn a_worse_policy_stays_out() {
    let sandbox = Sandbox::new();
    let mut desk = learner(&sandbox, "pretrained", &["updates=300", "learning_rate=0.05"]);
    desk.hold(KeyCode::KeyE, 30);
    desk.order(Order::Keep);
    desk.order(Order::Train);
    finish_training(&mut desk);
    desk.order(Order::Discard);
    assert!(sandbox.path("out/checkpoints/window-1.safetensors").exists());
    assert_eq!(desk.get::<Policies>().name(), "pretrained");
}

#[test]
fn failed_training_is_reported_and_loses_nothing() {
    let sandbox = Sandbox::new();
    let mut desk = learner(&sandbox, "pretrained", &["updates=1"]);
    sandbox.write("out/checkpoints", "in the way");
    desk.hold(KeyCode::KeyE, 3);
    desk.order(Order::Keep);
    desk.order(Order::Train);
    finish_training(&mut desk);
    assert!(desk.problem().contains("cannot write"), "{}", desk.problem());
    desk.finish_episode();
    desk.close().unwrap();
    assert_eq!(replayed_successes(&sandbox), [false, true]);
}

/// A scripted user who knows what the expert would do, but has only the keys to do it with, and stops often.
fn demonstrate_by_keys(desk: &mut Desk) {
    use KeyCode::*;
    let task = desk.get::<ActiveTask>().0.clone();
    let mut hands = Hands::new(desk.app.episode().seed);
    let keys = [[KeyW, KeyS], [KeyA, KeyD], [KeyE, KeyQ], [KeyU, KeyO], [KeyK, KeyI], [KeyJ, KeyL]];
    for step in 0..3000 {
        let state = desk.app.state().clone();
        let wanted = hands.act(&task, &state, &Progress::of(&task, &state));
        let largest = wanted.values()[..6].iter().fold(0.0, |largest, value| value.abs().max(largest));
        let mut down = vec![];
        for (&value, [plus, minus]) in wanted.values().iter().zip(keys) {
            if step % 20 < 12 && value.abs() > 0.4 * largest {
                down.push(if value > 0.0 { plus } else { minus });
            }
        }
        down.extend((largest < 0.15).then_some(ShiftLeft));
        for key in keys.into_iter().flatten().chain([ShiftLeft]) {
            match (down.contains(&key), desk.get::<ButtonInput<KeyCode>>().pressed(key)) {
                (true, false) => desk.press(key),
                (false, true) => desk.release(key),
                _ => {}
            }
        }
        if (wanted.gripper() > 0.0) != state.closing {
            desk.tap(Space);
        }
        desk.steps(1);
        if desk.app.episode().outcome.is_some() {
            return;
        }
    }
}

#[test]
fn the_task_can_be_taught_from_nothing_with_the_keys_alone() {
    let sandbox = Sandbox::new();
    let mut desk = learner(&sandbox, "untrained", &[]);
    desk.order(Order::Mode(Mode::Record));
    desk.order(Order::SwitchAxes);
    for _ in 0..20 {
        demonstrate_by_keys(&mut desk);
        assert!(desk.app.episode().succeeded());
        desk.order(Order::Keep);
    }
    desk.order(Order::Train);
    finish_training(&mut desk);
    let result =
        sandbox.json("eval nut-assembly --policy out/checkpoints/window-1.safetensors --episodes 50");
    println!("{} after {} demonstrated steps", result["success_rate"], sandbox.json("inspect out")["steps"]);
    assert!(result["success_rate"].as_f64().unwrap() >= 0.7);
}
