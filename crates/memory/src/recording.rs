//! One episode as one Parquet file: a row for each step, and a header that says what made it.

use std::{path::Path, sync::Arc};

use arrow_array::{
    ArrayRef, BinaryArray, FixedSizeListArray, Int8Array, RecordBatch,
    cast::AsArray,
    types::{Float32Type, Int8Type},
};
use parquet::{
    arrow::{ArrowWriter, arrow_reader::ParquetRecordBatchReaderBuilder},
    basic::Compression,
    file::{
        metadata::KeyValue,
        properties::{EnabledStatistics, WriterProperties},
    },
};
use serde::{Deserialize, Serialize};
use tutelage_core::{
    Error, Result,
    episode::{Control, Episode, Outcome},
    files,
    observation::Layout,
    pouring::Given,
    seal,
    seed::Seed,
    task::{Definition, Task},
};

pub(crate) const FORMAT: u32 = 1;
const MAX_MEGABYTES: u64 = 1024;
const SAME_EXTENT_M: f32 = 1e-4;
const ACTIONS: &str = "actions";
/// Followed by the camera's place in the scene file.
const PHOTOS: &str = "photos/";
const MODES: &str = "action_modes";

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Header {
    pub task: String,
    pub controller: String,
    pub layout: Layout,
    pub definition: Definition,
    /// Each body's bounding box when it was recorded, to tell when the scene or a mesh has changed.
    pub extents: Vec<(String, [[f32; 3]; 2])>,
    /// The round of a `run` that recorded it; 0 for demonstrations and outside a run.
    pub round: usize,
    /// Whether the operator was a person, and not the scripted one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_person: bool,
    /// The robot file's name, if it was not simulated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub robot: Option<String>,
}

#[derive(Deserialize, Serialize)]
pub(crate) struct StoredHeader {
    seed: Seed,
    outcome: Option<Outcome>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    commands: Vec<Given>,
    #[serde(flatten)]
    pub header: Header,
}

impl StoredHeader {
    pub fn of(Recording { header, episode }: &Recording) -> Self {
        Self {
            seed: episode.seed,
            outcome: episode.outcome,
            commands: episode.commands.clone(),
            header: header.clone(),
        }
    }

    /// Without its steps.
    pub fn into_recording(self) -> Recording {
        let Self { seed, outcome, commands, header } = self;
        Recording { header, episode: Episode { seed, outcome, commands, ..Episode::default() } }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Recording {
    pub header: Header,
    pub episode: Episode,
}

impl Header {
    pub fn new(task: &Task, controller: &str, round: usize) -> Self {
        Self {
            task: task.name.clone(),
            controller: controller.into(),
            layout: Layout::of(task),
            definition: task.definition(),
            extents: task.scene.extents(),
            round,
            by_person: false,
            robot: None,
        }
    }

    /// Whether episodes with these two headers can be trained on together, and if not, why.
    pub fn check_matches(&self, wanted: &Self) -> Result<(), String> {
        let describe = |header: &Self| {
            format!("{} under controller {}, with {}", header.task, header.controller, header.layout)
        };
        if (&self.task, &self.controller, &self.layout) == (&wanted.task, &wanted.controller, &wanted.layout)
        {
            self.changed_body(wanted).map_or(Ok(()), |body| {
                Err(format!("it was recorded with {body} in another place or of another size; keep each version of a scene in a folder of its own"))
            })
        } else {
            Err(format!(
                "it is an episode of {}, not of {}; keep each task in a folder of its own",
                describe(self),
                describe(wanted)
            ))
        }
    }

    fn changed_body<'a>(&'a self, other: &Self) -> Option<&'a str> {
        let changed = self.extents.iter().find(|(name, own)| {
            let same_body = other.extents.iter().filter(|(other_name, _)| other_name == name);
            same_body
                .flat_map(|(_, theirs)| theirs.as_flattened().iter().zip(own.as_flattened()))
                .any(|(a, b)| (a - b).abs() > SAME_EXTENT_M)
        });
        changed.map(|(name, _)| name.as_str())
    }
}

impl Recording {
    pub fn read(path: &Path) -> Result<Self> {
        if files::has_extension(path, "safetensors") {
            return Err(Error::input(path.display(), "is a checkpoint; name an episode or a folder of them"));
        }
        Self::decode(files::read(path, MAX_MEGABYTES)?)
            .map_err(|problem| Error::input(path.display(), format_args!("damaged episode: {problem}")))
    }

