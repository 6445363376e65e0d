use std::{
    io::{BufRead, IsTerminal, Write, stderr, stdin},
    sync::Arc,
};

use clap::Args;
use serde_json::json;
use tutelage_core::{Error, Result, seed::Stream, task::Task};
use tutelage_rounds::{
    driver::{Driver, open_policy},
    pour::tell::{Listener, Outcome, Told, set_table},
    progress::note,
};

use super::FirstSeed;
use crate::output::Output;

#[derive(Args)]
pub struct Arguments {
    /// Each command, in quotes; with none, they are read line by line
    #[arg(value_name = "TEXT")]
    commands: Vec<String>,
    /// What stands on the table, such as "red cup, small round blue bowl" [default: the seed's own]
    #[arg(long, value_name = "LIST")]
    objects: Option<String>,
    #[command(flatten)]
    first: FirstSeed,
    /// pretrained, or a checkpoint
    #[arg(long, default_value = "pretrained")]
    policy: String,
    /// A task with a [pour] table
    #[arg(long, default_value = "pour")]
    task: String,
}

impl Arguments {
    pub fn execute(self) -> Result<Output> {
        let task = Arc::new(Task::open(&self.task)?);
        let table = set_table(&task, Stream::Evaluation.seed(self.first.seed), self.objects.as_deref())?;
        let mut listener =
            Listener::new(&task, &Driver::ready(open_policy(&self.policy, &task)?, &task)?, table);
        let objects: Vec<_> = listener.objects.iter().map(|(_, name)| name.clone()).collect();
        let mut lines = vec![format!("On the table: {}", objects.join(", "))];
        let told = if self.commands.is_empty() && stdin().is_terminal() {
            note(format_args!(
                "{}\nType a command, such as \"pick up the red cup\". An empty line ends.",
                lines.remove(0)
            ));
            let told = converse(&mut listener)?;
            lines.push(format!(
                "{} of {} commands done",
                told.iter().filter(|told| told.outcome == Outcome::Done).count(),
                told.len()
            ));
            told
        } else {
            let commands = if self.commands.is_empty() { piped_commands()? } else { self.commands };
            let told = commands.iter().map(|text| listener.tell(text)).collect::<Result<Vec<_>>>()?;
            lines.extend(told.iter().map(|told| format!("> {}\n{}", told.text, answer(told))));
            told
        };
        Output::new(json!({ "objects": objects, "commands": told }), lines)
    }
}

fn unreadable(cause: std::io::Error) -> Error {
    Error::input("standard input", format_args!("{cause}; give the commands as UTF-8 text"))
}

fn piped_commands() -> Result<Vec<String>> {
    let text = std::io::read_to_string(stdin()).map_err(unreadable)?;
    Ok(text
        .trim_start_matches('\u{feff}')
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .map(String::from)
        .collect())
}

fn converse(listener: &mut Listener) -> Result<Vec<Told>> {
    let (mut all, mut lines) = (Vec::new(), stdin().lock().lines());
    loop {
        let _ = write!(stderr(), "> ");
        let Some(text) = lines.next().transpose().map_err(unreadable)?.filter(|text| !text.trim().is_empty())
        else {
            return Ok(all);
        };
        let told = listener.tell(text.trim())?;
        note(answer(&told));
        all.push(told);
    }
}

fn answer(told: &Told) -> String {
    let poured = told.poured_fraction.zip(told.in_bowl_fraction).map_or(String::new(), |(poured, inside)| {
        format!(": {:.0}% of the balls poured, {:.0}% of those in the bowl", 100.0 * poured, 100.0 * inside)
    });
    match told.outcome {
        Outcome::Asked => told.reply.clone(),
        Outcome::Done => format!("{} Done{poured}.", told.reply),
        Outcome::Failed => format!("{} Failed{poured}.", told.reply),
    }
}
