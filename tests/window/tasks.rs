//! Changing the task and the policy, and editing a task's files.

use tutelage_core::task::ActiveTask;
use tutelage_window::Policies;

use super::*;

/// Lets the clock run, which is what has the files looked at, with the robot paused.
fn watch_until(desk: &mut Desk, what: &str, holds: impl Fn(&Desk) -> bool) {
    eventually(what, || {
        desk.frame(Duration::from_millis(500));
        holds(desk)
    });
}

#[test]
fn an_edited_task_is_loaded_again_and_an_error_in_it_is_shown() {
    let sandbox = Sandbox::new();
    sandbox.write_task("horizon = 400", "horizon = 400");
    let task = sandbox.path("mine.toml").display().to_string();
    let mode = Some(tutelage_window::Mode::Deploy);
    let mut desk = Desk::open(Options { task, policy: Some("expert".into()), mode, ..options(&sandbox) });
    desk.hold(KeyCode::KeyE, 3);
    desk.order(Order::PlayOrPause);

    sandbox.write_task("horizon = 400", "horizon = four");
    watch_until(&mut desk, "the error", |desk| desk.problem().contains("horizon = four"));
    assert_eq!(desk.app.episode().steps(), 3, "the work goes on");
    sandbox.write_task("horizon = 400", "horizon = 450");
    watch_until(&mut desk, "the cure", |desk| desk.get::<ActiveTask>().horizon == 450);
    assert_eq!((desk.problem().as_str(), desk.get::<Policies>().name()), ("", "expert"));

    sandbox.write_task("[0.23, 0.1, 0.85]", "[0.2, 0.1, 0.85]");
    watch_until(&mut desk, "another folder", |desk| desk.get::<Library>().folder() == sandbox.path("out-2"));
    desk.close().unwrap();
    assert_eq!(replayed_successes(&sandbox), [false]);
}

#[test]
fn the_picker_changes_the_task_with_its_policy_and_folder() {
    let sandbox = Sandbox::new();
    let mut desk = Desk::open(options(&sandbox));
    desk.order(Order::Task("nut".into()));
    desk.wait_for("the refusal", |desk| desk.problem().contains("unknown task"));
    desk.order(Order::Task("stack".into()));
    desk.wait_for("the task", |desk| desk.get::<ActiveTask>().name == "stack");
    desk.order(Order::Policy("missing.safetensors".into()));
    assert!(desk.problem().contains("missing.safetensors"));
    desk.finish_episode();
    desk.close().unwrap();
    assert_eq!(sandbox.json("inspect out/stack")["successes"], 1);
}
