//! The `object` observation: for each frame, a pose in the world and one relative to the tool.
//!
//! Which comes first depends on robosuite's version. The numbers themselves usually tell, and they
//! are believed before the version, which old files lack.

use tutelage_core::{Pose, observation::pose_at};

use super::demo::Tables;

const POSE: usize = 7;
pub const BLOCK: usize = 2 * POSE;
/// The two poses agree within this on average, even where one lags the other by a step.
const AGREEMENT_M: f32 = 0.02;

#[derive(Clone, Copy)]
pub enum Order {
    WorldFirst,
    RelativeFirst,
}

impl Order {
    pub fn find(demos: &[Tables], frames: usize, version: Option<&str>) -> Result<Self, String> {
        let fits = |order: Self| order.misfit_m(demos, frames) < AGREEMENT_M;
        match (fits(Self::WorldFirst), fits(Self::RelativeFirst)) {
            (true, false) => Ok(Self::WorldFirst),
            (false, true) => Ok(Self::RelativeFirst),
            _ => version.and_then(Self::of_version).ok_or_else(|| {
                "neither env_version nor the values tell whether obs/object has world or relative poses \
                 first; set env_version in env_args to 1.4.1 for world first, or 1.5.1 for relative first"
                    .into()
            }),
        }
    }

    /// The order in 1.5.0 is not known.
    fn of_version(version: &str) -> Option<Self> {
        let numbers: Vec<u32> = version.split('.').map_while(|number| number.parse().ok()).collect();
        match numbers[..] {
            [1, minor, ..] if minor < 5 => Some(Self::WorldFirst),
            _ if numbers >= vec![1, 5, 1] => Some(Self::RelativeFirst),
            _ => None,
        }
    }

    /// A frame's pose in the world, and its pose relative to the tool.
    pub fn poses(self, object: &[f32], frame: usize) -> [Pose; 2] {
        let offsets = match self {
            Self::WorldFirst => [0, POSE],
            Self::RelativeFirst => [POSE, 0],
        };
        offsets.map(|offset| pose_at(object, frame * BLOCK + offset))
    }

    /// The mean distance between where the two poses put a frame, if they are in this order.
    fn misfit_m(self, demos: &[Tables], frames: usize) -> f32 {
        let (mut total_m, mut count) = (0.0, 0);
        for demo in demos {
            for (step, frame) in
                (0..demo.object.rows).flat_map(|step| (0..frames).map(move |frame| (step, frame)))
            {
                let [world, relative] = self.poses(demo.object.row(step), frame);
                if !is_filled(world) {
                    return f32::INFINITY;
                }
                if is_filled(relative) {
                    total_m += f64::from(
                        demo.tool(step).transform_point(relative.translation).distance(world.translation),
                    );
                    count += 1;
                }
            }
        }
        (total_m / count.max(1) as f64) as f32
    }
}

/// robosuite can leave a relative pose all zeros at a reset.
pub fn is_filled(pose: Pose) -> bool {
    (pose.rotation.length() - 1.0).abs() < 0.01
}
