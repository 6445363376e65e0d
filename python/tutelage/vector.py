"""Many environments, stepped on native threads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import vector
from gymnasium.utils import seeding
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from .spaces import RENDER_METADATA, SEEDS, SUCCESS, Actions, Bank, Observation, State, TaskName


class VectorEnv(vector.VectorEnv[Observation, ArrayLike, NDArray[Any]]):
    """Takes `Env`'s options, and gives what a `SyncVectorEnv` of them would.

    An environment that has ended starts again at the next step, which ignores its action.
    """

    metadata = RENDER_METADATA | {"autoreset_mode": vector.AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        task: TaskName = "nut-assembly",
        num_envs: int = 1,
        *,
        cameras: bool | Sequence[str] = False,
        image_px: int | None = None,
        actions: Actions = "delta",
        render_mode: str | None = None,
        render_camera: str | None = None,
        render_px: int = 480,
    ) -> None:
        self._bank = Bank(task, num_envs, cameras, image_px, actions, render_mode, render_camera, render_px)
        self.num_envs = num_envs
        self.render_mode = render_mode
        self.single_observation_space = self._bank.observation_space
        self.single_action_space = self._bank.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._generators = [seeding.np_random()[0] for _ in range(num_envs)]
        self._outcomes = np.zeros(num_envs, np.uint8)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """One seed S stands for S, S+1 and so on. `options["reset_mask"]` picks the environments."""
        if isinstance(seed, int):
            seed = range(seed, seed + self.num_envs)
        seeds = [None] * self.num_envs if seed is None else seed
        mask = (options or {}).get("reset_mask", [True] * self.num_envs)
        if not len(seeds) == len(mask) == self.num_envs:
            raise ValueError(f"give one seed, or one for each of the {self.num_envs} environments")
        starts = [self._start(index, seeds[index]) for index in range(self.num_envs) if mask[index]]
        return self._sense(*self._bank.native.advance(b"", starts))

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        values = np.asarray(actions, np.float32)
        if values.shape != self.action_space.shape:
            raise ValueError(f"the actions have the shape {values.shape}, not {self.action_space.shape}")
        starts = [self._start(index, None) for index in self._outcomes.nonzero()[0].tolist()]
        observation, info = self._sense(*self._bank.native.advance(values.tobytes(), starts))
        succeeded = self._outcomes == SUCCESS
        return observation, succeeded.astype(np.float64), succeeded, self._outcomes > SUCCESS, info

    def render(self) -> Any:
        """An array for each environment, unless there is no `render_mode`."""
        return tuple(map(self._bank.render, range(self.num_envs))) if self.render_mode else None

    def save_state(self) -> list[State]:
        return [self._bank.save(index) for index in range(self.num_envs)]

    def restore_state(self, states: Sequence[State]) -> Observation:
        if len(states) != self.num_envs:
            raise ValueError(f"give a state for each of the {self.num_envs} environments")
        for index, state in enumerate(states):
            self._bank.restore(index, state)
        return self._sense(*self._bank.native.advance(b"", []))[0]

    def _start(self, index: int, seed: int | None) -> tuple[int, int]:
        if seed is None:
            return index, int(self._generators[index].integers(SEEDS))
        self._generators[index] = seeding.np_random(seed)[0]
        return index, seed

    def _sense(
        self, state: bytearray, pictures: list[bytearray], outcomes: bytes
    ) -> tuple[Observation, dict[str, Any]]:
        self._outcomes = np.frombuffer(outcomes, np.uint8)
        everywhere = np.ones(self.num_envs, np.bool_)
        info: dict[str, Any] = {"is_success": self._outcomes == SUCCESS, "_is_success": everywhere}
        if self._bank.task.takes_commands:
            info |= {
                "instruction": np.array(self._bank.native.instructions(), object),
                "_instruction": everywhere,
            }
        return self._bank.many(state, pictures), info
