"""What the single and the vector environment share: options, spaces, and arrays from native bytes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from . import _native

Observation = dict[str, NDArray[Any]]
TaskName = str | os.PathLike[str]
Actions = Literal["delta", "absolute"]

# By the numbers that the native part gives.
OUTCOMES = (None, "success", "timeout", "physics_fault")
SUCCESS = OUTCOMES.index("success")
RENDER_METADATA = {"render_modes": ["rgb_array"], "render_fps": 20}
SEEDS = 2**53
_LARGEST_VALUE = 1e6
_LARGEST_GOAL = np.array([10, 10, 10, 2 * np.pi, 2 * np.pi, 2 * np.pi, 1], np.float32)


@dataclass(frozen=True)
class State:
    """A moment of an episode, as its seed and its actions so far. Restoring it simulates them again."""

    setting: str
    seed: int
    actions: list[float]


class Bank:
    """`count` native simulators of one task."""

    def __init__(
        self,
        task: TaskName,
        count: int,
        cameras: bool | Sequence[str],
        image_px: int | None,
        actions: Actions,
        render_mode: str | None,
        render_camera: str | None,
        render_px: int,
    ) -> None:
        if actions not in ("delta", "absolute"):
            raise ValueError(f"unknown actions {actions!r}; choose delta, absolute")
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"unknown render_mode {render_mode!r}; choose rgb_array")
        self.task = _native.Task(os.fspath(task))
        if isinstance(cameras, bool):
            cameras = self.task.cameras if cameras else []
        self._options = (
            count,
            [cameras] if isinstance(cameras, str) else list(cameras),
            image_px,
            actions == "absolute",
        )
        self.native = _native.Simulators(self.task, *self._options, False)
        self._setting = self.task.name
        self._view = (render_camera or next(iter(self.task.cameras), ""), render_px)
        ends = accumulate(size for _, size in self.task.keys)
        self._slices = [
            (key, slice(end - size, end)) for (key, size), end in zip(self.task.keys, ends, strict=True)
        ]
        self._images = self.native.images
        boxes: dict[str, spaces.Space[Any]] = {
            key: spaces.Box(-_LARGEST_VALUE, _LARGEST_VALUE, (size,)) for key, size in self.task.keys
        }
        boxes |= {key: spaces.Box(0, 255, (side, side, 3), np.uint8) for key, side in self._images}
        self.observation_space: spaces.Space[Any] = spaces.Dict(boxes)
        largest = _LARGEST_GOAL if actions == "absolute" else np.ones(self.task.action_size, np.float32)
        self.action_space = spaces.Box(-largest, largest)

    def add_operator(self) -> None:
        self.native = _native.Simulators(self.task, *self._options, True)
        self._setting = f"{self.task.name} under the scripted operator"

    def one(self, state: bytearray, pictures: list[bytearray]) -> Observation:
        values = np.frombuffer(state, np.float32)
        observation: Observation = {key: values[part] for key, part in self._slices}
        if pictures:
            observation |= {key: frames[0] for key, frames in self._frames(pictures).items()}
        return observation

    def many(self, state: bytearray, pictures: list[bytearray]) -> Observation:
        values = np.frombuffer(state, np.float32).reshape(self._options[0], -1)
        return {key: values[:, part] for key, part in self._slices} | self._frames(pictures)

    def _frames(self, pictures: list[bytearray]) -> Observation:
        each = zip(self._images, pictures, strict=True)
        return {
            key: np.frombuffer(pixels, np.uint8).reshape(-1, side, side, 3) for (key, side), pixels in each
        }

    def render(self, index: int) -> NDArray[np.uint8]:
        camera, side = self._view
        return np.frombuffer(self.native.render(index, camera, side), np.uint8).reshape(side, side, 3)

    def save(self, index: int) -> State:
        return State(self._setting, *self.native.save(index))

    def restore(self, index: int, state: State) -> None:
        if state.setting != self._setting:
            raise ValueError(f"this is a state of {state.setting}, not of {self._setting}")
        self.native.restore(index, state.seed, state.actions)
