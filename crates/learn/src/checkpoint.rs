//! A policy as a safetensors file, with its description in the metadata.

use std::path::Path;

use burn::store::{ModuleSnapshot, SafetensorsStore};
use safetensors::SafeTensors;
use tutelage_core::{Error, Result, files, seal, seed::Seed};

use crate::{Description, Policy};

const FORMAT: u32 = 1;
const MAX_MEGABYTES: u64 = 2048;

impl Policy {
    pub fn read(path: &Path) -> Result<Self> {
        Self::decode(&files::read(path, MAX_MEGABYTES)?).map_err(|problem| {
            Error::input(path.display(), format_args!("not a usable checkpoint: {problem}"))
        })
    }

    pub fn encode(&self) -> Vec<u8> {
        let header = seal::header(FORMAT, &self.description);
        let mut store =
            SafetensorsStore::from_bytes(None).clear_metadata().metadata(seal::HEADER_KEY, header);
        let mut bytes = self
            .network
            .save_into(&mut store)
            .and_then(|()| store.get_bytes())
            .expect("writing to memory succeeds");
        seal::seal(&mut bytes);
        bytes
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        seal::verify(bytes)?;
        let (_, index) = SafeTensors::read_metadata(bytes).map_err(|_| "it is not a safetensors file")?;
        let json = index.metadata().as_ref().and_then(|metadata| metadata.get(seal::HEADER_KEY));
        let description: Description = seal::parse_header(json.ok_or("it has no header")?, FORMAT)?;
        let mut network = description.network(Seed::default());
        network
            .load_from(&mut SafetensorsStore::from_bytes(Some(bytes.to_vec())))
            .map_err(|error| error.to_string())?;
        Ok(Self { description, network })
    }
}
