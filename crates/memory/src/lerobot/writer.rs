//! Episodes as a LeRobot dataset. Pictures are PNGs in the rows, so no video encoder is needed.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    sync::Arc,
};

use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, FixedSizeListArray, Float32Array, Int64Array, RecordBatch,
    StringArray, StructArray,
};
use arrow_schema::{DataType, Field};
use image::RgbImage;
use parquet::{
    arrow::ArrowWriter,
    basic::Compression,
    file::properties::{EnabledStatistics, WriterProperties},
};
use rayon::prelude::*;
use serde_json::{Map, Value, json};
use tutelage_core::{
    Error, Result, action::ActionSpace, episode::Control, files, observation::Layout, task::Task,
};

use super::{
    ACTION, CONTROL, EPISODE, FPS, IMAGES, INFO, INTERVENTION, OBJECTS, PROVENANCE, STATE, SUCCESS, VERSION,
    catalogue::{Catalogue, FILES_PER_CHUNK, integers},
    numbers, object_range,
    statistics::Statistics,
};
use crate::{
    Recording,
    exchange::{Export, Film, Provenance, png, write_failed},
};

const FILE_MEGABYTES: usize = 100;
const ROW_GROUP_BYTES: usize = 16 << 20;
/// Statistics take one pixel in this many. It is prime, so that they do not line up in columns.
const PIXEL_STRIDE: usize = 97;

pub struct Writer {
    folder: PathBuf,
    task: Arc<Task>,
    catalogue: Catalogue,
    /// In the order of the columns.
    features: Vec<(String, Value, Statistics)>,
    provenance: File,
    data: Option<ArrowWriter<File>>,
    finished_files: usize,
}

struct Column {
    name: String,
    /// As `info.json` describes it.
    feature: Value,
    array: ArrayRef,
    /// What its statistics are of.
    sample: Vec<f64>,
}

impl Column {
    fn scalar(name: &str, array: ArrayRef) -> Self {
        let dtype = match array.data_type() {
            DataType::Boolean => "bool",
            DataType::Int64 => "int64",
            _ => "float32",
        };
        let sample = numbers(&array).expect("it is of numbers");
        Self {
            name: name.into(),
            feature: json!({ "dtype": dtype, "shape": [1], "names": null }),
            array,
            sample,
        }
    }

    fn flags(name: &str, values: impl Iterator<Item = bool>) -> Self {
        Self::scalar(name, Arc::new(BooleanArray::from(values.collect::<Vec<_>>())))
    }

    fn vector(name: &str, names: Vec<String>, values: Vec<f32>) -> Self {
        let (item, size) = (Field::new_list_field(DataType::Float32, true), names.len());
        let array =
            FixedSizeListArray::new(item.into(), size as i32, Arc::new(Float32Array::from(values)), None);
        Self {
            feature: json!({ "dtype": "float32", "shape": [size], "names": names }),
            ..Self::scalar(name, Arc::new(array))
        }
    }

    fn pictures(Film { camera, side_px, frames }: Film) -> Self {
        let pixels = frames.iter().flat_map(|frame| frame.chunks(3)).step_by(PIXEL_STRIDE);
        let sample = pixels.flatten().map(|&byte| f64::from(byte) / 255.0).collect();
        let encode = |frame| {
            png(&RgbImage::from_raw(side_px as u32, side_px as u32, frame).expect("a frame is square"))
        };
        let pngs: Vec<_> = frames.into_par_iter().map(encode).collect();
        let fields =
            vec![Field::new("bytes", DataType::Binary, true), Field::new("path", DataType::Utf8, true)];
        let parts: Vec<ArrayRef> =
            vec![Arc::new(BinaryArray::from_iter_values(&pngs)), Arc::new(StringArray::new_null(pngs.len()))];
        Self {
            name: format!("{IMAGES}{camera}"),
            feature: json!({ "dtype": "image", "shape": [side_px, side_px, 3], "names": ["height", "width", "channels"] }),
            array: Arc::new(StructArray::new(fields.into(), parts, None)),
            sample,
        }
    }
}

fn action_names(space: ActionSpace) -> Vec<String> {
    let names: &[&str] = match space {
        ActionSpace::Pose => &["dx", "dy", "dz", "drx", "dry", "drz", "gripper"],
        ActionSpace::Yaw => &["dx", "dy", "dz", "dyaw", "gripper"],
        ActionSpace::Joints => &["dq0", "dq1", "dq2", "dq3", "dq4", "dq5", "gripper"],
    };
    names.iter().map(|&name| name.into()).collect()
}

fn value_names(layout: &Layout) -> impl Iterator<Item = String> {
    layout.keys.iter().flat_map(|(key, size)| (0..*size).map(move |index| format!("{key}.{index}")))
}

impl Writer {
    pub fn create(folder: &Path, task: &Arc<Task>) -> Result<Self> {
        Ok(Self {
            provenance: create(&folder.join(PROVENANCE))?,
            folder: folder.into(),
            task: task.clone(),
            catalogue: Catalogue::default(),
            features: Vec::new(),
            data: None,
            finished_files: 0,
        })
    }

