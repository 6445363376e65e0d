//! The binary itself, with and without a display.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use super::{Control, Sandbox, eventually, replayed_successes, saved, stretches};

const NEEDS: &str = "Debian's xvfb, xdotool and mesa-vulkan-drivers";

/// Killed when a test ends, however it ends.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

struct Screen {
    display: String,
    _server: Running,
}

impl Screen {
    fn new() -> Self {
        let arguments = ["-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp", "-noreset"];
        let mut server =
            Running(Command::new("Xvfb").args(arguments).stdout(Stdio::piped()).spawn().expect(NEEDS));
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { display: format!(":{number}"), _server: server }
    }

    fn window(&self, sandbox: &Sandbox) -> Command {
        let mut command = sandbox.command("window --out out --size 1000x620");
        command.env("DISPLAY", &self.display).env("XDG_CONFIG_HOME", sandbox.path("settings"));
        command
    }

    fn xdotool(&self, arguments: &[&str]) -> bool {
        let output = Command::new("xdotool").args(arguments).env("DISPLAY", &self.display).output();
        output.expect(NEEDS).status.success()
    }

    /// The title says what the banner says.
    fn wait_for(&self, banner: &str) {
        eventually(banner, || {
            self.xdotool(&["search", "--onlyvisible", "--name", banner, "windowfocus", "--sync"])
        });
    }
}

fn assert_points_to_headless(command: &mut Command, cause: &str) {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{message}");
    assert!(
        message.contains(cause) && message.contains("headless") && !message.contains("panicked"),
        "{message}"
    );
}

#[test]
#[ignore = "needs Xvfb"]
fn real_keys_take_over_and_hand_back_and_the_episode_replays_headless() {
    let (screen, sandbox) = (Screen::new(), Sandbox::new());
    let mut window = Running(screen.window(&sandbox).spawn().unwrap());
    screen.wait_for("^The robot has control");
    // Paused and from the start, so that it does not matter how slowly this machine draws.
    screen.xdotool(&["key", "p"]);
    screen.wait_for("^Paused");
    screen
        .xdotool(&["key", "ctrl+r", "sleep", "2", "key", "period", "sleep", "2", "keydown", "e", "key", "p"]);
    screen.wait_for("^You have control");
    screen.xdotool(&["keyup", "e"]);
    screen.wait_for("^The robot has control");
    screen.wait_for("^Success");
    screen.xdotool(&["key", "ctrl+q"]);
    eventually("the window to close", || window.0.try_wait().unwrap().is_some());
    assert!(window.0.wait().unwrap().success());

    let saved = saved(&sandbox);
    let index = saved.iter().position(|episode| episode.takeovers() > 0).unwrap();
    let control: Vec<_> = stretches(&saved[index]).into_iter().map(|(control, _)| control).collect();
    assert_eq!(control, [Control::Robot, Control::Intervention, Control::Robot]);
    let first = saved[index].action(stretches(&saved[index])[0].1);
    assert!(first[2] > 0.0 && first[..2] == [0.0; 2], "E asks for up alone: {first:?}");
    assert!(replayed_successes(&sandbox)[index]);
}

#[test]
#[ignore = "needs Xvfb"]
fn without_a_graphics_adapter_the_message_points_to_the_headless_commands() {
    let (screen, sandbox) = (Screen::new(), Sandbox::new());
    assert_points_to_headless(screen.window(&sandbox).env("WGPU_BACKEND", "metal"), "no graphics adapter");
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_display_the_message_points_to_the_headless_commands() {
    let sandbox = Sandbox::new();
    assert_points_to_headless(sandbox.command("window").env_remove("DISPLAY"), "no display");
    assert!(!sandbox.path("runs").exists());
}

#[test]
fn devices_says_what_is_absent_and_how_to_name_it() {
    let sandbox = Sandbox::new();
    let spacemouse = &sandbox.json("devices --spacemouse ffff:ffff")["spacemouse"];
    assert_eq!(spacemouse["status"], "absent");
    assert!(spacemouse["cure"].as_str().unwrap().contains("Plug it in"));
    sandbox.refuses("devices --spacemouse compact", &["256f:c635"]);
}
