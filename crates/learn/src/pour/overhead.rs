//! The overhead camera's calibration: which place on the table each pixel shows.

use bevy::math::{Quat, Vec2, Vec3};
use rand::RngExt;
use serde::{Deserialize, Serialize};
use tutelage_core::{
    Pose,
    camera::{focal_length, pinhole},
    seed::Rng,
    state::SceneState,
    task::Task,
};

/// Places are taken at this height over the table, about half way up a cup or a bowl.
const PLANE_M: f32 = 0.04;
/// Objects are sought this far beyond where the task stands them.
const MARGIN_M: f32 = 0.05;

/// In the frame of the robot's base.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Overhead {
    pub side_px: usize,
    focal_length_px: f32,
    eye_m: [f32; 3],
    rotation: [f32; 4],
    plane_m: f32,
    radius_m: [f32; 2],
    bearing_rad: [f32; 2],
}

impl Overhead {
    pub fn of(task: &Task) -> Option<Self> {
        let (table, scene) = (task.pour.as_ref()?, &task.scene);
        let (base, camera) = (scene.robot.world_from_base, &scene.cameras[0]);
        let pose = base.inverse() * camera.in_world(&SceneState::default());
        Some(Self {
            side_px: task.image_px,
            focal_length_px: task.image_px as f32 * focal_length(camera.fovy_deg),
            eye_m: pose.translation.into(),
            rotation: pose.rotation.into(),
            plane_m: table.top_m(scene) - base.translation.z + PLANE_M,
            radius_m: [table.radius_m.low, table.radius_m.high],
            bearing_rad: [table.bearing_deg.low, table.bearing_deg.high].map(f32::to_radians),
        })
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let corners = [Vec2::ZERO, Vec2::X, Vec2::ONE].map(|corner| corner * self.side_px as f32);
        self.side_px == other.side_px
            && corners.iter().all(|&pixel| self.place_m(pixel).distance(other.place_m(pixel)) < 1e-3)
    }

    fn pose(&self) -> Pose {
        Pose::from_parts(self.eye_m.into(), Quat::from_array(self.rotation))
    }

    /// From the picture's top left corner.
    pub fn pixel(&self, place_m: Vec2) -> Vec2 {
        pinhole(self.pose(), place_m.extend(self.plane_m)) * self.focal_length_px + self.side_px as f32 / 2.0
    }

    pub fn place_m(&self, pixel: Vec2) -> Vec2 {
        let (pose, across) = (self.pose(), pixel - self.side_px as f32 / 2.0);
        let ray = pose.rotation * Vec3::new(across.x, -across.y, -self.focal_length_px);
        (pose.translation + ray * (self.plane_m - pose.translation.z) / ray.z).truncate()
    }

    pub fn draw_place_m(&self, rng: &mut Rng) -> Vec2 {
        let [bearing_rad, radius_m] =
            [self.bearing_rad, self.radius_m].map(|[low, high]| rng.random_range(low..=high));
        Vec2::from_angle(bearing_rad) * radius_m
    }

    /// Whether an object could stand at this pixel.
    pub fn covers(&self, pixel: Vec2) -> bool {
        let place = self.place_m(pixel);
        let within =
            |[low, high]: [f32; 2], margin: f32, value| (low - margin..high + margin).contains(&value);
        within(self.radius_m, MARGIN_M, place.length())
            && within(self.bearing_rad, MARGIN_M / place.length(), place.to_angle())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 16, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_place_of_the_task_is_in_the_picture_and_comes_back(radius in 0.58f32..0.9, bearing in -1.0f32..1.0) {
            let (overhead, place) = (Overhead::of(&Task::open("pour").unwrap()).unwrap(), Vec2::from_angle(bearing) * radius);
            let pixel = overhead.pixel(place);
            prop_assert!(pixel.min_element() > 0.0 && pixel.max_element() < overhead.side_px as f32 && overhead.covers(pixel));
            prop_assert!(overhead.place_m(pixel).distance(place) < 1e-5);
        }
    }
}
