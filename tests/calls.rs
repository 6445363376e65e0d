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

#[test]
fn the_operator_on_call_comes_only_when_called_and_saves_a_robot_that_is_stuck() {
    let task = task("nut-assembly");
    let driver = Driver::open("pretrained", &task).unwrap();
    let monitor = calibrate(&task, &driver, 2).unwrap().unwrap();
    let mut app = driver.app(&task, Help::OnCall(&monitor));
    let mut play = |start| {
        app.reset(start);
        let mut has_called = false;
        while app.episode().outcome.is_none() {
            app.step();
            assert!(has_called || app.episode().steps_under(Control::Intervention) == 0);
            has_called |= app.world().resource::<Call>().0.is_some();
        }
        (has_called, app.episode().takeovers() > 0 && app.episode().succeeded())
    };
    assert!((0..60).filter(|&number| play(start(&task, number)).0).count() <= 12);

    // No start in training has the nut at the round peg.
    let strange = [[0.23, -0.1], [0.15, -0.1], [0.23, -0.2]].map(|[x, y]| {
        let mut strange = start(&task, 0);
        strange.bodies[task.scene.body_index("nut").unwrap()].translation = [x, y, 0.83].into();
        play(strange)
    });
    assert!(strange.contains(&(true, true)), "{strange:?}");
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
