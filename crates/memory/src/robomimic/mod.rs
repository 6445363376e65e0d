//! robomimic's HDF5 files: which task they hold, and their demos to replay or to train on.

mod demo;
mod environment;
mod import;
mod objects;
mod table;
mod writer;

use std::{fs, io::Read, path::Path};

pub use demo::Demo;
use demo::Tables;
use environment::Environment;
use hdf5_pure::{AttrValue, Group};
pub use import::import;
use objects::Order;
use tutelage_core::{Error, Result, files, task::Task};
pub use writer::Writer;

use crate::exchange::Provenance;

const SIGNATURE: [u8; 8] = *b"\x89HDF\r\n\x1a\n";
/// The attribute of a demo that Tutelage exported.
const PROVENANCE: &str = "tutelage";
/// This many demos tell the order of the `object` observation.
const DEMOS_FOR_ORDER: usize = 50;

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
        let reader = Reader::open(path, None)?;
        let demos = || {
            if reader.task.pour.is_some() {
                return Err("holds no poses of its objects; import it, and replay the folder".into());
            }
            let (task, order) = (&reader.task, reader.order()?);
            let demo = |name: &String| {
                reader.in_demo(name, |group| Demo::new(name, Tables::read(group, task)?, task, order))
            };
            reader.names.iter().map(demo).collect::<Result<_, String>>()
        };
        Ok(Self {
            demos: demos().map_err(|problem| Error::input(path.display(), problem))?,
            task: reader.task,
        })
    }
}

/// Files with images run to gigabytes, so a demo is read only when it is wanted.
struct Reader {
    data: Group,
    /// In the order of their numbers.
    names: Vec<String>,
    task: Task,
    version: Option<String>,
}

impl Reader {
    /// `wanted` takes the place of the task that the file names.
    fn open(path: &Path, wanted: Option<Task>) -> Result<Self> {
        fs::File::open(path).map_err(|cause| Error::reading(path, cause))?;
        Self::parse(path, wanted).map_err(|problem| Error::input(path.display(), problem))
    }

    fn parse(path: &Path, wanted: Option<Task>) -> Result<Self, String> {
        let file = hdf5_pure::File::open_streaming(path).map_err(damaged)?;
        if !file.root().groups().map_err(damaged)?.iter().any(|name| name == "data") {
            return Err("has no group named data, so it is not a robomimic file".into());
        }
        let data = file.group("data").map_err(damaged)?;
        let environment = Environment::read(&data.attrs().map_err(damaged)?)?;
        let mut names = data.groups().map_err(damaged)?;
        names.sort_by_cached_key(|name| (number(name), name.clone()));
        let first = names.first().ok_or("holds no demos")?;
        let task = match (provenance(&data.group(first).map_err(damaged)?)?, wanted) {
            (Some(own), wanted) => wanted.map_or_else(|| own.task(), Ok)?,
            (None, wanted) => environment.task(wanted)?,
        };
        Ok(Self { data, names, task, version: environment.version })
    }

    fn in_demo<T>(&self, name: &str, read: impl FnOnce(&Group) -> Result<T, String>) -> Result<T, String> {
        self.data
            .group(name)
            .map_err(damaged)
            .and_then(|group| read(&group))
            .map_err(|problem| format!("{name}: {problem}"))
    }

    fn order(&self) -> Result<Order, String> {
        let first = self
            .names
            .iter()
            .take(DEMOS_FOR_ORDER)
            .map(|name| self.in_demo(name, |group| Tables::read(group, &self.task)));
        Order::find(&first.collect::<Result<Vec<_>, _>>()?, self.task.observed.len(), self.version.as_deref())
    }
}

fn provenance(demo: &Group) -> Result<Option<Provenance>, String> {
    demo.attrs()
        .map_err(damaged)?
        .get(PROVENANCE)
        .and_then(AttrValue::as_str)
        .map(Provenance::parse)
        .transpose()
}

/// The 12 of `demo_12`.
fn number(name: &str) -> Option<u64> {
    name.rsplit('_').next()?.parse().ok()
}

fn damaged(cause: hdf5_pure::Error) -> String {
    format!("cut short, damaged or not HDF5 ({cause}); copy or download it again")
}
