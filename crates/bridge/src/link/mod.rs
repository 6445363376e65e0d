//! The connection to a real robot. Nothing leaves it unless it is armed, and a thread of its own keeps guard.

mod connecting;
mod guard;
mod outlets;

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use bevy::math::Vec3;
pub(crate) use connecting::ANSWER_TIME;
pub use connecting::{Need, Needs};
use outlets::Outlets;
use tutelage_core::{
    Error, Pose, Result, action::Action, kinematics::Kinematics, state::SceneState, step::CONTROL_PERIOD_S,
    task::Task,
};

use crate::{
    RobotFile,
    motion::{Goal, Mover},
    network::Network,
    readings::Readings,
    senses::{self, POLL, lock},
    sensing::Sensing,
};

/// A controller's end is no further from the tool than this, unless the two have different bases.
const MAX_END_OFFSET_M: f32 = 0.35;
/// Long enough for a last command to leave before the process ends.
const FLUSH: Duration = Duration::from_millis(60);
/// A step waits no longer than this for a new state, and then makes do with the last.
const STATE_WAIT: Duration = Duration::from_millis(30);
const ARMING_WAIT: Duration = Duration::from_millis(1500);

#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Safety {
    Disarmed,
    Armed,
    /// Held for this reason, until it is armed again.
    Latched(String),
}

pub struct Link {
    pub file: RobotFile,
    pub task: Arc<Task>,
    readings: Arc<Mutex<Readings>>,
    kinematics: Kinematics,
    outlets: Outlets,
    steering: Mutex<Steering>,
    sensing: Mutex<Sensing>,
    /// Set by a signal and by a panic, where no lock may be taken.
    interrupted: Arc<AtomicBool>,
    crashed: Arc<AtomicBool>,
    _network: Mutex<Network>,
}

struct Steering {
    safety: Safety,
    /// The last that was sent, or else where the arm was when it was armed.
    goal: Option<Goal>,
    is_still: bool,
    closing: Option<bool>,
    /// Both measured at each arming.
    tool_from_end: Pose,
    force_bias_n: Vec3,
    next_step: Option<Instant>,
    wants_to_quit: bool,
}

impl Link {
    pub fn connect(file: RobotFile, task: &Arc<Task>, needs: Needs, is_dry_run: bool) -> Result<Arc<Self>> {
        file.check_fits(task)?;
        needs.check_named(&file, task)?;
        let mut network = Network::join(&file, "tutelage")?;
        let readings = senses::listen(&mut network, &file, task, needs.cameras != Need::No)?;
        let outlets = if is_dry_run { Outlets::DryRun } else { Outlets::open(&mut network, &file)? };
        needs.await_answer(&file, &network, &readings)?;
        let link = Arc::new(Self {
            file,
            task: task.clone(),
            readings,
            kinematics: Kinematics::new(&task.scene.robot),
            outlets,
            steering: Mutex::new(Steering {
                safety: Safety::Disarmed,
                goal: None,
                is_still: true,
                closing: None,
                tool_from_end: Pose::IDENTITY,
                force_bias_n: Vec3::ZERO,
                next_step: None,
                wants_to_quit: false,
            }),
            sensing: Mutex::new(Sensing::new(task)),
            interrupted: Arc::default(),
            crashed: Arc::default(),
            _network: Mutex::new(network),
        });
        guard::post(&link).map(|()| link)
    }

    pub fn safety(&self) -> Safety {
        lock(&self.steering).safety.clone()
    }

    pub fn is_dry_run(&self) -> bool {
        matches!(self.outlets, Outlets::DryRun)
    }

    /// Whether Ctrl-C came while the arm was not armed, or the process was told to end.
    pub fn wants_to_quit(&self) -> bool {
        lock(&self.steering).wants_to_quit
    }

    /// Whether it knows where the task's objects are, so that success can be judged.
    pub fn knows_objects(&self) -> bool {
        !self.task.observed.is_empty()
            && lock(&self.readings).objects.len() == self.file.objects(&self.task).len()
    }

