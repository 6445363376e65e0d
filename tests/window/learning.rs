//! Training beside the work, and policies coming and going.

use tutelage_core::task::ActiveTask;
use tutelage_operator::{Hands, Progress};
use tutelage_window::{Learning, Mode, Policies};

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
