//! The scene as a real robot can know it.

use bevy::math::Vec3;
use tutelage_core::{
    Pose,
    frame::turn_between,
    seed::Seed,
    solid::within_gap,
    start::Start,
    state::{BodyState, SceneState},
    task::Task,
};

use crate::{
    RobotFile,
    readings::{Joints, Readings},
};

/// Measured poses are not exact, so fingers this near a part are taken to touch it.
const TOUCH_GAP_M: f32 = 0.003;
/// Speeds are differences over at least this long, which keeps a tracker's noise down.
const SPAN_S: f32 = 0.04;

/// Keeps what speeds are worked out from.
pub struct Sensing {
    /// Where the scene fixes each body, or else absent.
    fixed: Vec<BodyState>,
    earlier: Option<Readings>,
    next: Option<Readings>,
}

impl Sensing {
    pub fn new(task: &Task) -> Self {
        let bodies = task.scene.bodies.iter().zip(Start::draw(task, Seed::default()).bodies);
        let fixed =
            bodies.map(
                |(body, drawn)| {
                    if body.mass_kg.is_none() && drawn == body.pose { drawn } else { Start::ABSENT }
                },
            );
        Self {
            fixed: fixed.map(|pose| BodyState { pose, ..BodyState::default() }).collect(),
            earlier: None,
            next: None,
        }
    }

    /// Fills in all but `closing`, which it reads, and the force.
    pub fn describe(&mut self, file: &RobotFile, task: &Task, now: Readings, state: &mut SceneState) {
        let seconds = |from: Option<std::time::Instant>, to: Option<std::time::Instant>| {
            Some(to?.saturating_duration_since(from?).as_secs_f32())
        };
        if self.next.as_ref().is_none_or(|next| {
            seconds(next.arm.pulse.measured, now.arm.pulse.measured).is_none_or(|span_s| span_s >= SPAN_S)
        }) {
            self.earlier = self.next.replace(now.clone());
        }
        let (earlier, robot) = (self.earlier.as_ref().unwrap_or(&now), &task.scene.robot);
        let per_second =
            |from, to| seconds(from, to).filter(|&span_s| span_s > 0.0).map_or_default(f32::recip);

        let [arm, gripper] =
            [(&earlier.arm, &now.arm), (&earlier.gripper, &now.gripper)].map(|(before, after)| {
                let (Joints { positions, speeds }, rate) = (
                    after.value.clone().expect("it has answered"),
                    per_second(before.pulse.measured, after.pulse.measured),
                );
                let differences = || {
                    positions
                        .iter()
                        .zip(before.value.iter().flat_map(|joints| &joints.positions))
                        .map(|(to, from)| (to - from) * rate)
                        .collect()
                };
                (speeds.unwrap_or_else(differences), positions)
            });
        (state.joint_speeds_rad_s, state.joints_rad) = arm;
        state.tool = robot.tool_pose(&state.joints_rad);
        state.fingers_m = [(gripper.1[0] - file.gripper.closed) * file.gripper.metres_per_unit(); 2];
        state.finger_speeds_m_s = [gripper.0[0] * file.gripper.metres_per_unit(); 2];

        state.bodies.clone_from(&self.fixed);
        for ((body, after), (_, before)) in now.objects.iter().zip(&earlier.objects) {
            let [from, to] =
                [before, after].map(|object| robot.world_from_base * object.value.unwrap_or(Pose::IDENTITY));
            let rate = per_second(before.pulse.measured, after.pulse.measured);
            let (velocity_m_s, spin_rad_s): (Vec3, _) =
                ((to.translation - from.translation) * rate, turn_between(from.rotation, to.rotation) * rate);
            state.bodies[*body] = BodyState { pose: to, velocity_m_s, spin_rad_s };
        }
        let is_between_fingers = |body: &usize| {
            let part = (state.bodies[*body].pose, &task.scene.bodies[*body].solids[..]);
            robot
                .fingers
                .iter()
                .zip(robot.finger_poses(state))
                .all(|(finger, pose)| within_gap((pose, &finger.solids), part, TOUCH_GAP_M))
        };
        state.held =
            now.objects.iter().map(|(body, _)| *body).filter(|_| state.closing).find(is_between_fingers);
        state.photos = now.cameras.iter().filter_map(|camera| camera.value.clone()).collect();
    }
}
