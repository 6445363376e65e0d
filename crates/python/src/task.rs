//! A task, which can be sent to another process as its files' text.

use std::sync::Arc;

use pyo3::prelude::*;
use tutelage_core::{Error, observation::Layout, source::Kind, task};

use crate::Raise;

#[pyclass(frozen, module = "tutelage._native")]
pub struct Task(pub Arc<task::Task>);

#[pyfunction]
pub fn shipped_tasks() -> Vec<&'static str> {
    Kind::Task.shipped_names().into_iter().filter(|name| task::Task::open_for_work(name).is_ok()).collect()
}

#[pymethods]
impl Task {
    #[new]
    #[pyo3(signature = (name, definition = None))]
    fn new(name: &str, definition: Option<&str>) -> PyResult<Self> {
        let task = match definition.map(serde_json::from_str) {
            None => task::Task::open_for_work(name),
            Some(Ok(definition)) => task::Task::from_definition(&definition),
            Some(Err(cause)) => Err(Error::input(name, cause)),
        };
        task.map(Arc::new).map(Self).or_raise()
    }

    fn __getnewargs__(&self) -> (&str, String) {
        (&self.0.name, serde_json::json!(self.0.definition()).to_string())
    }

    #[getter]
    fn name(&self) -> &str {
        &self.0.name
    }

    #[getter]
    fn horizon(&self) -> usize {
        self.0.horizon
    }

    #[getter]
    fn keys(&self) -> Vec<(String, usize)> {
        Layout::of(&self.0).keys
    }

    #[getter]
    fn action_size(&self) -> usize {
        self.0.action_space.size()
    }

    #[getter]
    fn cameras(&self) -> Vec<String> {
        self.0.scene.cameras.keys().cloned().collect()
    }

    #[getter]
    fn takes_commands(&self) -> bool {
        self.0.pour.is_some()
    }
}
