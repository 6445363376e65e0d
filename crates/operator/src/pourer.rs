//! The scripted expert of picking and pouring. It plans a smooth path in joint space from where things are.
//!
//! Each command starts and ends with the arm drawn back, out of the camera's way. How much is
//! poured is a matter of tilt alone: the expert counts no balls, because a policy cannot.

use bevy::math::{Vec2, Vec3};
use rand::RngExt;
use tutelage_core::{
    Pose,
    action::{Action, GRIPPER_CLOSE, GRIPPER_OPEN, JOINTS},
    kinematics::Kinematics,
    pouring::{Act, Amount, Goal},
    seed::Rng,
    state::SceneState,
    task::Task,
};

const PICK_STEPS: f32 = 120.0;
const POUR_STEPS: f32 = 190.0;
/// Demonstrations differ this much in pace, and in the points that they only pass by.
const PACE_SPREAD: f32 = 0.06;
const PATH_SPREAD_RAD: f32 = 0.015;
/// The gripper comes straight in from this far short of the cup.
const STAND_OFF_M: f32 = 0.11;
const RIM_CLEARANCE_M: f32 = 0.026;
/// The lip is held this far short of the bowl's centre, since balls leave it moving.
const LEAD_M: f32 = 0.018;

type Point = [f32; JOINTS + 1];

pub struct Pourer {
    /// The control points of a cubic B-spline of joint angles and the gripper's command.
    points: Vec<Point>,
    steps: usize,
    step: usize,
}

/// The arm's postures along one bearing from its base.
struct Lane<'a> {
    task: &'a Task,
    kinematics: Kinematics,
    home_rad: Vec<f32>,
    /// The tool there, level and pointing outwards.
    home: Pose,
}

impl Lane<'_> {
    fn at(&self, position: Vec3) -> Option<Vec<f32>> {
        self.kinematics.solve(&self.home_rad, Pose::from_parts(position, self.home.rotation))
    }

    fn pick(&self, state: &SceneState, cup: usize, below_rim_m: f32) -> Option<Vec<(Vec<f32>, f32)>> {
        let pose = state.bodies[cup].pose;
        let grasp = pose.translation.with_z(self.task.scene.bodies[cup].bounds(pose).maxs.z - below_rim_m);
        let (short, at) = (self.at(grasp - self.home.rotation * Vec3::Z * STAND_OFF_M)?, self.at(grasp)?);
        let open =
            [&self.home_rad, &self.home_rad, &short, &at, &at].map(|joints| (joints.clone(), GRIPPER_OPEN));
        let closed = [&at, &at, &self.at(grasp + Vec3::Z * 0.12)?, &self.home_rad, &self.home_rad];
        Some(open.into_iter().chain(closed.map(|joints| (joints.clone(), GRIPPER_CLOSE))).collect())
    }

    /// The last joint tilts the cup, while the others keep its lip over the bowl and its foot above the rim.
    fn pour(
        &self,
        state: &SceneState,
        bowl: usize,
        amount: Amount,
        most_deg: f32,
    ) -> Option<Vec<(Vec<f32>, f32)>> {
        let (scene, cup, centre) = (&self.task.scene, state.held?, state.bodies[bowl].pose);
        let rim = centre.translation.with_z(scene.bodies[bowl].bounds(centre).maxs.z + RIM_CLEARANCE_M);
        let size = scene.bodies[cup].bounds(Pose::IDENTITY);
        let grip_m = state.bodies[cup].pose.inverse_transform_point(state.tool.translation).z;
        let [lip, foot] = [size.maxs.z, size.mins.z].map(|end_m| Vec2::new(size.maxs.x, end_m - grip_m));
        let side = (self.home.rotation * Vec3::Z).cross(Vec3::Z);
        let tilted = |tilt_deg: f32| {
            let [lip, foot] = [lip, foot].map(|edge| Vec2::from_angle(-tilt_deg.to_radians()).rotate(edge));
            let mut joints = self.at(rim - side * (LEAD_M + lip.x) - Vec3::Z * lip.y.min(foot.y))?;
            joints[JOINTS - 1] += tilt_deg.to_radians();
            Some(joints)
        };
        let shares = if amount == Amount::All {
            [0.0, 0.45, 0.65, 0.78, 0.88, 1.0, 0.9, 0.2]
        } else {
            [0.0, 0.6, 0.88, 1.0, 1.0, 1.0, 0.55, 0.0]
        };
        let over = shares.into_iter().map(|share| tilted(share * most_deg)).collect::<Option<Vec<_>>>()?;
        let path = [self.home_rad.clone()].into_iter().chain(over).chain([self.home_rad.clone()]);
        Some(path.map(|joints| (joints, GRIPPER_CLOSE)).collect())
    }
}

impl Pourer {
    /// `None` if the target is out of reach, or there is no cup in the hand to pour from.
    pub fn plan(task: &Task, state: &SceneState, goal: &Goal, rng: &mut Rng) -> Option<Self> {
        let (robot, technique) = (&task.scene.robot, &task.pour.as_ref()?.expert);
        let home_rad = robot.home_facing(goal.intent(&task.scene, state).place().to_angle());
        let lane =
            Lane { task, kinematics: Kinematics::new(robot), home: robot.tool_pose(&home_rad), home_rad };
        let (path, steps) = match goal.act {
            Act::Pick => (lane.pick(state, goal.target, technique.grasp_below_rim_m)?, PICK_STEPS),
            Act::Pour(amount) => {
                (lane.pour(state, goal.target, amount, technique.tilt_deg(amount))?, POUR_STEPS)
            }
        };
        let start = (state.joints_rad.clone(), path[0].1);
        let point = |(joints, gripper): (Vec<f32>, f32)| {
            std::array::from_fn(|i| joints.get(i).copied().unwrap_or(gripper))
        };
        let mut points: Vec<Point> = [start].into_iter().chain(path).map(point).collect();
        points[1][..JOINTS]
            .iter_mut()
            .for_each(|angle| *angle += rng.random_range(-PATH_SPREAD_RAD..PATH_SPREAD_RAD));
        let steps = (steps * (1.0 + rng.random_range(-PACE_SPREAD..PACE_SPREAD))) as usize;
        Some(Self { points, steps, step: 0 })
    }

    /// `None` once the command is carried out. While `is_overruled` it keeps its place in the plan.
    pub fn act(&mut self, state: &SceneState, is_overruled: bool) -> Option<Action> {
        self.step += usize::from(!is_overruled);
        // One span more at each end lets the spline start and finish at rest.
        let along = (self.points.len() + 1) as f32 * self.step as f32 / self.steps as f32 - 1.0;
        let (span, t) = (along.floor(), along - along.floor());
        let weights =
            [(1.0 - t).powi(3), 4.0 + t * t * (3.0 * t - 6.0), 1.0 + 3.0 * t * (1.0 + t - t * t), t.powi(3)];
        let value = |i: usize| {
            let point =
                |k: usize| self.points[((span + k as f32 - 1.0) as usize).min(self.points.len() - 1)][i];
            (0..4).map(|k| weights[k] * point(k)).sum::<f32>() / 6.0
        };
        let offsets_rad = std::array::from_fn(|i| value(i) - state.joints_rad[i]);
        (self.step <= self.steps).then(|| Action::joint_offsets(offsets_rad, value(JOINTS).signum()))
    }
}
