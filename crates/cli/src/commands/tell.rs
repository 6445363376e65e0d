use std::sync::Arc;

use clap::Args;
use serde_json::json;
use tutelage_core::{Result, seed::Stream, task::Task};
use tutelage_dialogue::{Chat, Kind, Settings};
use tutelage_rounds::{
    pour::tell::{Listener, Outcome, Told, set_table},
    progress::note,
};

use super::{Backend, FirstSeed, MemoryFolder};
use crate::{output::Output, prompt::converse};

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
    #[command(flatten)]
    memory: MemoryFolder,
    #[command(flatten)]
    backend: Backend,
}

impl Arguments {
    pub fn execute(self, json: bool) -> Result<Output> {
        let task = Arc::new(Task::open(&self.task)?);
        let real = self.backend.real()?;
        let mut table = set_table(&task, Stream::Evaluation.seed(self.first.seed), self.objects.as_deref())?;
        if real.is_some() && self.objects.is_none() {
            table.0.clear();
        }
        let mut chat = Chat::open(&Settings { memory: self.memory.memory, endpoint: None, update_every: 0 })?;
        chat.takes_questions = false;
        let mut listener = Listener::new(&task, &self.policy, table, chat, real)?;
        let objects: Vec<_> = listener.objects.iter().map(|(_, name)| name.clone()).collect();
        let mut all = Vec::new();
        let opening =
            if objects.is_empty() { "Ready".into() } else { format!("On the table: {}", objects.join(", ")) };
        // The stop key shares a real robot's terminal, so its commands are asked for there.
        if listener.cell.as_ref().is_some_and(|cell| !cell.link.is_dry_run()) && self.commands.is_empty() {
            while let Some(text) =
                listener.cell.as_ref().and_then(|cell| cell.ask("Give a command, or type quit."))
            {
                note(
                    listener.tell(&text).map_or_else(
                        |problem| format!("error: {problem}"),
                        |told| answer(all.push_mut(told)),
                    ),
                );
            }
        } else {
            converse(&self.commands, &opening, !json, |text| Ok(answer(all.push_mut(listener.tell(text)?))))?;
        }
        Output::new(json!({ "objects": objects, "commands": all }), Vec::new())
    }
}

pub fn answer(told: &Told) -> String {
    let poured = told.poured_fraction.zip(told.in_bowl_fraction).map_or_default(|(poured, inside)| {
        format!(": {:.0}% of the balls poured, {:.0}% of those in the bowl", 100.0 * poured, 100.0 * inside)
    });
    match told.outcome {
        _ if told.heard.kind != Kind::Order => told.reply.clone(),
        Outcome::Asked | Outcome::Answered => told.reply.clone(),
        Outcome::Done => format!("{} Done{poured}.", told.reply),
        Outcome::Failed => format!("{} Failed{poured}.", told.reply),
    }
}
