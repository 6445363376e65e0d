use std::path::PathBuf;

use clap::Args;
use tutelage_core::{Result, job::in_pool, task::Task};
use tutelage_rounds::exchange::{Format, export, import};

use super::{Jobs, inspect::totals_line};
use crate::output::Output;

#[derive(Args)]
pub struct Export {
    /// A folder of episodes
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// robomimic or lerobot
    #[arg(long, value_name = "NAME")]
    format: Format,
    /// The new HDF5 file for robomimic, or the new folder for LeRobot
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// A scene's camera, or a new one written as in a scene file; may be repeated [default: the scene's]
    #[arg(long = "camera", value_name = "CAMERA")]
    cameras: Vec<String>,
    /// The side of each picture in pixels [default: the task's]
    #[arg(long, value_name = "PX")]
    size: Option<usize>,
    /// Write no pictures
    #[arg(long, conflicts_with_all = ["cameras", "size"])]
    no_images: bool,
    #[command(flatten)]
    jobs: Jobs,
}

#[derive(Args)]
pub struct Import {
    /// A robomimic HDF5 file, or a LeRobot dataset's folder
    path: PathBuf,
    /// The new folder of episodes
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A shipped task's name or a task file, for a dataset that does not name its own
    #[arg(long)]
    task: Option<String>,
}

impl Export {
    pub fn execute(self) -> Result<Output> {
        let cameras = Some(&self.cameras[..]).filter(|cameras| self.no_images || !cameras.is_empty());
        let totals =
            in_pool(self.jobs.count(), || export(&self.folder, self.format, &self.out, cameras, self.size))?;
        Output::new(totals, vec![format!("Exported to {}: {}", self.out.display(), totals_line(&totals))])
    }
}

impl Import {
    pub fn execute(self) -> Result<Output> {
        let totals =
            import(&self.path, self.task.as_deref().map(Task::open_for_work).transpose()?, &self.out)?;
        Output::new(totals, vec![format!("Saved in {}: {}", self.out.display(), totals_line(&totals))])
    }
}