    fn columns(
        &mut self,
        Recording { header: crate::Header { layout, .. }, episode }: &Recording,
        films: Vec<Film>,
    ) -> Vec<Column> {
        let (steps, number, first) = (episode.steps(), self.catalogue.episodes(), self.catalogue.frames());
        let instructions = (0..steps).map(|step| episode.instruction(&self.task, step).into()).collect();
        let instructions = self.catalogue.add(instructions, self.finished_files);
        let observed = [(STATE, false), (OBJECTS, true)].into_iter().filter_map(|(name, is_of_objects)| {
            let (objects, size) = (object_range(layout), layout.size());
            let belongs = |at: usize| objects.contains(&(at % size)) == is_of_objects;
            let names: Vec<_> = value_names(layout)
                .enumerate()
                .filter(|(at, _)| belongs(*at))
                .map(|(_, name)| name)
                .collect();
            let values = episode
                .observations
                .iter()
                .enumerate()
                .filter(|(at, _)| belongs(*at))
                .map(|(_, &value)| value);
            (!names.is_empty()).then(|| Column::vector(name, names, values.collect()))
        });
        let is_last = (1..=steps).map(|step| step == steps);
        let success = is_last.clone().map(|is_last| is_last && episode.succeeded());
        let others = [
            Column::vector(ACTION, action_names(layout.action), episode.actions.clone()),
            Column::flags(
                INTERVENTION,
                episode.control.iter().map(|&control| control == Control::Intervention),
            ),
            Column::scalar(
                CONTROL,
                Arc::new(Int64Array::from_iter_values(episode.control.iter().map(|&control| control as i64))),
            ),
            Column::scalar(
                "next.reward",
                Arc::new(Float32Array::from_iter_values(success.clone().map(f32::from))),
            ),
            Column::flags("next.done", is_last),
            Column::flags(SUCCESS, success),
            Column::scalar(
                "timestamp",
                Arc::new(Float32Array::from_iter_values((0..steps).map(|step| step as f32 / FPS as f32))),
            ),
            Column::scalar("frame_index", integers(0..steps)),
            Column::scalar(EPISODE, integers(std::iter::repeat_n(number, steps))),
            Column::scalar("index", integers(first..first + steps)),
            Column::scalar("task_index", integers(instructions)),
        ];
        observed.chain(films.into_iter().map(Column::pictures)).chain(others).collect()
    }

    fn finish_file(&mut self) -> Result<()> {
        let Some(data) = self.data.take() else { return Ok(()) };
        self.finished_files += 1;
        let file = data.into_inner().map_err(|cause| write_failed(&self.folder, cause))?;
        file.sync_all().map_err(|cause| Error::writing(&self.folder, cause))
    }
}

fn create(path: &Path) -> Result<File> {
    let made = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create_new(path));
    made.map_err(|cause| Error::writing(path, cause))
}

impl Export for Writer {
    fn add(&mut self, recording: &Recording, films: Vec<Film>) -> Result<()> {
        let columns = self.columns(recording, films);
        let batch =
            RecordBatch::try_from_iter(columns.iter().map(|column| (&column.name, column.array.clone())))
                .expect("columns are equally long");
        for (index, Column { name, feature, sample, .. }) in columns.into_iter().enumerate() {
            if index == self.features.len() {
                let size = feature["shape"]
                    .as_array()
                    .and_then(|shape| shape.last()?.as_u64())
                    .expect("it has a shape");
                self.features.push((name, feature, Statistics::new(size as usize)));
            }
            self.features[index].2.add(sample);
        }
        writeln!(self.provenance, "{}", Provenance::encode(recording))
            .map_err(|cause| Error::writing(&self.folder, cause))?;

        let failed = |cause| write_failed(&self.folder, cause);
        let data = match &mut self.data {
            Some(data) => data,
            none => {
                let (chunk, file) =
                    (self.finished_files / FILES_PER_CHUNK, self.finished_files % FILES_PER_CHUNK);
                let file =
                    create(&self.folder.join(format!("data/chunk-{chunk:03}/file-{file:03}.parquet")))?;
                let properties = WriterProperties::builder()
                    .set_compression(Compression::SNAPPY)
                    .set_dictionary_enabled(false);
                let properties = properties.set_statistics_enabled(EnabledStatistics::Chunk).build();
                none.insert(ArrowWriter::try_new(file, batch.schema(), Some(properties)).map_err(failed)?)
            }
        };
        data.write(&batch).map_err(failed)?;
        if data.in_progress_size() >= ROW_GROUP_BYTES {
            data.flush().map_err(failed)?;
        }
        if data.bytes_written() >= FILE_MEGABYTES << 20 { self.finish_file() } else { Ok(()) }
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.finish_file()?;
        let Self { folder, task, catalogue, features, provenance, .. } = *self;
        provenance.sync_all().map_err(|cause| Error::writing(&folder, cause))?;
        catalogue.write(&folder)?;
        let (described, statistics): (Map<_, _>, Map<_, _>) = features
            .into_iter()
            .map(|(name, feature, statistics)| {
                let statistics = statistics.into_json(catalogue.frames(), name.starts_with(IMAGES));
                ((name.clone(), feature), (name, statistics))
            })
            .unzip();
        let info = json!({
            "codebase_version": VERSION,
            "robot_type": task.scene.robot.model,
            "total_episodes": catalogue.episodes(),
            "total_frames": catalogue.frames(),
            "total_tasks": catalogue.instructions(),
            "chunks_size": FILES_PER_CHUNK,
            "data_files_size_in_mb": FILE_MEGABYTES,
            "video_files_size_in_mb": 200,
            "fps": FPS,
            "splits": { "train": format!("0:{}", catalogue.episodes()) },
            "data_path": "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet",
            "video_path": null,
            "features": described,
        });
        files::create(&folder.join("meta/stats.json"), format!("{:#}", Value::from(statistics)).as_bytes())?;
        files::create(&folder.join(INFO), format!("{info:#}").as_bytes())
    }
}
