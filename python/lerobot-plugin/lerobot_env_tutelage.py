"""`--env.type=tutelage` for LeRobot. Observations are named and ordered as in `export --format lerobot`."""

from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from lerobot.envs.configs import EnvConfig
from numpy.typing import ArrayLike

import tutelage

GYM_ID = "lerobot_env_tutelage/task-v0"


class Renamed(gymnasium.ObservationWrapper[dict[str, Any], ArrayLike, tutelage.Observation]):
    def __init__(self, env: tutelage.Env) -> None:
        super().__init__(env)
        self._own = env
        self.task = env.bank.task.name
        self._max_episode_steps = env.horizon
        self._robot_keys = [key for key, _ in env.bank.task.keys if key != "object"]
        assert isinstance(env.observation_space, spaces.Dict)
        boxes = env.observation_space.spaces
        size = sum(size for key, size in env.bank.task.keys if key != "object")
        renamed = self._rename(boxes, spaces.Box(-np.inf, np.inf, (size,)))
        self.observation_space = spaces.Dict(
            {key: spaces.Dict(part) if key == "pixels" else part for key, part in renamed.items()}
        )

    @property
    def task_description(self) -> str:
        return self._own.instruction

    def observation(self, observation: tutelage.Observation) -> dict[str, Any]:
        return self._rename(observation, np.concatenate([observation[key] for key in self._robot_keys]))

    @staticmethod
    def _rename(parts: dict[str, Any], robot: Any) -> dict[str, Any]:
        pixels = {key.removesuffix("_image"): part for key, part in parts.items() if key.endswith("_image")}
        renamed = {"agent_pos": robot, "environment_state": parts.get("object"), "pixels": pixels or None}
        return {key: part for key, part in renamed.items() if part is not None}


def make(**options: Any) -> Renamed:
    return Renamed(tutelage.Env(**options))


@EnvConfig.register_subclass("tutelage")
@dataclass
class TutelageEnvConfig(EnvConfig):  # type: ignore[misc, unused-ignore]
    """`task` is a shipped name or a task file. `cameras` and `image_px` should be those of the export."""

    task: str | None = "nut-assembly"
    fps: int = 20
    cameras: list[str] | None = None
    image_px: int | None = None

    @property
    def gym_id(self) -> str:
        return GYM_ID

    @property
    def gym_kwargs(self) -> dict[str, Any]:
        cameras = True if self.cameras is None else self.cameras
        return {"task": self.task, "cameras": cameras, "image_px": self.image_px, "render_mode": "rgb_array"}


gymnasium.register(GYM_ID, entry_point="lerobot_env_tutelage:make")
