//! The episode under way: control steps by the clock, rewinding, and what becomes of it at its end.

use std::time::Duration;

use bevy::prelude::*;
use tutelage_core::{
    episode::{Control, Episode},
    job::Job,
    seed::Stream,
    start::Start,
    state::SceneState,
    step::{Alarm, CONTROL_PERIOD_S, Call, ControlStep, Reset},
    task::ActiveTask,
};
use tutelage_operator::person::Person;
use tutelage_rounds::{driver::Driver, outside, pour::Conversation, replay::Moment};

use crate::{Chatting, Library, Notices, Policies, Review, commanding, input, notices::Subject, real};

pub(crate) const REWIND_STEPS: usize = 60;
/// A deployed episode's end is shown this long, and can be rewound, before the next begins.
const INTERMISSION_STEPS: u32 = 40;
/// After a longer gap between frames nobody was watching, so the robot does not make it all up.
const LONGEST_FRAME: Duration = Duration::from_secs(2);
const SPEEDS: [f32; 3] = [1.0, 0.5, 0.25];

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum Mode {
    /// The person demonstrates.
    Record,
    /// A policy works, and the person may take over.
    #[default]
    Deploy,
}

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum Phase {
    /// For the person's first input, at the start of a demonstration or after a rewind.
    #[default]
    Waiting,
    Running,
    /// The robot holds still until the person takes over or lets it go on.
    Calling(Alarm),
    Ended {
        steps_ago: u32,
    },
}

#[derive(Default, Resource)]
pub struct Work {
    pub mode: Mode,
    pub phase: Phase,
    pub paused: bool,
    /// The person has let the robot go on, so it does not call again until they have had control.
    is_reassured: bool,
    /// Before each step, and after the last.
    pub(crate) states: Vec<SceneState>,
    rewinding: Option<Job<Moment>>,
}

pub(crate) enum From {
    SameStart,
    NewStart,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Work>()
        .insert_resource(Time::<Fixed>::from_duration(Duration::from_millis(
            (1000.0 * CONTROL_PERIOD_S) as u64,
        )))
        .insert_resource(Time::<Virtual>::from_max_delta(LONGEST_FRAME))
        .add_systems(PreUpdate, finish_rewind)
        .add_systems(
            FixedUpdate,
            advance.run_if(|work: Res<Work>, review: Res<Review>| !work.paused && !review.is_open),
        );
}

impl Work {
    pub fn is_rewinding(&self) -> bool {
        self.rewinding.is_some()
    }

    pub(crate) fn is_moving(&self) -> bool {
        self.phase == Phase::Running && !self.paused
    }
}

fn advance(world: &mut World) {
    world.run_system_cached(input::steer).expect("the input resources are there");
    if !real::allows_step(world) {
        return;
    }
    let (work, person, conversation) =
        (world.resource::<Work>(), world.resource::<Person>(), world.resource::<Conversation>());
    match work.phase {
        _ if work.is_rewinding() => {}
        Phase::Waiting if !person.gives_input() => {}
        Phase::Calling(_) if !person.gives_input() && !person.latched => {}
        Phase::Running
            if conversation.awaits_person() && !person.gives_input() && !person.has_taken_over() => {}
        Phase::Waiting | Phase::Calling(_) | Phase::Running => {
            if has_answer(world) {
                step(world);
                // The next question goes out at once, so that a quick server costs no time.
                has_answer(world);
            }
        }
        Phase::Ended { steps_ago: INTERMISSION_STEPS.. }
            if work.mode == Mode::Deploy && !conversation.has_person =>
        {
            keep(world)
        }
        Phase::Ended { steps_ago } => {
            world.resource_mut::<Work>().phase = Phase::Ended { steps_ago: steps_ago + 1 }
        }
    }
}

/// The scene waits for an outside policy's action, but never while the person has control.
fn has_answer(world: &mut World) -> bool {
    let person = world.resource::<Person>();
    let has_control = person.gives_input() || person.latched || person.has_taken_over();
    let answer = outside::is_ready(world, has_control).inspect_err(|fault| {
        world.resource_mut::<Notices>().raise(Subject::Server, fault);
        world.resource_mut::<Work>().paused = true;
    });
    answer.unwrap_or(false)
}

fn step(world: &mut World) {
    world.run_schedule(ControlStep);
    let state = world.resource::<SceneState>().clone();
    let has_ended = world.resource::<Episode>().outcome.is_some();
    let (call, has_taken_over) = (world.resource::<Call>().0, world.resource::<Person>().has_taken_over());
    let mut work = world.resource_mut::<Work>();
    work.states.push(state);
    work.is_reassured &= !has_taken_over;
    let going_on = call.filter(|_| !work.is_reassured).map_or(Phase::Running, Phase::Calling);
    work.phase = if has_ended { Phase::Ended { steps_ago: 0 } } else { going_on };
}

