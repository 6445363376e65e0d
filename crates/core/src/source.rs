//! Where task and scene text comes from: the binary itself, or a user's file.

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};

use crate::{Error, Result, files, unknown};

static TASKS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../tasks");
static SCENES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../scenes");
static ROBOTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../assets/robots");
static REAL_ROBOTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../robots");

const MAX_TEXT_MEGABYTES: u64 = 1;

#[derive(Clone, Copy)]
pub enum Kind {
    Task,
    Scene,
    Robot,
    /// A robot file: how to reach a real one.
    RealRobot,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Source {
    /// A shipped name, or the path as the user gave it.
    pub name: String,
    pub text: String,
    /// What paths inside the text are relative to. Empty for a shipped file.
    #[serde(default)]
    pub folder: PathBuf,
}

impl Kind {
    fn shipped_files(self) -> (&'static str, &'static Dir<'static>) {
        match self {
            Self::Task => ("task", &TASKS),
            Self::Scene => ("scene", &SCENES),
            Self::Robot => ("robot", &ROBOTS),
            Self::RealRobot => ("robot", &REAL_ROBOTS),
        }
    }

    pub fn shipped_names(self) -> Vec<&'static str> {
        let paths = self.shipped_files().1.files().filter_map(|file| file.path().to_str());
        paths.filter_map(|path| path.strip_suffix(".toml")).collect()
    }

    pub(crate) fn shipped_text(self, file_name: &str) -> Option<&'static str> {
        self.shipped_files().1.get_file(file_name)?.contents_utf8()
    }

    pub fn shipped(self, name: &str) -> Result<Source, String> {
        let lowered = name.to_lowercase();
        match self.shipped_text(&format!("{lowered}.toml")) {
            Some(text) => Ok(Source { name: lowered, text: text.into(), folder: PathBuf::new() }),
            None => Err(unknown(self.shipped_files().0, name, self.shipped_names())),
        }
    }

    /// A shipped name, or else a path relative to `folder`.
    pub fn open(self, name: &str, folder: &Path) -> Result<Source> {
        let path = folder.join(name);
        match self.shipped(name) {
            Ok(source) => Ok(source),
            Err(_) if path.is_file() || path.extension().is_some() => Source::read(&path),
            Err(problem) => Err(Error::Input(format!("{problem}, or the path of a .toml file"))),
        }
    }
}

/// A file that a scene names. Only a shipped scene's paths are relative, and its files are built in.
pub fn shipped_scene_file(path: &Path) -> Option<&'static [u8]> {
    SCENES.get_file(path).map(|file| file.contents())
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let text = String::from_utf8(files::read(path, MAX_TEXT_MEGABYTES)?)
            .map_err(|_| Error::input(path.display(), "not UTF-8 text; save it as UTF-8"))?;
        let absolute = std::path::absolute(path).map_err(|cause| Error::reading(path, cause))?;
        let folder = absolute.parent().unwrap_or(&absolute).to_string_lossy().into_owned().into();
        Ok(Self { name: path.display().to_string(), text, folder })
    }

    pub fn stem(&self) -> String {
        let stem = Path::new(&self.name).file_stem().unwrap_or_default();
        stem.to_string_lossy().into_owned()
    }
}
