//! How to move a part that the hand cannot take as it lies: on edge, askew or too near something else.
//!
//! A person would pinch it anywhere and set it down in the open, or else push it with their fingertips.

use std::f32::consts::PI;

use bevy::math::{Quat, Vec3};
use tutelage_core::{
    Pose,
    action::{GRIPPER_CLOSE, GRIPPER_OPEN},
    frame::Frame,
    scene::Body,
    solid::{Solid, within_gap},
    state::{HALF_TURN_ABOUT_X, SceneState},
    task::Task,
};

use crate::{
    detour::{Detour, Leg},
    expert::hand_collides,
    wrist::easiest_goal,
};

/// Further than this from its base, the arm reaches only with the hand leaning outwards.
const UPRIGHT_REACH_M: f32 = 0.72;
const LEAN_RAD: f32 = 0.4;
/// The fingertips reach this far beyond the tool.
const FINGERTIP_M: f32 = 0.009;
const SHUT_FINGERTIPS_M: Vec3 = Vec3::new(0.03, 0.03, 0.02);
/// What the pads pass through as they shut.
const PINCHED_M: Vec3 = Vec3::new(0.016, 0.1, 0.016);
const WIDEST_PINCH_M: f32 = 0.064;
const PINCH_HEADINGS: u32 = 12;
const PINCH_PLACES: usize = 8;
/// The wrist is this high above the fingertips, and passes whatever is this far to its side.
const WRIST_HEIGHT_M: f32 = 0.15;
const WRIST_ROOM_M: f32 = 0.13;
/// The hand crosses this far above the part, to pass whatever is beside it.
const CROSSING_M: f32 = 0.1;
const MOVE_M: f32 = 0.13;
/// The upward share of a part's normal, above which it lies flat and below which it stands on edge.
const FLAT: f32 = 0.97;
const ASKEW: f32 = 0.5;
const ON_EDGE: f32 = 0.1;
/// The fingertips go this far under the part's top, and a push starts this far behind it.
const BITE_M: f32 = 0.02;
const RUN_UP_M: f32 = 0.025;
const NEAR_M: f32 = 0.005;
const ROUGHLY_M: f32 = 0.025;

struct Lying<'a> {
    task: &'a Task,
    state: &'a SceneState,
    part: usize,
    body: &'a Body,
    pose: Pose,
    /// Towards where the part started.
    homeward: Vec3,
    /// Of its pieces, the easiest to get at first.
    tops: Vec<Vec3>,
}

/// Every third of the `tries` is a push, in case the part cannot be pinched.
pub fn plan(task: &Task, state: &SceneState, grasp: &Frame, tries: u32) -> Detour {
    let part = grasp.body;
    let (body, pose) = (&task.scene.bodies[part], state.bodies[part].pose);
    let homeward = (body.pose.translation - pose.translation).with_z(0.0).normalize_or(Vec3::NEG_X);
    let tops = body
        .solids
        .iter()
        .map(|solid| solid.bounds(pose))
        .map(|bounds| bounds.center().with_z(bounds.maxs.z));
    let mut lying = Lying { task, state, part, body, pose, homeward, tops: Vec::new() };
    let mut tops: Vec<_> =
        tops.map(|top| (10.0 * (top.z + lying.room_m(top)) + top.dot(homeward), top)).collect();
    tops.sort_by(|a, b| b.0.total_cmp(&a.0));
    lying.tops = tops.into_iter().map(|(_, top)| top).collect();
    let normal = pose.rotation * body.pose.rotation.inverse() * Vec3::Z;
    let stands = normal.z.abs() < ON_EDGE && lying.room_m(pose.translation) >= WRIST_ROOM_M;
    let pinch = (tries % 3 != 2 && !stands)
        .then(|| lying.hook(normal).or_else(|| lying.pinch(normal, grasp)))
        .flatten();
    pinch.unwrap_or_else(|| lying.push(normal, tries))
}

