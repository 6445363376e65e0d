//! A checkpoint at work for another program, which hands it observations by name.

use std::sync::Arc;

use image::RgbImage;
use tutelage_camera::Picture;
use tutelage_core::{
    Result,
    action::Action,
    observation::{Layout, Observation},
    seed::Seed,
    task::Task,
};
use tutelage_learn::{
    Acting, Checkpoint, Model,
    pour::{Movement, PourPolicy, Proprioception},
};

use crate::{driver::Driver, pour};

const MAX_PROMPT_BYTES: usize = 2000;

pub struct Player {
    pub task: String,
    pub layout: Layout,
    /// Empty for a policy that does not see.
    pub image_keys: Vec<String>,
    pub image_px: usize,
    policy: Checkpoint,
    mind: Mind,
}

enum Mind {
    Sirius(Box<Acting>),
    Language {
        policy: Arc<PourPolicy>,
        heard: Option<String>,
        reply: String,
        movement: Option<Box<Movement>>,
    },
}

impl Mind {
    fn new(policy: &Checkpoint, seed: Seed) -> Self {
        match policy {
            Checkpoint::Sirius(policy) => Self::Sirius(Box::new(Acting::new(policy.clone(), seed))),
            Checkpoint::Language(policy) => {
                Self::Language { policy: policy.clone(), heard: None, reply: String::new(), movement: None }
            }
        }
    }
}

impl Player {
    /// `policy` must fit `task`.
    pub fn new(policy: Checkpoint, task: &Task) -> Result<Self> {
        Driver::ready(policy.clone(), task)?;
        let cameras = match policy.model().map(Model::sees) {
            Some(sees) => usize::from(sees) * task.scene.cameras.len(),
            None => 1,
        };
        Ok(Self {
            task: task.name.clone(),
            layout: Layout::of(task),
            image_keys: task.scene.cameras.keys().take(cameras).map(|name| format!("{name}_image")).collect(),
            image_px: task.image_px,
            mind: Mind::new(&policy, Seed::default()),
            policy,
        })
    }

    /// The same policy, at the start of an episode.
    pub fn afresh(&self, seed: Seed) -> Self {
        Self {
            task: self.task.clone(),
            layout: self.layout.clone(),
            image_keys: self.image_keys.clone(),
            image_px: self.image_px,
            policy: self.policy.clone(),
            mind: Mind::new(&self.policy, seed),
        }
    }

    pub fn takes_commands(&self) -> bool {
        matches!(self.mind, Mind::Language { .. })
    }

    /// A policy that sees is not told where the objects are.
    pub fn state_keys(&self) -> impl Iterator<Item = (&str, usize)> {
        let keys = self.layout.keys.iter().map(|(key, size)| (key.as_str(), *size));
        keys.filter(|(key, _)| *key != "object" || self.image_keys.is_empty())
    }

    /// What it said to the latest command.
    pub fn reply(&self) -> Option<&str> {
        if let Mind::Language { reply, .. } = &self.mind { Some(reply) } else { None }
    }

    /// A changed `prompt` is a new command, which is taken up once the last is done.
    pub fn act(
        &mut self,
        values: impl Fn(&str) -> Result<Vec<f32>, String>,
        image: impl Fn(&str) -> Result<RgbImage, String>,
        prompt: Option<&str>,
        was_overruled: bool,
    ) -> Result<Action, String> {
        let mut observation = Observation(vec![0.0; self.layout.size()]);
        for (key, size) in self.state_keys() {
            let given = values(key)?;
            if given.len() != size || !given.iter().all(|value| value.abs() < 1e6) {
                return Err(format!(
                    "{key} must be {size} finite numbers for {}, not {:.80}",
                    self.task,
                    format!("{given:?}")
                ));
            }
            observation.0[self.layout.range(key)].copy_from_slice(&given);
        }
        let pictures = self.image_keys.iter().map(|key| match image(key)? {
            image if image.width() == image.height() && image.width() > 0 => {
                Ok(Picture::of_image(&image, self.image_px))
            }
            image => {
                Err(format!("{key} is {} by {} pixels; crop it to a square", image.width(), image.height()))
            }
        });
        let pictures: Vec<_> = pictures.collect::<Result<_, String>>()?;
        match &mut self.mind {
            Mind::Sirius(acting) => {
                if was_overruled {
                    acting.let_go();
                }
                Ok(acting.act(&observation, &pictures))
            }
            Mind::Language { policy, heard, reply, movement } => {
                let prompt = prompt.filter(|prompt| prompt.len() <= MAX_PROMPT_BYTES);
                let prompt = prompt.ok_or(format!(
                    "this policy needs a command as its prompt, of up to {MAX_PROMPT_BYTES} bytes"
                ))?;
                if movement.is_none() && heard.as_deref() != Some(prompt) {
                    *heard = Some(prompt.into());
                    (*reply, *movement) = pour::obey(policy, prompt, &pictures[0].colour, &observation);
                }
                let felt = Proprioception::of(&observation.0, &self.layout);
                let action = movement.as_mut().and_then(|movement| movement.act(felt, was_overruled));
                movement.take_if(|_| action.is_none());
                Ok(action.unwrap_or(self.layout.action.hold()))
            }
        }
    }
}
