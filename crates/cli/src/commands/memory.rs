use clap::{Args, Subcommand};
use serde_json::json;
use tutelage_core::Result;
use tutelage_dialogue::{
    Course,
    store::{Event, Store},
};
use tutelage_rounds::progress;

use super::MemoryFolder;
use crate::output::Output;

#[derive(Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    folder: MemoryFolder,
}

#[derive(Subcommand)]
enum Action {
    /// List the events and the model updates (the default)
    List,
    /// Give an event another answer, which makes it the newest correction
    Fix { event: i64, answer: String },
    /// Delete events, with their pictures
    Delete {
        #[arg(required = true)]
        events: Vec<i64>,
    },
    /// Tune the model on the events now
    Update,
    /// Go back to the model before the last update
    Rollback,
}

fn line(event: &Event) -> String {
    let about = event.object.as_ref().map_or_default(|object| format!(" ({object})"));
    let replaced = event.replaced_by.map_or_default(|newer| format!("  [replaced by {newer}]"));
    format!("{:>5}  {}  {}{about}  {}{replaced}", event.id, event.created, event.question, event.answer)
}

impl Arguments {
    pub fn execute(self) -> Result<Output> {
        let store = Store::open(&self.folder.memory)?;
        match self.action.unwrap_or(Action::List) {
            Action::List => {
                let (mut events, updates) = (store.events(usize::MAX)?, store.tunings()?);
                events.reverse();
                let mut lines: Vec<_> =
                    events.iter().map(line).chain(updates.iter().map(ToString::to_string)).collect();
                lines.push(format!("Events in {}: {}", store.folder().display(), events.len()));
                Output::new(json!({ "events": events, "updates": updates }), lines)
            }
            Action::Fix { event, answer } => {
                let event = store.event(store.fix(event, &answer)?)?;
                Output::new(json!({ "events": [event] }), vec![line(&event)])
            }
            Action::Delete { events } => {
                store.delete(&events)?;
                let unlearning =
                    store.tuning_in_use()?.map(|_| "The tuned model unlearns them at its next update".into());
                Output::new(
                    json!({ "deleted": events }),
                    [format!("Events deleted: {}", events.len())].into_iter().chain(unlearning).collect(),
                )
            }
            Action::Update => {
                let bar = progress::bar("model update", 100);
                let course = Course::prepare(&store, |share| bar.set_position((15.0 * share) as u64))?;
                let tuning = course.run(&store, true, |share, loss| {
                    bar.set_position((15.0 + 85.0 * share) as u64);
                    bar.set_message(format!("loss {loss:.2}"));
                })?;
                Output::new(json!({ "updates": [tuning] }), vec![tuning.to_string()])
            }
            Action::Rollback => {
                store.roll_back()?;
                let in_use = store.tuning_in_use()?.map(|tuning| tuning.number);
                let line = in_use.map_or("The model is as it was published".into(), |number| {
                    format!("Update {number} is in use")
                });
                Output::new(json!({ "in_use": in_use }), vec![line])
            }
        }
    }
}
