use serde_json::{Value, json};
use tutelage_core::{Result, observation::Layout, source::Kind, task::Task};
use tutelage_rounds::driver::pretrained;

use crate::output::Output;

pub fn execute() -> Result<Output> {
    let tasks: Vec<Task> = Kind::Task.shipped_names().into_iter().map(Task::open).collect::<Result<_>>()?;
    let lines = tasks.iter().map(|task| format!("{:<16}{}", task.name, task.description)).collect();
    Output::new(json!({ "tasks": tasks.iter().map(summary).collect::<Vec<_>>() }), lines)
}

pub fn summary(task: &Task) -> Value {
    json!({
        "name": task.name,
        "description": task.description,
        "horizon": task.horizon,
        "action_size": task.action_space.size(),
        "observation_size": Layout::of(task).size(),
        "demos": task.recipe.demos,
        "pretrained": pretrained(&task.name).is_some(),
    })
}
