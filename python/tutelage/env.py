"""One task as a Gymnasium environment."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from .spaces import OUTCOMES, RENDER_METADATA, SEEDS, SUCCESS, Actions, Bank, Observation, State, TaskName


class Env(gymnasium.Env[Observation, ArrayLike]):
    """`task` is a shipped name or a task file. `reset(seed=S)` starts the episode that `eval --seed S` does.

    `cameras` adds pictures: True for the scene's own, or a list of names and of new cameras.
    The reward is 1 on success, which ends the episode, and otherwise 0.
    """

    metadata = RENDER_METADATA

    def __init__(
        self,
        task: TaskName = "nut-assembly",
        *,
        cameras: bool | Sequence[str] = False,
        image_px: int | None = None,
        actions: Actions = "delta",
        render_mode: str | None = None,
        render_camera: str | None = None,
        render_px: int = 480,
    ) -> None:
        self.bank = Bank(task, 1, cameras, image_px, actions, render_mode, render_camera, render_px)
        self.observation_space = self.bank.observation_space
        self.action_space = self.bank.action_space
        self.render_mode = render_mode
        self.horizon = self.bank.task.horizon
        self._takes_commands = self.bank.task.takes_commands

    @property
    def instruction(self) -> str:
        """The scripted user's latest command, or else the task's description."""
        return self.bank.native.instructions()[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        number = int(self.np_random.integers(SEEDS)) if seed is None else seed
        state, pictures, _ = self.bank.native.advance(b"", [(0, number)])
        return self.bank.one(state, pictures), {
            "seed": number,
            "instruction": self.instruction,
            "is_success": False,
        }

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        values = np.asarray(action, np.float32).tobytes()
        if not values:
            raise ValueError("the action is empty")
        state, pictures, (outcome,) = self.bank.native.advance(values, [])
        succeeded = outcome == SUCCESS
        info: dict[str, Any] = {"is_success": succeeded}
        if outcome:
            info["outcome"] = OUTCOMES[outcome]
        if self._takes_commands:
            info["instruction"] = self.instruction
        return self.bank.one(state, pictures), float(succeeded), succeeded, outcome > SUCCESS, info

    def render(self) -> Any:
        """An array of height × width × 3, unless there is no `render_mode`."""
        return self.bank.render(0) if self.render_mode else None

    def save_state(self) -> State:
        return self.bank.save(0)

    def restore_state(self, state: State) -> Observation:
        """From here on, the same actions give the same observations as they did after `save_state`."""
        self.bank.restore(0, state)
        return self.bank.one(*self.bank.native.advance(b"", [])[:2])
