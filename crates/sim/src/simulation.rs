//! One episode's physics: the scene, the arm and its controllers, advanced a control step at a time.

use std::sync::Arc;

use bevy::{ecs::prelude::*, math::Vec3};
use bevy_rapier3d::rapier::dynamics::RigidBodyHandle;
use tutelage_core::{
    Pose,
    action::Action,
    start::Start,
    state::{BodyState, SceneState},
    step::CONTROL_PERIOD_S,
    task::Task,
};

use crate::{
    arm::{Arm, Reading},
    gripper::Gripper,
    pacing::{Outline, Pace},
    physics::{Fault, Physics},
    servo::{Payload, Servo},
};

/// The servo is linearised, and the step length chosen, this often in a control step.
const SPANS: u32 = 2;
const SPAN_S: f32 = CONTROL_PERIOD_S / SPANS as f32;
/// Contacts are found this far ahead, plus a step's travel.
const LOOKAHEAD_M: f32 = 4e-4;
const MAX_LOOKAHEAD_M: f32 = 0.02;
/// Effort that fell at once with the overlap would let it straight back.
const OVERLAP_MEMORY: f32 = 0.7;
const WEDGED_M: f32 = 2e-4;
const FALLING_M_S: f32 = 0.15;
/// The heaviest part whose weight the arm takes on, as on a real Panda.
const MAX_PAYLOAD_KG: f32 = 3.0;
/// A grip is steady while the fingers, and the part within them, move slower than these.
const STEADY_SPEED_M_S: f32 = 0.005;
const STEADY_SPIN_RAD_S: f32 = 0.1;

#[derive(Resource)]
pub struct Simulation {
    task: Arc<Task>,
    physics: Physics,
    arm: Arm,
    servo: Servo,
    gripper: Gripper,
    robot_outlines: Vec<Outline>,
    /// In scene-file order.
    bodies: Vec<Outline>,
    /// Which of them are in this episode. Loose balls are many, and wake only when something touches them.
    parts: Vec<usize>,
    balls: Vec<usize>,
    /// The deepest overlap of late, fading step by step.
    overlap_m: f32,
    /// The deepest in the last control step.
    penetration_m: f32,
}

impl Simulation {
    pub fn new(task: Arc<Task>, start: &Start) -> Self {
        let robot = &task.scene.robot;
        let mut physics = Physics::new();
        let arm = Arm::new(&mut physics, robot, start);
        let bodies = task.scene.bodies.iter().zip(&start.bodies).map(|(body, &pose)| {
            Outline::new(physics.add_scene_body(body, pose), &body.solids).expect("a body has a shape")
        });
        let bodies = bodies.collect();
        physics.add_floor();
        let present = (0..start.bodies.len()).filter(|&body| start.bodies[body] != Start::ABSENT);
        let (balls, parts) = present.partition(|&body| task.scene.bodies[body].starts_in.is_some());
        let links = arm.links.iter().chain(&arm.fingers).zip(robot.arm.iter().chain(&robot.fingers));
        Self {
            servo: Servo::new(robot, arm.read(&physics).angles),
            gripper: Gripper::new(start.finger_m),
            robot_outlines: links.filter_map(|(&body, link)| Outline::new(body, &link.solids)).collect(),
            overlap_m: 0.0,
            penetration_m: 0.0,
            task,
            physics,
            arm,
            bodies,
            parts,
            balls,
        }
    }

    /// The deepest overlap between two bodies at any physics step of the last control step.
    pub fn penetration_m(&self) -> f32 {
        self.penetration_m
    }

    /// Knocks a scene body, as a person bumping it would.
    pub fn knock(&mut self, body: usize, impulse_n_s: Vec3) {
        self.physics.body_mut(self.bodies[body].body).apply_impulse(impulse_n_s, true);
    }

    /// Pushes on the hand from now on. A zero force lets go.
    pub fn push_hand(&mut self, force_n: Vec3) {
        let hand = self.physics.body_mut(self.arm.hand());
        hand.reset_forces(false);
        hand.add_force(force_n, false);
    }

