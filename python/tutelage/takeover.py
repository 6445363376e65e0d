"""The scripted operator, watching a policy that is written in Python."""

import os
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from . import _native
from .env import Env
from .spaces import Observation


class ScriptedOperator(gymnasium.Wrapper[Observation, ArrayLike, Observation, ArrayLike]):
    """Takes over when the policy goes wrong, and adds each episode to the folder `out`, as `collect` does.

    `info["is_intervention"]` tells who had control, and `info["executed_action"]` is the delta action that
    was carried out. Seeds are of the collection stream, and those already in the folder are passed over.
    """

    def __init__(self, env: gymnasium.Env[Observation, ArrayLike], out: str | os.PathLike[str]) -> None:
        super().__init__(env)
        if not isinstance(env.unwrapped, Env):
            raise TypeError("the scripted operator works only in a tutelage.Env")
        self._bank = env.unwrapped.bank
        self._bank.add_operator()
        self._folder = _native.Folder(self._bank.task, out)
        self._next_seed = 0
        self._has_unsaved_takeover = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        self._save_takeover()
        (number,) = self._folder.free_numbers(self._next_seed if seed is None else seed, 1)
        self._next_seed = number + 1
        return self.env.reset(seed=number, options=options)

    def step(self, action: ArrayLike) -> tuple[Observation, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        is_intervention, executed = self._bank.native.last_command(0)
        self._has_unsaved_takeover |= is_intervention
        if terminated or truncated:
            self._save()
        info |= {"is_intervention": is_intervention, "executed_action": np.array(executed, np.float32)}
        return observation, reward, terminated, truncated, info

    def close(self) -> None:
        self._save_takeover()
        self._folder.close()
        self.env.close()

    def _save_takeover(self) -> None:
        """An unfinished episode is kept only for a correction in it."""
        if self._has_unsaved_takeover:
            self._save()

    def _save(self) -> None:
        if file := self._bank.native.recording(0):
            self._folder.add(file)
        self._has_unsaved_takeover = False
