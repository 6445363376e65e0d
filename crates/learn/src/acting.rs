//! A learned policy at work in an app. It is given [`Observation`] and nothing else.

use std::{collections::VecDeque, sync::Arc};

use bevy::{
    app::{App, Plugin},
    ecs::prelude::*,
};
use tutelage_core::{
    action::Action,
    episode::Control,
    observation::Observation,
    step::{Command, ControlStep, ControlSystems, Reset, RobotProposal},
};

use crate::Policy;

pub struct PolicyPlugin(pub Arc<Policy>);

#[derive(Resource)]
struct Acting {
    policy: Arc<Policy>,
    planned: VecDeque<Action>,
}

impl Plugin for PolicyPlugin {
    fn build(&self, app: &mut App) {
        app.insert_resource(Acting { policy: self.0.clone(), planned: VecDeque::new() })
            .add_systems(Reset, |mut acting: ResMut<Acting>| acting.planned.clear())
            .add_systems(ControlStep, propose.in_set(ControlSystems::Propose));
    }
}

fn propose(
    observation: Res<Observation>,
    last: Res<Command>,
    mut acting: ResMut<Acting>,
    mut proposal: ResMut<RobotProposal>,
) {
    // A plan made before the operator moved the robot is stale.
    if acting.planned.is_empty() || last.control != Control::Robot {
        acting.planned = acting.policy.plan(&observation.0).into();
    }
    proposal.0 = acting.planned.pop_front();
}