    pub(crate) fn control_step(&mut self, action: Action) -> Result<(), Fault> {
        self.servo.aim(action, self.tool(), &self.arm.read(&self.physics).angles);
        self.gripper.aim(&self.task.scene.robot, action.gripper());
        self.penetration_m = 0.0;
        (0..SPANS).try_for_each(|_| self.span())
    }

    /// Half a control step, for a controller that sets its goal twice as often. Tells whether all went well.
    pub fn half_step(&mut self, action: Action) -> bool {
        self.servo.aim(action, self.tool(), &self.arm.read(&self.physics).angles);
        self.gripper.aim(&self.task.scene.robot, action.gripper());
        self.span().is_ok()
    }

    fn span(&mut self) -> Result<(), Fault> {
        let robot = &self.task.scene.robot;
        let mut reading = self.arm.read(&self.physics);
        let held = self.held();
        self.physics.grip(self.arm.hand(), held.map(|held| self.bodies[held].body));
        self.servo.linearise(&reading.angles, &reading.speeds, self.payload(held), SPAN_S);
        let near_limit = self.arm.guard_limits(&mut self.physics, robot, &reading, SPAN_S);
        let approached = self.wake_approached(held);
        let robot = &self.task.scene.robot;
        let pace = if near_limit { Pace::CONTACT } else { self.pace(held, approached, &reading) };
        let step_s = SPAN_S / pace.steps as f32;
        for _ in 0..pace.steps {
            let torques = self.servo.drive(&reading.angles, &reading.speeds, step_s);
            let finger_m = (reading.fingers_m[0] + reading.fingers_m[1]) / 2.0;
            self.arm.apply(&mut self.physics, robot, torques, self.gripper.force_n(robot, finger_m));
            let speed_m_s = self.top_speed_m_s(&reading);
            let travel_m = if pace.steps >= Pace::NEAR.steps { speed_m_s * step_s } else { 0.0 };
            let colliding = speed_m_s > FALLING_M_S && pace.steps >= Pace::NEAR.steps && self.touching(held);
            let effort = pace.effort(self.overlap_m, colliding);
            self.physics.step(step_s, (LOOKAHEAD_M + travel_m).min(MAX_LOOKAHEAD_M), effort)?;
            let overlap_m = self.physics.penetration_m();
            self.overlap_m = overlap_m.max(self.overlap_m * OVERLAP_MEMORY);
            self.penetration_m = self.penetration_m.max(overlap_m);
            reading = self.arm.read(&self.physics);
        }
        Ok(())
    }

    fn tool(&self) -> Pose {
        *self.physics.body(self.arm.hand()).position() * self.task.scene.robot.last_link_from_tool
    }

    fn awake_parts(&self) -> impl Iterator<Item = &Outline> {
        self.awake(&self.parts)
    }

    fn awake(&self, bodies: &[usize]) -> impl Iterator<Item = &Outline> {
        bodies.iter().map(|&body| &self.bodies[body]).filter(|outline| {
            let body = self.physics.body(outline.body);
            body.is_dynamic() && !body.is_sleeping()
        })
    }

    /// The part that both fingers press on.
    fn held(&self) -> Option<usize> {
        let part = self
            .awake_parts()
            .find(|part| self.arm.fingers.iter().all(|&finger| self.physics.pressing(finger, part.body)))?;
        self.bodies.iter().position(|other| other.body == part.body)
    }

    fn is_held(&self, part: &Outline, held: Option<usize>) -> bool {
        held.is_some_and(|held| self.bodies[held].body == part.body)
    }

    fn payload(&self, held: Option<usize>) -> Payload {
        let carried = held.filter(|&held| self.task.scene.bodies[held].slide.is_none());
        let part = carried.map(|held| self.physics.body(self.bodies[held].body));
        part.filter(|part| part.mass() <= MAX_PAYLOAD_KG)
            .map_or(Payload::default(), |part| Payload { kg: part.mass(), centre: part.center_of_mass() })
    }