    pub fn check_serves(&self, needs: Needs) -> Result<()> {
        let lacks_cameras = lock(&self.readings).cameras.is_empty();
        let lacking = [
            (needs.objects, !self.knows_objects(), "the objects' poses"),
            (needs.cameras, lacks_cameras, "the cameras"),
        ];
        let lacking = lacking.into_iter().find(|(need, lacks, _)| *need == Need::Yes && *lacks);
        lacking.map_or(Ok(()), |(.., what)| {
            Err(Error::Input(format!("it needs {what}, which the robot did not publish; choose another")))
        })
    }

    fn mover(&self) -> Mover<'_> {
        Mover { file: &self.file, robot: &self.task.scene.robot, kinematics: &self.kinematics }
    }

    fn joints_rad(&self) -> Vec<f32> {
        lock(&self.readings).arm.value.as_ref().expect("it has answered").positions.clone()
    }

    /// Sends nothing. It takes the force on the arm as zero, so the arm should touch nothing.
    pub fn arm(&self) -> Result<(), String> {
        if self.safety() == Safety::Armed {
            return Ok(());
        }
        let started = Instant::now();
        lock(&self.readings).pulses().into_iter().flatten().for_each(|pulse| pulse.forget());
        while let Some(fault) = self.stale_or_wrong() {
            if started.elapsed() > ARMING_WAIT {
                return Err(fault);
            }
            thread::sleep(POLL);
        }
        let mut steering = lock(&self.steering);
        let (staying, readings) = (self.mover().staying(&self.joints_rad()), lock(&self.readings).clone());
        if let Some(end) = readings.controller_end.as_ref().and_then(|end| end.value) {
            steering.tool_from_end = staying.tool.inverse() * self.task.scene.robot.world_from_base * end;
            let offset_m = steering.tool_from_end.translation.length();
            if offset_m > MAX_END_OFFSET_M {
                return Err(format!(
                    "arm.pose is {offset_m:.2} m from where the joints put the tool; check base_frame and the order of joints"
                ));
            }
        }
        // A sensor's offset is small. More than that is a real push, which must not be taken for zero.
        let force_n = readings.force.and_then(|force| force.value).map_or(Vec3::ZERO, |force| force.newtons);
        if force_n.length() > self.file.limits.force_n {
            return Err(format!(
                "the force on the arm is {:.0} N; free it, or zero its sensor",
                force_n.length()
            ));
        }
        (steering.force_bias_n, steering.goal, steering.is_still, steering.safety) =
            (force_n, Some(staying), true, Safety::Armed);
        Ok(())
    }

    /// Holds the arm where it is, and latches.
    pub fn stop(&self, reason: &str) {
        self.latch(&mut lock(&self.steering), reason.into());
    }

    fn latch(&self, steering: &mut Steering, reason: String) {
        if steering.safety == Safety::Armed {
            // There is nothing more to be done about a hold that cannot be sent.
            let _ = self.send(steering, self.mover().staying(&self.joints_rad()));
            // A robot that has restarted knows nothing of the gripper's last command.
            (steering.safety, steering.closing) = (Safety::Latched(reason), None);
        }
    }

    fn send(&self, steering: &mut Steering, goal: Goal) -> Result<(), String> {
        let end = self.task.scene.robot.world_from_base.inverse() * goal.tool * steering.tool_from_end;
        let stamp = lock(&self.readings).arm.pulse.stamp;
        self.outlets.move_arm(&self.file, &goal.joints_rad, end, stamp).map(|()| steering.goal = Some(goal))
    }

    /// Sends what `plan` makes of the measured joints, if it is armed and all is well. Tells whether it did.
    fn steer(&self, gripper: f32, plan: impl FnOnce(&mut Steering, &[f32]) -> Goal) -> bool {
        let steering = &mut *lock(&self.steering);
        self.guard(steering);
        if steering.safety != Safety::Armed {
            return false;
        }
        let goal = plan(steering, &self.joints_rad());
        let closes = Some(gripper > 0.0)
            .filter(|closes| gripper.abs() > 0.0 && steering.closing.replace(*closes) != Some(*closes));
        let sent = self
            .send(steering, goal)
            .and_then(|()| closes.map_or(Ok(()), |closes| self.outlets.move_gripper(&self.file, closes)));
        sent.map_err(|fault| self.latch(steering, fault)).is_ok()
    }

    pub fn act(&self, action: Action) -> bool {
        let is_still = action.values().iter().rev().skip(1).all(|&value| value == 0.0);
        self.steer(action.gripper(), |steering, joints_rad| {
            // A run of stillness keeps one goal, or a load that the controller does not know of would drag the arm down.
            let was_still = std::mem::replace(&mut steering.is_still, is_still);
            steering
                .goal
                .clone()
                .filter(|_| is_still && was_still)
                .unwrap_or_else(|| self.mover().acting(joints_rad, action))
        })
    }

    /// Ends the last move where the arm now is.
    pub fn rest(&self) {
        if !lock(&self.steering).is_still {
            self.steer(0.0, |steering, joints_rad| {
                steering.is_still = true;
                self.mover().staying(joints_rad)
            });
        }
    }

    /// One slow step towards home, which waits for the gripper to open. Tells whether it is there.
    pub fn step_home(&self, has_risen: &mut bool) -> bool {
        let gripper = &self.file.gripper;
        let position = lock(&self.readings).gripper.value.as_ref().expect("it has answered").positions[0];
        let (is_open, mut is_home) =
            ((position - gripper.closed) / (gripper.open - gripper.closed) > 0.8, false);
        self.steer(-1.0, |steering, joints_rad| {
            let goal = is_open.then(|| self.mover().homing(joints_rad, has_risen));
            (is_home, steering.is_still) = (goal == Some(None), !matches!(goal, Some(Some(_))));
            goal.flatten().or(steering.goal.clone()).expect("an armed link has a goal")
        });
        is_home
    }

    /// Sleeps until the next control step is due, and then until the arm's next state comes.
    pub fn await_step(&self) {
        let (now, period) = (Instant::now(), Duration::from_secs_f32(CONTROL_PERIOD_S));
        let due = {
            let next_step = &mut lock(&self.steering).next_step;
            // Steps that were missed are not made up.
            let due = next_step.filter(|&due| now < due + period).unwrap_or(now);
            *next_step = Some(due + period);
            due
        };
        thread::sleep(due.saturating_duration_since(now));
        let (heard, since) = (|| lock(&self.readings).arm.pulse.messages, Instant::now());
        let before = heard();
        while heard() == before && since.elapsed() < STATE_WAIT {
            thread::sleep(POLL / 4);
        }
    }

    pub fn describe(&self, state: &mut SceneState) {
        let (closing, bias_n) = {
            let steering = lock(&self.steering);
            (steering.closing, steering.force_bias_n)
        };
        let readings = lock(&self.readings).clone();
        let force = readings.force.as_ref().and_then(|force| force.value);
        state.closing = closing.unwrap_or(state.closing);
        lock(&self.sensing).describe(&self.file, &self.task, readings, state);
        let axes = |is_in_base| {
            if is_in_base { self.task.scene.robot.world_from_base.rotation } else { state.tool.rotation }
        };
        state.contact_force_n =
            force.map_or(Vec3::ZERO, |force| axes(force.is_in_base) * (force.newtons - bias_n));
    }

    /// Holds the arm, and gives that time to leave.
    pub fn close(&self) {
        if !lock(&self.steering).is_still {
            self.stop("Tutelage is ending");
        }
        thread::sleep(FLUSH);
    }

    fn take_crash(&self) -> bool {
        self.crashed.swap(false, Ordering::Relaxed)
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.close();
    }
}
