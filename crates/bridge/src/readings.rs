//! The latest that the robot has published, and how old it is.

use std::time::{Duration, Instant};

use bevy::math::{DVec3, Vec3};
use tutelage_core::{Pose, state::Photo};

use crate::{
    RobotFile,
    messages::{Header, JointState, PoseStamped, Time, WrenchStamped},
};

const MAX_AGE: Duration = Duration::from_millis(100);
/// How much faster than the robot's this computer's clock may run.
const CLOCK_DRIFT: f64 = 1e-3;

/// One stream's latest good value.
#[derive(Clone)]
pub struct Reading<T> {
    pub value: Option<T>,
    pub pulse: Pulse,
}

#[derive(Clone, Default)]
pub struct Pulse {
    /// Its topic, or what else to call it.
    pub name: String,
    pub messages: u32,
    pub first_heard: Option<Instant>,
    pub stamp: Time,
    /// When the latest good message was measured, by this computer's clock.
    pub measured: Option<Instant>,
    /// What was wrong with a message, until someone has been told.
    pub problem: Option<String>,
    max_age: Duration,
}

impl Pulse {
    pub fn age(&self, now: Instant) -> Option<Duration> {
        self.measured.map(|measured| now.saturating_duration_since(measured))
    }

    pub fn fault(&self, now: Instant) -> Option<String> {
        match (&self.problem, self.age(now)) {
            (Some(problem), _) => Some(format!("{}: {problem}", self.name)),
            (_, None) => Some(format!("{} is silent", self.name)),
            (_, Some(age)) => (age > self.max_age)
                .then(|| format!("{} is older than {} ms", self.name, self.max_age.as_millis())),
        }
    }

    /// The robot's clock may be set to any time. So the quickest message so far counts as new,
    /// and each other as older by however much longer it took. One that repeats a stamp is no newer.
    fn measured_at(&self, stamp: Time, now: Instant) -> Instant {
        let Some(before) = self.measured.filter(|_| stamp != Time::default()) else { return now };
        let since = (stamp.seconds() - self.stamp.seconds()) * (1.0 + CLOCK_DRIFT);
        let by_its_clock =
            Duration::try_from_secs_f64(since).ok().and_then(|since| before.checked_add(since));
        by_its_clock.map_or(before, |then| then.min(now))
    }

    /// After a restart the robot's clock may have been set back.
    pub fn forget(&mut self) {
        (self.measured, self.problem) = (None, None);
    }
}

impl<T> Reading<T> {
    fn new(name: String, max_age: Duration) -> Self {
        Self { value: None, pulse: Pulse { name, max_age, ..Pulse::default() } }
    }

    pub fn take_in(&mut self, header: &Header, now: Instant, value: Result<T, String>) {
        let pulse = &mut self.pulse;
        pulse.messages = pulse.messages.saturating_add(1);
        pulse.first_heard.get_or_insert(now);
        match value {
            Ok(value) => {
                pulse.measured = Some(pulse.measured_at(header.stamp, now));
                (pulse.stamp, self.value) = (header.stamp, Some(value));
            }
            Err(problem) => pulse.problem = Some(problem),
        }
    }
}

#[derive(Clone)]
pub struct Joints {
    pub positions: Vec<f32>,
    /// Not every driver gives them.
    pub speeds: Option<Vec<f32>>,
}

#[derive(Clone, Copy)]
pub struct Force {
    pub newtons: Vec3,
    /// Or else it turns with the tool.
    pub is_in_base: bool,
}

/// Poses are in the base's frame.
#[derive(Clone)]
pub struct Readings {
    pub arm: Reading<Joints>,
    pub gripper: Reading<Joints>,
    pub controller_end: Option<Reading<Pose>>,
    pub force: Option<Reading<Force>>,
    /// With their bodies.
    pub objects: Vec<(usize, Reading<Pose>)>,
    pub cameras: Vec<Reading<Photo>>,
}

impl Readings {
    pub fn new(file: &RobotFile, objects: &[(usize, String)], cameras: &[String]) -> Self {
        let (topics, sensor_age) = (
            file.joint_states.join(" or "),
            file.limits.sensor_age_s.map_or(MAX_AGE, Duration::from_secs_f32),
        );
        Self {
            arm: Reading::new(format!("the arm on {topics}"), MAX_AGE),
            gripper: Reading::new(format!("{} on {topics}", file.gripper.joint), sensor_age),
            controller_end: file.arm.pose.clone().map(|topic| Reading::new(topic, MAX_AGE)),
            force: file.wrench.clone().map(|topic| Reading::new(topic, MAX_AGE)),
            objects: objects
                .iter()
                .map(|(body, topic)| (*body, Reading::new(topic.clone(), sensor_age)))
                .collect(),
            cameras: cameras.iter().map(|topic| Reading::new(topic.clone(), sensor_age)).collect(),
        }
    }

