//! Scalar curves in TensorBoard's event format: protocol buffers inside checksummed records.

use std::{path::Path, time::SystemTime};

use prost::Message;
use tutelage_core::{Result, files};

/// Field numbers are those of TensorBoard's `event.proto` and `summary.proto`.
#[derive(Message)]
struct Event {
    #[prost(double, tag = "1")]
    wall_time: f64,
    #[prost(int64, tag = "2")]
    step: i64,
    #[prost(string, optional, tag = "3")]
    file_version: Option<String>,
    #[prost(message, optional, tag = "5")]
    summary: Option<Summary>,
}

#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = "1")]
    values: Vec<Scalar>,
}

#[derive(Message)]
struct Scalar {
    #[prost(string, tag = "1")]
    tag: String,
    #[prost(float, optional, tag = "2")]
    value: Option<f32>,
}

pub struct Curves(Vec<u8>);

impl Default for Curves {
    fn default() -> Self {
        let mut curves = Self(Vec::new());
        curves.append(Event { file_version: Some("brain.Event:2".into()), ..Event::default() });
        curves
    }
}

impl Curves {
    pub fn add(&mut self, step: usize, scalars: &[(&str, f32)]) {
        let values =
            scalars.iter().map(|&(tag, value)| Scalar { tag: tag.into(), value: Some(value) }).collect();
        self.append(Event { step: step as i64, summary: Some(Summary { values }), ..Event::default() });
    }

    /// TensorBoard shows each folder as one run.
    pub fn save(&self, folder: &Path) -> Result<()> {
        files::replace(&folder.join("events.out.tfevents.tutelage"), &self.0)
    }

    fn append(&mut self, event: Event) {
        let wall_time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
        let payload = Event { wall_time, ..event }.encode_to_vec();
        for part in [&(payload.len() as u64).to_le_bytes()[..], &payload] {
            let masked = crc32c::crc32c(part).rotate_right(15).wrapping_add(0xa282_ead8);
            self.0.extend(part);
            self.0.extend(masked.to_le_bytes());
        }
    }
}
