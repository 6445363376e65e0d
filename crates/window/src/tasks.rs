//! Loading a task: the first, one from the picker, or the same again after its files were edited.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use bevy::{prelude::*, time::common_conditions::on_real_timer};
use tutelage_core::{
    Result,
    job::Job,
    seed::Stream,
    source::Kind,
    start::Start,
    task::{ActiveTask, Task},
};

use crate::{
    Learning, Library, Mode, Notices, Options, Policies, Review, Tally, Work,
    notices::Subject,
    policies::Named,
    staging::{LiveStaging, Staging},
    view::{Orbit, Preset},
    work,
};

const WATCH_PERIOD: Duration = Duration::from_millis(400);
/// How many of `TASK-window`, `TASK-window-2` and so on are tried.
const MAX_FOLDERS: usize = 1000;

#[derive(Resource)]
pub(crate) struct Tasks {
    /// Names for the picker.
    pub choices: Vec<String>,
    options: Options,
    first_name: String,
    /// The files of the task at work, and when each was last changed.
    watched: Vec<(PathBuf, Option<SystemTime>)>,
    /// Why the edited task did not load. The cure may lie in any file, so it is tried again and again.
    broken: Option<String>,
    loading: Option<(String, Job<Arc<Staging>>)>,
}

/// What the command line asks for, checked before a window opens.
pub(crate) struct First {
    pub staging: Arc<Staging>,
    pub policy: Option<Named>,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, (finish_loading, watch.run_if(on_real_timer(WATCH_PERIOD))).chain());
}

fn stage(name: &str, recipe: &[String]) -> Result<Arc<Staging>> {
    let task = Task::open(name)?.with_settings(recipe)?;
    if task.pour.is_some() {
        // It may have to be downloaded, which no frame should wait for.
        tutelage_language::ENCODER.get()?;
    }
    Staging::new(Arc::new(task))
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|about| about.modified()).ok()
}

impl First {
    pub fn load(options: &Options) -> Result<Self> {
        let staging = stage(&options.task, &options.recipe)?;
        let policy = options.policy.as_ref().map(|name| Named::open(name, &staging.task)).transpose()?;
        Ok(Self { staging, policy })
    }

    pub fn install(self, world: &mut World, options: Options) -> Result<()> {
        let task = &self.staging.task;
        world.resource_mut::<Start>().seed = Stream::Collection.seed(options.first_seed);
        let (mode, out) = (options.mode, options.out.clone());
        let choices = Kind::Task.shipped_names().into_iter().map(String::from).collect();
        let first_name = task.name.clone();
        let tasks = Tasks { choices, options, first_name, watched: Vec::new(), broken: None, loading: None };
        let mut library = out.map_or_else(|| tasks.find_library(task), |out| Library::open(&out, task))?;
        library.header.robot = tasks.options.real.as_ref().map(|real| real.file.name.clone());
        let policies = Policies::new(task, library.folder(), self.policy);
        world.insert_resource(tasks);
        world.insert_resource(library);
        put_to_work(world, self.staging, policies, mode);
        Ok(())
    }
}

impl Tasks {
    pub fn load(&mut self, name: String) {
        let (wanted, recipe) = (name.clone(), self.options.recipe.clone());
        self.loading = Some((name, Job::spawn(move || stage(&wanted, &recipe))));
    }

    /// The first folder for this task that is free, and holds no other version of it.
    fn find_library(&self, task: &Task) -> Result<Library> {
        let base = match &self.options.out {
            Some(out) if task.name == self.first_name => out.components().collect(),
            Some(out) => out.join(&task.name),
            None => Path::new("runs").join(format!("{}-window", task.name)),
        };
        let others = (2..=MAX_FOLDERS).map(|number| PathBuf::from(format!("{}-{number}", base.display())));
        Library::open(&base, task).or_else(|problem| {
            others.filter_map(|folder| Library::open(&folder, task).ok()).next().ok_or(problem)
        })
    }
}

