//! One simulator that a caller steps with actions of its own.

use bevy::ecs::world::World;
use tutelage_camera::{Photographer, Rig};
use tutelage_core::{action::Action, observation::Observation, seed::Seed, start::Start, step::Stepping};
use tutelage_operator::SupervisorPlugin;
use tutelage_rounds::driver;

pub struct Environment {
    pub world: World,
    photographer: Photographer,
    /// The caller's actions since the reset. With the seed, they are the whole state.
    pub proposals: Vec<f32>,
    pub observation: Observation,
    pub pictures: Vec<Vec<u8>>,
}

impl Environment {
    pub fn new(rig: &Rig, has_operator: bool) -> Self {
        let mut app = driver::simulator(&rig.task);
        if rig.task.pour.is_some() {
            // With no driver, it brings only the scripted user.
            app.add_plugins(driver::plugin);
        }
        if has_operator {
            app.add_plugins(SupervisorPlugin { on_call: false });
        }
        Self {
            world: std::mem::take(app.world_mut()),
            photographer: rig.photographer(Seed::default()),
            proposals: Vec::new(),
            observation: Observation::default(),
            pictures: Vec::new(),
        }
    }

    pub fn has_begun(&self) -> bool {
        !self.observation.0.is_empty()
    }

    /// Starts an episode, and takes these of its steps again.
    pub fn reset(&mut self, seed: Seed, proposals: &[f32]) {
        self.photographer = self.photographer.rig.photographer(seed);
        let task = &self.photographer.rig.task;
        self.world.reset(Start::draw(task, seed));
        if task.pour.is_some() {
            // The first command comes with the first step.
            self.world.step_with(task.action_space.hold());
        }
        for values in proposals.chunks_exact(task.action_space.size()) {
            if self.world.episode().outcome.is_none() {
                self.world.step_with(task.action_space.action(|i| values[i]));
            }
        }
        self.proposals = proposals.into();
        self.sense();
    }

    pub fn step(&mut self, values: &[f32], is_absolute: bool) {
        let task = &self.photographer.rig.task;
        let action = match is_absolute {
            true => Action::towards_pose(task, self.world.state(), &std::array::from_fn(|i| values[i])),
            false => task.action_space.action(|i| values[i]),
        };
        self.proposals.extend(action.values());
        self.world.step_with(action);
        self.sense();
    }

    fn sense(&mut self) {
        self.observation.sense(&self.photographer.rig.task, self.world.state());
        self.pictures = self.photographer.shoot(self.world.state());
    }
}
