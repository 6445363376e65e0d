//! What robomimic's and LeRobot's formats share: pictures going out, and episodes coming in.

use std::{io::Cursor, path::Path};

use image::{ImageFormat, RgbImage, imageops};
use serde::{Deserialize, Serialize};
use tutelage_core::{
    Error, Result,
    episode::{Control, Episode, Outcome},
    observation::Layout,
    seal,
    seed::Stream,
    state::Photo,
    task::Task,
};

use crate::{
    Header, Recording,
    recording::{FORMAT, StoredHeader},
};

/// One camera's pictures of one episode.
pub struct Film {
    pub camera: String,
    pub side_px: usize,
    /// Red, green and blue bytes, a picture for each step.
    pub frames: Vec<Vec<u8>>,
}

/// A dataset in the making. It holds little more than one episode in memory.
pub trait Export {
    fn add(&mut self, recording: &Recording, films: Vec<Film>) -> Result<()>;
    fn finish(self: Box<Self>) -> Result<()>;
}

/// What an export keeps beside an episode's steps, so that an import gives the same episode.
#[derive(Deserialize, Serialize)]
pub(crate) struct Provenance {
    format: u32,
    steps: usize,
    pub has_photos: bool,
    episode: StoredHeader,
}

impl Provenance {
    pub fn encode(recording: &Recording) -> String {
        let (steps, has_photos) = (recording.episode.steps(), !recording.episode.photos.is_empty());
        let own = Self { format: FORMAT, steps, has_photos, episode: StoredHeader::of(recording) };
        serde_json::to_string(&own).expect("it is plain data")
    }

    pub fn parse(json: &str) -> Result<Self, String> {
        seal::parse_header(json, FORMAT)
    }

    pub fn task(&self) -> Result<Task, String> {
        Task::from_definition(&self.episode.header.definition).map_err(|error| error.to_string())
    }
}

/// An episode's steps as a dataset has them, in Tutelage's layout.
pub(crate) struct Steps {
    pub observations: Vec<f32>,
    pub actions: Vec<f32>,
    pub control: Vec<Control>,
    /// For each of the scene's cameras.
    pub photos: Vec<Vec<Photo>>,
    pub succeeded: bool,
}

/// The task that episodes are imported for.
pub(crate) struct Destination {
    pub task: Task,
    header: Header,
}

impl Destination {
    /// `origin` stands as the robot of episodes that Tutelage did not record.
    pub fn new(task: Task, controller: &str, origin: &str) -> Self {
        Self { header: Header { robot: Some(origin.into()), ..Header::new(&task, controller, 0) }, task }
    }

    pub fn layout(&self) -> &Layout {
        &self.header.layout
    }

    pub fn receive(
        &self,
        number: u64,
        provenance: Option<Provenance>,
        steps: Steps,
    ) -> Result<Recording, String> {
        let Steps { observations, actions, control, photos, succeeded } = steps;
        let count = control.len();
        let Recording { header, episode } = match provenance {
            Some(own) if own.steps != count => {
                return Err(format!("has {count} steps, but was exported with {}", own.steps));
            }
            Some(own) => own.episode.into_recording(),
            None => {
                let outcome = Some(if succeeded { Outcome::Success } else { Outcome::Timeout });
                let episode =
                    Episode { seed: Stream::Collection.seed(number), outcome, ..Episode::default() };
                Recording { header: self.header.clone(), episode }
            }
        };
        header.check_matches(&self.header)?;
        let layout = self.layout();
        // A real robot that is not told where the objects are records them as not a number.
        let may_be_unknown = |at: usize| {
            !photos.is_empty() && !layout.objects.is_empty() && layout.range("object").contains(&at)
        };
        let mut values = observations.iter().enumerate();
        if let Some((at, _)) =
            values.find(|(at, value)| !value.is_finite() && !may_be_unknown(at % layout.size()))
        {
            return Err(format!("an observation is not a finite number at step {}", at / layout.size()));
        }
        if let Some(at) = actions.iter().position(|value| !(-1.5..=1.5).contains(value)) {
            return Err(format!(
                "step {} has the action value {}; Tutelage takes offsets from -1 to 1",
                at / layout.action.size(),
                actions[at]
            ));
        }
        let actions = actions.into_iter().map(|value| value.clamp(-1.0, 1.0)).collect();
        let photos = (0..count)
            .filter(|_| !photos.is_empty())
            .map(|step| photos.iter().map(|film| film[step].clone()).collect())
            .collect();
        Ok(Recording { header, episode: Episode { observations, actions, control, photos, ..episode } })
    }

    pub fn photo(&self, image: &RgbImage) -> Photo {
        let side = self.task.image_px as u32;
        let scaled = (image.dimensions() != (side, side))
            .then(|| imageops::resize(image, side, side, imageops::Triangle));
        png(scaled.as_ref().unwrap_or(image)).into()
    }
}

pub(crate) fn png(image: &RgbImage) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, ImageFormat::Png).expect("writing to memory succeeds");
    bytes.into_inner()
}

/// Keeps a full disk's cure, which a library's own error would lose.
pub(crate) fn write_failed(path: &Path, error: impl std::error::Error + 'static) -> Error {
    let mut causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    let kind = causes.find_map(|cause| cause.downcast_ref::<std::io::Error>()).map(std::io::Error::kind);
    Error::writing(path, std::io::Error::new(kind.unwrap_or(std::io::ErrorKind::Other), error.to_string()))
}
