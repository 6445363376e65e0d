//! Running the binary in a scratch folder, and driving the simulator by hand.

use std::{
    fs,
    path::PathBuf,
    process::{Command, Output},
    sync::Arc,
};

use bevy::{app::App, math::Vec3};
use serde_json::Value;
use tempfile::TempDir;
use tutelage_core::{
    Pose, action::Action, frame::turn_between, seed::Stream, source::Kind, start::Start, state::SceneState,
    step::Stepping, task::Task,
};
use tutelage_operator::Progress;
use tutelage_rounds::driver::{Driver, Help, simulator};
use tutelage_sim::Simulation;

/// A run that goes through every step in a second or two, and learns next to nothing.
pub const QUICK_RUN: &str = "run nut-assembly --out run --demos 3 --set rounds=2 --set updates=150 --set width=32 \
                             --set selection_episodes=2 --set eval_episodes=2";

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tutelage"));
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command
    }

    fn output(&self, arguments: &str, status: i32) -> Output {
        let output = self.command(arguments).output().unwrap();
        assert_eq!(
            output.status.code(),
            Some(status),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        output
    }

    pub fn json_with_status(&self, arguments: &str, status: i32) -> Value {
        serde_json::from_slice(&self.output(&format!("{arguments} --json"), status).stdout).unwrap()
    }

    pub fn json(&self, arguments: &str) -> Value {
        self.json_with_status(arguments, 0)
    }

    /// Asserts exit status 2, and a message with each of `words` in it.
    pub fn refuses(&self, arguments: &str, words: &[&str]) {
        let message = String::from_utf8(self.output(arguments, 2).stderr).unwrap();
        assert!(
            words.iter().all(|word| message.contains(word)),
            "{arguments}: wanted {words:?} in {message}"
        );
    }

    /// Copies Nut Assembly to `mine.toml` and `scene.toml`, with `from` replaced by `to` in either.
    pub fn write_task(&self, from: &str, to: &str) {
        let definition = task("nut-assembly").definition();
        let task = definition.task.text.replace("\"nut-assembly\"", "\"scene.toml\"");
        assert!(task.contains(from) || definition.scene.text.contains(from), "{from} is in neither file");
        self.write("mine.toml", task.replacen(from, to, 1));
        self.write("scene.toml", definition.scene.text.replacen(from, to, 1));
    }
}

pub fn task(name: &str) -> Arc<Task> {
    Arc::new(Task::open(name).unwrap())
}

/// Those in which there is something to do.
pub fn shipped_tasks() -> impl Iterator<Item = Arc<Task>> {
    Kind::Task.shipped_names().into_iter().map(task).filter(|task| task.show.is_none())
}

/// Those whose expert works through stages, and for which there is a scripted operator.
pub fn staged_tasks() -> impl Iterator<Item = Arc<Task>> {
    shipped_tasks().filter(|task| task.pour.is_none())
}

pub fn start(task: &Task, number: u64) -> Start {
    Start::draw(task, Stream::Evaluation.seed(number))
}

/// The simulator, driven by hand or by the expert in turn.
pub struct Bench {
    pub task: Arc<Task>,
    pub app: App,
    expert: App,
}

impl Bench {
    pub fn new(task: &Arc<Task>, start: Start) -> Self {
        let (mut app, mut expert) = (simulator(task), Driver::Expert.app(task, Help::None));
        app.reset(start.clone());
        expert.reset(start);
        Self { task: task.clone(), app, expert }
    }

    pub fn state(&self) -> &SceneState {
        self.app.state()
    }

    pub fn simulation(&mut self) -> &mut Simulation {
        self.app.world_mut().resource_mut::<Simulation>().into_inner()
    }

    pub fn body(&self, name: &str) -> Pose {
        self.state().bodies[self.task.scene.body_index(name).unwrap()].pose
    }

    pub fn stage(&self) -> usize {
        Progress::of(&self.task, self.state()).stage()
    }

    /// What the expert would do now: a second app is shown this one's state and asked.
    pub fn expert_action(&mut self) -> Action {
        self.expert.insert_resource(self.app.state().clone()).step();
        self.expert.world().resource::<tutelage_core::step::Command>().action
    }

    /// Lets the expert work until `done`, and tells whether that came within the horizon.
    pub fn expert_until(&mut self, done: impl Fn(&Self) -> bool) -> bool {
        (0..self.task.horizon).any(|_| {
            let action = self.expert_action();
            self.app.step_with(action);
            done(self)
        })
    }

    /// Repeats one action: a shift in units of the largest, no turn, and a gripper command.
    pub fn push(&mut self, shift: Vec3, gripper: f32, steps: usize) {
        for _ in 0..steps {
            self.app.step_with(self.task.action_towards(self.state(), shift * 0.05, Vec3::ZERO, gripper));
        }
    }

    pub fn move_to(&mut self, goal: Pose, gripper: f32, steps: usize) {
        for _ in 0..steps {
            let tool = self.state().tool;
            let (shift, turn) =
                (goal.translation - tool.translation, turn_between(tool.rotation, goal.rotation));
            self.app.step_with(self.task.action_towards(self.state(), shift, turn, gripper));
        }
    }

    pub fn unmet_terms(&self) -> Vec<&str> {
        self.task.unmet_terms(self.state()).map(String::as_str).collect()
    }
}
