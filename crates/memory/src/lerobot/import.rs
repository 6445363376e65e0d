//! A LeRobot dataset as episodes, read a few rows at a time.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
};

use arrow_array::{RecordBatch, cast::AsArray};
use parquet::arrow::{ProjectionMask, arrow_reader::ParquetRecordBatchReaderBuilder};
use serde::Deserialize;
use tutelage_core::{Error, Result, episode::Control, files, observation::pose_at, state::Photo, task::Task};

use super::{
    ACTION, CONTROL, EPISODE, FPS, IMAGES, INFO, INTERVENTION, OBJECTS, PROVENANCE, STATE, SUCCESS, VERSION,
    numbers, object_range,
};
use crate::{
    Recording,
    exchange::{Destination, Provenance, Steps},
};

const BATCH_ROWS: usize = 256;

#[derive(Deserialize)]
struct Info {
    codebase_version: String,
    fps: f64,
    total_frames: usize,
}

pub fn import(
    folder: &Path,
    task: Option<Task>,
    controller: &str,
    mut take: impl FnMut(Recording) -> Result<()>,
) -> Result<()> {
    let refused = |problem: String| Error::input(folder.display(), problem);
    let info = read_info(folder)?;
    let lines = File::open(folder.join(PROVENANCE)).into_iter().flat_map(|file| BufReader::new(file).lines());
    let mut notes = lines
        .map(|line| Provenance::parse(&line.map_err(|cause| format!("{PROVENANCE}: {cause}"))?))
        .peekable();
    let task = match (task, notes.peek()) {
        (Some(task), _) => task,
        (None, Some(first)) => {
            first.as_ref().map_err(String::clone).and_then(Provenance::task).map_err(refused)?
        }
        (None, None) => return Err(refused("does not say which task it holds; add --task".into())),
    };
    let destination = Destination::new(task, controller, "lerobot");
    // Most pictures are drawn again, and reading them would take most of the time.
    let mut marks =
        File::open(folder.join(PROVENANCE)).into_iter().flat_map(|file| BufReader::new(file).lines());
    let has_photos =
        marks.any(|line| line.is_ok_and(|line| Provenance::parse(&line).is_ok_and(|note| note.has_photos)));

    let (mut number, mut frames) = (0, 0);
    let mut deliver = |rows: &[RecordBatch]| {
        let recording = notes.next().transpose().and_then(|note| {
            let steps = steps(rows, &destination, note.as_ref().is_some_and(|note| note.has_photos))?;
            frames += steps.control.len();
            destination.receive(number, note, steps)
        });
        take(recording.map_err(|problem| refused(format!("episode {number}: {problem}")))?)
            .map(|()| number += 1)
    };
    for path in data_files(folder)? {
        let damaged = |cause: &dyn std::fmt::Display| {
            Error::input(
                path.display(),
                format_args!("cut short or damaged ({cause}); copy or download it again"),
            )
        };
        let file = File::open(&path).map_err(|cause| Error::reading(&path, cause))?;
        let reader = ParquetRecordBatchReaderBuilder::try_new(file).map_err(|cause| damaged(&cause))?;
        let names = reader.schema().fields().iter().map(|field| field.name());
        let wanted = names
            .enumerate()
            .filter(|(_, name)| has_photos || !name.starts_with(IMAGES))
            .map(|(index, _)| index);
        let mask = ProjectionMask::roots(reader.parquet_schema(), wanted);
        // An episode is never split between files.
        let (mut rows, mut current) = (Vec::new(), None);
        for batch in reader
            .with_projection(mask)
            .with_batch_size(BATCH_ROWS)
            .build()
            .map_err(|cause| damaged(&cause))?
        {
            let (batch, mut at) = (batch.map_err(|cause| damaged(&cause))?, 0);
            for run in
                column(std::slice::from_ref(&batch), EPISODE, 1).map_err(refused)?.chunk_by(|a, b| a == b)
            {
                if current.replace(run[0]).is_some_and(|earlier| earlier != run[0]) {
                    deliver(&std::mem::take(&mut rows))?;
                }
                rows.push(batch.slice(at, run.len()));
                at += run.len();
            }
        }
        if !rows.is_empty() {
            deliver(&rows)?;
        }
    }
    if frames == 0 || frames != info.total_frames {
        return Err(refused(format!(
            "has {frames} frames under data, but {INFO} counts {}; copy or download it again",
            info.total_frames
        )));
    }
    Ok(())
}