    pub fn encode(&self) -> Vec<u8> {
        let Self { header, episode } = self;
        let column = |size: usize, row: &dyn Fn(usize) -> Vec<Option<f32>>| -> ArrayRef {
            let rows = (0..episode.steps()).map(|step| Some(row(step)));
            Arc::new(FixedSizeListArray::from_iter_primitive::<Float32Type, _, _>(rows, size as i32))
        };
        let present = |values: &[f32]| values.iter().copied().map(Some).collect();
        let observed = header.layout.keys.iter().map(|(key, size)| {
            let range = header.layout.range(key);
            (format!("obs/{key}"), column(*size, &|step| present(&episode.observation(step)[range.clone()])))
        });
        let actions = column(header.layout.action.size(), &|step| present(episode.action(step)));
        let modes: ArrayRef =
            Arc::new(Int8Array::from_iter_values(episode.control.iter().map(|&control| control as i8)));
        let photos = (0..episode.photos.first().map_or_default(Vec::len)).map(|camera| {
            let column: ArrayRef =
                Arc::new(BinaryArray::from_iter_values(episode.photos.iter().map(|photos| &photos[camera])));
            (format!("{PHOTOS}{camera}"), column)
        });
        let batch = RecordBatch::try_from_iter(
            observed.chain(photos).chain([(ACTIONS.into(), actions), (MODES.into(), modes)]),
        )
        .expect("columns are equally long");

        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_enabled(false)
            .set_statistics_enabled(EnabledStatistics::None)
            .set_key_value_metadata(Some(vec![KeyValue::new(
                seal::HEADER_KEY.into(),
                seal::header(FORMAT, &StoredHeader::of(self)),
            )]))
            .build();
        let mut bytes = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties))
            .and_then(|mut writer| writer.write(&batch).and_then(|()| writer.into_inner()))
            .expect("writing to memory succeeds");
        seal::seal(&mut bytes);
        bytes
    }

    pub fn decode(bytes: Vec<u8>) -> Result<Self, String> {
        seal::verify(&bytes)?;
        let reader = ParquetRecordBatchReaderBuilder::try_new(bytes::Bytes::from(bytes))
            .map_err(|error| error.to_string())?;
        let mut metadata = reader.metadata().file_metadata().key_value_metadata().into_iter().flatten();
        let json =
            metadata.find(|entry| entry.key == seal::HEADER_KEY).and_then(|entry| entry.value.as_deref());
        let Self { header, mut episode } =
            seal::parse_header::<StoredHeader>(json.ok_or("it has no header")?, FORMAT)?.into_recording();
        for batch in reader.build().map_err(|error| error.to_string())? {
            let batch = batch.map_err(|error| error.to_string())?;
            let keys = header
                .layout
                .keys
                .iter()
                .map(|(key, size)| Ok((floats(&batch, &format!("obs/{key}"), *size)?, *size)));
            let keys: Vec<_> = keys.collect::<Result<_, String>>()?;
            for step in 0..batch.num_rows() {
                episode
                    .observations
                    .extend(keys.iter().flat_map(|(values, size)| &values[step * size..][..*size]));
            }
            episode.actions.extend(floats(&batch, ACTIONS, header.layout.action.size())?);
            let cameras: Vec<_> = (0..)
                .map_while(|camera| {
                    batch.column_by_name(&format!("{PHOTOS}{camera}"))?.as_binary_opt::<i32>()
                })
                .collect();
            let photos = (0..batch.num_rows())
                .map(|step| cameras.iter().map(|camera| camera.value(step).into()).collect());
            episode.photos.extend(photos.filter(|_| !cameras.is_empty()));
            let modes = batch.column_by_name(MODES).and_then(|column| column.as_primitive_opt::<Int8Type>());
            for &mode in modes.ok_or(format!("it has no {MODES} column"))?.values() {
                episode.control.push(Control::from_mode(mode).ok_or(format!("{mode} is no action mode"))?);
            }
        }
        if episode.steps() == 0 {
            return Err("it has no steps".into());
        }
        Ok(Self { header, episode })
    }
}

fn floats<'a>(batch: &'a RecordBatch, name: &str, size: usize) -> Result<&'a [f32], String> {
    let list = batch.column_by_name(name).and_then(|column| column.as_fixed_size_list_opt());
    let values = list
        .and_then(|list| list.values().as_primitive_opt::<Float32Type>())
        .map(|values| &values.values()[..]);
    values
        .filter(|values| values.len() == batch.num_rows() * size)
        .ok_or(format!("it has no {name} column of {size} values"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use tutelage_core::seed::Stream;

    use super::*;

    fn recording(values: &[f32], steps: usize) -> Recording {
        let header = Header::new(&Task::open("nut-assembly").unwrap(), "test", 2);
        let take = |count| values.iter().copied().cycle().take(count).collect();
        let episode = Episode {
            seed: Stream::Collection.seed(u64::MAX),
            observations: take(steps * header.layout.size()),
            actions: take(steps * header.layout.action.size()),
            control: (0..steps).map(|step| Control::from_mode((step % 3) as i8 - 1).unwrap()).collect(),
            photos: (0..steps * (steps % 2)).map(|step| vec![[step as u8; 3].into(), [7].into()]).collect(),
            commands: Vec::new(),
            outcome: Some(Outcome::Timeout),
        };
        Recording { header, episode }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_bit_comes_back(values in prop::collection::vec(prop::num::f32::NORMAL, 1..99), steps in 1usize..1500) {
            let recording = recording(&values, steps);
            prop_assert_eq!(Recording::decode(recording.encode()).unwrap(), recording);
        }

        #[test]
        fn any_cut_or_flipped_bit_is_noticed(at: prop::sample::Index, bit in 0..8) {
            let mut bytes = recording(&[0.25, -1.5], 5).encode();
            let at = at.index(bytes.len());
            prop_assert!(Recording::decode(bytes[..at].to_vec()).is_err());
            bytes[at] ^= 1u8 << bit;
            prop_assert!(Recording::decode(bytes).is_err());
        }
    }
}
