//! Typed commands, and corrections to the pouring policy.

use tutelage_rounds::pour::Conversation;
use tutelage_window::Learning;

use super::*;

fn pouring(sandbox: &Sandbox) -> Desk {
    let recipe = ["updates=50", "selection_episodes=1"].map(String::from).into();
    Desk::open(Options { task: "pour".into(), recipe, ..options(sandbox) })
}

fn is_idle(app: &App) -> bool {
    app.world().resource::<Conversation>().awaits_person()
}

#[test]
fn a_question_moves_nothing_and_a_command_is_carried_out() {
    let sandbox = Sandbox::new();
    let mut desk = pouring(&sandbox);
    let before = desk.app.state().tool.translation;
    desk.order(Order::Say("sing me a song".into()));
    desk.step_until(is_idle);
    assert!(desk.get::<Conversation>().reply.as_ref().unwrap().is_question);
    assert!(desk.app.state().tool.translation.distance(before) < 1e-3);

    let cup = tutelage_core::pouring::Errand::of(desk.app.episode().seed).cup;
    desk.order(Order::Say(format!("pick up the {cup}")));
    desk.step_until(is_idle);
    assert!(desk.app.state().held.is_some());
}

#[test]
fn a_takeover_is_recorded_replays_and_is_trained_on() {
    let sandbox = Sandbox::new();
    let mut desk = pouring(&sandbox);
    desk.steps(10);
    desk.hold(KeyCode::KeyE, 4);
    desk.steps(80);
    desk.order(Order::Rewind);
    desk.tap(KeyCode::KeyP);
    desk.finish_episode();
    assert!(desk.app.episode().succeeded());
    desk.order(Order::Keep);
    desk.order(Order::Train);
    desk.wait_for("training", |desk| !desk.get::<Learning>().is_busy());
    assert_eq!(desk.problem(), "");
    desk.close().unwrap();

    assert_eq!(saved(&sandbox)[0].takeovers(), 1);
    assert_eq!(replayed_successes(&sandbox), [true]);
    assert!(sandbox.path("out/checkpoints/window-1.safetensors").exists());
}
