//! Sensor cameras, drawn on the CPU from [`SceneState`], so every backend gives the same pixels.

mod canvas;
mod label;
mod look;
mod mesh;
mod model;
mod panda;
mod picture;
mod raster;
mod solids;
mod views;

use std::sync::Arc;

use bevy::{
    app::{App, Plugin},
    ecs::prelude::*,
};
pub use canvas::Canvas;
pub use label::Label;
pub use look::Look;
pub use mesh::Triangle;
pub use model::{Model, Surface};
pub use picture::{Part, Picture};
use tutelage_core::{
    Error, Result,
    scene::Scene,
    seed::Seed,
    start::Start,
    state::SceneState,
    step::{ControlStep, ControlSystems, Reset},
    task::{ActiveTask, Task},
};
pub use views::{Photographer, Rig, View};

/// What each of the scene's cameras sees before this step's action, in scene-file order.
#[derive(Resource)]
pub struct Pictures(pub Vec<Picture>);

/// Draws every camera at every control step.
#[derive(Clone)]
pub struct CameraPlugin(pub Arc<Model>);

impl CameraPlugin {
    pub fn new(task: &Task) -> Result<Self> {
        if task.scene.cameras.is_empty() {
            let problem = "the scene has no cameras; add a [cameras] table to it";
            return Err(Error::input(&task.scene.source.name, problem));
        }
        Ok(Self(Arc::new(Model::new(&task.scene)?)))
    }
}

/// A scene's cameras, under one episode's light.
#[derive(Resource)]
pub struct Studio {
    model: Arc<Model>,
    look: Look,
    canvas: Canvas,
}

impl Studio {
    pub fn new(model: &Arc<Model>, task: &Task, seed: Seed) -> Self {
        Self { model: model.clone(), look: Look::of_episode(task, seed), canvas: Canvas::new(task.image_px) }
    }

    pub fn light_for(&mut self, task: &Task, seed: Seed) {
        self.look = Look::of_episode(task, seed);
    }

    pub fn draw(&mut self, scene: &Scene, state: &SceneState, pictures: &mut Vec<Picture>) {
        pictures.resize_with(scene.cameras.len(), Picture::default);
        for (index, (camera, picture)) in scene.cameras.values().zip(pictures).enumerate() {
            if let Some(photo) = state.photos.get(index) {
                *picture = Picture::of_photo(photo);
                continue;
            }
            self.canvas.begin(camera.in_world(state), camera.fovy_deg);
            self.model.draw(scene, state, &self.look, &mut self.canvas);
            self.canvas.develop(picture);
        }
    }
}

impl Plugin for CameraPlugin {
    fn build(&self, app: &mut App) {
        let studio = Studio::new(&self.0, app.world().resource::<ActiveTask>(), Seed::default());
        app.insert_resource(studio)
            .insert_resource(Pictures(Vec::new()))
            .add_systems(Reset, choose_look)
            .add_systems(ControlStep, draw.in_set(ControlSystems::Sense));
    }
}

fn choose_look(task: Res<ActiveTask>, start: Res<Start>, mut studio: ResMut<Studio>) {
    studio.light_for(&task, start.seed);
}

fn draw(
    task: Res<ActiveTask>,
    state: Res<SceneState>,
    mut studio: ResMut<Studio>,
    mut pictures: ResMut<Pictures>,
) {
    studio.draw(&task.scene, &state, &mut pictures.0);
}
