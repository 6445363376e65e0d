//! Which policy is at work, which others there are, and the way back to the last one.

use std::path::{Path, PathBuf};

use bevy::prelude::*;
use tutelage_core::{
    Result, files,
    seed::Stream,
    task::{ActiveTask, Task},
};
use tutelage_learn::Checkpoint;
use tutelage_rounds::{
    driver::{Driver, SHIPPED, open_policy},
    outside,
};
use tutelage_sim::CONTROLLER;

use crate::{Mode, Notices, Work, chatting::has_dialogue, notices::Subject, work};

pub(crate) const PRETRAINED: &str = "pretrained";
/// Random weights, to teach a task from nothing.
const UNTRAINED: &str = "untrained";
const CHECKPOINTS: &str = "checkpoints";

#[derive(Clone)]
pub(crate) struct Named {
    pub name: String,
    pub driver: Driver,
}

#[derive(Resource)]
pub struct Policies {
    pub(crate) current: Named,
    /// Newly trained, and waiting for the episode to end.
    pub(crate) incoming: Option<Named>,
    pub(crate) earlier: Vec<Named>,
    /// Names for the picker.
    pub(crate) choices: Vec<String>,
}

impl Named {
    pub(crate) fn open(name: &str, task: &Task) -> Result<Self> {
        let driver = if name.eq_ignore_ascii_case(UNTRAINED) && !has_dialogue(task) {
            Driver::Learned(untrained(task))
        } else {
            Driver::open(name, task)?
        };
        Ok(Self { name: name.into(), driver })
    }

    pub(crate) fn fits(&self, task: &Task) -> bool {
        match &self.driver {
            Driver::Learned(policy) => policy.check_fits(task, CONTROLLER).is_ok(),
            Driver::Outside(server) => server.fits(task),
            Driver::Expert | Driver::Random => true,
        }
    }
}

pub(crate) fn untrained(task: &Task) -> Checkpoint {
    tutelage_rounds::train::untrained(task, default(), Stream::Training.seed(0))
}

/// A checkpoint is known by its file's name.
pub(crate) fn label(name: &str) -> String {
    if outside::is_address(name) {
        return name.split('#').take(1).collect();
    }
    Path::new(name).file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The first unused of `window-1`, `window-2` and so on, with its number.
pub(crate) fn next_checkpoint(folder: &Path) -> (u64, PathBuf) {
    let mut paths =
        (1..).map(|number| (number, folder.join(CHECKPOINTS).join(format!("window-{number}.safetensors"))));
    paths.find(|(_, path)| !path.exists()).expect("a folder holds fewer files than there are numbers")
}

/// Oldest first.
fn checkpoints(folder: &Path) -> Vec<String> {
    let entries =
        [folder.into(), folder.join(CHECKPOINTS)].into_iter().flat_map(|folder| folder.read_dir()).flatten();
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| files::has_extension(path, "safetensors"));
    paths.sort_by_cached_key(|path| (path.metadata().and_then(|about| about.modified()).ok(), path.clone()));
    paths.iter().map(|path| path.display().to_string()).collect()
}

impl Policies {
    /// Starts with `wanted` if it fits, or else the pretrained policy, or else an untrained one or the expert.
    pub(crate) fn new(task: &Task, folder: &Path, wanted: Option<Named>) -> Self {
        let pretrained = open_policy(PRETRAINED, task)
            .ok()
            .map(|policy| Named { name: PRETRAINED.into(), driver: Driver::Learned(policy) });
        // A policy that takes commands needs more training than the window gives.
        let fallback = if has_dialogue(task) { "expert" } else { UNTRAINED };
        let others = [UNTRAINED, "expert", "random"].into_iter().skip_while(|name| *name != fallback);
        let built_in = SHIPPED
            .iter()
            .map(|(name, _)| *name)
            .filter(|name| open_policy(name, task).is_ok())
            .chain(others);
        let choices = built_in.map(String::from).chain(checkpoints(folder)).collect();
        let current = wanted.filter(|wanted| wanted.fits(task)).or(pretrained);
        let current = current.unwrap_or_else(|| Named::open(fallback, task).expect("it is built in"));
        let mut policies = Self { current: current.clone(), incoming: None, earlier: Vec::new(), choices };
        policies.list(&current.name);
        policies
    }

    pub fn name(&self) -> &str {
        &self.current.name
    }

    pub(crate) fn is_untrained(&self) -> bool {
        self.name().eq_ignore_ascii_case(UNTRAINED)
    }

    pub(crate) fn list(&mut self, name: &str) {
        if !self.choices.iter().any(|choice| choice == name) {
            self.choices.push(name.into());
        }
    }

    pub(crate) fn for_next_episode(&mut self) -> Driver {
        if let Some(incoming) = self.incoming.take() {
            self.earlier.push(std::mem::replace(&mut self.current, incoming));
        }
        self.current.driver.clone()
    }
}

pub(crate) fn choose(world: &mut World, name: &str) {
    let opened = Named::open(name, world.resource::<ActiveTask>());
    if let Some(named) = world.resource_mut::<Notices>().check(Subject::Policy, opened) {
        let mut policies = world.resource_mut::<Policies>();
        policies.list(name);
        policies.incoming = Some(named);
        put_to_work(world);
    }
}

pub(crate) fn go_back(world: &mut World) {
    let policies = world.resource_mut::<Policies>().into_inner();
    if policies.incoming.take().is_none()
        && let Some(earlier) = policies.earlier.pop()
    {
        policies.current = earlier;
        put_to_work(world);
    }
}

/// One episode has one policy, so a deployed episode starts again. A demonstration goes on.
fn put_to_work(world: &mut World) {
    if world.resource::<Work>().mode == Mode::Deploy {
        work::wrap_up(world);
        work::begin(world, work::From::SameStart);
    } else {
        world.resource_mut::<Policies>().for_next_episode();
    }
}
