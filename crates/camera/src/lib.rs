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
    start::Start,
    state::SceneState,
    step::{ControlStep, ControlSystems, Reset},
    task::{ActiveTask, Task},
};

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

#[derive(Resource)]
struct Studio {
    model: Arc<Model>,
    look: Look,
    canvas: Canvas,
}

impl Plugin for CameraPlugin {
    fn build(&self, app: &mut App) {
        let task = app.world().resource::<ActiveTask>().clone();
        let canvas = Canvas::new(task.image_px);
        app.insert_resource(Studio { model: self.0.clone(), look: Look::plain(&task.scene), canvas })
            .insert_resource(Pictures(vec![Picture::default(); task.scene.cameras.len()]))
            .add_systems(Reset, choose_look)
            .add_systems(ControlStep, draw.in_set(ControlSystems::Sense));
    }
}

fn choose_look(task: Res<ActiveTask>, start: Res<Start>, mut studio: ResMut<Studio>) {
    studio.look = Look::of_episode(&task, start.seed);
}

fn draw(
    task: Res<ActiveTask>,
    state: Res<SceneState>,
    studio: ResMut<Studio>,
    mut pictures: ResMut<Pictures>,
) {
    let Studio { model, look, canvas } = studio.into_inner();
    for (camera, picture) in task.scene.cameras.values().zip(&mut pictures.0) {
        canvas.begin(camera.in_world(&state), camera.fovy_deg);
        model.draw(&task.scene, &state, look, canvas);
        canvas.develop(picture);
    }
}