impl Lying<'_> {
    /// As deep under `top` as the fingertips can go.
    fn bite(&self, top: Vec3) -> Vec3 {
        top.with_z((top.z - BITE_M).max(self.body.bounds(self.pose).mins.z + 0.002))
    }

    /// From above `tip` to the nearest thing that is tall enough to stop the wrist.
    fn room_m(&self, tip: Vec3) -> f32 {
        let bodies = self.task.scene.bodies.iter().zip(&self.state.bodies).enumerate();
        bodies
            .filter(|(index, _)| *index != self.part)
            .flat_map(|(_, (body, placed))| body.solids.iter().map(|solid| solid.bounds(placed.pose)))
            .filter(|bounds| bounds.maxs.z > tip.z + WRIST_HEIGHT_M)
            .map(|bounds| (tip.clamp(bounds.mins, bounds.maxs) - tip).truncate().length())
            .fold(WRIST_ROOM_M, f32::min)
    }

    /// The tool's pose with its fingertips at `tip`. The hand is thinnest along `heading`.
    fn tool_at(&self, tip: Vec3, heading: Vec3) -> Pose {
        let target = Pose::from_parts(
            tip + Vec3::Z * FINGERTIP_M,
            Quat::from_rotation_z(heading.truncate().to_angle()),
        );
        let robot = &self.task.scene.robot;
        let mut tool =
            easiest_goal(target, 2, Pose::from_rotation(HALF_TURN_ABOUT_X), self.state, robot, |_| false);
        let outward = (tip - robot.world_from_base.translation).with_z(0.0);
        if outward.length() > UPRIGHT_REACH_M {
            tool.rotation =
                Quat::from_axis_angle(outward.cross(Vec3::Z).normalize(), LEAN_RAD) * tool.rotation;
        }
        tool
    }

    /// Up, across and down to `tool`, and then through `onward`: offsets from it, each with a gripper command.
    fn detour(&self, tool: Pose, gripper: f32, onward: &[(Vec3, f32, f32)]) -> Detour {
        let now = self.state.tool;
        let at_height = |pose: Pose, z: f32| Pose::from_parts(pose.translation.with_z(z), pose.rotation);
        let crossing_m = (self.tops[0].z + CROSSING_M).max(now.translation.z);
        let coming = [
            Leg { goal: at_height(now, crossing_m), gripper: 0.0, within_m: 2.0 * ROUGHLY_M },
            Leg { goal: at_height(tool, crossing_m), gripper, within_m: ROUGHLY_M },
            Leg { goal: at_height(tool, self.tops[0].z + 0.02), gripper, within_m: 0.015 },
            Leg { goal: tool, gripper, within_m: NEAR_M },
        ];
        let onward = onward.iter().map(|&(offset, gripper, within_m)| Leg {
            goal: tool.append_translation(offset),
            gripper,
            within_m,
        });
        Detour::new(coming.into_iter().chain(onward))
    }

    fn sweep(&self, tip: Vec3, way: Vec3) -> Detour {
        let end = way * MOVE_M;
        let onward = [(end, GRIPPER_CLOSE, ROUGHLY_M), (end + Vec3::Z * 0.06, GRIPPER_CLOSE, ROUGHLY_M)];
        self.detour(self.tool_at(tip, way), GRIPPER_CLOSE, &onward)
    }

    /// Drags a flat part by a hole in its middle.
    fn hook(&self, normal: Vec3) -> Option<Detour> {
        let centre = self.pose.translation;
        let fingertips = [Solid::cuboid(Pose::IDENTITY, SHUT_FINGERTIPS_M)];
        let has_hole =
            !within_gap((self.pose, &self.body.solids), (Pose::from_translation(centre), &fingertips), 0.0);
        (normal.z.abs() > FLAT && has_hole).then(|| self.sweep(centre, self.homeward))
    }

    /// The tool's pose around whatever of the part lies at `tip`, and how wide that is.
    fn pinch_at(&self, tip: Vec3, heading: Vec3) -> Option<(Pose, f32)> {
        let tool = self.tool_at(tip, heading);
        let (across, pinched) = (tool.rotation * Vec3::Y, [Solid::cuboid(Pose::IDENTITY, PINCHED_M)]);
        let caught =
            self.body.solids.chunks(1).filter(|solid| within_gap((self.pose, solid), (tool, &pinched), 0.0));
        let (low, high) = caught
            .map(|solid| solid[0].bounds(tool.inverse() * self.pose))
            .map(|bounds| (bounds.mins.y, bounds.maxs.y))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
        let tool = tool.append_translation(across * (low + high) / 2.0);
        (high - low < WIDEST_PINCH_M && !hand_collides(tool, self.part, self.task, self.state))
            .then_some((tool, high - low))
    }

    fn pinch(&self, normal: Vec3, grasp: &Frame) -> Option<Detour> {
        // Squeezed along its lean, a part would turn on edge.
        let cost = |(tool, width_m): &(Pose, f32)| {
            width_m + WIDEST_PINCH_M * 2.0 * (tool.rotation * Vec3::Y).dot(normal).abs()
        };
        // Held by its raised edge, a part that is only askew would swing on edge.
        let usual = (ASKEW..FLAT)
            .contains(&normal.z)
            .then(|| grasp.in_world(self.state).translation - Vec3::Z * FINGERTIP_M);
        let mut tips =
            usual.into_iter().chain(self.tops.iter().take(PINCH_PLACES).map(|&top| self.bite(top)));
        let (tool, _) = tips.find_map(|tip| {
            let headings = (0..PINCH_HEADINGS)
                .map(|i| Quat::from_rotation_z(PI * i as f32 / PINCH_HEADINGS as f32) * Vec3::X);
            headings
                .filter_map(|heading| self.pinch_at(tip, heading))
                .min_by(|a, b| cost(a).total_cmp(&cost(b)))
        })?;
        // A part that hangs on something must come off it.
        let air_m = self.body.bounds(self.pose).mins.z - self.body.bounds(self.body.pose).mins.z;
        let (up, over) = (Vec3::Z * (0.02 + air_m), self.homeward * MOVE_M);
        let down = over + Vec3::Z * (0.012 - air_m);
        let onward = [
            (Vec3::ZERO, GRIPPER_CLOSE, ROUGHLY_M),
            (up, GRIPPER_CLOSE, 0.01),
            (up + over, GRIPPER_CLOSE, ROUGHLY_M),
            (down, GRIPPER_CLOSE, 0.01),
            (down, GRIPPER_OPEN, ROUGHLY_M),
            (down + Vec3::Z * 0.06, GRIPPER_OPEN, ROUGHLY_M),
        ];
        Some(self.detour(tool, GRIPPER_OPEN, &onward))
    }

    /// Topples a part on edge, and knocks a leaning one sideways off its support. Every other try goes the other way.
    fn push(&self, normal: Vec3, tries: u32) -> Detour {
        let facing = normal.with_z(0.0).normalize_or_zero();
        let line = match normal.z.abs() {
            ..ON_EDGE => facing,
            FLAT.. => self.homeward,
            _ => facing.cross(Vec3::Z),
        };
        let way = line * line.dot(self.homeward).signum() * if tries.is_multiple_of(2) { 1.0 } else { -1.0 };
        let tip = self.bite(self.tops[0]);
        let behind_m = self
            .body
            .solids
            .iter()
            .map(|solid| solid.bounds(self.pose))
            .filter(|bounds| bounds.maxs.z > tip.z)
            .map(|bounds| (tip - bounds.center()).dot(way) + bounds.half_extents().dot(way.abs()))
            .fold(0.0, f32::max);
        self.sweep(tip - way * (behind_m + RUN_UP_M), way)
    }
}
