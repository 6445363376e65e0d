//! Who has control, and how input and time reach the arm.

use tutelage_core::action::{GRIPPER_CLOSE, GRIPPER_OPEN};
use tutelage_operator::person::{GRIP_GRACE_STEPS, LINGER_STEPS};
use tutelage_window::Mode;

use super::*;

fn recording(sandbox: &Sandbox) -> Desk {
    let mut desk = Desk::open(Options { mode: Some(Mode::Record), ..options(sandbox) });
    desk.order(Order::SwitchAxes);
    desk
}

fn asked_shift(desk: &Desk) -> Vec3 {
    desk.command().action.translation_m()
}

#[test]
fn a_key_takes_over_at_the_next_step_and_its_release_stops_the_arm_and_hands_back() {
    let sandbox = Sandbox::new();
    let mut desk = Desk::open(options(&sandbox));
    desk.steps(5);
    desk.hold(KeyCode::KeyE, 1);
    assert_eq!(desk.command().control, Control::Intervention);
    assert_eq!(asked_shift(&desk).normalize(), Vec3::Z);
    desk.steps(1);
    assert_eq!(asked_shift(&desk), Vec3::ZERO);
    desk.steps(LINGER_STEPS as usize + 2);
    let expected =
        [(Control::Robot, 5), (Control::Intervention, 1 + LINGER_STEPS as usize), (Control::Robot, 3)];
    assert_eq!(stretches(desk.app.episode()), expected);
}

#[test]
fn a_tap_between_two_steps_counts_for_one() {
    let sandbox = Sandbox::new();
    let mut desk = recording(&sandbox);
    desk.steps(9);
    assert_eq!(desk.app.episode().steps(), 0, "a demonstration waits for its first input");
    desk.tap(KeyCode::KeyW);
    (0..5).for_each(|_| desk.frame(STEP / 5));
    assert!(asked_shift(&desk).normalize().abs_diff_eq(Vec3::X, 1e-5));
    desk.steps(1);
    assert_eq!(asked_shift(&desk), Vec3::ZERO);
    assert_eq!(stretches(desk.app.episode()), [(Control::Demonstration, 2)]);
}

#[test]
fn motion_follows_the_view_and_shift_makes_it_fine() {
    let sandbox = Sandbox::new();
    let mut desk = recording(&sandbox);
    desk.hold(KeyCode::KeyW, 1);
    let from_the_base = asked_shift(&desk);
    desk.order(Order::SwitchAxes);
    desk.press(KeyCode::ShiftLeft);
    desk.hold(KeyCode::KeyW, 1);
    // Until a view is taken up, it faces the robot.
    assert!(asked_shift(&desk).abs_diff_eq(-from_the_base * Settings::default().precision, 1e-6));
}

#[test]
fn a_right_drag_steers_until_the_window_loses_focus() {
    let sandbox = Sandbox::new();
    let mut desk = recording(&sandbox);
    desk.window().set_cursor_position(Some(Vec2::splat(300.0)));
    let (button, state, window) = (MouseButton::Right, ButtonState::Pressed, Entity::PLACEHOLDER);
    desk.app.world_mut().write_message(bevy::input::mouse::MouseButtonInput { button, state, window });
    desk.steps(1);
    desk.window().set_cursor_position(Some(Vec2::new(380.0, 300.0)));
    desk.press(KeyCode::KeyE);
    desk.steps(1);
    assert!(asked_shift(&desk).y < -0.01 && asked_shift(&desk).z > 0.0);
    for is_focused in [false, true] {
        desk.window().focused = is_focused;
        desk.release(KeyCode::KeyE);
        desk.steps(1);
        assert_eq!(asked_shift(&desk), Vec3::ZERO);
    }
}

#[test]
fn a_gamepad_steers_beyond_its_dead_zone_until_it_is_unplugged() {
    let sandbox = Sandbox::new();
    let mut desk = recording(&sandbox);
    let gamepad = desk.app.world_mut().spawn(Gamepad::default()).id();
    for (push, steps) in [(0.05, 0), (1.0, 1)] {
        desk.app
            .world_mut()
            .get_mut::<Gamepad>(gamepad)
            .unwrap()
            .analog_mut()
            .set(GamepadAxis::RightStickY, push);
        desk.steps(1);
        assert_eq!(desk.app.episode().steps(), steps);
    }
    assert_eq!(asked_shift(&desk).normalize(), Vec3::Z);
    desk.app.world_mut().despawn(gamepad);
    desk.steps(1);
    assert_eq!(asked_shift(&desk), Vec3::ZERO);
}

