//! A command's result as text or JSON on standard output, and its exit status.

use std::{
    io::{ErrorKind, Write},
    process::ExitCode,
};

use serde::Serialize;
use tutelage_core::{Error, Result};
pub use tutelage_rounds::percent;
use tutelage_rounds::progress::note;

pub struct Output {
    json: serde_json::Value,
    lines: Vec<String>,
    /// Why the command counts as failed although it has a result to show.
    failure: Option<String>,
}

impl Output {
    pub fn new(result: impl Serialize, lines: Vec<String>) -> Result<Self> {
        let json = serde_json::to_value(result).map_err(|error| Error::Failed(error.to_string()))?;
        Ok(Self { json, lines, failure: None })
    }

    pub fn failing_if(self, failure: Option<String>) -> Self {
        Self { failure, ..self }
    }
}

pub fn rate_with_interval(rate: f64, [low, high]: [f64; 2]) -> String {
    format!("{} (95% interval {} to {})", percent(rate), percent(low), percent(high))
}

pub fn finish(result: Result<Output>, json: bool) -> ExitCode {
    let print = |text: String| match writeln!(std::io::stdout(), "{text}") {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Failed(format!("cannot print the result: {cause}")))
        }
        _ => Ok(()),
    };
    let error = match result {
        Ok(output) => {
            let text = if json { output.json.to_string() } else { output.lines.join("\n") };
            let printed = if text.is_empty() { Ok(()) } else { print(text) };
            printed.err().or(output.failure.map(Error::Failed))
        }
        Err(error) if json => print(serde_json::json!({ "error": error.to_string() }).to_string())
            .and(Err::<(), _>(error))
            .err(),
        Err(error) => Some(error),
    };
    let Some(error) = error else { return ExitCode::SUCCESS };
    note(format_args!("error: {error}"));
    ExitCode::from(if matches!(error, Error::Input(_)) { 2 } else { 1 })
}
