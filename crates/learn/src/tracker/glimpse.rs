//! What the cameras show of the place where a part is guessed to be.

use bevy::math::{Mat3, Quat, Vec3};
use serde::{Deserialize, Serialize};
use tutelage_camera::Picture;
use tutelage_core::{
    Pose,
    camera::focal_length,
    observation::{Layout, pose_at},
    task::Task,
};

use crate::{Description, features::Features};

pub const SIDE_PX: usize = 32;
/// Red, green, blue, and whether the camera sees that far.
pub const CHANNELS_PER_CAMERA: usize = 4;
/// A glimpse is this much wider than its part.
const MARGIN: f32 = 1.3;
const LEAST_REACH_M: f32 = 0.04;
const NEAREST_M: f32 = 0.01;

/// A position, then a quaternion.
type StoredPose = [f32; 7];

fn stored(pose: Pose) -> StoredPose {
    let ([x, y, z], [i, j, k, w]) = (pose.translation.to_array(), pose.rotation.to_array());
    [x, y, z, i, j, k, w]
}

/// A part to follow. Its *face* is a frame in its middle, with z along its thinnest side.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Target {
    observed_at: usize,
    face_in_frame: StoredPose,
    /// Half a glimpse's side.
    pub reach_m: f32,
    /// The face where the scene puts it, then at some recorded steps.
    haunts: Vec<StoredPose>,
}

impl Target {
    /// The observed frames that the relations rest on.
    pub fn all(task: &Task, features: &Features) -> Vec<Self> {
        let layout = Layout::of(task);
        let frames = task.observed.iter().enumerate().map(|(i, frame)| (layout.object_offset(i), frame));
        let targets = frames.filter(|(at, _)| features.reads(*at)).map(|(observed_at, frame)| {
            let body = &task.scene.bodies[frame.body];
            let bounds = body.bounds(Pose::IDENTITY);
            // A part that is about as thick as it is wide is best seen from above.
            let thinnest = (bounds.extents() * Vec3::new(1.0, 1.0, 0.5)).min_position();
            let face =
                Pose::from_parts(bounds.center(), Quat::from_rotation_arc(Vec3::Z, Vec3::AXES[thinnest]));
            Self {
                observed_at,
                face_in_frame: stored(frame.body_from_frame.inverse() * face),
                reach_m: (MARGIN * bounds.half_extents().max_element()).max(LEAST_REACH_M),
                haunts: vec![stored(body.pose * face)],
            }
        });
        targets.collect()
    }

    pub(super) fn recorded(&self, observation: &[f32]) -> Pose {
        pose_at(observation, self.observed_at) * pose_at(&self.face_in_frame, 0)
    }

    pub(super) fn write(&self, face: Pose, observation: &mut [f32]) {
        observation[self.observed_at..][..7]
            .copy_from_slice(&stored(face * pose_at(&self.face_in_frame, 0).inverse()));
    }

    pub(super) fn haunts(&self) -> impl Iterator<Item = Pose> {
        self.haunts.iter().map(|pose| pose_at(pose, 0))
    }

    pub(super) fn set_haunts(&mut self, faces: impl Iterator<Item = Pose>) {
        self.haunts.splice(1.., faces.map(stored));
    }
}

/// One step's pictures and where they were taken from, which the robot knows by its own joints.
pub struct Viewpoint<'a> {
    /// With each camera's pose, and its focal length in pixels.
    pictures: Vec<(&'a Picture, Pose, f32)>,
    finger_m: f32,
}

/// One glimpse after another.
#[derive(Default)]
pub struct Glimpses {
    pub pixels: Vec<f32>,
    /// Where the cameras and the vertical lie from the guess, its height, and the fingers.
    pub context: Vec<f32>,
}

pub fn context_size(cameras: usize) -> usize {
    4 * cameras + 6
}

impl<'a> Viewpoint<'a> {
    pub fn new(policy: &Description, pictures: &'a [Picture], observation: &[f32]) -> Self {
        let tool = pose_at(observation, policy.layout.tool_offset());
        let pictures = pictures.iter().zip(policy.cameras()).map(|(picture, camera)| {
            (picture, camera.with_tool_at(tool), picture.side_px as f32 * focal_length(camera.fovy_deg))
        });
        Self {
            pictures: pictures.collect(),
            finger_m: observation[policy.layout.range("robot0_gripper_qpos").start],
        }
    }

    pub fn cameras(&self) -> usize {
        self.pictures.len()
    }

    /// Samples every picture on a grid that lies in the guessed face.
    pub fn glimpse(&self, target: &Target, face: Pose, glimpses: &mut Glimpses) {
        let (first, channels) = (glimpses.pixels.len(), self.cameras() * CHANNELS_PER_CAMERA);
        glimpses.pixels.resize(first + SIDE_PX * SIDE_PX * channels, 0.0);
        let pitch_m = 2.0 * target.reach_m / SIDE_PX as f32;
        for (camera, (picture, pose, focal_px)) in self.pictures.iter().enumerate() {
            let seen = pose.inverse() * face;
            let (axes, middle) = (Mat3::from_quat(seen.rotation) * pitch_m, (SIDE_PX - 1) as f32 / 2.0);
            for (index, pixel) in glimpses.pixels[first..].chunks_mut(channels).enumerate() {
                let [across, down] = [index % SIDE_PX, index / SIDE_PX].map(|place| place as f32 - middle);
                if let Some(colour) =
                    sample(picture, seen.translation + axes.x_axis * across + axes.y_axis * down, *focal_px)
                {
                    pixel[camera * CHANNELS_PER_CAMERA..][..CHANNELS_PER_CAMERA]
                        .copy_from_slice(&(colour / 64.0 - 2.0).extend(1.0).to_array());
                }
            }
            let eye = seen.inverse().translation;
            glimpses
                .context
                .extend(eye.normalize_or_zero().extend((eye.length().max(NEAREST_M) / 0.3).ln()).to_array());
        }
        let height = (face.translation.z - target.haunts[0][2]) / target.reach_m;
        glimpses.context.extend((3.0 * (face.rotation.inverse() * Vec3::Z) - 2.0 * Vec3::Z).to_array());
        glimpses.context.extend([height, (6.0 * height).tanh(), self.finger_m / 0.02 - 1.0]);
    }
}

/// The colour at a point in the camera's frame, between its four nearest pixels.
fn sample(picture: &Picture, point: Vec3, focal_px: f32) -> Option<Vec3> {
    let (side, last) = (picture.side_px, (picture.side_px - 1) as f32);
    let (x, y) = (last / 2.0 - focal_px * point.x / point.z, last / 2.0 + focal_px * point.y / point.z);
    (point.z < -NEAREST_M && (0.0..last).contains(&x) && (0.0..last).contains(&y)).then(|| {
        let (column, line) = (x as usize, y as usize);
        let pixel = |offset: usize| Vec3::from(picture.colour[line * side + column + offset].map(f32::from));
        let between = |offset| pixel(offset).lerp(pixel(offset + 1), x - column as f32);
        between(0).lerp(between(side), y - line as f32)
    })
}
