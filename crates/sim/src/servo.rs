//! robosuite's operational-space controller, or a joint controller, which runs every 2 ms.
//!
//! A physics step is longer than that, and holding one torque for all of it would change the path.
//! So the control law is ticked through the step on a linearised arm, torque limits included, and
//! the arm is given the one torque that moves it as far as those ticks would.

use bevy::math::Vec3;
use bevy_rapier3d::na;
use tutelage_core::{
    Pose,
    action::{Action, JOINT_SCALE_RAD, JOINT_STIFFNESS, JOINTS, TOOL_STIFFNESS},
    robot::{Link, Robot},
};

use crate::{
    dynamics::{ArmModel, JointMatrix, Joints, Posture},
    physics::GRAVITY,
};

const TICK_S: f32 = 0.002;
/// Per second squared.
const POSTURE_STIFFNESS: f32 = 10.0;
/// Keeps the tool's apparent inertia finite when the arm is stretched straight.
const SINGULARITY_GUARD: f64 = 1e-9;

/// The weight of a gripped part, which would otherwise drag the arm down a little every step.
#[derive(Clone, Copy, Default)]
pub struct Payload {
    pub kg: f32,
    pub centre: Vec3,
}

pub struct Servo {
    model: ArmModel,
    effort: Joints,
    damping: Joints,
    dry_friction: Joints,
    rest_angles: Joints,
    goal: Pose,
    turning_stiffness: f32,
    /// Takes the place of `goal` for an action of joint targets.
    joint_goal: Option<Joints>,
    is_holding: bool,
    law: LinearLaw,
    /// Rapier's joint speed is a step's mean. This is how far the speed at its end differs.
    speed_lead: Joints,
}

/// The control law and the arm, linearised about `angles`.
#[derive(Default)]
struct LinearLaw {
    angles: Joints,
    pull: Joints,
    stiffness: JointMatrix,
    damping: JointMatrix,
    inverse_mass: JointMatrix,
    /// Gravity, Coriolis and payload torques, which the motors supply within their limits.
    load: Joints,
    payload: Joints,
    drag: Joints,
}

impl Servo {
    pub fn new(robot: &Robot, angles: Joints) -> Self {
        let each = |value: fn(&Link) -> f32| Joints::from_fn(|i, _| robot.arm.get(i).map_or_default(value));
        Self {
            model: ArmModel::new(robot),
            effort: each(|link| link.effort),
            damping: each(|link| link.damping),
            dry_friction: each(|link| link.dry_friction),
            rest_angles: angles,
            goal: Pose::IDENTITY,
            turning_stiffness: TOOL_STIFFNESS,
            joint_goal: None,
            is_holding: false,
            law: LinearLaw::default(),
            speed_lead: Joints::zeros(),
        }
    }

    pub fn speeds(&self, mean_speeds: &Joints) -> Joints {
        mean_speeds + self.speed_lead
    }

    pub fn aim(&mut self, action: Action, tool: Pose, angles: &Joints) {
        match action {
            Action::Joints([offsets @ .., _]) => self.aim_joints(offsets, angles),
            _ => (self.goal, self.turning_stiffness) = action.tool_goal(tool),
        }
    }

    /// A run of zeros keeps the first one's goal, or a load that the arm does not know of would drag it down.
    fn aim_joints(&mut self, offsets: [f32; JOINTS], angles: &Joints) {
        let was_holding = std::mem::replace(&mut self.is_holding, offsets == [0.0; JOINTS]);
        if !(was_holding && self.is_holding) {
            self.joint_goal =
                Some(angles + Joints::from_fn(|i, _| offsets.get(i).unwrap_or(&0.0) * JOINT_SCALE_RAD));
        }
    }

    /// Linearises about the middle of the coming `span_s`, so that errors either side cancel.
    pub fn linearise(&mut self, angles: &Joints, mean_speeds: &Joints, payload: Payload, span_s: f32) {
        let speeds = self.speeds(mean_speeds);
        let middle = angles + speeds * (span_s / 2.0);
        let posture = self.model.posture(&middle);
        let mass = posture.mass_matrix();
        let inverse_mass = invert(mass);
        let (pull, stiffness, damping) = match self.joint_goal {
            Some(goal) => (
                mass * (goal - middle) * JOINT_STIFFNESS,
                mass * JOINT_STIFFNESS,
                mass * 2.0 * JOINT_STIFFNESS.sqrt(),
            ),
            None => self.tool_law(&posture, &middle, mass, inverse_mass),
        };

        let payload = posture.torques_for(-GRAVITY * payload.kg, payload.centre);
        let loads = |speeds| {
            (posture.inverse_dynamics(&speeds, &Joints::zeros()) + payload, posture.air_drag(&speeds))
        };
        let (load, drag) = loads(speeds);
        self.law = LinearLaw { angles: middle, pull, stiffness, damping, inverse_mass, load, payload, drag };
        (self.law.load, self.law.drag) = loads(self.tick_through(angles, speeds, span_s / 2.0).1);
    }

