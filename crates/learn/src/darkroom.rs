//! The pictures of recorded steps, drawn again when a batch needs them.
//!
//! An episode stores every pose, and drawing is quicker than decoding would be. So no picture is
//! stored or kept, and training's memory does not grow with the pictures' number or size. Only a
//! real robot's episode has photos, which stay compressed until they are needed.

use std::sync::Arc;

use rand::RngExt;
use tutelage_camera::{CameraPlugin, Model, Picture, Studio};
use tutelage_core::{
    Error, Result,
    episode::Episode,
    observation::Layout,
    seed::{Rng, Seed},
    start::Start,
    state::SceneState,
    task::Task,
};

pub struct Darkroom<'a> {
    task: &'a Task,
    layout: Layout,
    model: Arc<Model>,
    pub episodes: &'a [&'a Episode],
    /// The steps in each episode and all before it.
    ends: Vec<usize>,
}

/// One thread's place in the darkroom.
pub struct Bench<'a> {
    darkroom: &'a Darkroom<'a>,
    studio: Studio,
    state: SceneState,
    pictures: Vec<Picture>,
}

/// The scene's cameras, if the task's episodes hold all that they show.
pub fn cameras_for(task: &Task) -> Result<Arc<Model>> {
    if let Some(body) = task.unrecorded_body() {
        let problem = format!(
            "{body} can move but is not recorded, so its pictures cannot be drawn again; add it to observe"
        );
        return Err(Error::input(&task.source.name, problem));
    }
    Ok(CameraPlugin::new(task)?.0)
}

impl<'a> Darkroom<'a> {
    pub fn new(task: &'a Task, episodes: &'a [&'a Episode]) -> Result<Self> {
        let ends = episodes.iter().scan(0, |steps, episode| {
            *steps += episode.steps();
            Some(*steps)
        });
        Ok(Self { task, layout: Layout::of(task), model: cameras_for(task)?, episodes, ends: ends.collect() })
    }

    pub fn bench(&self) -> Bench<'_> {
        Bench {
            darkroom: self,
            studio: Studio::new(&self.model, self.task, Seed::default()),
            state: Start::draw(self.task, Seed::default()).posed(self.task),
            pictures: Vec::new(),
        }
    }

    /// Each step is as likely as any other.
    pub fn any_step(&self, rng: &mut Rng) -> (&'a Episode, usize) {
        let index = rng.random_range(0..self.ends[self.ends.len() - 1]);
        let episode = self.ends.partition_point(|&end| end <= index);
        (self.episodes[episode], self.ends[episode] - 1 - index)
    }
}

impl Bench<'_> {
    pub fn draw(&mut self, episode: &Episode, step: usize) -> &[Picture] {
        let (Darkroom { task, layout, .. }, observation) = (self.darkroom, episode.observation(step));
        self.state.recall(task, layout, observation);
        self.state.photos = episode.photos.get(step).cloned().unwrap_or_default();
        self.studio.light_for(task, episode.seed);
        self.studio.draw(&task.scene, &self.state, &mut self.pictures);
        &self.pictures
    }
}
