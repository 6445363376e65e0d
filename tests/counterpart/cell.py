"""A robot cell for the bridge to talk to, which shares no code with Tutelage. Run it in a network namespace.

It serves the topics of robots/panda.toml in real time, with the joints in a new order in every message.
Its standard output has a JSON line for each command that it gets and for every fifth state.
Lines on its standard input disturb it: lay-out, nan, push BODY NEWTONS.
"""

import argparse
import gc
import io
import json
import math
import select
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import ros
from arm import BASE, Arm
from PIL import Image

FRAME = "panda_link0"
JOINTS = [f"panda_joint{number}" for number in range(1, 8)]
POSE = "geometry_msgs/msg/PoseStamped"
STEPS_PER_STATE = 5
STATES_PER_PICTURE = 3


def test_card() -> Any:
    """Its middle square is red above and green below, and the rest blue."""
    card = np.zeros((120, 160, 3), np.uint8)
    card[:, :, 2] = 255
    card[:60, 20:140], card[60:, 20:140] = (255, 0, 0), (0, 255, 0)
    return card


def pose_message(place: Any, rotation: Any) -> Any:
    point = ros.message("geometry_msgs/msg/Point")(*(place - BASE))
    quaternion = ros.message("geometry_msgs/msg/Quaternion")(*rotation[1:], rotation[0])
    return ros.message(POSE)(ros.header(FRAME), ros.message("geometry_msgs/msg/Pose")(point, quaternion))


class Cell:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arm, self.is_corrupt = Arm(arguments.cache, arguments.seed), False
        self.node = node = ros.Node()
        self.joints = node.writer("/joint_states", "sensor_msgs/msg/JointState")
        self.end = node.writer("/franka_robot_state_broadcaster/current_pose", POSE)
        self.wrench = node.writer("/wrench", "geometry_msgs/msg/WrenchStamped")
        self.nut = None if arguments.no_objects else node.writer("/objects/nut/pose", POSE)
        self.raw = node.writer("/cameras/agentview/image_raw", "sensor_msgs/msg/Image")
        self.compressed = node.writer("/wrist/compressed", "sensor_msgs/msg/CompressedImage")
        self.poses = node.reader("rt/cartesian_impedance_controller/target_pose", ros.message(POSE))
        self.trajectories = node.reader(
            "rt/arm/joint_trajectory", ros.message("trajectory_msgs/msg/JointTrajectory")
        )
        self.grips = node.reader("rq/panda_gripper/gripper_action/_action/send_goalRequest", ros.GRIPPER_GOAL)
        jpeg = io.BytesIO()
        Image.fromarray(test_card()).save(jpeg, "JPEG")
        self.jpeg = jpeg.getvalue()
        self.padded_bgr = np.pad(test_card()[:, :, ::-1].reshape(120, 480), ((0, 0), (0, 32))).tobytes()

    def log(self, kind: str, **figures: Any) -> None:
        print(
            json.dumps({"kind": kind, "time": time.time(), "tool": self.arm.end.xpos.tolist(), **figures}),
            flush=True,
        )

    def publish_state(self) -> None:
        data, vector = self.arm.data, ros.message("geometry_msgs/msg/Vector3")
        self.end.write(pose_message(*self.arm.end_pose()))
        if self.nut:
            self.nut.write(pose_message(self.arm.nut.qpos[:3], self.arm.nut.qpos[3:]))
        force, torque = (
            vector(*data.sensor(f"gripper0_right_{name}_ee").data) for name in ("force", "torque")
        )
        wrench = ros.message("geometry_msgs/msg/Wrench")(force, torque)
        self.wrench.write(ros.message("geometry_msgs/msg/WrenchStamped")(ros.header("panda_hand"), wrench))

        positions, speeds = ([*values[:7], (values[7] - values[8]) / 2] for values in (data.qpos, data.qvel))
        if self.is_corrupt:
            positions[3], self.is_corrupt = math.nan, False
        order = self.arm.random.permutation(8)
        columns = (
            [column[i] for i in order] for column in ([*JOINTS, "panda_finger_joint1"], positions, speeds)
        )
        self.joints.write(ros.message("sensor_msgs/msg/JointState")(ros.header(""), *columns, []))

    def publish_pictures(self) -> None:
        self.raw.write(
            ros.message("sensor_msgs/msg/Image")(ros.header(""), 120, 160, "bgr8", 0, 512, self.padded_bgr)
        )
        self.compressed.write(
            ros.message("sensor_msgs/msg/CompressedImage")(ros.header(""), "jpeg", self.jpeg)
        )

    def obey(self) -> None:
        for command in (sample for sample in self.poses.take(10) if sample.sample_info.valid_data):
            at, turned = command.pose.position, command.pose.orientation
            assert command.header.frame_id == FRAME
            self.arm.pose_goal = (
                BASE + [at.x, at.y, at.z],
                np.array([turned.w, turned.x, turned.y, turned.z]),
            )
            # A command bears the stamp of the state that it answers, and both ends share a clock here.
            latency = 1e-9 * command.sample_info.source_timestamp - ros.seconds(command.header.stamp)
            self.log("arm", goal=self.arm.pose_goal[0].tolist(), latency_ms=1000 * latency)
        for command in (sample for sample in self.trajectories.take(10) if sample.sample_info.valid_data):
            (point,) = command.points
            assert ros.seconds(command.header.stamp) == 0 and not point.velocities
            positions = [point.positions[command.joint_names.index(name)] for name in JOINTS]
            self.arm.follow(positions, ros.seconds(point.time_from_start))
            self.log("arm")
        for goal in (sample for sample in self.grips.take(10) if sample.sample_info.valid_data):
            assert 0 <= goal.position <= 0.04 and goal.max_effort == 20
            self.arm.finger_goal = goal.position
            self.log("gripper", position=goal.position)

    def disturb(self) -> None:
        if select.select([sys.stdin], [], [], 0)[0]:
            match sys.stdin.readline().split():
                case ["lay-out"]:
                    self.arm.lay_out()
                case ["nan"]:
                    self.is_corrupt = True
                case ["push", body, newtons]:
                    self.arm.push(body, float(newtons))
                case _:
                    sys.exit()

    def run(self) -> None:
        # A full collection of what the imports made would stall it.
        gc.freeze()
        due, states = time.monotonic(), 0
        while True:
            self.obey()
            self.disturb()
            for _ in range(STEPS_PER_STATE):
                self.arm.step()
            if states % STATES_PER_PICTURE == 0:
                self.publish_pictures()
            if states % 5 == 0:
                self.log("state", nut=self.arm.nut.qpos[:3].tolist())
            # After a freeze it carries on from there, and does not race to catch up.
            due, states = (
                max(due + STEPS_PER_STATE * self.arm.model.opt.timestep, time.monotonic() - 0.05),
                states + 1,
            )
            self.publish_state()
            time.sleep(max(0.0, due - time.monotonic()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="where to keep the compiled scene")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-objects", action="store_true")
    Cell(parser.parse_args()).run()
