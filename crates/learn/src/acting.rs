//! A learned policy at work. It is given [`Observation`] and nothing else.

use std::{collections::VecDeque, sync::Arc};

use tutelage_core::{action::Action, observation::Observation};

use crate::Policy;

pub struct Acting {
    policy: Arc<Policy>,
    planned: VecDeque<Action>,
}

impl Acting {
    pub fn new(policy: Arc<Policy>) -> Self {
        Self { policy, planned: VecDeque::new() }
    }

    /// A plan made before an operator moved the robot is stale.
    pub fn let_go(&mut self) {
        self.planned.clear();
    }

    pub fn act(&mut self, observation: &Observation) -> Action {
        if self.planned.is_empty() {
            self.planned = self.policy.plan(&observation.0).into();
        }
        self.planned.pop_front().expect("a plan has a step")
    }
}
