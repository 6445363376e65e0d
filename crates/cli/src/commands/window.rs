use std::path::PathBuf;

use clap::Args;
use tutelage_core::Result;
use tutelage_window::{Mode, Options, Settings as Controls};

use super::{Backend, Dialogue, FirstSeed, KeysFile, Settings, devices::Choice, inspect::totals_line};
use crate::output::Output;

const SIDE_PX: std::ops::RangeInclusive<u32> = 600..=8192;

#[derive(Args)]
pub struct Arguments {
    /// A shipped task's name, or a task file, which is loaded again whenever it is edited
    #[arg(default_value = "nut-assembly")]
    task: String,
    /// pretrained, pretrained-image, untrained, expert, random, a checkpoint, or ws://HOST:PORT [default: pretrained, if one fits]
    #[arg(long)]
    policy: Option<String>,
    #[command(flatten)]
    keys: KeysFile,
    /// Begin by recording demonstrations, not by deploying the policy
    #[arg(long)]
    record: bool,
    /// The folder to add episodes and checkpoints to [default: runs/TASK-window]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    first: FirstSeed,
    #[command(flatten)]
    settings: Settings,
    /// The window's size
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "1280x720", value_parser = size_px)]
    size: [u32; 2],
    #[command(flatten)]
    device: Choice,
    #[command(flatten)]
    dialogue: Dialogue,
    #[command(flatten)]
    backend: Backend,
}

fn size_px(text: &str) -> Result<[u32; 2], String> {
    let side = |digits: &str| digits.trim().parse().ok().filter(|side| SIDE_PX.contains(side));
    let size =
        text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or(format!("write it as 1920x1080, with each side from {} to {}", SIDE_PX.start(), SIDE_PX.end()))
}

impl Arguments {
    pub fn execute(self) -> Result<Output> {
        let policy = self.keys.join(self.policy.as_deref().unwrap_or_default())?;
        let options = Options {
            mode: if self.record { Some(Mode::Record) } else { self.policy.as_ref().map(|_| Mode::Deploy) },
            task: self.task,
            policy: self.policy.is_some().then_some(policy),
            out: self.out,
            first_seed: self.first.seed,
            recipe: self.settings.settings,
            dialogue: self.dialogue.settings()?,
            real: self.backend.real()?,
            settings_file: Controls::usual_file(),
        };
        let summary = tutelage_window::open(options, self.size, self.device.spacemouse)?;
        let folders: Vec<_> = summary.folders.iter().map(|folder| folder.display().to_string()).collect();
        let line = match folders.is_empty() {
            true => "No episode was saved".into(),
            false => format!("Saved in {}: {}", folders.join(", "), totals_line(&summary.saved)),
        };
        Output::new(summary, vec![line])
    }
}