    /// Wakes every body that something moving may reach in the coming span, and tells if there is one.
    ///
    /// Left to Rapier, a part would wake on impact and spend that step without its support.
    fn wake_approached(&mut self, held: Option<usize>) -> bool {
        let mut any = false;
        for &index in self.parts.iter().filter(|&&index| Some(index) != held) {
            let obstacle = &self.bodies[index];
            let moving = self.awake_parts().filter(|part| {
                self.is_held(part, held)
                    || part.body != self.bodies[index].body
                        && part.top_speed_m_s(&self.physics) > STEADY_SPEED_M_S
            });
            if !self
                .robot_outlines
                .iter()
                .chain(moving)
                .all(|mover| mover.stays_clear(obstacle, &self.physics, SPAN_S))
            {
                self.physics.wake(obstacle.body);
                any = true;
            }
        }
        any
    }

    fn pace(&self, held: Option<usize>, approached: bool, reading: &Reading) -> Pace {
        let loose = self.awake_parts().filter(|part| !self.is_held(part, held));
        let fastest_m_s = loose.map(|part| part.top_speed_m_s(&self.physics)).reduce(f32::max);

        match (fastest_m_s, held) {
            _ if self.overlap_m > WEDGED_M => Pace::IMPACT,
            (Some(speed), _) if speed > FALLING_M_S && approached => Pace::IMPACT,
            (Some(speed), _) if speed > STEADY_SPEED_M_S => Pace::CONTACT,
            (_, Some(held)) if !self.steadily_gripped(&self.bodies[held], reading) => Pace::CONTACT,
            _ if approached && self.touching(held) => Pace::CONTACT,
            _ if self.awake(&self.balls).next().is_some() => Pace::POURING,
            _ if approached || fastest_m_s.is_some() => Pace::NEAR,
            (_, Some(_)) => Pace::CARRYING,
            (_, None) => Pace::FREE,
        }
    }

    /// Whether the robot, or the part that it holds, is meeting anything but a loose ball.
    fn touching(&self, held: Option<usize>) -> bool {
        let is_ball = |body| self.balls.iter().any(|&ball| self.bodies[ball].body == body);
        self.physics
            .meeting_pairs()
            .any(|[a, b]| self.is_driven(a, held) != self.is_driven(b, held) && !is_ball(a) && !is_ball(b))
    }

    fn is_driven(&self, body: RigidBodyHandle, held: Option<usize>) -> bool {
        let held = held.map(|held| &self.bodies[held]);
        self.robot_outlines.iter().chain(held).any(|outline| outline.body == body)
    }

    fn steadily_gripped(&self, part: &Outline, reading: &Reading) -> bool {
        let (part, tool) = (self.physics.body(part.body), self.tool().translation);
        let (velocity_m_s, spin_rad_s) = self.arm.hand_motion(&self.physics, tool);
        self.gripper.closing
            && reading.finger_speeds_m_s[0].abs() < STEADY_SPEED_M_S
            && velocity_m_s.distance(part.velocity_at_point(tool)) < STEADY_SPEED_M_S
            && spin_rad_s.distance(part.angvel()) < STEADY_SPIN_RAD_S
    }

    fn top_speed_m_s(&self, reading: &Reading) -> f32 {
        let finger =
            self.physics.body(self.arm.fingers[0]).linvel().length() + reading.finger_speeds_m_s[0].abs();
        self.awake_parts()
            .chain(self.awake(&self.balls))
            .map(|part| part.top_speed_m_s(&self.physics))
            .fold(finger, f32::max)
    }

    pub fn describe(&self, state: &mut SceneState) {
        let reading = self.arm.read(&self.physics);
        let joints = self.arm.links.len();
        state.tool = self.tool();
        reading.angles.as_slice()[..joints].clone_into(&mut state.joints_rad);
        self.servo.speeds(&reading.speeds).as_slice()[..joints].clone_into(&mut state.joint_speeds_rad_s);
        state.fingers_m = reading.fingers_m;
        state.finger_speeds_m_s = reading.finger_speeds_m_s;
        state.closing = self.gripper.closing;
        state.held = self.held();
        state.contact_force_n = self.physics.force_on_n(|body| self.is_driven(body, state.held));
        state.bodies.clear();
        state.bodies.extend(self.bodies.iter().map(|outline| {
            let body = self.physics.body(outline.body);
            BodyState { pose: *body.position(), velocity_m_s: body.linvel(), spin_rad_s: body.angvel() }
        }));
    }
}
