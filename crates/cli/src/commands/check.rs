use std::{path::Path, sync::Arc};

use clap::Args;
use serde_json::json;
use tutelage_bridge::{
    RobotFile,
    survey::{Finding, survey},
};
use tutelage_core::{Result, observation::Layout, scene::Scene, source::Kind, task::Task};
use tutelage_rounds::{progress::note, warnings::warnings};

use super::tasks::summary;
use crate::output::Output;

#[derive(Args)]
pub struct Arguments {
    /// A task, scene or robot file, or a shipped task's or robot's name
    file: String,
    /// For a robot file, whose objects and cameras to look for [default: a shipped task for that robot]
    #[arg(long)]
    task: Option<String>,
}

impl Arguments {
    pub fn execute(self) -> Result<Output> {
        let source =
            Kind::RealRobot.shipped(&self.file).or_else(|_| Kind::Task.open(&self.file, Path::new("")))?;
        if RobotFile::is_described_by(&source) {
            return check_robot(&RobotFile::parse(&source)?, self.task.as_deref());
        }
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

fn check_robot(file: &RobotFile, task: Option<&str>) -> Result<Output> {
    let robosuites_first = |task: &Task| task.robosuite_name.is_none();
    let shipped = Kind::Task.shipped_names().into_iter().filter_map(|name| Task::open_for_work(name).ok());
    let usual = || {
        shipped
            .filter(|task| file.check_fits(task).is_ok())
            .min_by_key(robosuites_first)
            .expect("each robot has a task")
    };
    let task = task.map_or_else(|| Ok(usual()), Task::open)?;
    note(format_args!("{} is a valid robot file. Listening for what {} needs", file.name, task.name));
    let findings = survey(file, &task)?;
    let line = |finding: &Finding| match (&finding.problem, finding.rate_hz.zip(finding.age_ms)) {
        (Some(problem), _) => {
            format!("{}  {problem}", if finding.is_essential { "MISSING" } else { "missing" })
        }
        (None, Some((rate_hz, age_ms))) => {
            format!("ok       {}: {rate_hz:.0} a second, {age_ms:.0} ms old", finding.topic)
        }
        (None, None) => format!("ok       {}: something listens", finding.topic),
    };
    let mut lines: Vec<_> = findings.iter().map(line).collect();
    let missing = |is_essential| {
        findings
            .iter()
            .filter(|finding| finding.problem.is_some() && finding.is_essential == is_essential)
            .count()
    };
    if missing(false) > 0 {
        lines.push("The expert and policies on state need the objects. Policies that see, and dialogue, need the cameras.".into());
    }
    let failure = (missing(true) > 0).then(|| {
        format!("{} essential topics are missing; start the driver, or correct the file", missing(true))
    });
    Ok(Output::new(json!({ "task": task.name, "topics": findings }), lines)?.failing_if(failure))
}