pub(crate) fn single_step(world: &mut World) {
    let mut work = world.resource_mut::<Work>();
    work.paused = true;
    if matches!(work.phase, Phase::Waiting | Phase::Calling(_)) && !work.is_rewinding() {
        work.phase = Phase::Running;
    }
    advance(world);
}

pub(crate) fn play_or_pause(world: &mut World) {
    world.resource_mut::<Notices>().clear(Subject::Server);
    let mut work = world.resource_mut::<Work>();
    if matches!(work.phase, Phase::Waiting | Phase::Calling(_)) && !work.paused {
        work.is_reassured |= work.phase != Phase::Waiting;
        work.phase = Phase::Running;
    } else {
        work.paused ^= true;
    }
}

pub(crate) fn cycle_speed(world: &mut World) {
    let mut time = world.resource_mut::<Time<Virtual>>();
    let slower = SPEEDS.into_iter().find(|&speed| speed < time.relative_speed());
    time.set_relative_speed(slower.unwrap_or(SPEEDS[0]));
}

/// Starts an episode in place of the present one. A newly trained policy comes in here.
pub(crate) fn begin(world: &mut World, from: From) {
    let least = world.resource::<Start>().seed.number + u64::from(matches!(from, From::NewStart));
    let number = world.resource::<Library>().free_number(least);
    let start = Start::draw(world.resource::<ActiveTask>(), Stream::Collection.seed(number));
    world.insert_resource(start);

    let driver = world.resource_mut::<Policies>().for_next_episode();
    let mode = world.resource::<Work>().mode;
    let task = world.resource::<ActiveTask>().0.clone();
    match mode {
        Mode::Deploy if task.show.is_none() => world.insert_resource(driver),
        _ => drop(world.remove_resource::<Driver>()),
    }
    world.resource_mut::<Chatting>().change_scene(&task);
    real::await_start(world);
    reset(world);
    let states = vec![world.resource::<SceneState>().clone()];
    // A demonstrator needs the first command, which comes with the first step.
    let is_commanded = task.pour.is_some();
    let phase = if mode == Mode::Deploy || is_commanded { Phase::Running } else { Phase::Waiting };
    let paused = world.resource::<Work>().paused && mode == Mode::Deploy;
    world.insert_resource(Work { mode, phase, paused, states, ..default() });
}

fn reset(world: &mut World) {
    world.run_schedule(Reset);
    commanding::apply(world);
}

fn save(world: &mut World) {
    let episode = std::mem::take(world.resource_mut::<Episode>().into_inner());
    if world.get_resource::<real::RealRobot>().is_none_or(|robot| !robot.link.is_dry_run()) {
        world.resource_mut::<Library>().add(episode);
    }
}

/// Saves the episode unless nobody would miss it. An episode must be begun afterwards.
pub(crate) fn wrap_up(world: &mut World) {
    let episode = world.resource::<Episode>();
    let is_worth_keeping = match world.resource::<Work>().mode {
        _ if world.resource::<ActiveTask>().show.is_some() => false,
        Mode::Record => episode.succeeded(),
        Mode::Deploy => episode.outcome.is_some() || episode.steps_under(Control::Intervention) > 0,
    };
    if is_worth_keeping {
        save(world);
    }
}

pub(crate) fn keep(world: &mut World) {
    match world.resource::<Work>().mode {
        Mode::Deploy => wrap_up(world),
        Mode::Record if world.resource::<Episode>().outcome.is_some() => save(world),
        Mode::Record => return world.resource_mut::<Notices>().tell("Finish the task before keeping it"),
    }
    begin(world, From::NewStart);
}

/// Coming back from a review carries on with the same episode.
pub(crate) fn switch(world: &mut World, mode: Mode) {
    world.resource_mut::<Review>().is_open = false;
    if world.resource::<Work>().mode != mode {
        wrap_up(world);
        world.resource_mut::<Work>().mode = mode;
        begin(world, From::SameStart);
    }
}

/// Cuts the episode short at once, and has its physics replayed up to there meanwhile.
pub(crate) fn rewind(world: &mut World) {
    let episode = world.resource::<Episode>();
    let episode = episode.only(0..episode.steps().saturating_sub(REWIND_STEPS));
    let latched = world.resource::<Person>().latched;
    reset(world);
    world.resource_mut::<Person>().latched = latched;
    world.insert_resource(episode.clone());

    let task = world.resource::<ActiveTask>().0.clone();
    let mut work = world.resource_mut::<Work>();
    work.states.truncate(episode.steps() + 1);
    (work.phase, work.paused) = (Phase::Waiting, false);
    work.rewinding = Some(Job::spawn(move || Ok(Moment::after(&task, &episode))));
}

fn finish_rewind(world: &mut World) {
    match Job::collect(&mut world.resource_mut::<Work>().rewinding) {
        Some(Ok(moment)) => moment.restore(world),
        Some(Err(problem)) => {
            world.resource_mut::<Notices>().raise(Subject::Review, problem);
            begin(world, From::SameStart);
        }
        None => {}
    }
}
