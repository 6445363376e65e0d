//! The folder that episodes are saved in, and a short entry for each.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use bevy::prelude::*;
use tutelage_core::{
    Error, Result,
    episode::{Episode, Outcome},
    job::Job,
    task::Task,
};
use tutelage_memory::{
    Header, Recording, Store,
    classes::{Class, classify},
    episode_paths,
};
use tutelage_rounds::collect::{Totals, open_to_add};
use tutelage_sim::CONTROLLER;

use crate::{Learning, Notices, Tally, notices::Subject, work};

pub struct Entry {
    pub path: PathBuf,
    pub number: u64,
    pub outcome: Option<Outcome>,
    pub totals: Totals,
    pub classes: Runs,
}

/// Stretches of one class, with their lengths in steps.
pub type Runs = Vec<(Class, usize)>;

pub(crate) fn runs(episode: &Episode, pre_intervention_steps: usize) -> Runs {
    let classes = classify(episode, pre_intervention_steps);
    classes.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect()
}

#[derive(Resource)]
pub struct Library {
    store: Arc<Store>,
    pub(crate) header: Header,
    pre_intervention_steps: usize,
    /// Those that are on disk, oldest first.
    pub entries: Vec<Entry>,
    /// Of the episodes that were added here, saved yet or not.
    added_numbers: BTreeSet<u64>,
    /// The entries that were there before, and what is wrong with any that could not be read.
    listing: Option<Job<(Vec<Entry>, Vec<String>)>>,
    saving: Vec<(Arc<Recording>, Job<()>)>,
    unsaved: Vec<Arc<Recording>>,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, (list_earlier, note_saved))
        .add_systems(Last, close.after(bevy::window::ExitSystems).run_if(on_message::<AppExit>));
}

/// Whether the folder is empty or holds episodes of this very task, and if not, why.
pub(crate) fn check_suits(folder: &Path, task: &Task) -> Result<()> {
    let paths = if folder.is_dir() { episode_paths(folder)? } else { Vec::new() };
    let Some(sample) = paths.iter().find_map(|path| Recording::read(path).ok()) else { return Ok(()) };
    let matches = sample.header.check_matches(&Header::new(task, CONTROLLER, 0));
    matches.map_err(|problem| Error::input(folder.display(), problem))
}

impl Entry {
    fn new(path: PathBuf, episode: &Episode, pre_intervention_steps: usize) -> Self {
        let (totals, classes) = (Totals::of([episode]), runs(episode, pre_intervention_steps));
        Self { path, number: episode.seed.number, outcome: episode.outcome, totals, classes }
    }
}

impl Library {
    pub(crate) fn open(folder: &Path, task: &Task) -> Result<Self> {
        check_suits(folder, task)?;
        let store = Arc::new(open_to_add(folder)?);
        let (paths, pre_intervention_steps) = (episode_paths(folder)?, task.recipe.pre_intervention_steps);
        let listing = Job::spawn(move || {
            let (mut entries, mut problems) = (Vec::new(), Vec::new());
            for path in paths {
                match Recording::read(&path) {
                    Ok(recording) => {
                        entries.push(Entry::new(path, &recording.episode, pre_intervention_steps))
                    }
                    Err(problem) => problems.push(problem.to_string()),
                }
            }
            Ok((entries, problems))
        });
        Ok(Self {
            store,
            header: header(task),
            pre_intervention_steps,
            entries: Vec::new(),
            added_numbers: BTreeSet::new(),
            listing: Some(listing),
            saving: Vec::new(),
            unsaved: Vec::new(),
        })
    }

    /// Carries on in the same folder with an edited task, if its episodes can still be mixed.
    pub(crate) fn carry_on_with(&mut self, task: &Task) -> bool {
        let header = header(task);
        let is_unused = !self.is_busy() && self.entries.is_empty() && self.unsaved.is_empty();
        let suits =
            header.task == self.header.task && is_unused || self.header.check_matches(&header).is_ok();
        if suits {
            self.header = header;
        }
        suits
    }

    pub fn folder(&self) -> &Path {
        self.store.folder()
    }

    /// Holding it keeps other programs out of the folder.
    pub(crate) fn store(&self) -> Arc<Store> {
        self.store.clone()
    }

    pub fn is_busy(&self) -> bool {
        self.listing.is_some() || !self.saving.is_empty()
    }

    pub(crate) fn free_number(&self, least: u64) -> u64 {
        let is_free =
            |number: &u64| !self.added_numbers.contains(number) && !self.store.path_for(*number).exists();
        (least..).find(is_free).expect("a folder holds fewer episodes than there are numbers")
    }

    /// Also tries again with any that could not be saved before.
    pub(crate) fn add(&mut self, episode: Episode) {
        self.added_numbers.insert(episode.seed.number);
        self.unsaved.push(Arc::new(Recording { header: self.header.clone(), episode }));
        self.save_unsaved();
    }

    fn save_unsaved(&mut self) {
        for recording in self.unsaved.drain(..) {
            let (store, saved) = (self.store.clone(), recording.clone());
            self.saving.push((recording, Job::spawn(move || store.add(&saved))));
        }
    }

    /// Waits for one write, and keeps the episode for another try if it failed.
    fn settle(&mut self, tally: &Tally) -> Result<&Entry> {
        let (recording, job) = self.saving.remove(0);
        job.wait().inspect_err(|_| self.unsaved.push(recording.clone()))?;
        let episode = &recording.episode;
        tally.count_saved(self.folder(), episode);
        self.entries.push(Entry::new(
            self.store.path_for(episode.seed.number),
            episode,
            self.pre_intervention_steps,
        ));
        Ok(&self.entries[self.entries.len() - 1])
    }

    /// Returns once every episode is on disk, or has failed again.
    pub(crate) fn flush(&mut self, tally: &Tally) -> Result<()> {
        self.save_unsaved();
        (0..self.saving.len()).map(|_| self.settle(tally).map(drop)).fold(Ok(()), Result::and)
    }
}

fn header(task: &Task) -> Header {
    Header { by_person: true, ..Header::new(task, CONTROLLER, 0) }
}

fn list_earlier(mut library: ResMut<Library>, mut notices: ResMut<Notices>) {
    let listed =
        Job::collect(&mut library.listing).and_then(|listed| notices.check(Subject::Episodes, listed));
    let Some((entries, problems)) = listed else { return };
    library.entries.splice(..0, entries);
    if let Some(first) = problems.first() {
        let cure = "`tutelage inspect` lists them; restore them or move them out of the folder";
        notices.raise(Subject::Episodes, format_args!("{first}\n{} in all. {cure}", problems.len()));
    }
}

fn note_saved(
    mut library: ResMut<Library>,
    mut notices: ResMut<Notices>,
    mut learning: ResMut<Learning>,
    tally: Res<Tally>,
) {
    while library.saving.first().is_some_and(|(_, job)| job.is_finished()) {
        match library.settle(&tally) {
            Ok(Entry { totals, .. }) => {
                learning.has_new_lessons |= totals.demonstration_steps + totals.intervention_steps > 0;
                if library.unsaved.is_empty() {
                    notices.clear(Subject::Saving);
                }
            }
            Err(problem) => notices.raise(
                Subject::Saving,
                format_args!(
                    "{problem}\nIt is tried again with the next episode, and when the window closes."
                ),
            ),
        }
    }
}

fn close(world: &mut World) {
    work::wrap_up(world);
    let tally = world.resource::<Tally>().clone();
    if let Err(failure) = world.resource_mut::<Library>().flush(&tally) {
        tally.fail(failure);
    }
}
