//! The pieces of work that a cluster hands out. Each depends on its arguments alone, so it can be done again.

use pyo3::prelude::*;
use serde_json::json;
use tutelage_core::{Error, Result, seed::Stream, task};
use tutelage_learn::Checkpoint;
use tutelage_memory::{Header, Recording};
use tutelage_rounds::{
    collect,
    driver::{Driver, Help},
    evaluate::Evaluator,
    shard::{Part, Ticket, merge_evaluations},
};
use tutelage_sim::CONTROLLER;

use crate::{Raise, task::Task};

/// A checkpoint travels as its bytes, because a worker may not have the file.
#[derive(FromPyObject)]
pub enum Policy {
    Name(String),
    Checkpoint(Vec<u8>),
}

impl Policy {
    fn open(&self, task: &task::Task) -> Result<Driver> {
        match self {
            Self::Name(name) => Driver::open(name, task),
            Self::Checkpoint(bytes) => {
                let policy = Checkpoint::decode(bytes)
                    .and_then(|policy| policy.check_fits(task, CONTROLLER).map(|()| policy));
                Driver::ready(policy.map_err(|problem| Error::input("the checkpoint", problem))?, task)
            }
        }
    }
}

/// What `eval --shard I/N --json` prints.
#[pyfunction]
pub fn evaluate(
    python: Python,
    task: &Task,
    policy: Policy,
    seed: u64,
    episodes: usize,
    shard: &str,
) -> PyResult<String> {
    let work = || {
        let (driver, shard) = (policy.open(&task.0)?, shard.parse().map_err(Error::Input)?);
        let evaluator =
            Evaluator { shard, ..Evaluator::new(&task.0, Stream::Evaluation.seed(seed), episodes, 1) };
        let ticket = Ticket::for_evaluation(&evaluator, &driver)?;
        let mut result = json!(evaluator.evaluate(&driver, Help::None, "evaluation")?);
        ticket.stamp(&mut result);
        Ok(result.to_string())
    };
    python.detach(work).or_raise()
}

#[pyfunction]
pub fn merge(results: Vec<String>) -> PyResult<String> {
    let parts: Result<Vec<_>> =
        results.iter().map(|result| Part::parse("a worker's result", result.as_bytes())).collect();
    parts.and_then(|parts| merge_evaluations(&parts)).map(|whole| json!(whole).to_string()).or_raise()
}

/// The files of these episodes, without the failed demonstrations.
#[pyfunction]
pub fn record(python: Python, task: &Task, policy: Policy, numbers: Vec<u64>) -> PyResult<Vec<Vec<u8>>> {
    let work = || {
        let (task, driver) = (&task.0, policy.open(&task.0)?);
        collect::check_operator(task, &driver)?;
        let (mut app, header, mut files) =
            (driver.app(task, Help::Operator), Header::new(task, CONTROLLER, 0), Vec::new());
        for number in numbers {
            let episode = collect::record(&mut app, task, number)?;
            if episode.succeeded() || !matches!(driver, Driver::Expert) {
                files.push(Recording { header: header.clone(), episode }.encode());
            }
        }
        Ok(files)
    };
    python.detach(work).or_raise()
}
