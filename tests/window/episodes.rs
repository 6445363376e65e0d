//! What is saved, rewinding, and review.

use std::fs;

use tutelage_window::{Mode, Review};

use super::*;

#[test]
fn a_rewound_episode_has_lost_its_mistake_and_replays_exactly() {
    let sandbox = Sandbox::new();
    let mut desk = Desk::open(options(&sandbox));
    desk.steps(20);
    let before = desk.app.state().tool;
    desk.hold(KeyCode::KeyD, 60);
    desk.order(Order::Rewind);
    desk.steps(5);
    assert_eq!((desk.app.episode().steps(), desk.app.state().tool), (20, before));
    desk.hold(KeyCode::KeyE, 4);
    desk.finish_episode();
    desk.close().unwrap();
    assert_eq!(stretches(&saved(&sandbox)[0])[..2], [(Control::Robot, 20), (Control::Intervention, 14)]);
    assert_eq!(replayed_successes(&sandbox), [true]);
}

#[test]
fn deployed_episodes_follow_one_another_and_closing_keeps_an_unfinished_correction() {
    let sandbox = Sandbox::new();
    for _ in 0..2 {
        let mut desk = Desk::open(options(&sandbox));
        desk.finish_episode();
        desk.step_until(|app| app.episode().steps() == 1);
        desk.hold(KeyCode::KeyE, 3);
        assert_eq!(desk.close().unwrap().saved.episodes, 2);
    }
    assert_eq!(Vec::from_iter(saved(&sandbox).iter().map(|episode| episode.seed.number)), [0, 1, 2, 3]);
    assert_eq!(replayed_successes(&sandbox), [true, false, true, false]);
}

#[test]
fn a_demonstration_is_kept_discarded_or_retried() {
    let sandbox = Sandbox::new();
    // This task is done after a few steps of anything.
    sandbox.write_task("on_peg.near = { frame = \"nut.hole\", to = \"peg.foot\", across_m = 0.015 }\ndown.near = { frame = \"nut.hole\", to = \"peg.foot\", along_m = [-0.01, 0.01] }", "on_peg.at_rest = { body = \"nut\" }\ndown.at_rest = { body = \"nut\" }");
    let task = sandbox.path("mine.toml").display().to_string();
    let mut desk = Desk::open(Options { task, ..options(&sandbox) });
    assert_eq!(desk.get::<Work>().mode, Mode::Record, "no policy ships for it");
    for (order, next_number) in [(Order::Retry, 0), (Order::Discard, 1), (Order::Keep, 2)] {
        desk.hold(KeyCode::KeyE, 2);
        desk.order(Order::Keep);
        assert_eq!(desk.app.episode().steps(), 2, "it is not finished yet");
        desk.finish_episode();
        desk.steps(100);
        desk.order(order);
        assert_eq!((desk.app.episode().seed.number, desk.app.episode().steps()), (next_number, 0));
    }
    desk.hold(KeyCode::KeyE, 2);
    desk.finish_episode();
    desk.close().unwrap();
    let saved = saved(&sandbox);
    assert_eq!(Vec::from_iter(saved.iter().map(|episode| episode.seed.number)), [1, 2]);
    assert!(saved.iter().all(|episode| episode.steps_under(Control::Demonstration) == episode.steps()));
}

#[test]
fn review_scrubs_an_earlier_episode_and_leaves_the_present_one_as_it_was() {
    let sandbox = Sandbox::new();
    sandbox.json("collect nut-assembly --out out --episodes 2");
    let mut desk = Desk::open(options(&sandbox));
    desk.steps(7);
    desk.wait_for("the listing", |desk| desk.get::<Library>().entries.len() == 2);
    desk.order(Order::Review(Some(0)));
    desk.wait_for("the replay", |desk| desk.get::<Review>().steps() > 0);
    desk.order(Order::Scrub(usize::MAX));
    assert_eq!(desk.get::<Review>().step, saved(&sandbox)[0].steps());
    desk.order(Order::Scrub(30));
    desk.order(Order::PlayOrPause);
    desk.hold(KeyCode::KeyW, 5);
    assert_eq!(desk.get::<Review>().step, 35);
    desk.order(Order::Mode(Mode::Deploy));
    desk.steps(1);
    assert_eq!(stretches(desk.app.episode()), [(Control::Robot, 8)]);
}

#[test]
fn an_episode_that_cannot_be_written_is_kept_until_it_can() {
    for is_mended in [true, false] {
        let sandbox = Sandbox::new();
        let mut desk = Desk::open(options(&sandbox));
        desk.hold(KeyCode::KeyE, 3);
        fs::remove_dir(sandbox.path("out/episodes")).unwrap();
        sandbox.write("out/episodes", "in the way");
        desk.order(Order::Keep);
        assert!(desk.problem().contains("cannot write"), "{}", desk.problem());
        if is_mended {
            fs::remove_file(sandbox.path("out/episodes")).unwrap();
        }
        assert_eq!(desk.close().ok().map(|summary| summary.saved.episodes), is_mended.then_some(1));
        assert_eq!(saved(&sandbox).len(), usize::from(is_mended));
    }
}
