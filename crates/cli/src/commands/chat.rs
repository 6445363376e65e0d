use std::{path::PathBuf, sync::Arc};

use clap::Args;
use serde_json::json;
use tutelage_camera::Look;
use tutelage_core::{Error, Result, files, seed::Stream, start::Start, task::Task};
use tutelage_dialogue::{Chat, Kind, Reply, Sight, photo};
use tutelage_rounds::{
    pour::tell::{Listener, set_table},
    progress::{self, note},
    sights::Eye,
};

use super::{Dialogue, FirstSeed, tell};
use crate::{output::Output, prompt::converse};

#[derive(Args)]
pub struct Arguments {
    /// Each message, in quotes; with none, they are read line by line
    #[arg(value_name = "TEXT")]
    messages: Vec<String>,
    /// Talk about this JPEG, PNG or WebP picture, and not a scene
    #[arg(long, value_name = "FILE", conflicts_with_all = ["task", "seed", "objects"])]
    image: Option<PathBuf>,
    /// bottles, pour, or a task file with a [show] or a [pour] table
    #[arg(long, default_value = "bottles")]
    task: String,
    #[command(flatten)]
    first: FirstSeed,
    /// What stands on the table in a pouring scene [default: the seed's own]
    #[arg(long, value_name = "LIST")]
    objects: Option<String>,
    /// In a pouring scene: pretrained, or a checkpoint
    #[arg(long, default_value = "pretrained")]
    policy: String,
    /// Save what the robot sees as a new PNG file
    #[arg(long, value_name = "FILE")]
    picture: Option<PathBuf>,
    #[command(flatten)]
    dialogue: Dialogue,
}

enum Partner {
    Looking(Box<Chat>, Arc<Sight>),
    Pouring(Box<Listener>),
}

impl Partner {
    fn chat(&mut self) -> &mut Chat {
        match self {
            Self::Looking(chat, _) => chat,
            Self::Pouring(listener) => &mut listener.chat,
        }
    }

    fn sight(&mut self) -> Arc<Sight> {
        match self {
            Self::Looking(_, sight) => sight.clone(),
            Self::Pouring(listener) => listener.sight(),
        }
    }

    fn say(&mut self, text: &str) -> Result<Reply> {
        match self {
            Self::Looking(chat, sight) => chat.say(text, sight, None),
            Self::Pouring(listener) => {
                listener.tell(text).map(|told| Reply { text: tell::answer(&told), ..told.heard })
            }
        }
    }
}

impl Arguments {
    fn partner(&self) -> Result<Partner> {
        let (settings, seed) = (self.dialogue.settings()?, Stream::Evaluation.seed(self.first.seed));
        let task = Arc::new(Task::open(&self.task)?);
        let sight = if let Some(path) = &self.image {
            Arc::new(Sight::of(photo::read(path)?))
        } else if task.pour.is_some() || self.objects.is_some() {
            let table = set_table(&task, seed, self.objects.as_deref())?;
            return Ok(Partner::Pouring(
                Listener::new(&task, &self.policy, table, Chat::open(&settings)?, None)?.into(),
            ));
        } else if task.show.is_some() {
            Eye::new(&task)?.sight(
                &Start::draw(&task, seed).posed(&task),
                &Look::of_episode(&task, seed),
                None,
            )
        } else {
            return Err(Error::input(
                &self.task,
                "has nothing to talk about; choose bottles or pour, or give --image",
            ));
        };
        Ok(Partner::Looking(Chat::open(&settings)?.into(), sight))
    }

    pub fn execute(self, json: bool) -> Result<Output> {
        self.picture.as_deref().map_or(Ok(()), files::require_new)?;
        let mut partner = self.partner()?;
        let sight = partner.sight();
        if let Some(path) = &self.picture {
            files::create(path, &photo::png(&sight.picture))?;
        }
        let bar = progress::bar("embedding events", 0);
        partner.chat().prepare(|done, total| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        })?;
        drop(bar);

        let mut turns = Vec::new();
        converse(&self.messages, &format!("I see {}.", sight.summary()), !json, |text| {
            let started = std::time::Instant::now();
            let reply = partner.say(text)?;
            turns
                .push(json!({ "message": text, "reply": reply, "seconds": started.elapsed().as_secs_f64() }));
            match partner.chat().finished_update() {
                Some(Ok(tuning)) => note(tuning),
                Some(Err(problem)) => note(format_args!("The model update failed: {problem}")),
                None => {}
            }
            Ok(match (&reply.recalled, reply.kind) {
                (Some(event), Kind::Recalled) => format!("{} (from event {})", reply.text, event.id),
                (Some(event), _) => format!(
                    "{} (going by event {}: {} {})",
                    reply.text, event.id, event.question, event.answer
                ),
                _ => reply.text,
            })
        })?;
        if partner.chat().is_updating() {
            note(
                "A model update is unfinished. It starts again with the next chat, or `tutelage memory update` runs it now.",
            );
        }
        Output::new(json!({ "turns": turns }), Vec::new())
    }
}
