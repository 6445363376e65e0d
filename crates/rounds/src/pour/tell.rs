//! A person's commands, carried out one after another in one scene.

use std::sync::Arc;

use bevy::app::App;
use serde::Serialize;
use tutelage_core::{
    Error, Result,
    episode::Outcome as Ending,
    judge::TimeLimit,
    pouring::{Act, Errand, Object},
    seed::Seed,
    start::Start,
    step::Stepping,
    task::Task,
};

use super::Conversation;
use crate::driver::{Driver, Help};

const MAX_OBJECTS: usize = 6;
/// For the last balls to land.
const SETTLING_STEPS: usize = 10;

pub struct Listener {
    task: Arc<Task>,
    app: App,
    /// What is on the table, each under the name that the user gave it.
    pub objects: Vec<(Object, String)>,
}

#[derive(Clone, Copy, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Done,
    Failed,
    Asked,
}

#[derive(Serialize)]
pub struct Told {
    pub text: String,
    pub outcome: Outcome,
    pub reply: String,
    pub target: Option<String>,
    /// Of the balls that were in the cup. `None` unless it poured.
    pub poured_fraction: Option<f64>,
    /// Of the poured balls.
    pub in_bowl_fraction: Option<f64>,
    /// From the command to the first action.
    pub response_ms: f64,
}

fn parse_objects(list: &str) -> Result<Vec<(Object, String)>, String> {
    let mut objects: Vec<(Object, String)> = Vec::new();
    for name in list.split([',', ';']).map(str::trim).filter(|name| !name.is_empty()) {
        let object = name.parse()?;
        if objects.iter().any(|(other, _)| *other == object) {
            return Err(format!("there is only one {object}; list it once"));
        }
        objects.push((object, name.into()));
    }
    let count = objects.len();
    (1..=MAX_OBJECTS)
        .contains(&count)
        .then_some(objects)
        .ok_or(format!("it lists {count} objects; list from 1 to {MAX_OBJECTS}"))
}

/// The objects of a list with commas, or else the seed's own, and a start with them on the table.
pub fn set_table(task: &Task, seed: Seed, list: Option<&str>) -> Result<(Vec<(Object, String)>, Start)> {
    if task.pour.is_none() {
        return Err(Error::input(
            &task.source.name,
            "takes no commands; choose pour, or a task file with a [pour] table",
        ));
    }
    let own =
        || Ok(Errand::of(seed).objects.into_iter().map(|object| (object, object.to_string())).collect());
    let objects =
        list.map_or_else(own, parse_objects).map_err(|problem| Error::input("--objects", problem))?;
    let start =
        Start::with_objects(task, seed, &objects.iter().map(|(object, _)| *object).collect::<Vec<_>>());
    Ok((
        objects,
        start.ok_or_else(|| {
            Error::input("--objects", "they do not fit on the table; list fewer cups or smaller bowls")
        })?,
    ))
}

impl Listener {
    pub fn new(task: &Arc<Task>, driver: &Driver, (objects, start): (Vec<(Object, String)>, Start)) -> Self {
        let mut app = driver.app(task, Help::None);
        app.insert_resource(TimeLimit::Off).reset(start);
        Self { task: task.clone(), app, objects }
    }

    pub fn tell(&mut self, text: &str) -> Result<Told> {
        let (app, scene, told) = (&mut self.app, &self.task.scene, std::time::Instant::now());
        app.world_mut().resource_mut::<Conversation>().say(text);
        app.step();
        let response_ms = 1000.0 * told.elapsed().as_secs_f64();
        let goal = app.episode().commands.last().and_then(|given| given.goal.clone());
        while app.world().resource::<Conversation>().is_busy {
            app.step();
            if app.episode().outcome == Some(Ending::PhysicsFault) {
                return Err(Error::Failed("the simulation blew up; try another --seed".into()));
            }
        }
        (0..SETTLING_STEPS).filter(|_| goal.is_some()).for_each(|_| app.step());

        let is_target = |object: Object| {
            self.task.pour.iter().zip(&goal).any(|(table, goal)| table.body(object) == goal.target)
        };
        let poured =
            goal.as_ref().filter(|goal| goal.act != Act::Pick).map(|goal| goal.poured(scene, app.state()));
        Ok(Told {
            text: text.into(),
            outcome: goal.as_ref().map_or(Outcome::Asked, |goal| {
                if goal.is_met(scene, app.state()) { Outcome::Done } else { Outcome::Failed }
            }),
            reply: app
                .world()
                .resource::<Conversation>()
                .reply
                .as_ref()
                .map(|reply| reply.text.clone())
                .unwrap_or_default(),
            target: self.objects.iter().find(|(object, _)| is_target(*object)).map(|(_, name)| name.clone()),
            poured_fraction: poured.map(|poured| poured.share()),
            in_bowl_fraction: poured.map(|poured| poured.share_in_target()),
            response_ms,
        })
    }
}
