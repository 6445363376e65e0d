//! A keys file: what an outside policy is sent, under its own names, and how its reply is read.

use std::{collections::BTreeMap, ops::Range, path::Path, sync::Arc, time::Duration};

use bevy::math::Vec3;
use serde::Deserialize;
use tutelage_camera::{Rig, View};
use tutelage_core::{
    Error, Result,
    action::POSE_GOAL_SIZE,
    observation::{Layout, pose_at},
    source::Source,
    task::Task,
    toml_file::{self, within},
    unknown,
};
use tutelage_openpi::{Array, Message};

/// The tool's orientation as LIBERO's policies take it.
const AXIS_ANGLE: &str = "robot0_eef_axis_angle";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct KeysFile {
    state: BTreeMap<String, Vec<String>>,
    images: BTreeMap<String, Image>,
    prompt: Option<String>,
    prompt_key: Option<String>,
    actions_key: Option<String>,
    absolute: bool,
    execute: Option<usize>,
    timeout_s: Option<f32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Image {
    camera: String,
    px: Option<usize>,
}

enum Part {
    Values(Range<usize>),
    AxisAngle { tool_at: usize },
}

pub struct Keys {
    /// The file's, which tells one mapping from another.
    pub text: String,
    state: Vec<(String, Vec<Part>)>,
    /// One for each of the rig's views.
    images: Vec<String>,
    pub rig: Rig,
    pub sends_objects: bool,
    prompt: Option<String>,
    prompt_key: String,
    actions_key: String,
    pub is_absolute: bool,
    execute: usize,
    pub patience: Duration,
}

impl Keys {
    /// Where the file names nothing to send, everything that `is_wanted` goes under its own name.
    pub fn open(path: Option<&Path>, task: &Arc<Task>, is_wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let source = path.map(Source::read).transpose()?;
        let file = source.as_ref().map(toml_file::parse::<KeysFile>).transpose()?.unwrap_or_default();
        let (name, text) =
            source.map_or((task.name.clone(), String::new()), |source| (source.name, source.text));
        file.resolve(text, task, is_wanted).map_err(|problem| Error::input(name, problem))
    }

    pub fn message(&self, observation: &[f32], pictures: Vec<Vec<u8>>, instruction: &str) -> Message {
        let mut message =
            Message::default().with(&self.prompt_key, self.prompt.as_deref().unwrap_or(instruction));
        for (key, parts) in &self.state {
            let values = parts.iter().flat_map(|part| match part {
                Part::Values(range) => observation[range.clone()].to_vec(),
                Part::AxisAngle { tool_at } => axis_angle(observation, *tool_at).to_array().to_vec(),
            });
            let values: Vec<_> = values.collect();
            message = message.with(key, Array::of_floats(&[values.len()], &values));
        }
        for ((key, view), pixels) in self.images.iter().zip(&self.rig.views).zip(pictures) {
            message = message.with(key, Array::of_bytes(&[view.side_px, view.side_px, 3], pixels));
        }
        message
    }

    /// The steps of a reply that are to be carried out.
    pub fn actions(&self, reply: &Message) -> Result<Vec<Vec<f32>>, String> {
        let size = if self.is_absolute { POSE_GOAL_SIZE } else { self.rig.task.action_space.size() };
        let (key, array) = (&self.actions_key, reply.array(&self.actions_key)?);
        match array.shape[..] {
            [columns] | [(1..), columns] | [1, (1..), columns] if columns == size => {}
            ref shape => {
                return Err(format!(
                    "{key} has the shape {shape:?}, but {} takes rows of {size} values",
                    self.rig.task.name
                ));
            }
        }
        let values = array.floats().map_err(|problem| format!("{key} {problem}"))?;
        Ok(values.chunks(size).take(self.execute).map(Vec::from).collect())
    }
}

/// The angle runs from 0 to a whole turn, so it does not jump when the tool points straight down.
fn axis_angle(observation: &[f32], tool_at: usize) -> Vec3 {
    let rotation = pose_at(observation, tool_at).rotation;
    rotation.xyz().normalize_or_zero() * 2.0 * rotation.w.clamp(-1.0, 1.0).acos()
}

impl KeysFile {
    fn resolve(
        mut self,
        text: String,
        task: &Arc<Task>,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Keys, String> {
        let layout = Layout::of(task);
        let names = || layout.keys.iter().map(|(key, _)| key.as_str());
        if self.state.is_empty() && self.images.is_empty() {
            self.state =
                names().filter(|key| is_wanted(key)).map(|key| (key.into(), vec![key.into()])).collect();
            let cameras = task.scene.cameras.keys();
            self.images = cameras
                .map(|name| (format!("{name}_image"), Image { camera: name.clone(), px: None }))
                .collect();
            self.images.retain(|key, _| is_wanted(key));
        }
        let part = |name: &String| match name.as_str() {
            AXIS_ANGLE => Ok(Part::AxisAngle { tool_at: layout.tool_offset() }),
            name if names().any(|key| key == name) => Ok(Part::Values(layout.range(name))),
            name => Err(unknown("observation", name, names().chain([AXIS_ANGLE]))),
        };
        let state = self
            .state
            .iter()
            .map(|(key, names)| Ok((key.clone(), names.iter().map(part).collect::<Result<_, String>>()?)));
        within("the number of images", self.images.len(), 0, 16)?;
        let views = self.images.values().map(|image| View::parse(task, &image.camera, image.px));
        let rig = views.collect::<Result<_>>().and_then(|views| Rig::new(task, views));
        let (timeout_s, execute) = (self.timeout_s.unwrap_or(30.0), self.execute.unwrap_or(task.horizon));
        within("timeout_s", timeout_s, 0.01, 3600.0)?;
        within("execute", execute, 1, 100_000)?;
        Ok(Keys {
            text,
            state: state.collect::<Result<_, String>>()?,
            sends_objects: self.state.values().flatten().any(|name| name == "object"),
            images: self.images.into_keys().collect(),
            rig: rig.map_err(|error| error.to_string())?,
            prompt: self.prompt,
            prompt_key: self.prompt_key.unwrap_or("prompt".into()),
            actions_key: self.actions_key.unwrap_or("actions".into()),
            is_absolute: self.absolute,
            execute,
            patience: Duration::from_secs_f32(timeout_s),
        })
    }
}
