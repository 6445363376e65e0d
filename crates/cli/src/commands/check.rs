use std::{path::Path, sync::Arc};

use clap::Args;
use serde_json::json;
use tutelage_core::{Result, observation::Layout, scene::Scene, source::Kind, task::Task};
use tutelage_rounds::warnings::warnings;

use super::tasks::summary;
use crate::output::Output;

#[derive(Args)]
pub struct Arguments {
    /// A task or scene file, or a shipped task's name
    file: String,
}

impl Arguments {
    pub fn execute(self) -> Result<Output> {
        let source = Kind::Task.open(&self.file, Path::new(""))?;
        if Scene::is_described_by(&source) {
            let scene = Scene::parse(source)?;
            let bodies: Vec<_> = scene.bodies.iter().map(|body| body.name.as_str()).collect();
            let line = format!("{} is a valid scene, with {}", self.file, bodies.join(", "));
            return Output::new(json!({ "tasks": [], "bodies": bodies }), vec![line]);
        }
        let task = Arc::new(Task::parse(source)?);
        let warnings = warnings(&task);
        let mut lines = vec![format!("{} is a valid task, with {}", self.file, Layout::of(&task))];
        lines.extend(warnings.iter().map(|warning| format!("warning: {warning}")));
        Output::new(json!({ "tasks": [summary(&task)], "warnings": warnings }), lines)
    }
}
