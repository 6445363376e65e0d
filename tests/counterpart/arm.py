"""robosuite's Panda and square nut in MuJoCo, under controllers like a real arm's."""

import logging
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

HOME = np.array([0, np.pi / 16, 0, -5 * np.pi / 6, 0, np.pi - 0.2, np.pi / 4])
BASE = np.array([-0.56, 0.0, 0.912])
# Twice as stiff as the simulated arm's, so that the bridge has to allow for the difference.
POSE_STIFFNESS = 300.0
JOINT_STIFFNESS = 2500.0
FINGER_SPEED = 0.08


def load_model(cache: Path) -> Any:
    """Importing robosuite takes seconds, so the compiled scene is kept."""
    if not cache.exists():
        logging.disable(logging.WARNING)
        import robosuite

        scene = robosuite.make(
            "NutAssemblySquare", robots="Panda", has_offscreen_renderer=False, use_camera_obs=False
        )
        partial = cache.with_suffix(".partial")
        mujoco.mj_saveModel(mujoco.MjModel.from_xml_string(scene.sim.model.get_xml()), str(partial))
        partial.rename(cache)
    return mujoco.MjModel.from_binary_path(str(cache))


class Arm:
    def __init__(self, cache: Path, seed: int) -> None:
        self.model = load_model(cache)
        self.data = mujoco.MjData(self.model)
        self.random = np.random.default_rng(seed)
        self.end = self.data.site("gripper0_right_grip_site")
        self.nut = self.data.joint("SquareNut_joint0")
        self.data.qpos[:9] = [*(HOME + self.random.normal(0, 0.02, 7)), 0.03, -0.03]
        self.data.joint("RoundNut_joint0").qpos[:3] = [5, 5, 0.02]
        self.lay_out()
        self.finger = self.finger_goal = 0.03
        self.pose_goal: Any = None
        # From, to, when it began and how long it takes.
        self.trajectory = (self.joints.copy(), self.joints.copy(), 0.0, 1.0)
        self.inertia = np.zeros((self.model.nv, self.model.nv))

    @property
    def joints(self) -> Any:
        return self.data.qpos[:7]

    def lay_out(self) -> None:
        half_yaw = self.random.uniform(0, np.pi)
        place = [self.random.uniform(-0.115, -0.11), self.random.uniform(0.11, 0.225), 0.831]
        self.nut.qpos, self.nut.qvel = [*place, np.cos(half_yaw), 0, 0, np.sin(half_yaw)], 0
        mujoco.mj_forward(self.model, self.data)

    def end_pose(self) -> tuple[Any, Any]:
        rotation = np.zeros(4)
        mujoco.mju_mat2Quat(rotation, self.end.xmat)
        return self.end.xpos.copy(), rotation

    def follow(self, positions: list[float], seconds: float) -> None:
        """As ros2_control's trajectory controller does: in a straight line from the measured joints."""
        self.trajectory = (self.joints.copy(), np.array(positions), self.data.time, seconds)

    def joint_acceleration(self) -> Any:
        start, end, began, seconds = self.trajectory
        share = min((self.data.time - began) / seconds, 1.0)
        speed = (end - start) / seconds * (share < 1.0)
        gap = start + share * (end - start) - self.joints
        return JOINT_STIFFNESS * gap + 2 * JOINT_STIFFNESS**0.5 * (speed - self.data.qvel[:7])

    def pose_acceleration(self, inertia: Any) -> Any:
        whole = np.zeros((6, self.model.nv))
        mujoco.mj_jacSite(self.model, self.data, whole[:3], whole[3:], self.end.id)
        jacobian, speeds, turn = whole[:, :7], self.data.qvel[:7], np.zeros(3)
        place, rotation = self.end_pose()
        mujoco.mju_subQuat(turn, self.pose_goal[1], rotation)
        gap = np.concatenate([self.pose_goal[0] - place, self.end.xmat.reshape(3, 3) @ turn])
        wanted = POSE_STIFFNESS * gap - 2 * POSE_STIFFNESS**0.5 * jacobian @ speeds
        posture = 10 * (HOME - self.joints) - 6 * speeds
        mobility = np.linalg.solve(inertia, jacobian.T)
        return posture + mobility @ np.linalg.solve(
            jacobian @ mobility + 1e-4 * np.eye(6), wanted - jacobian @ posture
        )

    def step(self) -> None:
        mujoco.mj_step1(self.model, self.data)
        mujoco.mj_fullM(self.model, self.inertia, self.data.qM)
        inertia = self.inertia[:7, :7]
        wanted = self.joint_acceleration() if self.pose_goal is None else self.pose_acceleration(inertia)
        stride = FINGER_SPEED * self.model.opt.timestep
        self.finger += min(max(self.finger_goal - self.finger, -stride), stride)
        self.data.ctrl[:7] = inertia @ wanted + self.data.qfrc_bias[:7]
        self.data.ctrl[7:] = self.finger, -self.finger
        mujoco.mj_step2(self.model, self.data)

    def push(self, body: str, newtons: float) -> None:
        self.data.xfrc_applied[:] = 0
        self.data.body(body).xfrc_applied[1] = newtons
