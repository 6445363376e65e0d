//! The header of a stored file: a format version, the writer's own fields, and a checksum.
//!
//! The checksum covers every byte of the file and is checked first, so no parser ever sees damage.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use xxhash_rust::xxh3::Xxh3Default;

/// The metadata key under which Parquet and safetensors files keep the header.
pub const HEADER_KEY: &str = "tutelage";
const MARKER: &str = "tutelage-xxh3:";
const BLANK: &str = "0000000000000000";

#[derive(Serialize)]
struct Sealed<'a, T> {
    format: u32,
    #[serde(flatten)]
    fields: &'a T,
    checksum: String,
}

/// The JSON to embed in a file, which [`seal`] then completes.
pub fn header(format: u32, fields: &impl Serialize) -> String {
    let sealed = Sealed { format, fields, checksum: format!("{MARKER}{BLANK}") };
    serde_json::to_string(&sealed).expect("headers are plain data")
}

pub fn parse_header<T: DeserializeOwned>(json: &str, newest_format: u32) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let unreadable = |error| format!("its header is unreadable ({error})");
    let Version { format } = serde_json::from_str(json).map_err(unreadable)?;
    if format > newest_format {
        return Err(format!(
            "it has format {format} and this Tutelage reads up to {newest_format}; upgrade Tutelage"
        ));
    }
    serde_json::from_str(json).map_err(unreadable)
}

pub fn seal(file: &mut [u8]) {
    let (at, checksum) = checksum(file).expect("the file embeds a header");
    file[at..at + BLANK.len()].copy_from_slice(checksum.as_bytes());
}

pub fn verify(file: &[u8]) -> Result<(), String> {
    match checksum(file) {
        Some((at, checksum)) if file[at..].starts_with(checksum.as_bytes()) => Ok(()),
        Some(_) => Err("its checksum is wrong, so it was cut short or altered".into()),
        None => Err("it was cut short, or Tutelage did not write it".into()),
    }
}

/// Where the checksum's digits go, and the hash of all the other bytes.
fn checksum(file: &[u8]) -> Option<(usize, String)> {
    let at = file.windows(MARKER.len()).rposition(|window| window == MARKER.as_bytes())? + MARKER.len();
    let mut hasher = Xxh3Default::new();
    hasher.update(&file[..at]);
    hasher.update(file.get(at + BLANK.len()..)?);
    Some((at, format!("{:016x}", hasher.digest())))
}
