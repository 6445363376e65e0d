"""Tutelage's checkpoints, acting on observations from any simulator."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from .spaces import TaskName


class Policy:
    """`name` is pretrained, pretrained-image or a checkpoint's path. Call `reset` before each episode."""

    def __init__(self, name: str | os.PathLike[str], task: TaskName = "nut-assembly") -> None:
        self._native = _native.Policy(_native.Task(os.fspath(task)), os.fspath(name))
        self.state_keys, self.image_keys = self._native.needs()

    def reset(self, seed: int = 0) -> None:
        self._native.reset(seed)

    def __call__(
        self, observation: Mapping[str, Any], info: Mapping[str, Any] | None = None
    ) -> NDArray[np.float32]:
        """The delta action for one step. `info` brings any `instruction`, and tells of a takeover."""
        state = [
            np.asarray(observation[key], np.float32).tobytes() if key in observation else None
            for key in self.state_keys
        ]
        images = {key: _image(key, observation[key]) for key in self.image_keys if key in observation}
        info = info or {}
        action = self._native.act(state, images, info.get("instruction"), bool(info.get("is_intervention")))
        return np.frombuffer(action, np.float32)


def _image(key: str, pixels: Any) -> tuple[int, int, bytes]:
    array = np.asarray(pixels)
    if array.dtype != np.uint8 or array.shape[2:] != (3,):
        raise ValueError(f"{key} is not a uint8 array of height × width × 3")
    return array.shape[0], array.shape[1], array.tobytes()
