//! Everything that a key, a device's button or a panel can ask for.

use bevy::prelude::*;
use tutelage_core::task::ActiveTask;
use tutelage_operator::person::Person;

use crate::{
    Chatting, Learning, Mode, Review, Settings,
    chatting::{self, Request},
    commanding, learning, policies, real, review,
    tasks::Tasks,
    view::{Orbit, Preset},
    work,
};

#[derive(Clone, Debug, Message, PartialEq)]
pub enum Order {
    SwitchGripper,
    Latch,
    PlayOrPause,
    /// One control step on, and pause.
    Step,
    CycleSpeed,
    Rewind,
    /// Saves the episode and starts the next.
    Keep,
    Discard,
    /// Discards the episode and starts from the same place.
    Retry,
    Mode(Mode),
    /// The episode at this place in the library, or else the latest.
    Review(Option<usize>),
    Scrub(usize),
    /// A command, a question or a correction.
    Say(String),
    /// At a place in the robot's picture, as shares of its sides.
    Point([f32; 2]),
    FixEvent(i64, String),
    DeleteEvent(i64),
    /// Whether the scripted user gives the commands, and not the person.
    ScriptCommands(bool),
    Train,
    Policy(String),
    EarlierPolicy,
    Task(String),
    View(Preset),
    SwitchAxes,
    SwitchHelp,
    /// For a real robot.
    Arm,
    Home,
    Stop,
    /// Whether its episode succeeded, which ends it.
    Mark(bool),
    Quit,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_message::<Order>()
        .add_systems(RunFixedMainLoop, obey.in_set(RunFixedMainLoopSystems::BeforeFixedMainLoop));
}

fn obey(world: &mut World) {
    let orders: Vec<_> = world.resource_mut::<Messages<Order>>().drain().collect();
    for order in orders {
        let reviewing = world.resource::<Review>().is_open;
        if real::obey(world, &order) {
            continue;
        }
        match order {
            Order::Mode(_) | Order::Review(_) | Order::Train
                if world.resource::<ActiveTask>().show.is_some() => {}
            Order::Mode(mode) => work::switch(world, mode),
            Order::Review(episode) => review::open(world, episode),
            Order::CycleSpeed => work::cycle_speed(world),
            Order::Train if !world.resource::<Learning>().is_busy() => learning::start(world),
            Order::Policy(name) => policies::choose(world, &name),
            Order::EarlierPolicy => policies::go_back(world),
            Order::Task(name) => world.resource_mut::<Tasks>().load(name),
            Order::View(preset) => world.resource_mut::<Orbit>().preset = Some(preset),
            Order::SwitchAxes => world.resource_mut::<Settings>().follow_view ^= true,
            Order::SwitchHelp => world.resource_mut::<Settings>().show_keys ^= true,
            Order::Quit => drop(world.write_message(AppExit::Success)),
            _ if reviewing => world.resource_mut::<Review>().obey(&order),

            Order::SwitchGripper => world.resource_mut::<Person>().switches_gripper ^= true,
            Order::Latch => world.resource_mut::<Person>().latched ^= true,
            Order::PlayOrPause => work::play_or_pause(world),
            Order::Step => work::single_step(world),
            Order::Say(text) => chatting::say(world, text),
            Order::Point(place) => chatting::point(world, place),
            Order::FixEvent(event, answer) => {
                world.resource_mut::<Chatting>().request(Request::Fix(event, answer))
            }
            Order::DeleteEvent(event) => world.resource_mut::<Chatting>().request(Request::Delete(event)),
            Order::ScriptCommands(is_scripted) => commanding::script(world, is_scripted),
            Order::Rewind => work::rewind(world),
            Order::Keep => work::keep(world),
            Order::Discard => work::begin(world, work::From::NewStart),
            Order::Retry => work::begin(world, work::From::SameStart),
            Order::Scrub(_) | Order::Train | Order::Arm | Order::Home | Order::Stop | Order::Mark(_) => {}
        }
    }
}
