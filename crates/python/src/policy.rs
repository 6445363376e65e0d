//! A checkpoint that acts on observations from Python.

use std::{collections::HashMap, sync::Mutex};

use image::RgbImage;
use pyo3::{exceptions::PyValueError, prelude::*, pybacked::PyBackedBytes, types::PyByteArray};
use tutelage_core::seed::Stream;
use tutelage_rounds::{driver::open_policy, player::Player};

use crate::{Raise, float_bytes, floats, task::Task};

#[pyclass(module = "tutelage._native")]
pub struct Policy {
    player: Mutex<Player>,
    state_keys: Vec<String>,
}

#[pymethods]
impl Policy {
    #[new]
    fn new(python: Python, task: &Task, name: &str) -> PyResult<Self> {
        let player = python.detach(|| Player::new(open_policy(name, &task.0)?, &task.0)).or_raise()?;
        let state_keys = player.state_keys().map(|(key, _)| key.into()).collect();
        Ok(Self { player: Mutex::new(player), state_keys })
    }

    /// The keys of the state that it needs, and those of the pictures.
    fn needs(&mut self) -> (Vec<String>, Vec<String>) {
        (self.state_keys.clone(), unlocked(&mut self.player).image_keys.clone())
    }

    fn reset(&mut self, seed: u64) {
        let player = unlocked(&mut self.player);
        *player = player.afresh(Stream::Evaluation.seed(seed));
    }

    /// `state` is in the order of `needs`.
    fn act<'py>(
        &mut self,
        python: Python<'py>,
        state: Vec<Option<PyBackedBytes>>,
        images: HashMap<String, (u32, u32, Vec<u8>)>,
        prompt: Option<&str>,
        was_overruled: bool,
    ) -> PyResult<Bound<'py, PyByteArray>> {
        let Self { player, state_keys } = self;
        let values = |key: &str| {
            let given = state_keys.iter().zip(&state).find(|(own, _)| *own == key);
            given
                .and_then(|(_, bytes)| bytes.as_deref())
                .map(floats)
                .ok_or_else(|| format!("the observation has no {key}"))
        };
        let image = |key: &str| {
            let (height, width, pixels) = images.get(key).ok_or_else(|| {
                format!("the observation has no {key}; make the environment with cameras=True")
            })?;
            RgbImage::from_raw(*width, *height, pixels.clone()).ok_or_else(|| format!("{key} is cut short"))
        };
        let player = unlocked(player);
        let action = python.detach(|| player.act(values, image, prompt, was_overruled));
        action.map(|action| float_bytes(python, action.values())).map_err(PyValueError::new_err)
    }
}

fn unlocked(player: &mut Mutex<Player>) -> &mut Player {
    player.get_mut().expect("the lock is never taken")
}
