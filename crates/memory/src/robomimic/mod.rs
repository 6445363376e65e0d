//! Reads robomimic's HDF5 files: which task they hold, and each demo's first state and actions.

mod demo;
mod environment;
mod objects;
mod table;

use std::{fs, io::Read, path::Path};

pub use demo::Demo;
use environment::Environment;
use tutelage_core::{Error, Result, files, task::Task};

const SIGNATURE: [u8; 8] = *b"\x89HDF\r\n\x1a\n";

pub struct Dataset {
    pub task: Task,
    /// In the order of their numbers.
    pub demos: Vec<Demo>,
}

/// By name or by content, so that a damaged file is still reported as what it was meant to be.
pub fn is_hdf5(path: &Path) -> bool {
    let named = ["hdf5", "h5"].iter().any(|known| files::has_extension(path, known));
    let signed = || {
        let mut start = [0; SIGNATURE.len()];
        fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == SIGNATURE
    };
    path.is_file() && (named || signed())
}

impl Dataset {
    pub fn read(path: &Path) -> Result<Self> {
        fs::File::open(path).map_err(|cause| Error::reading(path, cause))?;
        Self::parse(path).map_err(|problem| Error::input(path.display(), problem))
    }

    fn parse(path: &Path) -> Result<Self, String> {
        // Files with images run to gigabytes, of which only the small tables are wanted.
        let file = hdf5_pure::File::open_streaming(path).map_err(damaged)?;
        if !file.root().groups().map_err(damaged)?.iter().any(|name| name == "data") {
            return Err("has no group named data, so it is not a robomimic file".into());
        }
        let data = file.group("data").map_err(damaged)?;
        let environment = Environment::read(&data.attrs().map_err(damaged)?)?;
        let task = environment.task()?;
        let mut names = data.groups().map_err(damaged)?;
        if names.is_empty() {
            return Err("holds no demos".into());
        }
        names.sort_by_cached_key(|name| (number(name), name.clone()));
        let tables = names.iter().map(|name| {
            let group = data.group(name).map_err(damaged);
            group
                .and_then(|group| demo::Tables::read(&group, &task))
                .map_err(|problem| format!("{name}: {problem}"))
        });
        let tables = tables.collect::<Result<Vec<_>, _>>()?;
        let order = objects::Order::find(&tables, task.observed.len(), environment.version.as_deref())?;
        let demos = names.iter().zip(tables).map(|(name, tables)| {
            Demo::new(name, tables, &task, order).map_err(|problem| format!("{name}: {problem}"))
        });
        Ok(Self { demos: demos.collect::<Result<_, _>>()?, task })
    }
}

/// The 12 of `demo_12`.
fn number(name: &str) -> Option<u64> {
    name.rsplit('_').next()?.parse().ok()
}

fn damaged(cause: hdf5_pure::Error) -> String {
    format!("cut short, damaged or not HDF5 ({cause}); copy or download it again")
}
