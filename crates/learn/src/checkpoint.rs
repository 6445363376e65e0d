//! A policy as a safetensors file, with its description in the metadata.

use std::{path::Path, sync::Arc};

use burn::{
    module::Module,
    store::{ModuleSnapshot, SafetensorsStore},
};
use safetensors::SafeTensors;
use serde::{Deserialize, Serialize};
use tutelage_core::{
    Error, Result, files, observation::Layout, recipe::Recipe, seal, seed::Seed, task::Task,
};

use crate::{
    Description, Model, Policy,
    policy::Network,
    pour::{self, PourPolicy},
};

const FORMAT: u32 = 1;
const MAX_MEGABYTES: u64 = 2048;

/// A learned policy of either kind.
#[derive(Clone)]
pub enum Checkpoint {
    Sirius(Arc<Policy>),
    Language(Arc<PourPolicy>),
}

/// What every kind's description holds.
#[derive(Deserialize)]
pub struct About {
    pub task: String,
    pub model: String,
    pub layout: Layout,
    pub updates: usize,
}

impl Checkpoint {
    pub fn read(path: &Path) -> Result<Self> {
        Self::decode(&files::read(path, MAX_MEGABYTES)?).map_err(|problem| {
            Error::input(path.display(), format_args!("not a usable checkpoint: {problem}"))
        })
    }

    pub fn encode(&self) -> Vec<u8> {
        match self {
            Self::Sirius(policy) => match &policy.network {
                Network::Mlp(network) => encode(&policy.description, network),
                Network::Compact(network) => encode(&policy.description, network),
                Network::Recurrent(network) => encode(&policy.description, network),
            },
            Self::Language(policy) => encode(&policy.description, &policy.parts),
        }
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        seal::verify(bytes)?;
        let (_, index) = SafeTensors::read_metadata(bytes).map_err(|_| "it is not a safetensors file")?;
        let json = index.metadata().as_ref().and_then(|metadata| metadata.get(seal::HEADER_KEY));
        let json = json.ok_or("it has no header")?;
        Ok(if seal::parse_header::<About>(json, FORMAT)?.model == pour::MODEL {
            let description: pour::Description = seal::parse_header(json, FORMAT)?;
            let parts = filled(description.parts(Seed::default()), bytes)?;
            Self::Language(Arc::new(PourPolicy { description, parts }))
        } else {
            let description: Description = seal::parse_header(json, FORMAT)?;
            let network = match description.network(Seed::default()) {
                Network::Mlp(network) => Network::Mlp(filled(network, bytes)?),
                Network::Compact(network) => Network::Compact(filled(network, bytes)?),
                Network::Recurrent(network) => Network::Recurrent(filled(network, bytes)?),
            };
            Self::Sirius(Arc::new(Policy { description, network }))
        })
    }

    pub fn about(&self) -> About {
        let (task, model, layout, updates) = match self {
            Self::Sirius(policy) => {
                let Description { task, model, layout, updates, .. } = &policy.description;
                (task, model.to_string(), layout, updates)
            }
            Self::Language(policy) => {
                let pour::Description { task, model, layout, updates, .. } = &policy.description;
                (task, model.clone(), layout, updates)
            }
        };
        About { task: task.clone(), model, layout: layout.clone(), updates: *updates }
    }

    /// `None` for a policy that takes commands.
    pub fn model(&self) -> Option<Model> {
        if let Self::Sirius(policy) = self { Some(policy.description.model) } else { None }
    }

    /// `recipe` with the shape that this policy fixes.
    pub fn shaping(&self, recipe: Recipe) -> Recipe {
        match self {
            Self::Sirius(policy) => {
                let Description { width, layers, chunk, execute, .. } = policy.description;
                Recipe { width, layers, chunk, execute, ..recipe }
            }
            Self::Language(policy) => Recipe { width: policy.description.width, ..recipe },
        }
    }

    /// How many updates one training reports.
    pub fn updates_under(&self, recipe: &Recipe) -> usize {
        if let Self::Sirius(policy) = self {
            policy.description.updates_under(recipe)
        } else {
            recipe.updates
        }
    }

    pub fn parameters(&self) -> usize {
        match self {
            Self::Sirius(policy) => match &policy.network {
                Network::Mlp(network) => network.num_params(),
                Network::Compact(network) => network.num_params(),
                Network::Recurrent(network) => network.num_params(),
            },
            Self::Language(policy) => policy.parts.num_params(),
        }
    }

    /// Whether this policy can drive `task`, and if not, why.
    pub fn check_fits(&self, task: &Task, controller: &str) -> Result<(), String> {
        match self {
            Self::Sirius(policy) => policy.check_fits(task, controller),
            Self::Language(policy) => policy.check_fits(task, controller),
        }
    }
}

fn encode(description: &impl Serialize, network: &impl Module) -> Vec<u8> {
    let header = seal::header(FORMAT, description);
    let mut store = SafetensorsStore::from_bytes(None).clear_metadata().metadata(seal::HEADER_KEY, header);
    let mut bytes =
        network.save_into(&mut store).and_then(|()| store.get_bytes()).expect("writing to memory succeeds");
    seal::seal(&mut bytes);
    bytes
}

fn filled<M: Module>(mut network: M, bytes: &[u8]) -> Result<M, String> {
    network
        .load_from(&mut SafetensorsStore::from_bytes(Some(bytes.to_vec())))
        .map_err(|error| error.to_string())?;
    Ok(network)
}
