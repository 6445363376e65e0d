"""ROS 2 topics on Cyclone DDS. Each message's layout is read from ROS 2 Jazzy's published definitions."""

import functools
import time
from typing import Any

from cyclonedds import core, domain, idl, pub, sub, topic
from cyclonedds.idl import types
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_typestore

DEFINITIONS = get_typestore(Stores.ROS2_JAZZY).fielddefs
LOOPBACK = """<CycloneDDS><Domain><General><Interfaces><NetworkInterface name="lo"/></Interfaces>
<AllowMulticast>false</AllowMulticast></General><Discovery><ParticipantIndex>auto</ParticipantIndex>
<Peers><Peer address="127.0.0.1"/></Peers></Discovery></Domain></CycloneDDS>"""
# What ros2_control's controllers and broadcasters use.
RELIABLE = core.Qos(core.Policy.Reliability.Reliable(10**8), core.Policy.History.KeepLast(10))


def field_type(kind: Any, detail: Any) -> Any:
    if kind == Nodetype.NAME:
        return message(detail)
    if kind == Nodetype.BASE:
        return str if detail[0] == "string" else getattr(types, detail[0])
    return types.sequence[field_type(*detail[0])]


def struct(name: str, fields: dict[str, Any]) -> Any:
    package, kind, own = name.split("/")
    return idl.make_idl_struct(own, f"{package}::{kind}::dds_::{own}_", fields)


@functools.cache
def message(name: str) -> Any:
    return struct(name, {field: field_type(*kind) for field, kind in DEFINITIONS[name][1]})


# control_msgs is not among those definitions. The first two fields are rmw_cyclonedds's header for a request.
GRIPPER_GOAL = struct(
    "control_msgs/action/GripperCommand_SendGoal_Request",
    {
        "client": types.uint64,
        "sequence": types.int64,
        "goal_id": types.array[types.uint8, 16],
        "position": types.float64,
        "max_effort": types.float64,
    },
)


def header(frame: str) -> Any:
    seconds, nanoseconds = divmod(time.time_ns(), 10**9)
    return message("std_msgs/msg/Header")(message("builtin_interfaces/msg/Time")(seconds, nanoseconds), frame)


def seconds(stamp: Any) -> float:
    return float(stamp.sec + 1e-9 * stamp.nanosec)


class Node:
    def __init__(self) -> None:
        self.domain = domain.Domain(0, LOOPBACK)
        self.participant = domain.DomainParticipant(0)

    def writer(self, name: str, kind: str) -> Any:
        return pub.DataWriter(
            self.participant, topic.Topic(self.participant, f"rt{name}", message(kind)), RELIABLE
        )

    def reader(self, name: str, kind: Any) -> Any:
        return sub.DataReader(self.participant, topic.Topic(self.participant, name, kind), RELIABLE)
