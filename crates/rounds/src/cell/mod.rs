//! Episodes on a real robot. It has no reset and may have no oracle, so an operator at the terminal stands in for both.

mod console;

use std::sync::Arc;

use bevy::app::App;
use console::Console;
pub use console::STOP_KEY;
use tutelage_bridge::{BridgePlugin, Link, Needs, RobotFile, Safety};
use tutelage_core::{
    Error, Result,
    episode::{Episode, Outcome},
    seed::{Seed, Stream},
    step::ControlPlugin,
    task::Task,
};
use tutelage_memory::{Header, Recording, Store};
use tutelage_sim::CONTROLLER;

use crate::{
    collect::{Totals, free_numbers},
    driver::{Driver, Help},
    evaluate::{EpisodeResult, Evaluation, play},
    outside,
    progress::note,
};

/// Which real robot, as the command line gives it.
#[derive(Clone)]
pub struct Real {
    pub file: RobotFile,
    pub is_dry_run: bool,
}

pub struct Cell {
    pub link: Arc<Link>,
    console: Console,
}

/// Homing that has not arrived after a minute is not going to.
pub const MAX_HOMING_STEPS: usize = 1200;
pub const HOMING_FAILED: &str = "it could not get home; guide it nearer by hand";

impl Cell {
    pub fn open(real: Real, task: &Arc<Task>, needs: Needs) -> Result<Self> {
        note(format_args!("Waiting for {}", real.file.name));
        let link = Link::connect(real.file, task, needs, real.is_dry_run)?;
        Ok(Self { console: Console::open(&link), link })
    }

    pub(crate) fn app(&self, driver: &Driver, help: Help) -> App {
        let mut app = App::empty();
        app.add_plugins((
            ControlPlugin(self.link.task.clone()),
            BridgePlugin { link: self.link.clone(), keeps_time: true },
        ));
        driver.drive(app, &self.link.task, help)
    }

    pub fn ask(&self, question: &str) -> Option<String> {
        self.console.ask(question)
    }

    /// `None` if the operator quits instead.
    pub(crate) fn ensure_armed(&self) -> Option<()> {
        while self.link.safety() != Safety::Armed {
            if !self.link.is_dry_run() {
                let state = if let Safety::Latched(reason) = self.link.safety() {
                    format!("Stopped: {reason}.")
                } else {
                    "The robot is disarmed.".into()
                };
                self.console.choose(
                    &format!("{state} With the emergency stop in reach, type arm, or quit."),
                    &["arm"],
                )?;
            }
            if let Err(fault) = self.link.arm() {
                note(format_args!("It cannot be armed: {fault}"));
                (!self.link.is_dry_run()).then_some(())?;
            }
        }
        (!self.link.wants_to_quit()).then_some(())
    }

    /// Until the operator says go. `None` if they quit instead.
    pub(crate) fn get_ready(&self) -> Option<()> {
        loop {
            self.ensure_armed()?;
            let question = "Type home to open the gripper and move slowly to the start, or set the scene and type go. Enter stops the arm.";
            let choice =
                if self.link.is_dry_run() { "go" } else { self.console.choose(question, &["home", "go"])? };
            match choice {
                _ if self.link.safety() != Safety::Armed => {}
                "go" => return Some(()),
                _ => self.go_home(),
            }
        }
    }

    fn go_home(&self) {
        let mut has_risen = false;
        let is_over = (0..MAX_HOMING_STEPS).any(|_| {
            self.link.await_step();
            self.link.step_home(&mut has_risen) || self.link.safety() != Safety::Armed
        });
        if !is_over {
            self.link.stop(HOMING_FAILED);
        }
    }

    /// The operator's word on what has just been done. `None` if they give none.
    pub(crate) fn verdict(&self) -> Option<bool> {
        (!self.link.is_dry_run())
            .then(|| self.console.choose("Did it succeed? Type yes or no.", &["yes", "no"]))?
            .map(|word| word == "yes")
    }

    pub(crate) fn stopped_by(&self) -> Option<String> {
        if let Safety::Latched(reason) = self.link.safety() { Some(reason) } else { None }
    }

    fn episode(&self, app: &mut App, seed: Seed) -> Option<Result<(EpisodeResult, Episode)>> {
        self.get_ready()?;
        let (mut stopped_by, mut served) = (None, Ok(()));
        let (mut result, episode) = play(
            app,
            &self.link.task,
            seed,
            |_| {},
            |app| {
                self.link.rest();
                served = outside::check(app.world_mut());
                stopped_by = self.stopped_by();
                // Where nothing can judge, the stop key is how the operator says that it is over.
                let is_open = served.is_ok()
                    && !self.link.knows_objects()
                    && stopped_by.as_deref().is_none_or(|reason| reason == STOP_KEY);
                if let Some(succeeded) = is_open.then(|| self.verdict()).flatten() {
                    app.world_mut().resource_mut::<Episode>().outcome =
                        Some(if succeeded { Outcome::Success } else { Outcome::Failure });
                }
            },
        );
        if let Err(fault) = served {
            return Some(Err(fault));
        }
        if !self.link.knows_objects() {
            (result.stage, result.unmet_terms) = ("unknown".into(), Vec::new());
        }
        result.stopped_by = stopped_by.filter(|_| result.outcome == Outcome::Stopped);
        let ending =
            result.stopped_by.as_deref().unwrap_or(if result.success { "success" } else { "no success" });
        note(format_args!("Episode {}: {ending}, after {} steps", seed.number, result.steps));
        Some(Ok((result, episode)))
    }

    /// It has fewer episodes if the operator quits early. A dry run has one.
    pub fn evaluate(&self, driver: &Driver, first: Seed, episodes: usize) -> Result<Evaluation> {
        let mut app = self.app(driver, Help::None);
        let seeds = (first.number..)
            .take(if self.link.is_dry_run() { 1 } else { episodes })
            .map(|number| first.stream.seed(number));
        let results: Vec<_> = seeds
            .map_while(|seed| self.episode(&mut app, seed))
            .map(|played| Ok(played?.0))
            .collect::<Result<_>>()?;
        if results.is_empty() {
            return Err(nothing_done());
        }
        Ok(Evaluation::new(&self.link.task.name, Vec::new(), results))
    }

    /// As in simulation, a failed demonstration is not kept.
    pub fn collect(&self, driver: &Driver, store: &Store, first: u64, episodes: usize) -> Result<Totals> {
        let (task, mut app, mut totals) =
            (&self.link.task, self.app(driver, Help::Operator), Totals::default());
        let header = Header { robot: Some(self.link.file.name.clone()), ..Header::new(task, CONTROLLER, 0) };
        let mut numbers = free_numbers(task, store, first)?;
        while totals.episodes < episodes {
            let Some((_, episode)) = numbers
                .next()
                .and_then(|number| self.episode(&mut app, Stream::Collection.seed(number)))
                .transpose()?
            else {
                break;
            };
            if episode.succeeded() || !matches!(driver, Driver::Expert) {
                let recording = Recording { header: header.clone(), episode };
                store.add(&recording)?;
                totals.add(&recording.episode);
            }
        }
        Ok(totals)
    }
}

pub(crate) fn nothing_done() -> Error {
    Error::Failed(
        "nothing was done; a real robot needs an operator at the terminal to arm it and say go".into(),
    )
}

impl Drop for Cell {
    fn drop(&mut self) {
        self.link.close();
    }
}