fn read_info(folder: &Path) -> Result<Info> {
    let path = folder.join(INFO);
    if !path.exists() {
        return Err(Error::input(
            folder.display(),
            format_args!("has no {INFO}, so it is not a LeRobot dataset"),
        ));
    }
    let bytes = files::read(&path, 16)?;
    let info: Info = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))
        .map_err(|cause| Error::input(path.display(), cause))?;
    let problem = match &info {
        Info { codebase_version: version, .. } if !version.starts_with("v3.") => {
            format!("is in format {version}, not {VERSION}; convert it with LeRobot's own script")
        }
        Info { fps, .. } if *fps != FPS as f64 => {
            format!("has {fps} frames a second, but Tutelage's actions are for {FPS}")
        }
        _ => return Ok(info),
    };
    Err(Error::input(folder.display(), problem))
}

fn data_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let list = |folder: &Path| {
        let entries =
            fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        entries.map_err(|cause| Error::reading(folder, cause))
    };
    let chunks: Vec<PathBuf> = list(&folder.join("data"))?;
    let mut paths = chunks
        .iter()
        .filter(|chunk| chunk.is_dir())
        .map(|chunk| list(chunk))
        .collect::<Result<Vec<_>>>()?
        .concat();
    paths.retain(|path| files::has_extension(path, "parquet"));
    paths.sort_by_cached_key(|path| (path.as_os_str().len(), path.clone()));
    Ok(paths)
}

fn column(rows: &[RecordBatch], name: &str, size: usize) -> Result<Vec<f64>, String> {
    let parts = rows.iter().map(|batch| {
        let column = batch.column_by_name(name).ok_or_else(|| format!("the key {name} is missing"))?;
        match numbers(column) {
            Some(values) if values.len() == size * batch.num_rows() => Ok(values),
            Some(values) => Err(format!(
                "{name} has {} values at each step, but this task takes {size}",
                values.len() / batch.num_rows()
            )),
            None => Err(format!("{name} does not have the same count of numbers at each step")),
        }
    });
    Ok(parts.collect::<Result<Vec<_>, _>>()?.concat())
}

fn steps(rows: &[RecordBatch], destination: &Destination, has_photos: bool) -> Result<Steps, String> {
    let layout = destination.layout();
    let floats = |name, size| {
        column(rows, name, size)
            .map(|values| values.into_iter().map(|value| value as f32).collect::<Vec<_>>())
    };
    let optional = |name| rows[0].column_by_name(name).map(|_| column(rows, name, 1)).transpose();
    let (actions, objects) = (floats(ACTION, layout.action.size())?, object_range(layout));
    let state = floats(STATE, layout.size() - objects.len())?;
    let poses = if objects.is_empty() { Vec::new() } else { floats(OBJECTS, objects.len())? };
    let mut observations = Vec::new();
    for (step, state) in state.chunks(layout.size() - objects.len()).enumerate() {
        if (pose_at(state, layout.tool_offset()).rotation.length() - 1.0).abs() > 0.01 {
            return Err(format!(
                "{STATE} does not start with the tool's position and quaternion, as an export's does"
            ));
        }
        let (before, after) = state.split_at(objects.start);
        observations.extend([before, &poses[step * objects.len()..][..objects.len()], after].concat());
    }
    let modes = optional(CONTROL)?
        .or(optional(INTERVENTION)?)
        .unwrap_or_else(|| vec![-1.0; observations.len() / layout.size()]);
    let control = modes.iter().map(|&mode| {
        Control::from_mode(mode as i8).ok_or_else(|| format!("{CONTROL} has {mode}, not -1, 0 or 1"))
    });
    let cameras = destination.task.scene.cameras.keys().filter(|_| has_photos);
    Ok(Steps {
        observations,
        actions,
        control: control.collect::<Result<_, _>>()?,
        photos: cameras
            .map(|camera| photos(rows, &format!("{IMAGES}{camera}"), destination))
            .collect::<Result<_, _>>()?,
        succeeded: optional(SUCCESS)?.is_none_or(|flags| flags.contains(&1.0)),
    })
}

fn photos(rows: &[RecordBatch], name: &str, destination: &Destination) -> Result<Vec<Photo>, String> {
    let mut photos = Vec::new();
    for batch in rows {
        let pngs = batch
            .column_by_name(name)
            .and_then(|column| column.as_struct_opt()?.column_by_name("bytes")?.as_binary_opt::<i32>());
        for png in pngs.ok_or_else(|| {
            format!("the key {name} is missing, and a real robot's pictures cannot be drawn again")
        })? {
            let image = image::load_from_memory(png.unwrap_or_default())
                .map_err(|cause| format!("{name} has a damaged picture: {cause}"))?;
            photos.push(destination.photo(&image.into_rgb8()));
        }
    }
    Ok(photos)
}
