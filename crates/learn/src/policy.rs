//! A learned policy: a network, and the description of what it takes and gives.

use burn::tensor::Device;
use serde::{Deserialize, Serialize};
use tutelage_core::{action::Action, observation::Layout, seed::Seed, task::Task};

use crate::{
    features::{Features, Inputs},
    network::{Mlp, values},
};

#[derive(Clone, Debug)]
pub struct Policy {
    pub description: Description,
    pub(crate) network: Mlp,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Description {
    pub task: String,
    pub controller: String,
    pub layout: Layout,
    pub model: String,
    pub width: usize,
    pub layers: usize,
    /// Steps predicted at once, and how many of them are carried out before looking again.
    pub chunk: usize,
    pub execute: usize,
    /// Over all the training that it has had.
    pub updates: usize,
    pub(crate) features: Features,
}

impl Description {
    pub(crate) fn network(&self, seed: Seed) -> Mlp {
        Mlp::new(
            self.features.sizes(&self.layout),
            self.width,
            self.layers,
            self.chunk,
            &mut seed.rng("weights"),
        )
    }
}

impl Policy {
    /// The model of the task's recipe, with random weights.
    pub fn untrained(task: &Task, controller: &str, seed: Seed) -> Self {
        let recipe = &task.recipe;
        let description = Description {
            task: task.name.clone(),
            controller: controller.into(),
            layout: Layout::of(task),
            model: "mlp".into(),
            width: recipe.width,
            layers: recipe.layers,
            chunk: recipe.chunk,
            execute: recipe.execute,
            updates: 0,
            features: Features::new(task),
        };
        Self { network: description.network(seed), description }
    }

    pub(crate) fn check_fits(&self, task: &Task, controller: &str) -> Result<(), String> {
        let own = &self.description;
        check_made_for(&own.task, &own.layout, &own.controller, task, controller)
    }

    /// The actions to carry out from this observation on.
    pub fn plan(&self, observation: &[f32]) -> Vec<Action> {
        let Description { features, layout, execute, .. } = &self.description;
        let mut inputs = Inputs::default();
        features.append(observation, layout.action, &mut inputs);
        let outputs = self.network.forward(inputs, &Device::flex());
        values(outputs)
            .chunks(layout.action.size())
            .take(*execute)
            .map(|values| layout.action.action(|i| values[i]))
            .collect()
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
