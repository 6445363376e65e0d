use std::{
    io::{IsTerminal, Write, stdout},
    thread,
    time::Duration,
};

use clap::Args;
use serde_json::json;
use tutelage_core::Result;
use tutelage_operator::spacemouse::{DeviceId, Reading, SpaceMouse, Status};

use crate::output::Output;

const REFRESH: Duration = Duration::from_millis(50);

#[derive(Args)]
pub struct Choice {
    /// Read this HID device as the SpaceMouse, such as 256f:c635 [default: any that says it is one]
    #[arg(long, value_name = "VENDOR:PRODUCT")]
    pub spacemouse: Option<DeviceId>,
}

impl Choice {
    /// On a terminal, shows a ready SpaceMouse's axes until it is unplugged or Ctrl-C is pressed.
    pub fn execute(self, json: bool) -> Result<Output> {
        let mouse = SpaceMouse::listen(self.spacemouse);
        let mut polls = std::iter::repeat_with(|| {
            thread::sleep(REFRESH);
            mouse.status()
        })
        .flatten();
        let mut status = polls.next().unwrap_or_default();
        let gamepads = tutelage_window::gamepads();
        if !json && stdout().is_terminal() && matches!(status, Status::Ready { .. }) {
            let _ = writeln!(
                stdout(),
                "{}\nMove the cap; Ctrl-C ends this.",
                lines(&status, gamepads.as_deref()).join("\n")
            );
            let lost = polls.find(|status| {
                let _ = write!(stdout(), "\r{}", axes_line(mouse.reading())).and_then(|()| stdout().flush());
                !matches!(status, Status::Ready { .. })
            });
            status = lost.unwrap_or_default();
            let _ = writeln!(stdout());
        }
        let Reading { motion, buttons } = mouse.reading();
        let mut spacemouse = json!(status);
        spacemouse["cure"] = json!(status.cure());
        spacemouse["axes"] = json!([motion.shift.to_array(), motion.turn.to_array()].as_flattened());
        spacemouse["buttons"] = json!(buttons);
        Output::new(
            json!({ "spacemouse": spacemouse, "gamepads": gamepads }),
            lines(&status, gamepads.as_deref()),
        )
    }
}

fn lines(status: &Status, gamepads: Option<&[String]>) -> Vec<String> {
    let gamepads = match gamepads {
        None => "This build reads no gamepad; install Tutelage with --features gamepad.".into(),
        Some([]) => "No gamepad is connected.".into(),
        Some(names) => format!("Gamepads: {}", names.join(", ")),
    };
    let cure = status.cure().into_iter().flat_map(str::lines).map(|line| format!("  {line}"));
    [status.summary()].into_iter().chain(cure).chain([gamepads]).collect()
}

fn axes_line(Reading { motion, buttons }: Reading) -> String {
    let ([right, away, up], [tilt, roll, turn]) = (motion.shift.to_array(), motion.turn.to_array());
    format!(
        "right {right:+.2} away {away:+.2} up {up:+.2}  about those {tilt:+.2} {roll:+.2} {turn:+.2}  buttons {buttons:08x}"
    )
}
