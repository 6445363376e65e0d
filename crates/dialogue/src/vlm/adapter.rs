//! LoRA: small trainable branches beside the model's frozen layers.

use burn::{
    module::Module,
    nn::Linear,
    store::{ModuleSnapshot, SafetensorsStore},
    tensor::Tensor,
};
use tutelage_core::seed::{Rng, Seed};
use tutelage_language::{frozen::Dense, layers::linear};

use super::Vlm;

const RANK: usize = 8;

/// The four products of a transformer block, in the vision tower and the decoder alike.
pub(super) struct Projections {
    /// Queries, keys and values side by side.
    pub attend: Dense,
    pub merge: Dense,
    pub widen: Dense,
    pub narrow: Dense,
}

/// Burn's own LoRA rebuilds each dense weight in every pass, and takes its full gradient.
#[derive(Debug, Module)]
pub(super) struct Branch {
    down: Linear,
    up: Linear,
}

#[derive(Debug, Module)]
pub(super) struct Branches {
    pub attend: Branch,
    pub merge: Branch,
    pub widen: Branch,
    pub narrow: Branch,
}

#[derive(Debug, Module)]
pub struct Adapter {
    /// For the tower's top blocks. Empty if vision is frozen.
    pub(super) vision: Vec<Branches>,
    pub(super) projector: Branch,
    pub(super) decoder: Vec<Branches>,
}

pub(super) fn adapted(dense: &Dense, branch: Option<&Branch>, states: Tensor<2>) -> Tensor<2> {
    match branch {
        Some(Branch { down, up }) => dense.forward(states.clone()) + up.forward(down.forward(states)),
        None => dense.forward(states),
    }
}

impl Branch {
    /// It starts by changing nothing.
    fn beside(dense: &Dense, rng: &mut Rng) -> Self {
        let [inputs, outputs] = dense.weight.dims();
        let [down, up] = [linear(inputs, RANK, 1.0, rng), linear(RANK, outputs, 0.0, rng)]
            .map(|layer| Linear { bias: None, ..layer });
        Self { down, up }
    }
}

impl Branches {
    fn beside(block: &Projections, rng: &mut Rng) -> Self {
        let [attend, merge, widen, narrow] = [&block.attend, &block.merge, &block.widen, &block.narrow]
            .map(|dense| Branch::beside(dense, rng));
        Self { attend, merge, widen, narrow }
    }
}

impl Adapter {
    pub(crate) fn new(vlm: &Vlm, tunes_vision: bool, rng: &mut Rng) -> Self {
        Self {
            projector: Branch::beside(&vlm.tower.projector, rng),
            decoder: vlm.decoder.projections().map(|block| Branches::beside(block, rng)).collect(),
            vision: vlm
                .tower
                .top()
                .filter(|_| tunes_vision)
                .map(|block| Branches::beside(block, rng))
                .collect(),
        }
    }

    /// As safetensors.
    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut store = SafetensorsStore::from_bytes(None).clear_metadata();
        self.save_into(&mut store).and_then(|()| store.get_bytes()).expect("writing to memory succeeds")
    }

    pub(crate) fn decode(vlm: &Vlm, tunes_vision: bool, bytes: Vec<u8>) -> Result<Self, String> {
        let mut adapter = Self::new(vlm, tunes_vision, &mut Seed::default().rng("adapter"));
        adapter
            .load_from(&mut SafetensorsStore::from_bytes(Some(bytes)))
            .map_err(|cause| cause.to_string())?;
        Ok(adapter)
    }
}
