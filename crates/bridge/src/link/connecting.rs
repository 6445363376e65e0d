//! Waiting for a robot to answer, and refusing one that lacks what the work needs.

use std::{
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use tutelage_core::{Error, Result, task::Task};

use crate::{
    RobotFile,
    network::Network,
    readings::{Pulse, Readings},
    senses::lock,
};

pub const ANSWER_TIME: Duration = Duration::from_secs(10);
/// Once all that is needed has answered, what is only welcome gets this much longer.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Need {
    No,
    IfPublished,
    Yes,
}

/// What the work needs beyond the robot's own state.
#[derive(Clone, Copy)]
pub struct Needs {
    pub objects: Need,
    pub cameras: Need,
}

const WITHOUT_OBJECTS: &str = "a policy that sees does without objects' poses";

impl Needs {
    pub(super) fn check_named(self, file: &RobotFile, task: &Task) -> Result<()> {
        let object =
            file.objects(task).into_iter().find(|(.., topic)| topic.is_none() && self.objects == Need::Yes);
        let camera =
            file.cameras(task).into_iter().find(|(_, topic)| topic.is_none() && self.cameras == Need::Yes);
        let problem = (object.map(|(_, name, _)| {
            format!("this needs the pose of {name}; give its topic under [objects], though {WITHOUT_OBJECTS}")
        }))
        .or(camera.map(|(name, _)| format!("this needs the camera {name}; give its topic under [cameras]")));
        problem.map_or(Ok(()), |problem| Err(Error::input(&file.name, problem)))
    }

    /// Afterwards the readings hold only what has answered.
    pub(super) fn await_answer(
        self,
        file: &RobotFile,
        network: &Network,
        readings: &Mutex<Readings>,
    ) -> Result<()> {
        let (started, mut complete) = (Instant::now(), None);
        loop {
            thread::sleep(Duration::from_millis(20));
            let deaf = network
                .listeners(file)
                .into_iter()
                .filter(|(_, listens)| !listens)
                .map(|(topic, _)| format!("nothing listens on {topic}"));
            let (mut readings, now) = (lock(readings), Instant::now());
            let unheard = |pulses: Vec<&mut Pulse>| {
                pulses
                    .iter()
                    .filter(|pulse| pulse.measured.is_none())
                    .filter_map(|pulse| pulse.fault(now))
                    .collect::<Vec<_>>()
            };
            let [own, objects, cameras] = readings.pulses().map(unheard);
            let own: Vec<_> = own.into_iter().chain(deaf).collect();
            let needed = [(&own, Need::Yes), (&objects, self.objects), (&cameras, self.cameras)]
                .into_iter()
                .filter(|(_, need)| *need == Need::Yes);
            let missing: Vec<_> = needed.flat_map(|(faults, _)| faults).map(String::as_str).collect();

            if missing.is_empty()
                && (objects.is_empty() && cameras.is_empty() || now - *complete.get_or_insert(now) > GRACE)
            {
                readings.objects.retain(|_| objects.is_empty());
                readings.cameras.retain(|_| cameras.is_empty());
                return Ok(());
            }
            if !missing.is_empty() && now - started > ANSWER_TIME {
                let (missing, check) = (
                    missing.join("\n  "),
                    format!("`tutelage check {} --task TASK` shows each topic", file.name),
                );
                return Err(if own.is_empty() {
                    let other_way = if objects.is_empty() || self.objects != Need::Yes {
                        String::new()
                    } else {
                        format!(", and {WITHOUT_OBJECTS}")
                    };
                    Error::Input(format!(
                        "the robot does not publish all that this needs:\n  {missing}\n{check}{other_way}"
                    ))
                } else {
                    let (seconds, domain) = (ANSWER_TIME.as_secs(), network.domain);
                    Error::Failed(format!(
                        "the robot did not answer within {seconds} s, on domain {domain}:\n  {missing}\nstart its driver, and if that is on another computer, list this one's address under [network]; {check}"
                    ))
                });
            }
        }
    }
}
