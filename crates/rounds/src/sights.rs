//! What the robot has to talk about: a scene's first camera, and the subjects found in its picture.

use std::sync::Arc;

use image::RgbImage;
use tutelage_camera::{Canvas, Look, Model, Picture};
use tutelage_core::{Result, state::SceneState, task::Task};
use tutelage_dialogue::{Bounds, Sight};
use tutelage_learn::pour::{Candidate, PourPolicy};

/// How far a box reaches from the middle of a cup, a small bowl and a large one.
const REACHES_M: [f32; 3] = [0.06, 0.09, 0.12];

/// A scene's first camera, which draws only when asked.
pub struct Eye {
    pub task: Arc<Task>,
    model: Model,
    canvas: Canvas,
    picture: Picture,
}

impl Eye {
    /// For a task with a `[pour]` or a `[show]` table.
    pub fn new(task: &Arc<Task>) -> Result<Self> {
        let (model, canvas) = (Model::new(&task.scene)?, Canvas::new(task.image_px));
        Ok(Self { task: task.clone(), model, canvas, picture: Picture::default() })
    }

    /// The one that is kept, or a new one in its place if that was for another task.
    pub fn kept_for<'a>(kept: &'a mut Option<Self>, task: &Arc<Task>) -> Result<&'a mut Self> {
        let suited = kept.take().filter(|eye| Arc::ptr_eq(&eye.task, task));
        Ok(kept.insert(suited.map_or_else(|| Self::new(task), Ok)?))
    }

    pub fn picture(&mut self, state: &SceneState, look: &Look) -> &Picture {
        if let Some(photo) = state.photos.first() {
            self.picture = Picture::of_photo(photo);
            return &self.picture;
        }
        let scene = &self.task.scene;
        self.canvas.begin(scene.cameras[0].in_world(state), scene.cameras[0].fovy_deg);
        self.model.draw(scene, state, look, &mut self.canvas);
        self.canvas.develop(&mut self.picture);
        &self.picture
    }

    /// The subjects come from the colour pixels alone, through a pouring policy's detector if there is one.
    pub fn sight(&mut self, state: &SceneState, look: &Look, policy: Option<&PourPolicy>) -> Arc<Sight> {
        let Picture { side_px, colour, .. } = self.picture(state, look);
        let picture = RgbImage::from_raw(*side_px as u32, *side_px as u32, colour.concat())
            .expect("a picture is square");
        let Some(policy) = policy else { return Arc::new(Sight::of(picture)) };
        let boxed = |Candidate { place_m, appearance }| {
            let object = appearance.likeliest();
            let reach_m = REACHES_M[usize::from(!object.is_cup()) + usize::from(appearance.large > 0.5)];
            let [a, b] = [-reach_m, reach_m].map(|offset| policy.share_of_picture(place_m + offset));
            let ([left, top], [right, bottom]) = (a.min(b).into(), a.max(b).into());
            (object, Bounds { left, top, right, bottom })
        };
        Arc::new(Sight::of_objects(picture, policy.detect(colour).into_iter().map(boxed)))
    }
}
