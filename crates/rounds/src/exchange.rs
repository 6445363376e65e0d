//! Export to, and import from, robomimic's and LeRobot's formats.

use std::{path::Path, sync::Arc};

use rayon::prelude::*;
use tutelage_camera::Rig;
use tutelage_core::{Error, Result, episode::Outcome, files, named, task::Task};
use tutelage_memory::{
    Header, Recording, Store, episode_paths,
    exchange::{Export, Film},
    lerobot, robomimic,
};
use tutelage_sim::CONTROLLER;

use crate::{collect::Totals, progress, replay::scenes};

/// One episode's pictures are held in memory together.
const MAX_EPISODE_BYTES: usize = 2_000_000_000;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Format {
    Robomimic,
    LeRobot,
}

impl Format {
    const NAMES: [(&str, Self); 2] = [("robomimic", Self::Robomimic), ("lerobot", Self::LeRobot)];
}

named!(Format, "format");

/// `cameras` are as for `View::parse`, and `None` stands for the scene's own.
pub fn export(
    folder: &Path,
    format: Format,
    out: &Path,
    cameras: Option<&[String]>,
    side_px: Option<usize>,
) -> Result<Totals> {
    let paths = episode_paths(folder)?;
    let first = paths.first().ok_or_else(|| {
        Error::input(folder.display(), "holds no episodes; record some with `tutelage collect`")
    })?;
    let task = Arc::new(Task::from_definition(&Recording::read(first)?.header.definition)?);
    let rig = match cameras {
        Some(cameras) => Rig::of(&task, cameras, side_px)?,
        None => Rig::of(&task, task.scene.cameras.keys(), side_px)?,
    };
    if let Some(view) = rig.views.iter().find(|view| view.name.contains('/')) {
        return Err(Error::input(
            &view.name,
            "a camera's name becomes a key, which cannot hold a /; rename it",
        ));
    }
    let (header, bar) = (Header::new(&task, CONTROLLER, 0), progress::bar("export", paths.len()));
    files::create_with(out, |draft| {
        let mut totals = Totals::default();
        let mut dataset: Box<dyn Export> = match format {
            Format::Robomimic => Box::new(robomimic::Writer::create(draft, &task)?),
            Format::LeRobot => Box::new(lerobot::Writer::create(draft, &task)?),
        };
        for path in bar.wrap_iter(paths.iter()) {
            let (recording, refused) =
                (Recording::read(path)?, |problem| Error::input(path.display(), problem));
            recording.header.check_matches(&header).map_err(refused)?;
            if recording.episode.outcome == Some(Outcome::PhysicsFault) {
                bar.suspend(|| {
                    progress::note(format_args!(
                        "{} ended in a physics fault and is left out",
                        path.display()
                    ))
                });
                continue;
            }
            dataset.add(&recording, films(&rig, &recording).map_err(refused)?)?;
            totals.add(&recording.episode);
        }
        dataset.finish().map(|()| totals)
    })
}

fn films(rig: &Rig, recording: &Recording) -> Result<Vec<Film>, String> {
    let Recording { episode, .. } = recording;
    if episode.steps() * rig.views.iter().map(|view| view.bytes()).sum::<usize>() > MAX_EPISODE_BYTES {
        return Err("its pictures would take over 2 GB; lower --size, or choose fewer cameras".into());
    }
    if let Some(view) = rig.views.iter().find(|view| !episode.photos.is_empty() && !view.is_scenes_own()) {
        return Err(format!(
            "is a real robot's, so it cannot be drawn from {}; choose among the scene's cameras",
            view.name
        ));
    }
    let mut films: Vec<_> = rig
        .views
        .iter()
        .map(|view| Film { camera: view.name.clone(), side_px: view.side_px, frames: Vec::new() })
        .collect();
    if !films.is_empty() {
        let states = scenes(&rig.task, recording).into_par_iter().with_min_len(16);
        let shots: Vec<_> = states
            .map_init(|| rig.photographer(episode.seed), |photographer, state| photographer.shoot(&state))
            .collect();
        shots
            .into_iter()
            .for_each(|shot| films.iter_mut().zip(shot).for_each(|(film, frame)| film.frames.push(frame)));
    }
    Ok(films)
}

/// A folder is LeRobot's, and a file robomimic's. `task` is for a dataset that does not name one of ours.
pub fn import(path: &Path, task: Option<Task>, out: &Path) -> Result<Totals> {
    files::create_with(out, |draft| {
        let (store, mut totals) = (Store::open(draft)?, Totals::default());
        let take = |recording: Recording| {
            let number = recording.episode.seed.number;
            if store.path_for(number).exists() {
                return Err(Error::input(
                    path.display(),
                    format_args!("holds two episodes of seed {number}; import each export by itself"),
                ));
            }
            totals.add(&recording.episode);
            store.add(&recording)
        };
        if path.is_dir() {
            lerobot::import(path, task, CONTROLLER, take)?
        } else {
            robomimic::import(path, task, CONTROLLER, take)?
        }
        Ok(totals)
    })
}
