//! A folder of episodes, held open for adding to.

use std::{collections::BTreeSet, path::PathBuf};

use pyo3::prelude::*;
use tutelage_core::Error;
use tutelage_memory::{Recording, Store};
use tutelage_rounds::collect::{Totals, open_to_add, read_for};

use crate::{Raise, task::Task};

#[pyclass(module = "tutelage._native")]
pub struct Folder {
    /// `None` once it is closed, and its lock let go.
    store: Option<Store>,
    taken: BTreeSet<u64>,
    added: Totals,
}

#[pymethods]
impl Folder {
    #[new]
    fn new(task: &Task, path: PathBuf) -> PyResult<Self> {
        let (store, mut taken) = (open_to_add(&path).or_raise()?, BTreeSet::new());
        read_for(&task.0, &path, |recording| _ = taken.insert(recording.episode.seed.number)).or_raise()?;
        Ok(Self { store: Some(store), taken, added: Totals::default() })
    }

    fn free_numbers(&self, first: u64, count: usize) -> Vec<u64> {
        (first..u64::MAX).filter(|number| !self.taken.contains(number)).take(count).collect()
    }

    /// The episode is on disk when this returns.
    fn add(&mut self, python: Python, file: Vec<u8>) -> PyResult<()> {
        let store =
            self.store.as_ref().ok_or(Error::Failed("the folder has been closed".into())).or_raise()?;
        let recording = Recording::decode(file).map_err(Error::Failed).or_raise()?;
        python.detach(|| store.add(&recording)).or_raise()?;
        self.taken.insert(recording.episode.seed.number);
        self.added.add(&recording.episode);
        Ok(())
    }

    /// As JSON, with the fields of `collect`.
    fn added(&self) -> String {
        serde_json::json!(self.added).to_string()
    }

    fn close(&mut self) {
        self.store = None;
    }
}
