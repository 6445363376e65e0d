//! The native part of the Python package. Arrays cross as bytes, and `python/tutelage` gives them their shapes.

mod batches;
mod environment;
mod folder;
mod policy;
mod simulators;
mod task;

use pyo3::{
    exceptions::{PyRuntimeError, PyValueError},
    prelude::*,
    types::PyByteArray,
};
use tutelage_core::{Error, Result};

#[pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use super::{
        batches::{evaluate, merge, record},
        folder::Folder,
        policy::Policy,
        simulators::Simulators,
        task::{Task, shipped_tasks},
    };
}

trait Raise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> Raise<T> for Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| match error {
            Error::Input(problem) => PyValueError::new_err(problem),
            Error::Failed(problem) => PyRuntimeError::new_err(problem),
        })
    }
}

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect()
}

/// A `bytearray`, so that NumPy's view of it can be written to.
fn float_bytes<'py>(python: Python<'py>, values: &[f32]) -> Bound<'py, PyByteArray> {
    PyByteArray::new(python, &values.iter().flat_map(|value| value.to_ne_bytes()).collect::<Vec<_>>())
}
