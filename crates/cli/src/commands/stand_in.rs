use std::sync::Arc;

use clap::Args;
use tutelage_bridge::RobotFile;
use tutelage_core::{Result, seed::Stream, start::Start, task::Task};
use tutelage_rounds::{pour::tell::set_table, progress::note, stand_in::serve};

use super::FirstSeed;
use crate::output::Output;

#[derive(Args)]
pub struct Arguments {
    /// A shipped task's name, or a task file
    task: String,
    /// panda, ur5, or a robot file [default: the shipped one for the task's robot]
    #[arg(long, value_name = "NAME|FILE")]
    robot: Option<String>,
    /// In a pouring task, what stands on the table [default: each seed's own]
    #[arg(long, value_name = "LIST")]
    objects: Option<String>,
    #[command(flatten)]
    first: FirstSeed,
}

impl Arguments {
    pub fn execute(self) -> Result<Output> {
        let task = Arc::new(Task::open(&self.task)?);
        let (file, mut number) =
            (RobotFile::open(self.robot.as_ref().unwrap_or(&task.scene.robot.model))?, self.first.seed);
        serve(&task, &file, || {
            let seed = Stream::Evaluation.seed(number);
            number += 1;
            if task.pour.is_none() && self.objects.is_none() {
                return Ok(Start::draw(&task, seed));
            }
            let (objects, start) = set_table(&task, seed, self.objects.as_deref())?;
            note(format_args!(
                "On the table: {}",
                objects.into_iter().map(|(_, name)| name).collect::<Vec<_>>().join(", ")
            ));
            Ok(start)
        })?;
        Output::new(serde_json::json!({}), Vec::new())
    }
}
