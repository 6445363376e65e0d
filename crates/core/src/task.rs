//! Task files: a scene, its start ranges, what success is, the expert's stages and a recipe.

use std::{ops::Deref, path::Path, sync::Arc};

use bevy::ecs::prelude::*;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{
    Error, Result,
    action::ActionSpace,
    frame::Frame,
    pouring::Table,
    recipe::{Recipe, TOOL},
    scene::Scene,
    showing::Show,
    source::{Kind, Source},
    stage::{Job, Stages},
    start::{Start, StartRange},
    state::SceneState,
    term::{Term, check_names},
    toml_file::{self, within},
};

pub(crate) const MAX_HORIZON: usize = 100_000;

#[derive(Debug)]
pub struct Task {
    pub name: String,
    pub description: String,
    pub source: Source,
    pub scene: Scene,
    /// The most control steps that an episode may take.
    pub horizon: usize,
    pub action_space: ActionSpace,
    /// The frames whose poses make up the `object` observation.
    pub observed: Vec<Frame>,
    pub start_ranges: Vec<(usize, StartRange)>,
    /// Each is a 0 or 1 at the end of the `object` observation: whether all of these terms hold.
    pub flags: Vec<Vec<String>>,
    pub success: IndexMap<String, Term>,
    /// Terms for stages and flags that are no part of success.
    conditions: IndexMap<String, Term>,
    pub jobs: Vec<Job>,
    /// Makes it a task of picking and pouring on command, which has no jobs.
    pub pour: Option<Table>,
    /// Makes it a scene to talk about, in which there is nothing to do.
    pub show: Option<Show>,
    pub recipe: Recipe,
    /// The side of each sensor camera's square image.
    pub image_px: usize,
    /// Whether each episode draws its own lighting and tints.
    pub randomise_look: bool,
    /// The `env_name` of robomimic files that hold this task.
    pub robosuite_name: Option<String>,
}

/// Everything needed to build a task again. Episodes carry it, so they outlive the files.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Definition {
    pub task: Source,
    pub scene: Source,
}

/// The task of an app.
#[derive(Clone, Resource)]
pub struct ActiveTask(pub Arc<Task>);

impl Deref for ActiveTask {
    type Target = Task;

