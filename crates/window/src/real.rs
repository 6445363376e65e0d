//! A real robot in the simulator's place: arming, homing and the person's verdict, around each episode.

use std::{sync::Arc, time::Duration};

use bevy::prelude::*;
use tutelage_bridge::{BridgePlugin, Link, Need, Needs, Safety};
use tutelage_core::{
    Result,
    episode::{Episode, Outcome},
    job::Job,
    state::SceneState,
    step::CONTROL_PERIOD_S,
};
use tutelage_rounds::{
    cell::{HOMING_FAILED, MAX_HOMING_STEPS, Real, STOP_KEY},
    driver::Help,
};

use crate::{
    Mode, Notices, Order, Phase, Policies, Work, commanding::Commanding, input::Attention, notices::Subject,
    tasks::First,
};

/// Frames that take this long on average leave the arm waiting between its short moves.
const SLOW_FRAME_S: f32 = 1.3 * CONTROL_PERIOD_S;

#[derive(Resource)]
pub struct RealRobot {
    pub link: Arc<Link>,
    pub stage: Stage,
    arming: Option<Job<()>>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Stage {
    /// Before an episode.
    Idle,
    Homing {
        steps: usize,
        has_risen: bool,
    },
    Working,
}

pub(crate) fn connect(app: &mut App, real: Real, first: &First) -> Result<()> {
    let task = &first.staging.task;
    let usual = Needs {
        objects: Need::IfPublished,
        cameras: if task.jobs.is_empty() { Need::Yes } else { Need::IfPublished },
    };
    let needs = first
        .policy
        .as_ref()
        .filter(|_| !task.jobs.is_empty())
        .map_or(usual, |policy| policy.driver.needs(Help::None));
    let link = Link::connect(real.file, task, needs, real.is_dry_run)?;
    app.add_plugins(BridgePlugin { link: link.clone(), keeps_time: false })
        .insert_resource(RealRobot { link, stage: Stage::Idle, arming: None })
        .insert_resource(Commanding { by_person: true })
        // Steps that a slow frame missed are not made up in a burst.
        .insert_resource(Time::<Virtual>::from_max_delta(Duration::from_secs_f32(CONTROL_PERIOD_S)))
        .add_systems(Update, watch)
        .add_systems(Last, close.after(bevy::window::ExitSystems).run_if(on_message::<AppExit>));
    Ok(())
}

impl RealRobot {
    /// Whether the episode has ended in a way that only the person can judge.
    pub(crate) fn awaits_verdict(&self, episode: &Episode) -> bool {
        !self.link.knows_objects() && matches!(episode.outcome, Some(Outcome::Timeout | Outcome::Stopped))
    }
}

fn watch(
    (attention, time): (Res<Attention>, Res<Time<bevy::time::Real>>),
    mut frame_s: Local<f32>,
    mut robot: ResMut<RealRobot>,
    mut notices: ResMut<Notices>,
    mut exits: MessageWriter<AppExit>,
) {
    if let Some(result) = Job::collect(&mut robot.arming) {
        notices.check(Subject::Arming, result);
    }
    if !attention.has_focus && robot.stage != Stage::Idle {
        robot.link.stop("the window lost the keyboard, and with it the stop key");
    }
    *frame_s = frame_s.lerp(time.delta_secs(), 0.1);
    if *frame_s > SLOW_FRAME_S && robot.stage == Stage::Working {
        notices.tell(format_args!(
            "Only {:.0} frames a second, so the arm moves in fits. Use a GPU or a smaller window.",
            frame_s.recip()
        ));
    }
    if robot.link.wants_to_quit() {
        exits.write(AppExit::Success);
    }
}

fn close(robot: Res<RealRobot>) {
    robot.link.close();
}

fn end(world: &mut World, outcome: Outcome) {
    world.resource::<RealRobot>().link.rest();
    world.resource_mut::<Episode>().outcome = Some(outcome);
    world.resource_mut::<Work>().phase = Phase::Ended { steps_ago: 0 };
}

/// Does this control period's part for a real robot, and tells whether the episode may take a step.
pub(crate) fn allows_step(world: &mut World) -> bool {
    let Some(mut robot) = world.get_resource_mut::<RealRobot>() else { return true };
    let (link, is_armed) = (robot.link.clone(), robot.link.safety() == Safety::Armed);
    if let Stage::Homing { steps, mut has_risen } = robot.stage {
        if steps == MAX_HOMING_STEPS {
            link.stop(HOMING_FAILED);
        }
        let is_over = !is_armed || link.step_home(&mut has_risen);
        robot.stage = if is_over { Stage::Idle } else { Stage::Homing { steps: steps + 1, has_risen } };
    }
    let is_working = robot.stage == Stage::Working;
    link.describe(&mut world.resource_mut::<SceneState>());
    let state = world.resource::<SceneState>().clone();
    world.resource_mut::<Work>().states.last_mut().into_iter().for_each(|last| last.clone_from(&state));

    let episode = world.resource::<Episode>();
    if is_working && episode.outcome.is_some() {
        link.rest();
        return !world.resource::<RealRobot>().awaits_verdict(episode);
    }
    if is_working && !is_armed {
        if episode.steps() > 0 {
            end(world, Outcome::Stopped)
        } else {
            world.resource_mut::<RealRobot>().stage = Stage::Idle
        }
    }
    is_working && is_armed
}

/// Carries out or refuses an order that a real robot changes the meaning of, and tells whether it was one.
pub(crate) fn obey(world: &mut World, order: &Order) -> bool {
    let Some(robot) = world.get_resource::<RealRobot>() else { return false };
    let (link, stage, is_armed) = (robot.link.clone(), robot.stage, robot.link.safety() == Safety::Armed);
    let is_under_way = world.resource::<Episode>().steps() > 0;
    match order {
        Order::Stop => link.stop(STOP_KEY),
        Order::Arm => {
            let job = Job::spawn(move || link.arm().map_err(tutelage_core::Error::Failed));
            world.resource_mut::<RealRobot>().arming = Some(job);
        }
        Order::Home if stage == Stage::Idle && is_armed => {
            world.resource_mut::<RealRobot>().stage = Stage::Homing { steps: 0, has_risen: false }
        }
        Order::Mark(succeeded) if is_under_way => {
            end(world, if *succeeded { Outcome::Success } else { Outcome::Failure })
        }
        Order::PlayOrPause if world.resource::<crate::Review>().is_open || stage == Stage::Working => {
            return false;
        }
        Order::PlayOrPause if stage == Stage::Idle && is_armed => {
            let drives = world.resource::<Work>().mode == Mode::Deploy && !link.task.jobs.is_empty();
            let served = if drives {
                link.check_serves(world.resource::<Policies>().current.driver.needs(Help::None))
            } else {
                Ok(())
            };
            if world.resource_mut::<Notices>().check(Subject::Policy, served).is_some() {
                (world.resource_mut::<RealRobot>().stage, world.resource_mut::<Work>().paused) =
                    (Stage::Working, false);
            }
        }
        Order::Rewind | Order::Step if world.resource::<crate::Review>().is_open => return false,
        Order::Rewind | Order::CycleSpeed | Order::Task(_) | Order::ScriptCommands(true) => {
            world.resource_mut::<Notices>().tell("That needs the simulator");
        }
        // It would be carried out at some later moment, when nobody expects it.
        Order::SwitchGripper | Order::Latch | Order::Step | Order::PlayOrPause if stage != Stage::Working => {
        }
        _ => return false,
    }
    true
}

/// No episode starts until the person says so.
pub(crate) fn await_start(world: &mut World) {
    if let Some(mut robot) = world.get_resource_mut::<RealRobot>() {
        robot.link.rest();
        robot.stage = Stage::Idle;
    }
}