#[test]
fn a_latch_keeps_control_and_the_part_for_longer_than_the_horizon() {
    let sandbox = Sandbox::new();
    let mut desk = Desk::open(options(&sandbox));
    desk.step_until(|app| app.state().held.is_some() && app.state().tool.translation.z > 0.9);
    desk.tap(KeyCode::KeyT);
    desk.steps(500);
    assert_eq!(desk.command().control, Control::Intervention);
    assert!(desk.app.state().held.is_some());
    desk.tap(KeyCode::KeyT);
    desk.finish_episode();
    desk.close().unwrap();
    assert_eq!(replayed_successes(&sandbox), [true]);
}

#[test]
fn a_part_that_the_policy_has_begun_to_drop_is_kept_through_both_hand_overs() {
    let sandbox = Sandbox::new();
    let mut desk = Desk::open(options(&sandbox));
    desk.step_until(|app| app.state().held.is_some());
    desk.step_until(|app| !app.state().closing);
    desk.tap(KeyCode::KeyE);
    for _ in 0..=LINGER_STEPS + GRIP_GRACE_STEPS {
        desk.steps(1);
        assert_eq!(desk.command().action.gripper(), GRIPPER_CLOSE);
        assert!(desk.app.state().held.is_some());
    }
    assert_eq!(desk.command().control, Control::Robot);
    desk.tap(KeyCode::Space);
    desk.steps(1);
    assert_eq!(desk.command().action.gripper(), GRIPPER_OPEN);
}

#[test]
fn a_plan_from_before_a_takeover_is_dropped() {
    let sandbox = Sandbox::new();
    let recipe = ["chunk=100", "execute=100"].map(String::from).into();
    let mut desk = Desk::open(Options {
        policy: Some("untrained".into()),
        mode: Some(Mode::Deploy),
        recipe,
        ..options(&sandbox)
    });
    desk.steps(1);
    desk.hold(KeyCode::KeyE, 10);
    desk.step_until(|app| app.episode().control.last() == Some(&Control::Robot));
    let tutelage_rounds::driver::Driver::Learned(tutelage_learn::Checkpoint::Sirius(policy)) = desk.get()
    else {
        panic!("a learned policy is at work")
    };
    let episode = desk.app.episode();
    let observation =
        tutelage_core::observation::Observation(episode.observation(episode.steps() - 1).into());
    let afresh = tutelage_learn::Acting::new(policy.clone(), episode.seed).act(&observation, &[]);
    assert_eq!(asked_shift(&desk), afresh.translation_m());
}

#[test]
fn robot_time_follows_the_clock_and_the_episode_is_the_headless_one_at_any_frame_rate() {
    let episodes = [4, 20, 125].map(|frames_a_second| {
        let sandbox = Sandbox::new();
        let mut desk = Desk::open(options(&sandbox));
        (0..3 * frames_a_second).for_each(|_| desk.frame(Duration::from_secs(1) / frames_a_second));
        desk.app.episode().clone()
    });
    let task = crate::support::task("nut-assembly");
    let mut headless = tutelage_rounds::driver::Driver::open("pretrained", &task)
        .unwrap()
        .app(&task, tutelage_rounds::driver::Help::None);
    headless.reset(tutelage_core::start::Start::draw(&task, episodes[0].seed));
    (0..60).for_each(|_| headless.step());
    assert!(episodes.iter().all(|episode| episode == headless.episode()));
}

#[test]
fn pause_single_step_and_slow_motion() {
    let sandbox = Sandbox::new();
    let mut desk = Desk::open(options(&sandbox));
    for (key, steps_after_20_periods) in
        [(KeyCode::KeyP, 0), (KeyCode::Period, 1), (KeyCode::Comma, 1), (KeyCode::KeyP, 11)]
    {
        desk.tap(key);
        desk.frame(Duration::ZERO);
        desk.steps(20);
        assert_eq!(desk.app.episode().steps(), steps_after_20_periods);
    }
}

#[test]
fn settings_are_remembered_and_a_mistyped_file_is_left_alone() {
    let sandbox = Sandbox::new();
    let open =
        || Desk::open(Options { settings_file: Some(sandbox.path("window.toml")), ..options(&sandbox) });
    sandbox.write("window.toml", "\u{feff}dead_zone = 0.3\r\n");
    let mut desk = open();
    desk.app.world_mut().resource_mut::<Settings>().sensitivity = 1.5;
    desk.close().unwrap();
    let desk = open();
    assert_eq!([desk.get::<Settings>().dead_zone, desk.get::<Settings>().sensitivity], [0.3, 1.5]);
    desk.close().unwrap();

    sandbox.write("window.toml", "dead_zone = 1");
    let desk = open();
    assert!(desk.problem().contains("dead_zone is 1; give a value from 0 to 0.5"), "{}", desk.problem());
    desk.close().unwrap();
    assert_eq!(sandbox.read("window.toml"), b"dead_zone = 1");
}