    fn deref(&self) -> &Task {
        &self.0
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TaskFile {
    #[serde(default)]
    description: String,
    scene: String,
    horizon: usize,
    #[serde(default)]
    action: ActionSpace,
    #[serde(default)]
    observe: Vec<Frame>,
    image_px: Option<usize>,
    #[serde(default)]
    randomise_look: bool,
    robosuite_name: Option<String>,
    #[serde(default)]
    start: IndexMap<String, StartRange>,
    #[serde(default)]
    success: IndexMap<String, Term>,
    #[serde(default)]
    conditions: IndexMap<String, Term>,
    #[serde(default)]
    flags: Vec<Vec<String>>,
    expert: Option<Stages>,
    pour: Option<Table>,
    show: Option<Show>,
    #[serde(default)]
    recipe: Recipe,
}

impl Task {
    /// A shipped task's name, or the path of a task file.
    pub fn open(name: &str) -> Result<Self> {
        Self::parse(Kind::Task.open(name, Path::new(""))?)
    }

    /// As [`Self::open`], for a command that needs something to be done.
    pub fn open_for_work(name: &str) -> Result<Self> {
        let task = Self::open(name)?;
        let problem =
            "is a scene to talk about, with nothing to do; open it with `tutelage chat` or `tutelage window`";
        if task.show.is_some() { Err(Error::input(name, problem)) } else { Ok(task) }
    }

    pub fn parse(source: Source) -> Result<Self> {
        let file: TaskFile = toml_file::parse(&source)?;
        let scene = Kind::Scene.open(&file.scene, &source.folder);
        let scene = scene.map_err(|error| Error::input(&source.name, format_args!("scene: {error}")))?;
        Self::assemble(source, file, scene)
    }

    pub fn from_definition(Definition { task, scene }: &Definition) -> Result<Self> {
        Self::assemble(task.clone(), toml_file::parse(task)?, scene.clone())
    }

    pub fn definition(&self) -> Definition {
        Definition { task: self.source.clone(), scene: self.scene.source.clone() }
    }

    fn assemble(source: Source, file: TaskFile, scene: Source) -> Result<Self> {
        let (name, scene) = (source.name.clone(), Scene::parse(scene)?);
        file.resolve(source, scene).map_err(|problem| Error::input(name, problem))
    }

    /// Applies `--set KEY=VALUE` settings to the recipe.
    pub fn with_settings(mut self, settings: &[String]) -> Result<Self> {
        self.recipe = self.recipe.with_settings(settings)?;
        self.check_relations().map_err(|problem| Error::input("--set", problem))?;
        Ok(self)
    }

    /// A policy may relate only what it can observe, and what never moves.
    fn check_relations(&self) -> Result<(), String> {
        for name in self.recipe.relations.iter().flatten().filter(|name| *name != TOOL) {
            let body = self.scene.frame(name).map_err(|problem| format!("relations: {problem}"))?.body;
            if self.scene.bodies[body].mass_kg.is_some()
                && self.observed.iter().all(|frame| frame.body != body)
            {
                return Err(format!("relations: {name} moves but is not observed; add its body to observe"));
            }
        }
        Ok(())
    }

    /// The name of a body that can move but is not observed, so that no episode holds its pose.
    pub fn unrecorded_body(&self) -> Option<&str> {
        let is_observed = |body| self.observed.iter().any(|frame| frame.body == body);
        let mut bodies = self.scene.bodies.iter().enumerate();
        bodies
            .find(|(i, body)| body.mass_kg.is_some() && !is_observed(*i))
            .map(|(_, body)| body.name.as_str())
    }

    pub fn all_hold(&self, terms: &[String], state: &SceneState) -> bool {
        terms.iter().all(|name| {
            self.success.get(name).unwrap_or_else(|| &self.conditions[name]).holds(&self.scene, state)
        })
    }

    pub fn unmet_terms<'a>(&'a self, state: &'a SceneState) -> impl Iterator<Item = &'a String> {
        self.success.iter().filter(|(_, term)| !term.holds(&self.scene, state)).map(|(name, _)| name)
    }
}

impl TaskFile {
    fn resolve(mut self, source: Source, scene: Scene) -> Result<Task, String> {
        let image_px = self.image_px.unwrap_or(84);
        within("image_px", image_px, 8, 2048)?;
        within("horizon", self.horizon, 1, MAX_HORIZON)?;
        let is_commanded = self.pour.is_some();
        if is_commanded != (self.action == ActionSpace::Joints) {
            return Err("action = \"joints\" and a [pour] table go together; give both or neither".into());
        }
        let is_staged = !is_commanded && self.show.is_none();
        if !is_staged
            && (self.expert.is_some() || !self.observe.is_empty() || is_commanded == self.show.is_some())
        {
            return Err(
                "[pour], [show], and [expert] with observe each make a kind of task; keep one of the three"
                    .into(),
            );
        }
        self.show
            .iter_mut()
            .try_for_each(|show| show.resolve(&scene))
            .map_err(|problem| format!("show: {problem}"))?;
        self.pour
            .iter_mut()
            .try_for_each(|table| table.resolve(&scene))
            .map_err(|problem| format!("pour: {problem}"))?;
        within("the number of success terms", self.success.len(), usize::from(is_staged), 100)?;
        within("the number of frames in observe", self.observe.len(), usize::from(is_staged), 100)?;
        for frame in &mut self.observe {
            scene.resolve(frame).map_err(|problem| format!("observe: {problem}"))?;
        }
        for (name, term) in &mut self.success {
            term.resolve(&scene).map_err(|problem| format!("success.{name}: {problem}"))?;
        }
        for (name, term) in &mut self.conditions {
            let unique = if self.success.contains_key(name) {
                Err("success has a term of this name; rename one".into())
            } else {
                Ok(())
            };
            unique
                .and_then(|()| term.resolve(&scene))
                .map_err(|problem| format!("conditions.{name}: {problem}"))?;
        }
        let terms: Vec<_> = self.success.keys().chain(self.conditions.keys()).collect();
        for flag in &self.flags {
            check_names(flag, &terms).map_err(|problem| format!("flags: {problem}"))?;
        }
        let start_ranges = self.start.into_iter().map(|(name, range)| {
            let body = scene.body_index(&name).and_then(|body| match scene.bodies[body].slide {
                Some(_) => Err(format!("{name} is on runners, so it starts where the scene puts it")),
                None => scene.require_movable(body).map(|()| body),
            });
            let checked = range.check().and(body).map_err(|problem| format!("start.{name}: {problem}"));
            checked.map(|body| (body, range))
        });
        let task = Task {
            name: source.stem(),
            description: self.description,
            horizon: self.horizon,
            action_space: self.action,
            observed: self.observe,
            start_ranges: start_ranges.collect::<Result<_, _>>()?,
            jobs: if is_staged {
                self.expert.unwrap_or_default().into_jobs(&scene, &terms)?
            } else {
                Vec::new()
            },
            show: self.show,
            pour: self.pour,
            success: self.success,
            conditions: self.conditions,
            flags: self.flags,
            recipe: self.recipe,
            image_px,
            randomise_look: self.randomise_look,
            robosuite_name: self.robosuite_name,
            source,
            scene,
        };
        let recipe = task.recipe.check().and_then(|()| task.check_relations());
        recipe.map_err(|problem| format!("recipe: {problem}"))?;
        Start::check_room(&task)?;
        Ok(task)
    }
}
