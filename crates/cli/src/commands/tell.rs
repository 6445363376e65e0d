use std::sync::Arc;

use clap::Args;
use serde_json::json;
use tutelage_core::{Result, seed::Stream, task::Task};
use tutelage_dialogue::{Chat, Kind, Settings};
use tutelage_rounds::pour::tell::{Listener, Outcome, Told, set_table};

use super::{FirstSeed, MemoryFolder};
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
}

impl Arguments {
    pub fn execute(self, json: bool) -> Result<Output> {
        let task = Arc::new(Task::open(&self.task)?);
        let table = set_table(&task, Stream::Evaluation.seed(self.first.seed), self.objects.as_deref())?;
        let mut chat = Chat::open(&Settings { memory: self.memory.memory, endpoint: None, update_every: 0 })?;
        chat.takes_questions = false;
        let mut listener = Listener::new(&task, &self.policy, table, chat)?;
        let objects: Vec<_> = listener.objects.iter().map(|(_, name)| name.clone()).collect();
        let mut all = Vec::new();
        converse(&self.commands, &format!("On the table: {}", objects.join(", ")), !json, |text| {
            Ok(answer(all.push_mut(listener.tell(text)?)))
        })?;
        Output::new(json!({ "objects": objects, "commands": all }), Vec::new())
    }
}

pub fn answer(told: &Told) -> String {
    let poured = told.poured_fraction.zip(told.in_bowl_fraction).map_or(String::new(), |(poured, inside)| {
        format!(": {:.0}% of the balls poured, {:.0}% of those in the bowl", 100.0 * poured, 100.0 * inside)
    });
    match told.outcome {
        _ if told.heard.kind != Kind::Order => told.reply.clone(),
        Outcome::Asked | Outcome::Answered => told.reply.clone(),
        Outcome::Done => format!("{} Done{poured}.", told.reply),
        Outcome::Failed => format!("{} Failed{poured}.", told.reply),
    }
}
