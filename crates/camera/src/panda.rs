//! The Panda's meshes, which `build.rs` prepares, and where each is for a given state.

use std::{
    f32::consts::FRAC_PI_4,
    sync::{LazyLock, OnceLock},
};

use bevy::math::{Quat, Vec3};
use tutelage_core::{Pose, robot::Robot, state::SceneState};

use crate::mesh::{Mesh, Triangle};

/// A coarser mesh is taken as long as its surface strays no further than this in the image.
const TOLERANCE_PX: f32 = 0.4;
/// Nearer pieces get no finer, or the wrist camera would pay for all of the hand that it sits on.
const NEAREST_M: f32 = 0.12;
/// The hand's mesh starts this far along the last joint's axis.
const FLANGE_M: f32 = 0.107;
const HAND: usize = 8;
const FINGER: usize = 9;
/// Three corners and a colour.
const TRIANGLE_BYTES: usize = 4 * size_of::<Vec3>();

/// The base, the seven links, the hand and a finger.
static PIECES: LazyLock<Vec<Piece>> = LazyLock::new(|| {
    let mut bytes = &include_bytes!(concat!(env!("OUT_DIR"), "/panda.bin"))[..];
    std::iter::from_fn(|| (!bytes.is_empty()).then(|| Piece::read(&mut bytes))).collect()
});

/// Levels of detail, the finest first.
pub struct Piece(Vec<Level>);

struct Level {
    error_m: f32,
    triangles: &'static [u8],
    /// Most runs never need the fine levels, which take longest to index.
    mesh: OnceLock<Mesh>,
}

/// The fingers, the hand, and the arm from its base outwards.
pub fn pieces() -> impl Iterator<Item = &'static Piece> {
    [FINGER, FINGER, HAND].into_iter().chain(0..HAND).map(|piece| &PIECES[piece])
}

/// Where each of the [`pieces`] is in the world.
pub fn poses(robot: &Robot, state: &SceneState) -> impl Iterator<Item = Pose> {
    let flange = Pose::from_parts(Vec3::Z * FLANGE_M, Quat::from_rotation_z(-FRAC_PI_4));
    let hand = state.tool * robot.last_link_from_tool.inverse() * flange;
    robot
        .finger_poses(state)
        .into_iter()
        .chain([hand, robot.world_from_base])
        .chain(robot.link_poses(&state.joints_rad))
}

impl Piece {
    fn read(bytes: &mut &'static [u8]) -> Self {
        let mut take = |count: usize| bytes.split_off(..count).expect("build.rs writes whole pieces");
        let levels = (0..word(take(4))).map(|_| {
            let (error_m, count) = (f32::from_bits(word(take(4))), word(take(4)) as usize);
            Level { error_m, triangles: take(count * TRIANGLE_BYTES), mesh: OnceLock::new() }
        });
        Self(levels.filter(|level| !level.triangles.is_empty()).collect())
    }

    pub fn finest(&self) -> &Mesh {
        self.0[0].mesh()
    }

    /// The coarsest mesh that looks right from this eye.
    pub fn mesh(&self, pose: Pose, (eye, focal_length_px): (Vec3, f32)) -> &Mesh {
        let coarsest = self.0[self.0.len() - 1].mesh();
        let distance_m = coarsest.distance_m(pose.inverse_transform_point(eye)).max(NEAREST_M);
        let allowed_m = TOLERANCE_PX * distance_m / focal_length_px;
        self.0.iter().rfind(|level| level.error_m <= allowed_m).unwrap_or(&self.0[0]).mesh()
    }
}

impl Level {
    fn mesh(&self) -> &Mesh {
        let triangle = |bytes: &[u8]| {
            let number = |index: usize| f32::from_bits(word(&bytes[4 * index..]));
            let [a, b, c, colour] = [0, 3, 6, 9].map(|i| Vec3::new(number(i), number(i + 1), number(i + 2)));
            Triangle { corners: [a, b, c], colour, on_label: None }
        };
        self.mesh.get_or_init(|| self.triangles.chunks(TRIANGLE_BYTES).map(triangle).collect())
    }
}

fn word(bytes: &[u8]) -> u32 {
    u32::from_le_bytes(*bytes.first_chunk().expect("build.rs writes whole words"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use tutelage_core::kinematics::Kinematics;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_drawn_arm_ends_at_the_tool(joints_rad in prop::array::uniform7(-3.0f32..3.0)) {
            let robot = Robot::shipped("panda", Pose::from_translation(Vec3::new(-0.5, 0.1, 0.9))).unwrap();
            let tool = Kinematics::new(&robot).tool_pose(&joints_rad);
            let state = SceneState { tool, joints_rad: joints_rad.into(), ..SceneState::default() };
            let drawn = poses(&robot, &state).last().unwrap() * robot.last_link_from_tool;
            prop_assert!(drawn.translation.distance(tool.translation) < 1e-5);
            prop_assert!(drawn.rotation.angle_between(tool.rotation) < 2e-3);
        }
    }
}
