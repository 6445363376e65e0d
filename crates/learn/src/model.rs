//! The kinds of network that a policy can be.

use serde::{Deserialize, Serialize};
use tutelage_core::{named, recipe::Recipe};

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(try_from = "String", into = "String")]
pub enum Model {
    /// A small network on the relative poses of frames.
    #[default]
    Mlp,
    /// The same, on poses that it tracks in the cameras' pictures.
    Compact,
    /// The paper's recurrent network with a mixture of Gaussians, on state.
    BcRnn,
    /// The same, on each camera through ResNet-18.
    BcRnnImage,
}

named!(Model, "model");

impl Model {
    pub const NAMES: [(&str, Self); 4] = [
        ("mlp", Self::Mlp),
        ("compact", Self::Compact),
        ("bc-rnn", Self::BcRnn),
        ("bc-rnn-image", Self::BcRnnImage),
    ];

    /// Whether it is given pictures in place of the objects' poses.
    pub fn sees(self) -> bool {
        matches!(self, Self::Compact | Self::BcRnnImage)
    }

    /// A task's recipe is written for the small networks. The paper's take its shapes instead.
    pub fn adapt(self, recipe: Recipe) -> Recipe {
        let recurrent = Recipe {
            layers: 2,
            chunk: 10,
            execute: 1,
            weight_decay: 0.0,
            input_noise: 0.0,
            ..recipe.clone()
        };
        match self {
            Self::Mlp | Self::Compact => recipe,
            Self::BcRnn => Recipe { width: 400, batch: 100, learning_rate: 1e-3, ..recurrent },
            Self::BcRnnImage => Recipe { width: 1000, batch: 16, learning_rate: 1e-4, ..recurrent },
        }
    }
}
