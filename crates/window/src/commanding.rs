//! Who gives the commands in a pouring task: the scripted user, until the person types one.

use bevy::prelude::*;
use tutelage_core::{
    episode::{Episode, Outcome},
    judge::TimeLimit,
    task::ActiveTask,
};
use tutelage_rounds::pour::Conversation;

use crate::{Notices, Phase, RealRobot, Stage, Work, work};

/// It outlasts an episode, whereas the [`Conversation`] does not.
#[derive(Default, Resource)]
pub(crate) struct Commanding {
    pub by_person: bool,
}

/// Brings a new or a rewound episode into line. One that a person directs lasts until they end it.
pub(crate) fn apply(world: &mut World) {
    let task = world.resource::<ActiveTask>();
    let by_person = task.show.is_some() || world.resource::<Commanding>().by_person && task.pour.is_some();
    world.resource_mut::<Conversation>().has_person = by_person;
    world.insert_resource(if by_person { TimeLimit::Off } else { TimeLimit::RobotSteps });
}

pub(crate) fn say(world: &mut World, text: &str) {
    if world.get_resource::<RealRobot>().is_some_and(|robot| robot.stage != Stage::Working) {
        return world.resource_mut::<Notices>().tell("Arm the robot and press P before giving an order");
    }
    if world.resource::<ActiveTask>().pour.is_some() {
        script(world, false);
        world.resource_mut::<Conversation>().say(text);
        world
            .resource_mut::<Episode>()
            .outcome
            .take_if(|outcome| matches!(outcome, Outcome::Success | Outcome::Timeout));
        if world.resource::<Episode>().outcome.is_none() {
            let mut work = world.resource_mut::<Work>();
            (work.phase, work.paused) = (Phase::Running, false);
        }
    }
}

/// The scripted user takes over only with a new scene, since its errand needs the whole of one.
pub(crate) fn script(world: &mut World, is_scripted: bool) {
    world.resource_mut::<Commanding>().by_person = !is_scripted;
    if is_scripted {
        work::wrap_up(world);
        work::begin(world, work::From::NewStart);
    } else {
        apply(world);
    }
}
