//! The robot's side of a robot file's topics, for a simulator to stand in with.

use image::RgbImage;
use ros2_client::{Publisher, Subscription, action::SendGoalResponse, builtin_interfaces};
use tutelage_core::{Pose, Result, state::SceneState, task::Task};

use crate::{
    Control, RobotFile,
    messages::{
        CompressedImage, Header, Image, JointState, JointTrajectory, PoseStamped, Time, WrenchStamped,
    },
    network::{GripperServer, Network},
    photos,
};

/// Where the arm has been told to go.
pub enum Target {
    /// In the world's frame.
    Tool(Pose),
    Joints(Vec<f32>),
}

enum Inlet {
    Pose(Subscription<PoseStamped>),
    Trajectory(Subscription<JointTrajectory>),
}

enum Camera {
    Raw(Publisher<Image>),
    Compressed(Publisher<CompressedImage>),
}

pub struct Server<'a> {
    file: &'a RobotFile,
    task: &'a Task,
    joints: Publisher<JointState>,
    end: Option<Publisher<PoseStamped>>,
    wrench: Option<Publisher<WrenchStamped>>,
    objects: Vec<(usize, Publisher<PoseStamped>)>,
    /// With their places in the scene file.
    cameras: Vec<(usize, Camera)>,
    inlet: Inlet,
    gripper: GripperServer,
    _network: Network,
}

impl<'a> Server<'a> {
    pub fn open(file: &'a RobotFile, task: &'a Task) -> Result<Self> {
        file.check_fits(task)?;
        let mut network = Network::join(file, "tutelage_stand_in")?;
        let objects = file
            .objects(task)
            .into_iter()
            .filter_map(|(body, _, topic)| Some(network.broadcast(&topic?).map(|topic| (body, topic))));
        let objects = objects.collect::<Result<_>>()?;
        let cameras = file.cameras(task).into_iter().enumerate().filter_map(|(index, (_, topic))| {
            let topic = topic?;
            let camera = if topic.ends_with("/compressed") {
                network.broadcast(&topic).map(Camera::Compressed)
            } else {
                network.broadcast(&topic).map(Camera::Raw)
            };
            Some(camera.map(|camera| (index, camera)))
        });
        Ok(Self {
            cameras: cameras.collect::<Result<_>>()?,
            joints: network.broadcast(&file.joint_states[0])?,
            end: file.arm.pose.as_ref().map(|topic| network.broadcast(topic)).transpose()?,
            wrench: file.wrench.as_ref().map(|topic| network.broadcast(topic)).transpose()?,
            inlet: match file.arm.control {
                Control::Pose => Inlet::Pose(network.subscribe(&file.arm.command)?),
                Control::Trajectory => Inlet::Trajectory(network.subscribe(&file.arm.command)?),
            },
            gripper: network.gripper_server(file)?,
            file,
            task,
            objects,
            _network: network,
        })
    }

    fn header(&self) -> Header {
        Header { stamp: Time::now(), frame_id: self.file.base_frame.clone() }
    }

    /// As on any best-effort topic, a message that cannot be sent is simply lost.
    pub fn publish(&self, state: &SceneState) {
        let (gripper, from_world) = (&self.file.gripper, self.task.scene.robot.world_from_base.inverse());
        let poses = self
            .objects
            .iter()
            .map(|(body, topic)| (topic, state.bodies[*body].pose))
            .chain(self.end.iter().map(|topic| (topic, state.tool)));
        poses.for_each(|(topic, pose)| {
            drop(topic.publish(PoseStamped::new(self.header(), from_world * pose)))
        });
        let force = (from_world.rotation * state.contact_force_n).as_dvec3().into();
        self.wrench.iter().for_each(|topic| {
            drop(topic.publish(WrenchStamped { header: self.header(), force, torque: [0.0; 3] }))
        });
        let with_gripper =
            |arm: &[f32], gripper: f32| arm.iter().copied().chain([gripper]).map(f64::from).collect();
        drop(self.joints.publish(JointState {
            header: self.header(),
            name: self.file.joints.iter().chain([&gripper.joint]).cloned().collect(),
            position: with_gripper(
                &state.joints_rad,
                gripper.closed + state.finger_width_m() / 2.0 / gripper.metres_per_unit(),
            ),
            velocity: with_gripper(
                &state.joint_speeds_rad_s,
                state.finger_speeds_m_s[0] / gripper.metres_per_unit(),
            ),
            effort: Vec::new(),
        }));
    }

    /// `pixels` gives a camera's, by its place in the scene file.
    pub fn publish_pictures(&self, pixels: impl Fn(usize) -> Vec<u8>) {
        let side = self.task.image_px as u32;
        for (index, camera) in &self.cameras {
            let (header, data) = (self.header(), pixels(*index));
            match camera {
                Camera::Raw(topic) => drop(topic.publish(Image {
                    header,
                    height: side,
                    width: side,
                    encoding: "rgb8".into(),
                    is_bigendian: 0,
                    step: 3 * side,
                    data,
                })),
                Camera::Compressed(topic) => {
                    let data =
                        photos::encode(&RgbImage::from_raw(side, side, data).expect("a picture is square"));
                    drop(topic.publish(CompressedImage { header, format: "png".into(), data }));
                }
            }
        }
    }

    /// The newest sound one that has come since the last call.
    pub fn target(&self) -> Option<Target> {
        match &self.inlet {
            Inlet::Pose(topic) => {
                let poses = std::iter::from_fn(|| topic.take().ok().flatten())
                    .filter_map(|(message, _)| message.pose());
                poses.last().map(|pose| Target::Tool(self.task.scene.robot.world_from_base * pose))
            }
            Inlet::Trajectory(topic) => {
                let joints = std::iter::from_fn(|| topic.take().ok().flatten()).filter_map(|(message, _)| {
                    let angle = |name| {
                        message
                            .points
                            .last()?
                            .positions
                            .get(message.joint_names.iter().position(|other| other == name)?)
                    };
                    self.file
                        .joints
                        .iter()
                        .map(|name| angle(name).map(|&angle| angle as f32).filter(|angle| angle.is_finite()))
                        .collect()
                });
                joints.last().map(Target::Joints)
            }
        }
    }

    /// Likewise, whether the gripper is to close.
    pub fn closes(&self) -> Option<bool> {
        let (request, goal) = std::iter::from_fn(|| self.gripper.receive_goal().ok().flatten()).last()?;
        drop(self.gripper.send_goal_response(
            request,
            SendGoalResponse { accepted: true, stamp: builtin_interfaces::Time::ZERO },
        ));
        let gap = |end: f32| (goal.goal.position as f32 - end).abs();
        Some(gap(self.file.gripper.closed) < gap(self.file.gripper.open))
    }
}
