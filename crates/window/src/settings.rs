//! How the person likes their controls, remembered from one day to the next.

use std::path::{Path, PathBuf};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tutelage_core::{
    Error, Result, files,
    job::Job,
    source::Source,
    toml_file::{self, within},
};

use crate::{Notices, notices::Subject};

pub(crate) const SENSITIVITY: [f32; 2] = [0.2, 2.0];
pub(crate) const PRECISION: [f32; 2] = [0.05, 0.8];
pub(crate) const DEAD_ZONE: [f32; 2] = [0.0, 0.5];

#[derive(Clone, Debug, Deserialize, PartialEq, Resource, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Whether "away" is into the screen, or else the way that the robot's base faces.
    pub follow_view: bool,
    pub sensitivity: f32,
    /// What the precision modifier leaves of the motion.
    pub precision: f32,
    /// The share of a stick's or a cap's travel that does nothing.
    pub dead_zone: f32,
    pub learn_while_working: bool,
    /// Whether the robot stops and calls when it seems to be failing.
    pub calls_for_help: bool,
    pub show_keys: bool,
    pub graphics: Graphics,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Graphics {
    /// Fast where the processor does the drawing, and fine elsewhere.
    Automatic,
    Fine,
    /// Without smooth edges or soft shadows.
    Fast,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            follow_view: true,
            sensitivity: 1.0,
            precision: 0.25,
            dead_zone: 0.1,
            learn_while_working: true,
            calls_for_help: true,
            show_keys: true,
            graphics: Graphics::Automatic,
        }
    }
}

#[derive(Resource)]
struct Remembered {
    file: PathBuf,
    settings: Settings,
    writing: Option<Job<()>>,
}

pub(crate) fn plugin(file: Option<PathBuf>) -> impl Fn(&mut App) {
    move |app| {
        let read =
            file.as_deref().filter(|file| file.exists()).map_or(Ok(Settings::default()), Settings::read);
        let settings = app.world_mut().resource_mut::<Notices>().check(Subject::Settings, read);
        // A file that cannot be read is left as it is, for its owner to mend.
        if let (Some(file), Some(settings)) = (file.clone(), settings.clone()) {
            app.insert_resource(Remembered { file, settings, writing: None })
                .add_systems(Last, remember.after(bevy::window::ExitSystems));
        }
        app.insert_resource(settings.unwrap_or_default());
    }
}

impl Settings {
    /// In the system's folder for settings.
    pub fn usual_file() -> Option<PathBuf> {
        Some(dirs::config_dir()?.join("tutelage").join("window.toml"))
    }

    fn read(file: &Path) -> Result<Self> {
        let settings: Self = toml_file::parse(&Source::read(file)?)?;
        let check = |name, value, [low, high]: [f32; 2]| within(name, value, low, high);
        check("sensitivity", settings.sensitivity, SENSITIVITY)
            .and(check("precision", settings.precision, PRECISION))
            .and(check("dead_zone", settings.dead_zone, DEAD_ZONE))
            .map_err(|problem| Error::input(file.display(), problem))?;
        Ok(settings)
    }
}

fn remember(
    settings: Res<Settings>,
    mut remembered: ResMut<Remembered>,
    mut notices: ResMut<Notices>,
    exits: MessageReader<AppExit>,
) {
    let mut settle = |writing: &mut Option<Job<()>>| {
        if let Some(job) = writing.take_if(|job| job.is_finished() || !exits.is_empty()) {
            notices.check(Subject::Settings, job.wait());
        }
    };
    settle(&mut remembered.writing);
    if remembered.writing.is_none() && remembered.settings != *settings {
        remembered.settings = settings.clone();
        let (file, text) =
            (remembered.file.clone(), toml::to_string(&*settings).expect("settings are a table"));
        remembered.writing = Some(Job::spawn(move || files::replace(&file, text.as_bytes())));
        settle(&mut remembered.writing);
    }
}
