//! The language-conditioned policy: a detector, attention over what it finds, and a controller of motor primitives.
//!
//! It is given colour pixels, the sentence and its own joints, and nothing else.

mod controller;
mod detector;
mod overhead;
mod primitive;
mod teaching;
mod trace;

use bevy::math::Vec2;
use burn::module::Module;
use controller::Controller;
pub use controller::{Movement, Proprioception};
use detector::Detector;
pub use detector::{Candidate, Labelled};
use overhead::Overhead;
use serde::{Deserialize, Serialize};
use tutelage_core::{
    observation::Layout,
    pouring::{Act, Intent},
    seed::Seed,
    task::Task,
};
use tutelage_language::{Encoder, Grounding, Question};

use crate::nets::Perceptron;
use crate::policy::check_made_for;

pub(crate) const MODEL: &str = "language";

#[derive(Clone, Debug)]
pub struct PourPolicy {
    pub description: Description,
    pub(crate) parts: Parts,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Description {
    pub task: String,
    pub controller: String,
    pub layout: Layout,
    pub model: String,
    pub width: usize,
    /// Of the controller, over all the training that it has had.
    pub updates: usize,
    overhead: Overhead,
}

#[derive(Debug, Module)]
pub(crate) struct Parts {
    detector: Perceptron,
    grounding: Grounding,
    controller: Controller,
}

/// What the policy makes of a command.
pub struct Hearing {
    pub candidates: Vec<Candidate>,
    /// One share for each candidate.
    pub attention: Vec<f32>,
    /// What is ordered, even if the target is in doubt.
    pub act: Option<Act>,
    /// The target among the candidates, and what to do with it.
    pub answer: Result<(usize, Intent), Question>,
}

impl Description {
    pub(crate) fn parts(&self, seed: Seed) -> Parts {
        Parts {
            detector: Detector::untrained(&mut seed.rng("detector")),
            grounding: Grounding::untrained(),
            controller: Controller::new(self.width, &mut seed.rng("controller")),
        }
    }
}

impl PourPolicy {
    /// For a task with a `[pour]` table.
    pub fn untrained(task: &Task, controller: &str, seed: Seed) -> Self {
        let description = Description {
            task: task.name.clone(),
            controller: controller.into(),
            layout: Layout::of(task),
            model: MODEL.into(),
            width: task.recipe.width,
            updates: 0,
            overhead: Overhead::of(task).expect("the task pours"),
        };
        Self { parts: description.parts(seed), description }
    }

    pub(crate) fn check_fits(&self, task: &Task, controller: &str) -> Result<(), String> {
        let own = &self.description;
        check_made_for(&own.task, &own.layout, &own.controller, task, controller)?;
        let is_alike = Overhead::of(task).is_some_and(|overhead| overhead.is_like(&own.overhead));
        is_alike
            .ok_or("made for another camera, table or image_px; train a policy with `tutelage run`".into())
    }

    pub fn grounding(&self) -> &Grounding {
        &self.parts.grounding
    }

    pub fn with_grounding(mut self, grounding: Grounding) -> Self {
        self.parts.grounding = grounding;
        self
    }

    /// The objects that stand on the table, in a picture from the scene's first camera.
    pub fn detect(&self, pixels: &[[u8; 3]]) -> Vec<Candidate> {
        Detector(&self.parts.detector).detect(&self.description.overhead, pixels)
    }

    /// Where a place on the table is in that picture, from (0, 0) at its top left to (1, 1).
    pub fn share_of_picture(&self, place_m: Vec2) -> Vec2 {
        self.description.overhead.pixel(place_m) / self.description.overhead.side_px as f32
    }

    pub fn hear(&self, encoder: &Encoder, text: &str, pixels: &[[u8; 3]]) -> Hearing {
        let candidates = self.detect(pixels);
        let appearances: Vec<_> = candidates.iter().map(|candidate| candidate.appearance).collect();
        let understood = self.parts.grounding.understand(encoder, text, &appearances);
        let answer = understood.meaning.map(|meaning| {
            (meaning.target, Intent { act: meaning.act, place_m: candidates[meaning.target].place_m.into() })
        });
        Hearing { candidates, attention: understood.attention, act: understood.act, answer }
    }
}
