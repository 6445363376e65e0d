//! One or many environments, stepped together with the GIL released.

use pyo3::{
    exceptions::{PyRuntimeError, PyValueError},
    prelude::*,
    types::PyByteArray,
};
use rayon::prelude::*;
use tutelage_camera::Rig;
use tutelage_core::{
    action::POSE_GOAL_SIZE,
    episode::{Control, Outcome},
    seed::{Seed, Stream},
    step::{Command, Stepping},
    toml_file::within,
};
use tutelage_memory::{Header, Recording};
use tutelage_rounds::{collect::check_operator, driver::Driver};
use tutelage_sim::CONTROLLER;

use crate::{Raise, environment::Environment, float_bytes, floats, task::Task};

const MAX_ENVIRONMENTS: usize = 16_384;

#[pyclass(module = "tutelage._native")]
pub struct Simulators {
    environments: Vec<Environment>,
    rig: Rig,
    /// For `render`, which keeps its last camera and size.
    viewfinder: Option<((String, usize), Rig)>,
    is_absolute: bool,
    stream: Stream,
}

/// Every environment's observations, each camera's pictures, and a byte for each environment's outcome.
type Sensed<'py> = (Bound<'py, PyByteArray>, Vec<Bound<'py, PyByteArray>>, Vec<u8>);

#[pymethods]
impl Simulators {
    /// Under the scripted operator, seeds are of the collection stream.
    #[new]
    fn new(
        task: &Task,
        count: usize,
        cameras: Vec<String>,
        image_px: Option<usize>,
        is_absolute: bool,
        has_operator: bool,
    ) -> PyResult<Self> {
        within("the number of environments", count, 1, MAX_ENVIRONMENTS).map_err(PyValueError::new_err)?;
        if has_operator {
            check_operator(&task.0, &Driver::Random).or_raise()?;
        }
        let rig = Rig::of(&task.0, &cameras, image_px).or_raise()?;
        let environments = (0..count).map(|_| Environment::new(&rig, has_operator)).collect();
        let stream = if has_operator { Stream::Collection } else { Stream::Evaluation };
        Ok(Self { environments, rig, viewfinder: None, is_absolute, stream })
    }

    #[getter]
    fn images(&self) -> Vec<(String, usize)> {
        self.rig.views.iter().map(|view| (view.key(), view.side_px)).collect()
    }

    /// An environment that has a seed is reset with it. Each other takes its row of `actions`, if there are any.
    fn advance<'py>(
        &mut self,
        python: Python<'py>,
        actions: &[u8],
        seeds: Vec<(usize, u64)>,
    ) -> PyResult<Sensed<'py>> {
        let size = if self.is_absolute { POSE_GOAL_SIZE } else { self.rig.task.action_space.size() };
        let (actions, mut starts) = (floats(actions), vec![None; self.environments.len()]);
        for (index, number) in seeds {
            *starts
                .get_mut(index)
                .ok_or_else(|| PyValueError::new_err("there are more seeds than environments"))? =
                Some(number);
        }
        if !actions.is_empty() && actions.len() != size * starts.len()
            || !actions.iter().all(|value| value.is_finite())
        {
            return Err(PyValueError::new_err(format!("an action is {size} finite numbers")));
        }
        let is_idle = |own: &Environment| {
            !own.has_begun() || !actions.is_empty() && own.world.episode().outcome.is_some()
        };
        if self.environments.iter().zip(&starts).any(|(own, start)| start.is_none() && is_idle(own)) {
            return Err(PyRuntimeError::new_err("no episode is under way; call reset()"));
        }
        let (stream, is_absolute) = (self.stream, self.is_absolute);
        let advance = |(index, own): (usize, &mut Environment)| match (
            starts[index],
            actions.chunks(size).nth(index),
        ) {
            (Some(number), _) => own.reset(stream.seed(number), &[]),
            (None, Some(action)) => own.step(action, is_absolute),
            (None, None) => {}
        };
        python.detach(|| match &mut self.environments[..] {
            // One alone starts no threads, which a forked process would lose.
            [only] => advance((0, only)),
            many => many.par_iter_mut().with_max_len(1).enumerate().for_each(advance),
        });
        Ok(self.sensed(python))
    }

    fn instructions(&self) -> Vec<&str> {
        let episodes = self.environments.iter().map(|own| own.world.episode());
        episodes.map(|episode| episode.instruction(&self.rig.task, episode.steps())).collect()
    }

    fn render<'py>(
        &mut self,
        python: Python<'py>,
        index: usize,
        camera: String,
        side_px: usize,
    ) -> PyResult<Bound<'py, PyByteArray>> {
        let wanted = (camera, side_px);
        if self.viewfinder.as_ref().is_none_or(|(kept, _)| *kept != wanted) {
            self.viewfinder =
                Some((wanted.clone(), Rig::of(&self.rig.task, [&wanted.0], Some(side_px)).or_raise()?));
        }
        let (world, (_, rig)) =
            (&self.begun(index)?.world, self.viewfinder.as_ref().expect("it has been set"));
        Ok(PyByteArray::new(
            python,
            &python.detach(|| rig.photographer(world.episode().seed).shoot(world.state()))[0],
        ))
    }

    fn save(&self, index: usize) -> PyResult<(u64, Vec<f32>)> {
        self.begun(index).map(|own| (own.world.episode().seed.number, own.proposals.clone()))
    }

    fn restore(&mut self, python: Python, index: usize, number: u64, proposals: Vec<f32>) {
        let seed = Seed { stream: self.stream, number };
        python.detach(|| self.environments.get_mut(index).map(|own| own.reset(seed, &proposals)));
    }

    /// Whether the operator had control in the last step, and the action that was carried out.
    fn last_command(&self, index: usize) -> PyResult<(bool, Vec<f32>)> {
        let command = self.begun(index)?.world.resource::<Command>();
        Ok((command.control == Control::Intervention, command.action.values().into()))
    }

    /// The episode as its file, unless it has no steps.
    fn recording(&self, index: usize) -> PyResult<Option<Vec<u8>>> {
        let (header, episode) =
            (Header::new(&self.rig.task, CONTROLLER, 0), self.begun(index)?.world.episode().clone());
        Ok((episode.steps() > 0).then(|| Recording { header, episode }.encode()))
    }
}

impl Simulators {
    fn begun(&self, index: usize) -> PyResult<&Environment> {
        self.environments
            .get(index)
            .filter(|own| own.has_begun())
            .ok_or_else(|| PyRuntimeError::new_err("no episode is under way; call reset()"))
    }

    fn sensed<'py>(&self, python: Python<'py>) -> Sensed<'py> {
        let observations: Vec<_> =
            self.environments.iter().flat_map(|own| &own.observation.0).copied().collect();
        let pictures = (0..self.rig.views.len()).map(|view| {
            PyByteArray::new(
                python,
                &self.environments.iter().map(|own| &own.pictures[view][..]).collect::<Vec<_>>().concat(),
            )
        });
        let outcomes = self.environments.iter().map(|own| match own.world.episode().outcome {
            None => 0,
            Some(Outcome::Success) => 1,
            Some(Outcome::PhysicsFault) => 3,
            Some(_) => 2,
        });
        (float_bytes(python, &observations), pictures.collect(), outcomes.collect())
    }
}
