//! Episodes as a robomimic file, with Sirius's labels.

use std::path::{Path, PathBuf};

use hdf5_pure::{
    AttrValue, DeflateLevel, File, FileAccessProperties, FileCreateProperties, StagedGroup, SyncPolicy,
};
use tutelage_core::{Result, task::Task};

use super::{PROVENANCE, environment::Environment};
use crate::{
    Recording,
    classes::{Class, classify},
    exchange::{Export, Film, Provenance, write_failed},
};

/// As Sirius's own loader labels them.
const PRE_INTERVENTION_STEPS: usize = 15;
/// Each commit writes the list of demos anew, so they are few.
const STAGED_BYTES: usize = 32 << 20;

pub struct Writer {
    path: PathBuf,
    file: File,
    demos: usize,
    steps: usize,
    staged_bytes: usize,
}

impl Writer {
    pub fn create(path: &Path, task: &Task) -> Result<Self> {
        let access = FileAccessProperties::new().with_sync_policy(SyncPolicy::OnClose);
        let file = File::create_with_options(path, FileCreateProperties::new(), access).and_then(|file| {
            let environment = AttrValue::VarLenString(Environment::describe(task).to_string());
            file.root().create_group_with("data", |data| _ = data.set_attr("env_args", environment))?;
            file.commit().map(|()| file)
        });
        let file = file.map_err(|cause| write_failed(path, cause))?;
        Ok(Self { path: path.into(), file, demos: 0, steps: 0, staged_bytes: 0 })
    }

    fn stage(demo: &mut StagedGroup, recording: &Recording, films: &[Film]) {
        let Recording { header, episode } = recording;
        let steps = episode.steps();
        demo.set_attr("num_samples", AttrValue::I64(steps as i64));
        demo.set_attr(PROVENANCE, AttrValue::VarLenString(Provenance::encode(recording)));
        let table = |demo: &mut StagedGroup, key: &str, values: &[f32]| {
            demo.create_dataset(key, |table| {
                _ = table.with_f32_data(values).with_shape(&[steps as u64, (values.len() / steps) as u64])
            });
        };
        table(demo, "actions", &episode.actions);
        // The state after the last action is not recorded, so the one before it stands in.
        for (group, ahead) in [("obs", 0), ("next_obs", 1)] {
            demo.create_group(group);
            for (key, _) in &header.layout.keys {
                let range = header.layout.range(key);
                let rows = (0..steps)
                    .flat_map(|step| &episode.observation((step + ahead).min(steps - 1))[range.clone()]);
                table(demo, &format!("{group}/{key}"), &rows.copied().collect::<Vec<_>>());
            }
        }
        for Film { camera, side_px, frames } in films {
            let side = *side_px as u64;
            demo.create_dataset(&format!("obs/{camera}_image"), |images| {
                images.with_u8_data(&frames.concat()).with_shape(&[steps as u64, side, side, 3]);
                images.with_chunks(&[1, side, side, 3]).with_deflate(DeflateLevel::One);
            });
        }
        let label = |class| match class {
            Class::Demonstration => -1,
            Class::Robot => 0,
            Class::Intervention => 1,
            Class::PreIntervention => -10,
        };
        let dones: Vec<_> = (1..=steps).map(|step| i64::from(step == steps)).collect();
        let rewards: Vec<_> = dones.iter().map(|&done| f32::from(done == 1 && episode.succeeded())).collect();
        let modes = episode.control.iter().map(|&control| control as i64).collect();
        let labels = classify(episode, PRE_INTERVENTION_STEPS).into_iter().map(label).collect();
        demo.create_dataset("rewards", |column| _ = column.with_f32_data(&rewards));
        for (key, values) in [("dones", dones), ("action_modes", modes), ("intv_labels", labels)] {
            demo.create_dataset(key, |column| _ = column.with_i64_data(&values));
        }
    }
}

impl Export for Writer {
    fn add(&mut self, recording: &Recording, films: Vec<Film>) -> Result<()> {
        let name = format!("data/demo_{}", self.demos);
        let staged = self.file.root().create_group_with(&name, |demo| Self::stage(demo, recording, &films));
        staged.map_err(|cause| write_failed(&self.path, cause))?;
        (self.demos, self.steps) = (self.demos + 1, self.steps + recording.episode.steps());
        self.staged_bytes += 2 * size_of_val(&recording.episode.observations[..]);
        self.staged_bytes += films.iter().flat_map(|film| &film.frames).map(Vec::len).sum::<usize>();
        if self.staged_bytes >= STAGED_BYTES {
            self.staged_bytes = 0;
            self.file.commit().map_err(|cause| write_failed(&self.path, cause))?;
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<()> {
        let Self { path, file, steps, .. } = *self;
        let finished =
            file.commit().and_then(|()| file.group("data")?.set_attr("total", AttrValue::I64(steps as i64)));
        finished.and_then(|()| file.close()).map_err(|cause| write_failed(&path, cause))
    }
}
