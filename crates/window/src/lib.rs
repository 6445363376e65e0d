//! The operator's window: the headless app, run by the clock, with a person at the controls.
//!
//! [`desk`] is everything but the drawing, so it also runs without a display. Keys, devices and
//! panels all act on it by sending an [`Order`].

mod calling;
mod chatting;
mod commanding;
mod input;
mod learning;
mod library;
mod notices;
mod orders;
mod panels;
mod platform;
mod policies;
mod real;
mod review;
mod settings;
mod staging;
mod tally;
mod tasks;
mod view;
mod work;

use std::path::PathBuf;

use bevy::prelude::*;
pub use calling::Calling;
pub use chatting::Chatting;
pub use input::gamepads;
pub use learning::Learning;
pub use library::Library;
pub use notices::Notices;
pub use orders::Order;
pub use policies::Policies;
pub use real::{RealRobot, Stage};
pub use review::Review;
pub use settings::Settings;
pub use tally::{Summary, Tally};
use tutelage_core::{Result, step::ControlPlugin};
use tutelage_operator::{
    person,
    spacemouse::{DeviceId, SpaceMouse},
};
use tutelage_rounds::{cell::Real, driver};
use tutelage_sim::SimPlugin;
pub use work::{Mode, Phase, Work};

#[derive(Clone, Default)]
pub struct Options {
    pub task: String,
    pub policy: Option<String>,
    pub mode: Option<Mode>,
    pub out: Option<PathBuf>,
    pub first_seed: u64,
    /// `KEY=VALUE` overrides of the recipe.
    pub recipe: Vec<String>,
    pub dialogue: tutelage_dialogue::Settings,
    /// In place of the simulator.
    pub real: Option<Real>,
    /// Where the person's settings are remembered.
    pub settings_file: Option<PathBuf>,
}

/// Opens the window, and returns once it is closed and everything is on disk.
pub fn open(options: Options, size_px: [u32; 2], spacemouse: Option<DeviceId>) -> Result<Summary> {
    let first = tasks::First::load(&options)?;
    let mut app = platform::app(size_px)?;
    assemble(&mut app, first, options)?;
    app.insert_resource(SpaceMouse::listen(spacemouse)).add_plugins((view::plugin, panels::plugin));
    let tally = app.world().resource::<Tally>().clone();
    app.run();
    tally.summary()
}

/// Adds all but the drawing to an app that has Bevy's time, input and window plugins.
pub fn desk(app: &mut App, options: Options) -> Result<()> {
    assemble(app, tasks::First::load(&options)?, options)
}

fn assemble(app: &mut App, first: tasks::First, options: Options) -> Result<()> {
    app.add_plugins((ControlPlugin(first.staging.task.clone()), driver::plugin, person::plugin))
        .init_resource::<Notices>()
        .init_resource::<commanding::Commanding>()
        .add_plugins((settings::plugin(options.settings_file.clone()), input::plugin, orders::plugin))
        .add_plugins((
            chatting::plugin(options.dialogue.clone()),
            work::plugin,
            calling::plugin,
            library::plugin,
            learning::plugin,
            review::plugin,
            tasks::plugin,
            tally::plugin,
        ));
    match options.real.clone() {
        Some(real) => real::connect(app, real, &first)?,
        None => _ = app.add_plugins(SimPlugin),
    }
    first.install(app.world_mut(), options)
}
