//! A learned policy at work. It is given [`Observation`] and pictures, and nothing else.

use std::{collections::VecDeque, sync::Arc};

use tutelage_camera::Picture;
use tutelage_core::{
    action::Action,
    observation::Observation,
    seed::{Rng, Seed},
};

use crate::{
    Model, Policy,
    features::Inputs,
    gains,
    monitor::Impression,
    policy::{Compact, Network},
    recurrent::Recall,
    tracker::Tracker,
};

pub struct Acting {
    policy: Arc<Policy>,
    /// The rest of the latest chunk, and how many of its steps are still to be carried out.
    planned: VecDeque<Action>,
    steps_left: usize,
    tracker: Tracker,
    recall: Recall,
    rng: Rng,
    impression: Impression,
}

impl Acting {
    pub fn new(policy: Arc<Policy>, seed: Seed) -> Self {
        Self {
            policy,
            planned: VecDeque::new(),
            steps_left: 0,
            tracker: Tracker::default(),
            recall: Recall::default(),
            rng: seed.rng("modes"),
            impression: Impression::default(),
        }
    }

    /// A plan made before an operator moved the robot is stale.
    pub fn let_go(&mut self) {
        self.planned.clear();
        self.steps_left = 0;
    }

    /// What it made of the latest step.
    pub fn impression(&self) -> &Impression {
        &self.impression
    }

    /// `pictures` are the scene's cameras', and may be left out for a model that does not see.
    pub fn act(&mut self, observation: &Observation, pictures: &[Picture]) -> Action {
        let Policy { description: policy, network } = &*self.policy;
        let mut known = observation.0.clone();
        if policy.model.sees() {
            known[policy.layout.range("object")].fill(0.0);
        }
        if let Network::Compact(Compact { refiners, .. }) = network {
            self.tracker.believe(refiners, policy, pictures, &mut known);
        }
        let mut inputs = Inputs::default();
        if policy.model == Model::BcRnnImage {
            self.impression.set_from_robot(&policy.layout, &known);
        } else {
            policy.features.append(&known, policy.layout.action, &mut inputs);
            self.impression.situation.clone_from(&inputs.measures);
        }

        match network {
            Network::Recurrent(network) => {
                let (action, doubt) = network.act(policy, &known, pictures, &mut self.recall, &mut self.rng);
                self.impression.doubt = doubt;
                action
            }
            Network::Mlp(gains) | Network::Compact(Compact { gains, .. }) => {
                if self.steps_left == 0 {
                    let plan = gains::plan(gains, policy, inputs);
                    let pairs = self
                        .planned
                        .iter()
                        .zip(&plan)
                        .flat_map(|(old, new)| old.values().iter().zip(new.values()));
                    self.impression.doubt = pairs.map(|(old, new)| (old - new).abs()).sum::<f32>()
                        / self.planned.len().max(1) as f32;
                    (self.planned, self.steps_left) = (plan.into(), policy.execute);
                }
                self.steps_left -= 1;
                self.planned.pop_front().expect("a plan has a step")
            }
        }
    }
}
