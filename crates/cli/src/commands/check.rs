use std::path::Path;

use clap::Args;
use serde_json::json;
use tutelage_core::{Result, observation::Layout, scene::Scene, source::Kind, task::Task};
use tutelage_operator::unreachable_grasps;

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
        let task = Task::parse(source)?;
        let warnings: Vec<_> = unreachable_grasps(&task)
            .map(|frame| format!("{frame} seems to start out of the arm's reach"))
            .collect();
        let mut lines = vec![format!("{} is a valid task, with {}", self.file, Layout::of(&task))];
        lines.extend(warnings.iter().map(|warning| format!("warning: {warning}")));
        Output::new(json!({ "tasks": [summary(&task)], "warnings": warnings }), lines)
    }
}
