//! The only way out to the robot. A dry run prints here instead, and has no publisher at all.

use std::{io::Write, time::Duration};

use ros2_client::Publisher;
use tutelage_core::{Pose, Result};

use crate::{
    Control, RobotFile,
    messages::{GripperGoal, Header, JointTrajectory, JointTrajectoryPoint, PoseStamped, Time},
    network::{GripperClient, Network},
};

pub enum Outlets {
    DryRun,
    Pose(Publisher<PoseStamped>, GripperClient),
    Trajectory(Publisher<JointTrajectory>, GripperClient),
}

fn show(topic: &str, content: std::fmt::Arguments) {
    let _ = writeln!(std::io::stderr(), "would send to {topic}: {content}");
}

impl Outlets {
    pub fn open(network: &mut Network, file: &RobotFile) -> Result<Self> {
        Ok(match file.arm.control {
            Control::Pose => Self::Pose(network.advertise(&file.arm.command)?, network.gripper_client(file)?),
            Control::Trajectory => {
                Self::Trajectory(network.advertise(&file.arm.command)?, network.gripper_client(file)?)
            }
        })
    }

    /// `end` is the controller's own, in the base's frame. `stamp` is that of the state that the move starts from.
    pub fn move_arm(
        &self,
        file: &RobotFile,
        joints_rad: &[f32],
        end: Pose,
        stamp: Time,
    ) -> Result<(), String> {
        let pose = PoseStamped::new(Header { stamp, frame_id: file.base_frame.clone() }, end);
        if pose.pose().is_none() || joints_rad.iter().any(|angle| !angle.is_finite()) {
            return Err("a command was not finite, and was not sent".into());
        }
        let is_sent = match self {
            Self::DryRun => {
                match file.arm.control {
                    Control::Pose => show(
                        &file.arm.command,
                        format_args!("position {:.4?}, orientation {:.4?}", pose.position, pose.orientation),
                    ),
                    Control::Trajectory => show(
                        &file.arm.command,
                        format_args!("positions {joints_rad:.4?} in {} s", file.arm.lead_s),
                    ),
                }
                true
            }
            Self::Pose(publisher, _) => publisher.publish(pose).is_ok(),
            Self::Trajectory(publisher, _) => {
                let positions = joints_rad.iter().map(|&angle| angle.into()).collect();
                let point = JointTrajectoryPoint {
                    positions,
                    time_from_start: Time::of(Duration::from_secs_f32(file.arm.lead_s)),
                    ..Default::default()
                };
                // A stamp of zero means now, whatever the robot's clock says.
                publisher
                    .publish(JointTrajectory {
                        header: Header::default(),
                        joint_names: file.joints.clone(),
                        points: vec![point],
                    })
                    .is_ok()
            }
        };
        is_sent.ok_or(format!("{} takes no commands", file.arm.command))
    }

    pub fn move_gripper(&self, file: &RobotFile, closes: bool) -> Result<(), String> {
        let gripper = &file.gripper;
        let position = if closes { gripper.closed } else { gripper.open };
        let (Self::Pose(_, client) | Self::Trajectory(_, client)) = self else {
            show(&gripper.action, format_args!("position {position}, max_effort {}", gripper.force_n));
            return Ok(());
        };
        // The fingers' own state tells how it went, so replies are only cleared away.
        while let Ok(Some(_)) = client.goal_client().receive_response() {}
        // Through text, because a gripper may refuse 0.04 widened to a hair beyond its range.
        let goal = GripperGoal {
            position: position.to_string().parse().expect("it is a number"),
            max_effort: gripper.force_n.into(),
        };
        client.send_goal(goal).map(drop).map_err(|_| format!("{} takes no commands", gripper.action))
    }
}
