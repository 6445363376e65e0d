//! A learned policy: a network, and the description of what it takes and gives.

use burn::module::Module;
use serde::{Deserialize, Serialize};
use tutelage_core::{camera::Camera, observation::Layout, recipe::Recipe, seed::Seed, task::Task};

use crate::{
    Model,
    features::Features,
    nets::Perceptron,
    recurrent::{Recurrent, Scaling},
    tracker::{Refiner, Target},
};

#[derive(Clone, Debug)]
pub struct Policy {
    pub description: Description,
    pub(crate) network: Network,
}

#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "only a GPU build's tensors are large")]
pub(crate) enum Network {
    Mlp(Perceptron),
    Compact(Compact),
    Recurrent(Recurrent),
}

#[derive(Debug, Module)]
pub(crate) struct Compact {
    /// One for each of the description's targets.
    pub refiners: Vec<Refiner>,
    pub gains: Perceptron,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Description {
    pub task: String,
    pub controller: String,
    pub layout: Layout,
    pub model: Model,
    pub width: usize,
    pub layers: usize,
    /// Steps predicted at once, or that a recurrent network remembers.
    pub chunk: usize,
    /// How many predicted steps are carried out before looking again.
    pub execute: usize,
    /// Over all the training that it has had.
    pub updates: usize,
    pub(crate) features: Features,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) sight: Option<Sight>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) targets: Vec<Target>,
    /// Of a recurrent network's inputs, from its first training on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) scaling: Option<Scaling>,
}

/// The cameras that a policy was made for.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub(crate) struct Sight {
    pub side_px: usize,
    pub cameras: Vec<Camera>,
}

impl Sight {
    fn of(task: &Task) -> Self {
        Self { side_px: task.image_px, cameras: task.scene.cameras.values().cloned().collect() }
    }
}

impl Description {
    pub(crate) fn updates_under(&self, recipe: &Recipe) -> usize {
        recipe.updates + if self.targets.is_empty() { 0 } else { recipe.tracker_updates }
    }

    pub(crate) fn cameras(&self) -> &[Camera] {
        self.sight.as_ref().map_or(&[], |sight| &sight.cameras)
    }

    pub(crate) fn network(&self, seed: Seed) -> Network {
        let rng = &mut seed.rng("weights");
        let sizes = self.features.sizes(&self.layout);
        let mut gains =
            || Perceptron::new(sizes.measures, self.width, self.layers, self.chunk * sizes.directions, rng);
        match self.model {
            Model::Mlp => Network::Mlp(gains()),
            Model::Compact => Network::Compact(Compact {
                gains: gains(),
                refiners: self.targets.iter().map(|_| Refiner::new(self.cameras().len(), rng)).collect(),
            }),
            Model::BcRnn | Model::BcRnnImage => Network::Recurrent(Recurrent::new(self, rng)),
        }
    }
}

impl Policy {
    /// With random weights, in the shape that the task's recipe gives.
    pub fn untrained(task: &Task, model: Model, controller: &str, seed: Seed) -> Self {
        let (recipe, features) = (&task.recipe, Features::new(task));
        let description = Description {
            task: task.name.clone(),
            controller: controller.into(),
            layout: Layout::of(task),
            model,
            width: recipe.width,
            layers: recipe.layers,
            chunk: recipe.chunk,
            execute: recipe.execute,
            updates: 0,
            sight: model.sees().then(|| Sight::of(task)),
            targets: if model == Model::Compact { Target::all(task, &features) } else { Vec::new() },
            scaling: None,
            features,
        };
        Self { network: description.network(seed), description }
    }

    pub(crate) fn check_fits(&self, task: &Task, controller: &str) -> Result<(), String> {
        let own = &self.description;
        check_made_for(&own.task, &own.layout, &own.controller, task, controller)?;
        if own.sight.as_ref().is_some_and(|sight| *sight != Sight::of(task)) {
            return Err(format!(
                "made for other cameras or another image_px than {} has; put them back, or train it again",
                task.name
            ));
        }
        Ok(())
    }
}

pub(crate) fn check_made_for(
    own_task: &str,
    own_layout: &Layout,
    own_controller: &str,
    task: &Task,
    controller: &str,
) -> Result<(), String> {
    let (name, layout) = (&task.name, Layout::of(task));
    if *own_layout != layout {
        return Err(format!(
            "made for {own_task}, with {own_layout}, but {name} has {layout}; use it on {own_task} or train a policy for {name}"
        ));
    }
    if own_controller != controller {
        return Err(format!(
            "made for controller {own_controller}, but this Tutelage has {controller}; train it again"
        ));
    }
    Ok(())
}
