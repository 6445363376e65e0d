//! The robot's calls for help, with nobody answering and with the scripted operator on call.

use tutelage_core::{
    episode::Control,
    step::{Call, Stepping},
};
use tutelage_rounds::{
    calls::calibrate,
    driver::{Driver, Help},
};

use crate::support::{Sandbox, start, task};

/// Whether each episode called, and whether the operator then brought it to success.
fn on_call(policy: &str, episodes: u64) -> Vec<(bool, bool)> {
    let task = task("nut-assembly");
    let driver = Driver::open(policy, &task).unwrap();
    let monitor = calibrate(&task, &driver, 2).unwrap().unwrap();
    let mut app = driver.app(&task, Help::OnCall(&monitor));
    let play = |number| {
        app.reset(start(&task, number));
        let mut has_called = false;
        while app.episode().outcome.is_none() {
            app.step();
            assert!(has_called || app.episode().steps_under(Control::Intervention) == 0);
            has_called |= app.world().resource::<Call>().0.is_some();
        }
        (has_called, app.episode().takeovers() > 0 && app.episode().succeeded())
    };
    (0..episodes).map(play).collect()
}

#[test]
fn a_good_policy_seldom_calls() {
    assert!(on_call("pretrained", 60).iter().filter(|(has_called, _)| *has_called).count() <= 12);
}

#[test]
fn the_operator_on_call_comes_only_when_called_and_saves_a_robot_that_is_stuck() {
    let sandbox = Sandbox::new();
    sandbox.json("collect nut-assembly --out data --episodes 3");
    sandbox.json("train data --out weak.safetensors --set updates=3000");
    let episodes = on_call(sandbox.path("weak.safetensors").to_str().unwrap(), 40);
    assert!(episodes.contains(&(true, true)), "{episodes:?}");
}

#[test]
fn a_policy_that_never_succeeds_is_watched_throughout_and_the_expert_never_calls() {
    let sandbox = Sandbox::new();
    sandbox.json("collect nut-assembly --out data --episodes 1");
    sandbox.json("train data --out poor.safetensors --set updates=1");
    assert!(sandbox.json("collect nut-assembly --out data --episodes 1 --policy poor.safetensors --on-call")["takeovers"].as_u64() > Some(0));
    let refusal = sandbox.json_with_status("eval nut-assembly --policy poor.safetensors --monitor", 1);
    assert!(refusal["error"].as_str().unwrap().contains("too rarely"));
    sandbox.refuses("eval nut-assembly --policy expert --monitor", &["learned policy"]);
}