    /// The pull, stiffness and damping of operational-space control.
    fn tool_law(
        &self,
        posture: &Posture,
        angles: &Joints,
        mass: JointMatrix,
        inverse_mass: JointMatrix,
    ) -> (Joints, JointMatrix, JointMatrix) {
        let to_joints = posture.jacobian_transposed();
        let to_tool = to_joints.transpose();
        // In double precision, because near a singularity its small eigenvalues decide the path.
        let precise = to_joints.cast::<f64>();
        let mobility = precise.transpose() * inverse_mass.cast::<f64>() * precise
            + na::Matrix6::identity() * SINGULARITY_GUARD;

        // robosuite scales translation and rotation by their own inertias, ignoring the coupling.
        let mut separate = na::Matrix6::zeros();
        for block in [0, 3] {
            let inertia = invert(mobility.fixed_view::<3, 3>(block, block).into_owned());
            separate.fixed_view_mut::<3, 3>(block, block).copy_from(&inertia);
        }
        let tool_gain = (precise * separate).cast::<f32>();
        let stiffness =
            na::Vector6::from_fn(|i, _| if i < 3 { TOOL_STIFFNESS } else { self.turning_stiffness });
        let tool_feedback =
            |gains: na::Vector6<f32>| tool_gain * na::Matrix6::from_diagonal(&gains) * to_tool;
        let posture_gain = mass - (precise * invert(mobility) * precise.transpose()).cast::<f32>();

        let tool = posture.tool();
        let shift = self.goal.translation - tool.translation;
        // Half the sum of the axes' cross products, which is the turn's axis times its sine.
        let turn = self.goal.rotation * tool.rotation.inverse();
        let turn = 2.0 * turn.w * turn.xyz();
        let error = na::Vector6::new(shift.x, shift.y, shift.z, turn.x, turn.y, turn.z);

        (
            tool_gain * error.component_mul(&stiffness)
                + posture_gain * (self.rest_angles - angles) * POSTURE_STIFFNESS,
            tool_feedback(stiffness) + posture_gain * POSTURE_STIFFNESS,
            (tool_feedback(stiffness.map(f32::sqrt)) + posture_gain * POSTURE_STIFFNESS.sqrt()) * 2.0,
        )
    }

    /// The joint torques for the next physics step, and the world axes that they act about.
    pub fn drive(
        &mut self,
        angles: &Joints,
        mean_speeds: &Joints,
        step_s: f32,
    ) -> impl Iterator<Item = Vec3> + use<> {
        let (mean, end) = self.tick_through(angles, self.speeds(mean_speeds), step_s);
        self.speed_lead = end - mean;
        let posture = self.model.posture(angles);
        let torques = posture.inverse_dynamics(&mean, &((mean - mean_speeds) / step_s)) + self.law.payload;
        posture.axes.into_iter().enumerate().map(move |(i, axis)| axis * torques[i])
    }

    /// The mean and the final joint speeds over `span_s`, were the arm to touch nothing.
    fn tick_through(&self, angles: &Joints, mut speeds: Joints, span_s: f32) -> (Joints, Joints) {
        let law = &self.law;
        let ticks = (span_s / TICK_S).round().max(1.0);
        let tick_s = span_s / ticks;
        // Dry friction is as strong as it takes to stop the joint within a tick, up to its limit.
        let stopping = law.inverse_mass.diagonal().map(|mobility| 0.5 / (mobility * tick_s));
        let mut offset = angles - law.angles;
        let mut speed_sum = Joints::zeros();
        for _ in 0..ticks as u32 {
            let wanted = law.pull + law.load - law.stiffness * offset - law.damping * speeds;
            let free =
                clamp(wanted, &self.effort) - law.load + law.drag - self.damping.component_mul(&speeds);
            let friction = clamp(free + stopping.component_mul(&speeds), &self.dry_friction);
            speeds += law.inverse_mass * (free - friction) * tick_s;
            offset += speeds * tick_s;
            speed_sum += speeds;
        }
        (speed_sum / ticks, speeds)
    }
}

fn clamp(values: Joints, limits: &Joints) -> Joints {
    values.zip_map(limits, |value, limit| value.max(-limit).min(limit))
}

/// A matrix that will not invert gives non-finite torques, which end the episode as a fault.
fn invert<T: na::RealField + Copy, const N: usize>(matrix: na::SMatrix<T, N, N>) -> na::SMatrix<T, N, N> {
    matrix.cholesky().map_or(matrix * na::convert::<f64, T>(f64::NAN), |factors| factors.inverse())
}
