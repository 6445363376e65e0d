//! A folder of episodes. Files are only ever added, each whole or not at all.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use rayon::prelude::*;
use tutelage_core::{Error, Result, files};

use crate::{Header, Recording};

const EPISODES: &str = "episodes";
const LOCK: &str = ".lock";
/// Few, because a real robot's episodes hold photos.
const READ_AHEAD: usize = 16;

/// The right to add to a folder, which one process has at a time.
pub struct Store {
    folder: PathBuf,
    _lock: File,
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self> {
        if folder.exists() && !folder.is_dir() {
            return Err(Error::input(folder.display(), "is a file; name a folder"));
        }
        let failed = |cause| Error::writing(folder, cause);
        fs::create_dir_all(folder.join(EPISODES)).map_err(failed)?;
        let lock = File::create(folder.join(LOCK)).map_err(failed)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::input(
                folder.display(),
                "another Tutelage is writing here; wait for it or choose another folder",
            ),
            TryLockError::Error(cause) => failed(cause),
        })?;
        // A kill can leave a file that was never reported as saved.
        for path in entries(&folder.join(EPISODES)).map_err(failed)? {
            if path.to_string_lossy().ends_with(files::PARTIAL_SUFFIX) {
                fs::remove_file(path).map_err(failed)?;
            }
        }
        Ok(Self { folder: folder.into(), _lock: lock })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn path_for(&self, seed_number: u64) -> PathBuf {
        self.folder.join(EPISODES).join(format!("episode-{seed_number:06}.parquet"))
    }

    /// The episode is on disk when this returns.
    pub fn add(&self, recording: &Recording) -> Result<()> {
        files::create(&self.path_for(recording.episode.seed.number), &recording.encode())
    }
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}

/// The episode files in a folder and in its `episodes` folder, in the order of their numbers.
pub fn episode_paths(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = entries(folder).map_err(|cause| Error::reading(folder, cause))?;
    let inner = folder.join(EPISODES);
    if inner.is_dir() {
        paths.extend(entries(&inner).map_err(|cause| Error::reading(&inner, cause))?);
    }
    paths.retain(|path| files::has_extension(path, "parquet"));
    paths.sort_by_cached_key(|path| (path.as_os_str().len(), path.clone()));
    Ok(paths)
}

/// Each file's episode in turn, read on every core.
pub fn read_in_order(paths: &[PathBuf]) -> impl Iterator<Item = (&PathBuf, Result<Recording>)> {
    let read = |batch: &[PathBuf]| batch.par_iter().map(|path| Recording::read(path)).collect::<Vec<_>>();
    paths.iter().zip(paths.chunks(READ_AHEAD).flat_map(read))
}

pub fn read_all(folder: &Path) -> Result<Vec<Recording>> {
    let mut recordings = Vec::new();
    read_each(folder, |recording| recordings.push(recording)).map(|_| recordings)
}

/// Hands over a folder's episodes one at a time, and gives the last one's header.
///
/// Any that is damaged, or of another task than the rest, is an error.
pub fn read_each(folder: &Path, mut take: impl FnMut(Recording)) -> Result<Option<Header>> {
    let (mut header, mut damaged) = (None, Vec::new());
    for (path, read) in read_in_order(&episode_paths(folder)?) {
        match read {
            Ok(recording) => {
                if let Some(earlier) = header.replace(recording.header.clone()) {
                    recording
                        .header
                        .check_matches(&earlier)
                        .map_err(|problem| Error::input(path.display(), problem))?;
                }
                take(recording);
            }
            Err(error) => damaged.push(error.to_string()),
        }
    }
    if damaged.is_empty() {
        Ok(header)
    } else {
        Err(Error::Input(format!(
            "{}\nrestore these from a copy, or move them out of the folder",
            damaged.join("\n")
        )))
    }
}