    /// The robot's own, the objects' and the cameras'.
    pub fn pulses(&mut self) -> [Vec<&mut Pulse>; 3] {
        let own = [&mut self.arm.pulse, &mut self.gripper.pulse].into_iter();
        [
            own.chain(self.controller_end.as_mut().map(|own| &mut own.pulse))
                .chain(self.force.as_mut().map(|own| &mut own.pulse))
                .collect(),
            self.objects.iter_mut().map(|(_, own)| &mut own.pulse).collect(),
            self.cameras.iter_mut().map(|own| &mut own.pulse).collect(),
        ]
    }

    /// Joints are matched by name. The arm's and the gripper's may come in one message or in two.
    pub fn take_joints(&mut self, file: &RobotFile, message: &JointState, now: Instant) {
        for (reading, names) in [
            (&mut self.arm, &file.joints[..]),
            (&mut self.gripper, std::slice::from_ref(&file.gripper.joint)),
        ] {
            let places: Vec<_> =
                names.iter().map(|name| message.name.iter().position(|other| other == name)).collect();
            if places.iter().all(Option::is_none) {
                continue;
            }
            let pick = |values: &[f64]| {
                places.iter().map(|place| Some(*values.get((*place)?)? as f32)).collect::<Option<Vec<_>>>()
            };
            let is_finite = |values: &Vec<f32>| values.iter().all(|value| value.is_finite());
            let joints = match pick(&message.position) {
                None => Err(format!("it has positions for only some of {}", names.join(", "))),
                Some(positions) if !is_finite(&positions) => Err("a position is not a finite number".into()),
                // ros2_control gives NaN for the speed of a joint that has no such sensor.
                Some(positions) => {
                    Ok(Joints { positions, speeds: pick(&message.velocity).filter(is_finite) })
                }
            };
            reading.take_in(&message.header, now, joints);
        }
    }
}

fn is_in_base(file: &RobotFile, header: &Header) -> bool {
    header.frame_id.trim_start_matches('/') == file.base_frame
}

pub fn pose_in(file: &RobotFile, message: &PoseStamped) -> Result<Pose, String> {
    if !is_in_base(file, &message.header) {
        return Err(format!(
            "it is in the frame {:.80?}; publish it in {}, or change base_frame",
            message.header.frame_id, file.base_frame
        ));
    }
    message.pose().ok_or("its pose is not a finite position and a unit quaternion".into())
}

pub fn force_in(file: &RobotFile, message: &WrenchStamped) -> Result<Force, String> {
    let force = Force {
        newtons: DVec3::from(message.force).as_vec3(),
        is_in_base: is_in_base(file, &message.header),
    };
    force.newtons.is_finite().then_some(force).ok_or("its force is not a finite number".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The age in ms after messages with these stamps and times of arrival.
    fn age_ms(messages: impl IntoIterator<Item = [u64; 2]>) -> u128 {
        let (start, mut reading) = (Instant::now(), Reading::new(String::new(), MAX_AGE));
        let mut now = start;
        for [stamp_ms, arrival_ms] in messages {
            now = start + Duration::from_millis(arrival_ms);
            reading.take_in(
                &Header { stamp: Time::of(Duration::from_millis(stamp_ms)), ..Header::default() },
                now,
                Ok(()),
            );
        }
        reading.pulse.age(now).unwrap().as_millis()
    }

    #[test]
    fn age_is_the_measurements_whatever_the_robots_clock_says() {
        let steady = || (0..100).map(|i| [5_000_000 + 10 * i, 10 * i]);
        assert_eq!(age_ms(steady()), 0);
        assert_eq!(age_ms((0..100).map(|i| [0, 10 * i])), 0);
        assert_eq!(age_ms((0..100).map(|i| [7, 10 * i])), 990);
        assert_eq!(age_ms(steady().chain([[5_001_000, 1300]])), 299);
        assert_eq!(age_ms(steady().chain([[5_001_000, 1300], [5_001_310, 1310]])), 0);
    }
}
