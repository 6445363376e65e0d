//! Colour pictures for other programs, from the cameras and at the sizes that they ask for.

use std::{collections::BTreeMap, sync::Arc};

use tutelage_core::{
    Error, Result,
    camera::Camera,
    seed::Seed,
    source::Source,
    state::SceneState,
    task::Task,
    toml_file::{self, within},
    unknown,
};

use crate::{Canvas, Look, Model, Picture, picture};

const MAX_SIDE_PX: usize = 2048;

#[derive(Clone)]
pub struct View {
    pub name: String,
    pub side_px: usize,
    camera: Camera,
    /// The camera's place in the scene file, and so among a real robot's photos.
    index: Option<usize>,
}

impl View {
    /// A scene's camera by name, or a new one, written as a line of a scene's `[cameras]` table.
    pub fn parse(task: &Task, text: &str, side_px: Option<usize>) -> Result<Self> {
        let side_px = side_px.unwrap_or(task.image_px);
        within("the picture's size", side_px, 8, MAX_SIDE_PX).map_err(Error::Input)?;
        let cameras = &task.scene.cameras;
        if let Some((index, name, camera)) = cameras.get_full(text.trim()) {
            return Ok(Self { name: name.clone(), side_px, camera: camera.clone(), index: Some(index) });
        }
        if !text.contains('=') {
            let problem = unknown("camera", text, cameras.keys());
            return Err(Error::Input(format!(
                "{problem}, or write a new one: side = {{ at = [0, 1, 1], quat_wxyz = [0, 0, 0.7071, 0.7071], fovy_deg = 45 }}"
            )));
        }
        let source = Source { name: "the camera".into(), text: text.into(), folder: Default::default() };
        let mut defined: BTreeMap<String, Camera> = toml_file::parse(&source)?;
        let only = defined.pop_first().filter(|_| defined.is_empty());
        let (name, camera) = only.ok_or_else(|| Error::input(text, "give one camera at a time"))?;
        camera.check().map_err(|problem| Error::input(&name, problem))?;
        Ok(Self { name, side_px, camera, index: None })
    }

    /// As robomimic names it.
    pub fn key(&self) -> String {
        format!("{}_image", self.name)
    }

    pub fn is_scenes_own(&self) -> bool {
        self.index.is_some()
    }

    pub fn bytes(&self) -> usize {
        3 * self.side_px * self.side_px
    }
}

/// Views of one task's scene.
#[derive(Clone)]
pub struct Rig {
    pub task: Arc<Task>,
    pub views: Vec<View>,
    model: Option<Arc<Model>>,
}

impl Rig {
    pub fn new(task: &Arc<Task>, views: Vec<View>) -> Result<Self> {
        let model = (!views.is_empty()).then(|| Model::new(&task.scene)).transpose()?.map(Arc::new);
        Ok(Self { task: task.clone(), views, model })
    }

    /// Each of `cameras` is as for [`View::parse`].
    pub fn of<'a>(
        task: &Arc<Task>,
        cameras: impl IntoIterator<Item = &'a String>,
        side_px: Option<usize>,
    ) -> Result<Self> {
        let views = cameras.into_iter().map(|camera| View::parse(task, camera, side_px));
        let views: Vec<_> = views.collect::<Result<_>>()?;
        for (index, View { name, .. }) in views.iter().enumerate() {
            if views[..index].iter().any(|earlier| earlier.name == *name) {
                return Err(Error::input(name, "names two cameras; give each once"));
            }
        }
        Self::new(task, views)
    }

    /// Under this episode's light.
    pub fn photographer(&self, seed: Seed) -> Photographer {
        Photographer {
            look: Look::of_episode(&self.task, seed),
            canvases: self.views.iter().map(|view| Canvas::new(view.side_px)).collect(),
            picture: Picture::default(),
            rig: self.clone(),
        }
    }
}

pub struct Photographer {
    pub rig: Rig,
    look: Look,
    canvases: Vec<Canvas>,
    picture: Picture,
}

impl Photographer {
    /// For each view: red, green and blue bytes, top row first.
    pub fn shoot(&mut self, state: &SceneState) -> Vec<Vec<u8>> {
        let Self { rig: Rig { task, views, model }, look, canvases, picture } = self;
        let Some(model) = model else { return Vec::new() };
        let shots = views.iter().zip(canvases).map(|(view, canvas)| {
            if let Some(photo) = view.index.and_then(|index| state.photos.get(index)) {
                *picture = Picture::of_image(&picture::decode(photo), view.side_px);
            } else {
                canvas.begin(view.camera.in_world(state), view.camera.fovy_deg);
                model.draw(&task.scene, state, look, canvas);
                canvas.develop(picture);
            }
            picture.colour.as_flattened().to_vec()
        });
        shots.collect()
    }
}
