//! A checkpoint that acts on observations from Python.

use std::{collections::HashMap, sync::Mutex};

use image::RgbImage;
use pyo3::{exceptions::PyValueError, prelude::*};
use tutelage_core::seed::Stream;
use tutelage_rounds::{driver::open_policy, player::Player};

use crate::{Raise, task::Task};

#[pyclass(module = "tutelage._native")]
pub struct Policy(Mutex<Player>);

#[pymethods]
impl Policy {
    #[new]
    fn new(python: Python, task: &Task, name: &str) -> PyResult<Self> {
        python
            .detach(|| Player::new(open_policy(name, &task.0)?, &task.0))
            .map(Mutex::new)
            .map(Self)
            .or_raise()
    }

    /// The keys of the state that it needs, and those of the pictures.
    fn needs(&mut self) -> (Vec<String>, Vec<String>) {
        let player = self.player();
        (player.state_keys().map(|(key, _)| key.into()).collect(), player.image_keys.clone())
    }

    fn reset(&mut self, seed: u64) {
        *self.player() = self.player().afresh(Stream::Evaluation.seed(seed));
    }

    fn act(
        &mut self,
        python: Python,
        state: HashMap<String, Vec<f32>>,
        images: HashMap<String, (u32, u32, Vec<u8>)>,
        prompt: Option<&str>,
        was_overruled: bool,
    ) -> PyResult<Vec<f32>> {
        let values =
            |key: &str| state.get(key).cloned().ok_or_else(|| format!("the observation has no {key}"));
        let image = |key: &str| {
            let (height, width, pixels) = images.get(key).ok_or_else(|| {
                format!("the observation has no {key}; make the environment with cameras=True")
            })?;
            RgbImage::from_raw(*width, *height, pixels.clone()).ok_or_else(|| format!("{key} is cut short"))
        };
        let player = self.player();
        let action = python.detach(|| player.act(values, image, prompt, was_overruled));
        action.map(|action| action.values().into()).map_err(PyValueError::new_err)
    }
}

impl Policy {
    fn player(&mut self) -> &mut Player {
        self.0.get_mut().expect("the lock is never taken")
    }
}
