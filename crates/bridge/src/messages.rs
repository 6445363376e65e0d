//! The ROS 2 messages that the bridge uses. CDR has no field names, so the order of the fields is all that counts.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bevy::math::{DQuat, DVec3};
use ros2_client::Message;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tutelage_core::Pose;

/// A message that has a topic of its own.
pub trait Typed: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Its package and its name.
    const TYPE: [&str; 2];

    fn header(&self) -> &Header;
}

macro_rules! typed {
    ($($package:literal $name:ident),*) => {$(
        impl Typed for $name {
            const TYPE: [&str; 2] = [$package, stringify!($name)];

            fn header(&self) -> &Header {
                &self.header
            }
        }
    )*};
}

typed!(
    "sensor_msgs" JointState, "sensor_msgs" Image, "sensor_msgs" CompressedImage,
    "geometry_msgs" PoseStamped, "geometry_msgs" WrenchStamped, "trajectory_msgs" JointTrajectory
);

/// Also a duration.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Time {
    sec: i32,
    nanosec: u32,
}

impl Time {
    pub fn of(duration: Duration) -> Self {
        Self { sec: duration.as_secs() as i32, nanosec: duration.subsec_nanos() }
    }

    pub fn now() -> Self {
        Self::of(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default())
    }

    pub fn seconds(self) -> f64 {
        f64::from(self.sec) + 1e-9 * f64::from(self.nanosec)
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Header {
    pub stamp: Time,
    pub frame_id: String,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct JointState {
    pub header: Header,
    pub name: Vec<String>,
    pub position: Vec<f64>,
    pub velocity: Vec<f64>,
    pub effort: Vec<f64>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct PoseStamped {
    pub header: Header,
    pub position: [f64; 3],
    /// x, y, z, w.
    pub orientation: [f64; 4],
}

impl PoseStamped {
    pub fn new(header: Header, pose: Pose) -> Self {
        Self {
            header,
            position: pose.translation.as_dvec3().into(),
            orientation: pose.rotation.as_dquat().normalize().into(),
        }
    }

    /// `None` if it is not finite, or its quaternion is no rotation.
    pub fn pose(&self) -> Option<Pose> {
        let (position, rotation) =
            (DVec3::from(self.position).as_vec3(), DQuat::from_array(self.orientation));
        (position.is_finite() && (rotation.length() - 1.0).abs() < 0.1)
            .then(|| Pose::from_parts(position, rotation.normalize().as_quat()))
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct WrenchStamped {
    pub header: Header,
    pub force: [f64; 3],
    pub torque: [f64; 3],
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct JointTrajectory {
    pub header: Header,
    pub joint_names: Vec<String>,
    pub points: Vec<JointTrajectoryPoint>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct JointTrajectoryPoint {
    pub positions: Vec<f64>,
    pub velocities: Vec<f64>,
    pub accelerations: Vec<f64>,
    pub effort: Vec<f64>,
    pub time_from_start: Time,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Image {
    pub header: Header,
    pub height: u32,
    pub width: u32,
    pub encoding: String,
    pub is_bigendian: u8,
    /// Bytes from one line to the next.
    pub step: u32,
    #[serde(with = "serde_bytes")]
    pub data: Vec<u8>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct CompressedImage {
    pub header: Header,
    pub format: String,
    #[serde(with = "serde_bytes")]
    pub data: Vec<u8>,
}

/// The goal of control_msgs' GripperCommand action.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct GripperGoal {
    pub position: f64,
    pub max_effort: f64,
}

/// Its result, and its feedback too.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct GripperReport {
    position: f64,
    effort: f64,
    stalled: bool,
    reached_goal: bool,
}

impl Message for GripperGoal {}
impl Message for GripperReport {}
