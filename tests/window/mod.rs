//! The operator's window: on a clock of our own with no display, and under Xvfb with real keys.

mod chatting;
mod commanding;
mod control;
mod display;
mod episodes;
mod learning;
mod outside;
#[cfg(target_os = "linux")]
mod real;
mod tasks;

use std::time::{Duration, Instant};

use bevy::{
    input::{
        ButtonState, InputPlugin,
        keyboard::{Key, KeyboardInput, NativeKey},
    },
    prelude::*,
    time::{TimePlugin, TimeUpdateStrategy},
    window::WindowPlugin,
};
use tutelage_core::{
    episode::{Control, Episode},
    step::{Command, Stepping},
};
use tutelage_memory::read_all;
use tutelage_window::{Chatting, Library, Notices, Options, Order, Settings, Work, desk};

use crate::support::Sandbox;

const STEP: Duration = Duration::from_millis(50);

/// The window's app without its drawing. It saves in the sandbox's `out`, and trains or calls only when told to.
struct Desk {
    app: App,
}

fn options(sandbox: &Sandbox) -> Options {
    let dialogue = tutelage_dialogue::Settings { memory: sandbox.path("memory"), ..default() };
    Options { task: "nut-assembly".into(), out: Some(sandbox.path("out")), dialogue, ..default() }
}

fn saved(sandbox: &Sandbox) -> Vec<Episode> {
    read_all(&sandbox.path("out")).unwrap().into_iter().map(|recording| recording.episode).collect()
}

/// Each stretch of an episode under one control, with its length.
fn stretches(episode: &Episode) -> Vec<(Control, usize)> {
    episode.control.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect()
}

/// Also checks that each replays bit for bit.
fn replayed_successes(sandbox: &Sandbox) -> Vec<bool> {
    let replays = sandbox.json("replay out")["episodes"].as_array().unwrap().clone();
    assert!(replays.iter().all(|replay| replay["exact"] == true), "{replays:?}");
    replays.iter().map(|replay| replay["success"] == true).collect()
}

fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed().as_secs() < 180, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

impl Desk {
    fn open(options: Options) -> Self {
        let mut app = App::new();
        app.add_plugins((TimePlugin, InputPlugin, WindowPlugin::default()));
        desk(&mut app, options).unwrap();
        let mut settings = app.world_mut().resource_mut::<Settings>();
        (settings.learn_while_working, settings.calls_for_help) = (false, false);
        let mut desk = Self { app };
        desk.frame(Duration::ZERO);
        desk
    }

    fn get<R: Resource>(&self) -> &R {
        self.app.world().resource()
    }

    fn command(&self) -> &Command {
        self.get()
    }

    fn problem(&self) -> String {
        self.get::<Notices>().problems.iter().map(|(_, problem)| problem.as_str()).collect()
    }

    fn frame(&mut self, lasting: Duration) {
        self.app.insert_resource(TimeUpdateStrategy::ManualDuration(lasting)).update();
    }

    fn steps(&mut self, count: usize) {
        (0..count).for_each(|_| self.frame(STEP));
    }

    fn step_until(&mut self, holds: impl Fn(&App) -> bool) {
        let came = (0..2000).any(|_| {
            self.steps(1);
            holds(&self.app)
        });
        assert!(came);
    }

    fn finish_episode(&mut self) {
        self.step_until(|app| app.episode().outcome.is_some());
    }

    /// Waits for another thread's work, while no robot time passes.
    fn wait_for(&mut self, what: &str, holds: impl Fn(&Self) -> bool) {
        eventually(what, || {
            self.frame(Duration::ZERO);
            holds(self)
        });
    }

    fn order(&mut self, order: Order) {
        self.app.world_mut().write_message(order);
        self.wait_for("an order", |desk| {
            !desk.get::<Library>().is_busy()
                && !desk.get::<Work>().is_rewinding()
                && !desk.get::<Chatting>().is_busy()
        });
    }

    fn key(&mut self, key_code: KeyCode, state: ButtonState) {
        let (logical_key, window) = (Key::Unidentified(NativeKey::Unidentified), Entity::PLACEHOLDER);
        self.app.world_mut().write_message(KeyboardInput {
            key_code,
            logical_key,
            state,
            text: None,
            repeat: false,
            window,
        });
    }

    fn press(&mut self, key: KeyCode) {
        self.key(key, ButtonState::Pressed);
    }

    fn release(&mut self, key: KeyCode) {
        self.key(key, ButtonState::Released);
    }

    fn tap(&mut self, key: KeyCode) {
        self.press(key);
        self.release(key);
    }

    fn hold(&mut self, key: KeyCode, steps: usize) {
        self.press(key);
        self.steps(steps);
        self.release(key);
    }

    fn window(&mut self) -> Mut<'_, Window> {
        let world = self.app.world_mut();
        world.query::<&mut Window>().single_mut(world).unwrap()
    }

    /// Closes the window as its close button does.
    fn close(mut self) -> tutelage_core::Result<tutelage_window::Summary> {
        let world = self.app.world_mut();
        let window = world.query_filtered::<Entity, With<Window>>().single(world).unwrap();
        world.write_message(bevy::window::WindowCloseRequested { window });
        while self.app.should_exit().is_none() {
            self.frame(Duration::ZERO);
        }
        self.get::<tutelage_window::Tally>().summary()
    }
}
