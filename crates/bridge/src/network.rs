//! A ROS 2 node on the robot file's domain and interfaces.

use std::{fmt::Display, time::Duration};

use ros2_client::{
    ActionClient, ActionServer, ActionTypeName, Context, MessageTypeName, Name, Node, NodeName, NodeOptions,
    Publisher, QosProfile, ServiceMapping, Subscription,
    action::{ActionClientQosPolicies, ActionServerQosPolicies},
    dds::rustdds::{DomainParticipantBuilder, Topic},
    qos::{Durability, History, WhenFull},
};
use tutelage_core::{Error, Result};

use crate::{
    RobotFile,
    messages::{GripperGoal, GripperReport, Typed},
    robot_file::Middleware,
};

/// Best effort hears reliable publishers too. Topics that several nodes share need some depth.
const LISTENING: QosProfile = QosProfile::subscription_default().history(History::KeepLast { depth: 16 });
/// A reliable writer keeps what a frozen reader has not acknowledged, and must not hold up the loop for it.
const SPEAKING: QosProfile =
    QosProfile::publisher_default().reliability_reliable(WhenFull::Wait(Duration::from_millis(2)));
const SERVICE: QosProfile = SPEAKING.history(History::KeepLast { depth: 10 });

pub type GripperClient = ActionClient<GripperGoal, GripperReport, GripperReport>;
pub type GripperServer = ActionServer<GripperGoal, GripperReport, GripperReport>;

pub struct Network {
    context: Context,
    node: Node,
    mapping: ServiceMapping,
    pub domain: u16,
}

fn failed(cause: impl Display) -> Error {
    Error::Failed(format!("cannot join the ROS 2 network: {cause}; check [network] in the robot file"))
}

fn gripper_action(file: &RobotFile) -> Result<(Name, ActionTypeName)> {
    Ok((
        Name::parse(&file.gripper.action).map_err(failed)?,
        ActionTypeName::new("control_msgs", "GripperCommand"),
    ))
}

impl Network {
    pub fn join(file: &RobotFile, node_name: &str) -> Result<Self> {
        let domain = file.domain().map_err(Error::Input)?;
        let participant = DomainParticipantBuilder::new(domain)
            .with_only_networks(file.network.interfaces.iter().copied())
            .build();
        let context = Context::from_domain_participant(participant.map_err(failed)?).map_err(failed)?;
        let options = NodeOptions::new().enable_rosout(false).start_parameter_services(false);
        let node =
            context.new_node(NodeName::new("/", node_name).map_err(failed)?, options).map_err(failed)?;
        let mapping = if file.network.middleware == Middleware::Cyclone {
            ServiceMapping::Cyclone
        } else {
            ServiceMapping::Enhanced
        };
        Ok(Self { context, node, mapping, domain })
    }

    fn topic<M: Typed>(&self, name: &str, qos: &QosProfile) -> Result<Topic> {
        self.node
            .create_topic(
                &Name::parse(name).map_err(failed)?,
                MessageTypeName::new(M::TYPE[0], M::TYPE[1]),
                qos,
            )
            .map_err(failed)
    }

    pub fn subscribe<M: Typed>(&mut self, name: &str) -> Result<Subscription<M>> {
        self.node.create_subscription(&self.topic::<M>(name, &LISTENING)?, Some(LISTENING)).map_err(failed)
    }

    pub fn advertise<M: Typed>(&mut self, name: &str) -> Result<Publisher<M>> {
        self.node.create_publisher(&self.topic::<M>(name, &SPEAKING)?, Some(SPEAKING)).map_err(failed)
    }

    /// For a stream in which a lost message is better than a late one.
    pub fn broadcast<M: Typed>(&mut self, name: &str) -> Result<Publisher<M>> {
        self.node.create_publisher(&self.topic::<M>(name, &LISTENING)?, Some(LISTENING)).map_err(failed)
    }

    pub fn gripper_client(&mut self, file: &RobotFile) -> Result<GripperClient> {
        let (name, kind) = gripper_action(file)?;
        let qos = ActionClientQosPolicies {
            goal_service: SERVICE,
            result_service: SERVICE,
            cancel_service: SERVICE,
            feedback_subscription: LISTENING,
            status_subscription: LISTENING,
        };
        self.node.create_action_client(self.mapping, &name, &kind, qos).map_err(failed)
    }

    pub fn gripper_server(&mut self, file: &RobotFile) -> Result<GripperServer> {
        let (name, kind) = gripper_action(file)?;
        let qos = ActionServerQosPolicies {
            goal_service: SERVICE,
            result_service: SERVICE,
            cancel_service: SERVICE,
            feedback_publisher: SERVICE,
            status_publisher: SERVICE.durability(Durability::TransientLocal),
        };
        self.node.create_action_server(self.mapping, &name, &kind, qos).map_err(failed)
    }

    /// The arm's and the gripper's command topics, each with whether anything listens there for the right type.
    pub fn listeners<'a>(&self, file: &'a RobotFile) -> [(&'a str, bool); 2] {
        let readers = self.context.domain_participant().discovered_readers();
        let listens = |topic: String, kind: &str| {
            readers
                .iter()
                .map(|reader| &reader.subscription_topic_data)
                .any(|reader| *reader.topic_name() == topic && reader.type_name().ends_with(kind))
        };
        let (arm, gripper) = (&file.arm.command, &file.gripper.action);
        let kind =
            if file.arm.control == crate::Control::Pose { "::PoseStamped_" } else { "::JointTrajectory_" };
        [
            (arm, listens(format!("rt{arm}"), kind)),
            (
                gripper,
                listens(
                    format!("rq{gripper}/_action/send_goalRequest"),
                    "::GripperCommand_SendGoal_Request_",
                ),
            ),
        ]
    }
}
