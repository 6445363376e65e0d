//! A person's messages in one pouring scene. They pass through the dialogue, and its orders are carried out.

use std::{sync::Arc, time::Instant};

use bevy::app::App;
use serde::Serialize;
use tutelage_camera::Look;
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
use tutelage_dialogue::{Chat, Kind, Reply, Sight};
use tutelage_learn::pour::PourPolicy;

use super::Conversation;
use crate::{
    cell::{Cell, Real, nothing_done},
    driver::{Driver, Help, open_policy},
    progress::note,
    sights::Eye,
};

const MAX_OBJECTS: usize = 6;
/// For the last balls to land.
const SETTLING_STEPS: usize = 10;

pub struct Listener {
    task: Arc<Task>,
    app: App,
    eye: Eye,
    policy: Arc<PourPolicy>,
    pub cell: Option<Cell>,
    pub chat: Chat,
    /// What is on the table, each under the name that the user gave it.
    pub objects: Vec<(Object, String)>,
}

#[derive(Clone, Copy, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Done,
    Failed,
    Asked,
    /// A question about an object.
    Answered,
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
    /// What the dialogue made of it.
    #[serde(skip)]
    pub heard: Reply,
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
    pub fn new(
        task: &Arc<Task>,
        policy: &str,
        (objects, start): (Vec<(Object, String)>, Start),
        mut chat: Chat,
        real: Option<Real>,
    ) -> Result<Self> {
        let driver = Driver::ready(open_policy(policy, task)?, task)?;
        let policy = driver.language_policy().expect("no other kind fits a pouring task").clone();
        chat.grounding = Some(policy.grounding().clone());
        let cell = real.map(|real| Cell::open(real, task, driver.needs(Help::None))).transpose()?;
        cell.iter().try_for_each(Cell::get_ready).ok_or_else(nothing_done)?;
        let mut app =
            cell.as_ref().map_or_else(|| driver.app(task, Help::None), |cell| cell.app(&driver, Help::None));
        app.insert_resource(TimeLimit::Off).reset(start);
        Ok(Self { task: task.clone(), app, eye: Eye::new(task)?, policy, cell, chat, objects })
    }

    pub fn sight(&mut self) -> Arc<Sight> {
        self.cell.iter().for_each(|cell| cell.link.describe(&mut self.app.world_mut().resource_mut()));
        self.eye.sight(
            self.app.state(),
            &Look::of_episode(&self.task, self.app.episode().seed),
            Some(&self.policy),
        )
    }

    fn name_of(&self, is_it: impl Fn(Object) -> bool) -> Option<String> {
        self.objects.iter().find(|(object, _)| is_it(*object)).map(|(_, name)| name.clone())
    }

    pub fn tell(&mut self, text: &str) -> Result<Told> {
        let (told_at, sight) = (Instant::now(), self.sight());
        let heard = self.chat.say(text, &sight, None)?;
        if heard.kind == Kind::Order {
            self.cell.iter().try_for_each(Cell::ensure_armed).ok_or_else(nothing_done)?;
            self.app.world_mut().resource_mut::<Conversation>().say(&heard.text);
            self.app.step();
        }
        let told = Told {
            text: text.into(),
            outcome: match heard.kind {
                Kind::Noted => Outcome::Done,
                Kind::Recalled | Kind::Generated => Outcome::Answered,
                Kind::Asked | Kind::Order | Kind::Remark => Outcome::Asked,
            },
            reply: heard.text.clone(),
            target: self.name_of(|object| heard.object == Some(object)),
            poured_fraction: None,
            in_bowl_fraction: None,
            response_ms: 1000.0 * told_at.elapsed().as_secs_f64(),
            heard,
        };
        if told.heard.kind == Kind::Order { self.carry_out(told, &sight) } else { Ok(told) }
    }

    /// Nothing tells where the cups and balls are, so the operator judges.
    fn carry_out_for_real(&mut self, told: Told) -> Told {
        note(&told.reply);
        let cell = self.cell.as_ref().expect("the robot is real");
        let mut steps = 0..self.task.horizon;
        while self.app.world().resource::<Conversation>().is_busy
            && cell.stopped_by().is_none()
            && steps.next().is_some()
        {
            self.app.step();
        }
        cell.link.rest();
        let is_finished = !self.app.world().resource::<Conversation>().is_busy;
        if !is_finished {
            // What was cut short must not go on with the next command.
            self.app.reset(self.app.world().resource::<Start>().clone());
        }
        Told {
            outcome: if is_finished && cell.verdict() == Some(true) {
                Outcome::Done
            } else {
                Outcome::Failed
            },
            ..told
        }
    }

    fn carry_out(&mut self, told: Told, sight: &Sight) -> Result<Told> {
        let reply = self.app.world().resource::<Conversation>().reply.clone().unwrap_or_default();
        let given = self.app.episode().commands.last();
        if self.cell.is_some() && given.is_some_and(|given| given.intent.is_some()) {
            return Ok(self.carry_out_for_real(Told { reply: reply.text, ..told }));
        }
        let Some(goal) = given.and_then(|given| given.goal.clone()) else {
            reply.open_order.iter().for_each(|(act, among)| self.chat.await_target(*act, among, sight));
            return Ok(Told { reply: reply.text, target: None, ..told });
        };
        while self.app.world().resource::<Conversation>().is_busy {
            self.app.step();
            if self.app.episode().outcome == Some(Ending::PhysicsFault) {
                return Err(Error::Failed("the simulation blew up; try another --seed".into()));
            }
        }
        (0..SETTLING_STEPS).for_each(|_| self.app.step());
        let (scene, state) = (&self.task.scene, self.app.state());
        let poured = (goal.act != Act::Pick).then(|| goal.poured(scene, state));
        Ok(Told {
            outcome: if goal.is_met(scene, state) { Outcome::Done } else { Outcome::Failed },
            reply: reply.text,
            target: self
                .name_of(|object| self.task.pour.iter().any(|table| table.body(object) == goal.target)),
            poured_fraction: poured.map(|poured| poured.share()),
            in_bowl_fraction: poured.map(|poured| poured.share_in_target()),
            ..told
        })
    }
}
