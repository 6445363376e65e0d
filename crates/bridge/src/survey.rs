//! What a robot publishes and listens to, beside what its file expects. It sends nothing.

use std::{
    thread,
    time::{Duration, Instant},
};

use serde::Serialize;
use tutelage_core::{Result, task::Task};

use crate::{
    RobotFile,
    link::ANSWER_TIME,
    network::Network,
    senses::{self, lock},
};

const MEASURING: Duration = Duration::from_secs(2);

#[derive(Serialize)]
pub struct Finding {
    pub topic: String,
    /// `None` for a command's topic, and for one that is silent.
    pub rate_hz: Option<f64>,
    pub age_ms: Option<f64>,
    pub problem: Option<String>,
    /// Or else only some policies need it.
    pub is_essential: bool,
}

pub fn survey(file: &RobotFile, task: &Task) -> Result<Vec<Finding>> {
    file.check_fits(task)?;
    let mut network = Network::join(file, "tutelage_check")?;
    let (readings, started) = (senses::listen(&mut network, file, task, true)?, Instant::now());
    while started.elapsed() < ANSWER_TIME - MEASURING && lock(&readings).arm.pulse.messages == 0 {
        thread::sleep(Duration::from_millis(20));
    }
    thread::sleep(MEASURING);

    let (mut readings, now) = (lock(&readings).clone(), Instant::now());
    let streams =
        readings.pulses().into_iter().zip([true, false, false]).flat_map(|(pulses, is_essential)| {
            pulses.into_iter().map(move |pulse| Finding {
                rate_hz: pulse
                    .first_heard
                    .map(|first| f64::from(pulse.messages) / (now - first).as_secs_f64()),
                age_ms: pulse.age(now).map(|age| 1000.0 * age.as_secs_f64()),
                problem: pulse.fault(now),
                topic: pulse.name.clone(),
                is_essential,
            })
        });
    let other = |topic: String, problem, is_essential| Finding {
        topic,
        rate_hz: None,
        age_ms: None,
        problem,
        is_essential,
    };
    let commands = network.listeners(file).map(|(topic, listens)| {
        other(topic.into(), (!listens).then(|| format!("nothing listens on {topic}")), true)
    });
    let names =
        file.objects(task).into_iter().map(|(_, name, topic)| (name, topic)).chain(file.cameras(task));
    let unnamed = names
        .filter(|(_, topic)| topic.is_none())
        .map(|(name, _)| other(name.into(), Some(format!("the file gives no topic for {name}")), false));
    Ok(streams.chain(commands).chain(unnamed).collect())
}