fn watch(mut tasks: ResMut<Tasks>, task: Res<ActiveTask>) {
    let is_edited = tasks.watched.iter().any(|(path, then)| modified(path) != *then);
    // A real robot's topics were chosen for the task as it was.
    if tasks.options.real.is_none() && tasks.loading.is_none() && (is_edited || tasks.broken.is_some()) {
        tasks.watched.iter_mut().for_each(|(path, then)| *then = modified(path));
        tasks.load(task.source.name.clone());
    }
}

fn finish_loading(world: &mut World) {
    let finished = world.resource_mut::<Tasks>().loading.take_if(|(_, job)| job.is_finished());
    let Some((name, job)) = finished else { return };
    let is_reload = name == world.resource::<ActiveTask>().source.name;
    let problem = job
        .wait()
        .and_then(|staging| change_to(world, staging, is_reload))
        .err()
        .map(|error| error.to_string());
    let mut tasks = world.resource_mut::<Tasks>();
    let is_repeat = is_reload && problem == tasks.broken;
    if is_reload || problem.is_none() {
        tasks.broken.clone_from(&problem);
    }
    let mut notices = world.resource_mut::<Notices>();
    match problem {
        Some(problem) if !is_repeat => notices.raise(Subject::Task, problem),
        Some(_) => {}
        None => notices.clear(Subject::Task),
    }
}

fn change_to(world: &mut World, staging: Arc<Staging>, is_reload: bool) -> Result<()> {
    let task = &staging.task;
    let was_at_work = world.resource::<ActiveTask>().definition();
    if was_at_work == task.definition() {
        return Ok(());
    }
    work::wrap_up(world);
    let opened = open_library(world, task);
    if opened.is_err() {
        work::begin(world, work::From::SameStart);
    }
    let folder = world.resource::<Library>().folder().to_owned();
    let moved = if opened? { format!("; episodes go to {}", folder.display()) } else { String::new() };
    world.resource_mut::<Notices>().tell(format_args!("Loaded {}{moved}", task.source.name));

    let before = world.remove_resource::<Policies>().expect("a task is at work");
    let mode = world.resource::<Work>().mode;
    let mut policies =
        Policies::new(task, &folder, is_reload.then_some(before.incoming.unwrap_or(before.current)));
    if is_reload && moved.is_empty() {
        policies.earlier = before.earlier.into_iter().filter(|named| named.fits(task)).collect();
    } else {
        world.insert_resource(Learning::default());
    }
    if !is_reload {
        world.resource_mut::<Orbit>().preset = Some(Preset::Overview);
    }
    let mode = (is_reload || mode == Mode::Record).then_some(mode);
    put_to_work(world, staging, policies, mode);
    Ok(())
}

/// Tells whether the task needed another folder.
fn open_library(world: &mut World, task: &Task) -> Result<bool> {
    if world.resource_mut::<Library>().carry_on_with(task) {
        return Ok(false);
    }
    let tally = world.resource::<Tally>().clone();
    world.resource_mut::<Library>().flush(&tally)?;
    let library = world.resource::<Tasks>().find_library(task)?;
    world.insert_resource(library);
    Ok(true)
}

/// With no policy worth watching, and no `mode` asked for, the person demonstrates.
fn put_to_work(world: &mut World, staging: Arc<Staging>, policies: Policies, mode: Option<Mode>) {
    let task = staging.task.clone();
    let mut tasks = world.resource_mut::<Tasks>();
    let own_files =
        [&task.source, &task.scene.source].into_iter().filter(|source| !source.folder.as_os_str().is_empty());
    tasks.watched =
        own_files.map(|source| (source.name.clone().into(), modified(source.name.as_ref()))).collect();
    if !tasks.choices.contains(&task.source.name) {
        tasks.choices.push(task.source.name.clone());
    }
    let usual = if policies.is_untrained() { Mode::Record } else { Mode::Deploy };
    world.resource_mut::<Work>().mode =
        if task.show.is_some() { Mode::Deploy } else { mode.unwrap_or(usual) };
    world.insert_resource(Review::default());
    world.insert_resource(policies);
    world.insert_resource(ActiveTask(task));
    world.insert_resource(LiveStaging(staging));
    work::begin(world, work::From::SameStart);
}
