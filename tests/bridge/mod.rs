//! The bridge against a MuJoCo arm on Cyclone DDS, and against the stand-in.
//!
//! They run in real time, so run them one at a time: `.ci/run` shows how, and what they need.

mod guards;
mod stand_in;
mod work;

use std::{
    fs::File,
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, Command, Stdio},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use bevy::math::Vec3;
use serde_json::Value;

use crate::support::Sandbox;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const INSIDE: &str = "TUTELAGE_TEST_NAMESPACE";
const PATIENCE: Duration = Duration::from_secs(120);
const REAL: &str = "--backend ros2 --robot robot.toml";
const ROBOT: &str = include_str!("../counterpart/robot.toml");

/// DDS looks for peers, so the test runs again in a network of its own that has only loopback.
pub fn in_namespace(test: impl FnOnce(&Sandbox)) {
    if std::env::var_os(INSIDE).is_some() {
        let sandbox = Sandbox::new();
        sandbox.write("robot.toml", ROBOT);
        return test(&sandbox);
    }
    let mut command = Command::new("unshare");
    command
        .args(["--map-root-user", "--net", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh"])
        .arg(std::env::current_exe().unwrap());
    let output = command
        .args(["--ignored", "--exact", thread::current().name().unwrap()])
        .env(INSIDE, "1")
        .env_remove("ROS_DOMAIN_ID")
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && text.contains("1 passed"), "{text}");
}

fn wait_s(seconds: f32) {
    thread::sleep(Duration::from_secs_f32(seconds));
}

/// Killed when it is dropped.
pub struct Process(Child);

impl Process {
    fn say(&mut self, line: &str) {
        writeln!(self.0.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    fn signal(&self, name: &str) {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{name} {}", self.0.id())])
                .status()
                .unwrap()
                .success()
        );
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop((self.0.kill(), self.0.wait()));
    }
}

pub fn stand_in(sandbox: &Sandbox, arguments: &str) -> Process {
    Process(sandbox.command(&format!("stand-in {arguments}")).spawn().unwrap())
}

struct Counterpart<'a> {
    process: Process,
    sandbox: &'a Sandbox,
}

impl<'a> Counterpart<'a> {
    fn start(sandbox: &'a Sandbox, arguments: &str) -> Self {
        let mut command = Command::new(Path::new(ROOT).join("target/counterpart/bin/python"));
        // Its spare threads would spin, and starve the cell.
        command.env("OPENBLAS_NUM_THREADS", "1");
        command.args([
            "-B",
            &format!("{ROOT}/tests/counterpart/cell.py"),
            &format!("{ROOT}/target/counterpart/scene.mjb"),
        ]);
        command
            .args(arguments.split_whitespace())
            .stdin(Stdio::piped())
            .stdout(File::create(sandbox.path("log")).unwrap());
        let mut own =
            Self { process: Process(command.spawn().expect("`.ci/run` installs its Python")), sandbox };
        while own.log("state").is_empty() {
            assert!(own.process.0.try_wait().unwrap().is_none());
            wait_s(0.1);
        }
        own
    }

    fn log(&self, kind: &str) -> Vec<Value> {
        let text = String::from_utf8(self.sandbox.read("log")).unwrap();
        text.lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok())
            .filter(|entry| entry["kind"] == kind)
            .collect()
    }

    fn commands(&self) -> usize {
        self.log("arm").len() + self.log("gripper").len()
    }

    fn tool(&self) -> Vec3 {
        point(&self.log("state").pop().unwrap()["tool"])
    }
}

fn point(value: &Value) -> Vec3 {
    Vec3::from_array([0, 1, 2].map(|i| value[i].as_f64().unwrap() as f32))
}

/// A scripted person at Tutelage's terminal.
struct Terminal {
    process: Process,
    lines: mpsc::Receiver<String>,
}

impl Terminal {
    fn open(sandbox: &Sandbox, arguments: &str) -> Self {
        let mut command = sandbox.command(&format!("{arguments} --json"));
        let mut child = command
            .stdin(Stdio::piped())
            .stderr(Stdio::piped())
            .stdout(File::create(sandbox.path("result")).unwrap())
            .spawn()
            .unwrap();
        let ((sender, lines), errors) = (mpsc::channel(), BufReader::new(child.stderr.take().unwrap()));
        thread::spawn(move || errors.lines().map_while(Result::ok).all(|line| sender.send(line).is_ok()));
        Self { process: Process(child), lines }
    }

    fn expect(&self, words: &str) -> String {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let line = self
                .lines
                .recv_timeout(deadline.saturating_duration_since(Instant::now()))
                .unwrap_or_else(|_| panic!("no {words:?}"));
            println!("{line}");
            if line.contains(words) {
                return line;
            }
            assert!(!line.contains("or quit."), "it asks something else than {words:?}");
        }
    }

    fn answer(&mut self, question: &str, answer: &str) {
        self.expect(question);
        self.process.say(answer);
    }

    fn arm(&mut self) {
        self.answer("type arm", "arm");
    }

    fn go_home_and_start(&mut self, set_scene: impl FnOnce()) {
        self.answer("type go", "home");
        self.expect("type go");
        set_scene();
        wait_s(0.3);
        self.process.say("go");
    }

    fn finish(mut self, sandbox: &Sandbox, status: i32) -> Value {
        self.lines.iter().for_each(|line| println!("{line}"));
        assert_eq!(self.process.0.wait().unwrap().code(), Some(status));
        serde_json::from_slice(&sandbox.read("result")).unwrap()
    }
}

#[test]
fn a_wrong_robot_file_or_call_is_refused_before_any_network_is_joined() {
    let sandbox = Sandbox::new();
    let eval = format!("eval nut-assembly --policy expert {REAL}");
    for (from, to, words) in [
        ("\"panda_joint7\"", "\"panda_joint6\"", &["joints", "each once"][..]),
        ("step_m = 0.04", "step_m = 4", &["limits.step_m", "0.1"]),
        ("force_n = 40", "force_n = nan", &["force_n", "finite"]),
        ("z = [-0.105, 0.5]", "z = [0.5, -0.105]", &["workspace_m", "home"]),
        ("\"/wrench\"", "\"wrench sensor\"", &["wrench sensor", "ROS name"]),
        ("control = \"pose\"", "control = \"torque\"", &["pose, trajectory"]),
        ("\"*\" = \"/objects/{name}/pose\"", "", &["nut", "[objects]"]),
    ] {
        sandbox.write("robot.toml", ROBOT.replace(from, to));
        sandbox.refuses(&eval, words);
    }
    sandbox.refuses("eval nut-assembly --policy expert --backend ros2 --robot ur5", &["--robot panda"]);
    sandbox.refuses("eval nut-assembly --policy expert --robot panda", &["--backend ros2"]);
    sandbox.refuses("eval pour --policy expert --backend ros2 --robot ur5", &["tell"]);
}
