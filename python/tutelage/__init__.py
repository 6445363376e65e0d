"""Tutelage's simulator as Gymnasium environments, with its policies and its scripted operator."""

import gymnasium

from ._native import shipped_tasks
from .env import Env
from .policy import Policy
from .spaces import Observation, State
from .takeover import ScriptedOperator
from .vector import VectorEnv

__all__ = ["Env", "Observation", "Policy", "ScriptedOperator", "State", "VectorEnv", "shipped_tasks"]

for _name, _arguments in [("task", {}), *((name, {"task": name}) for name in shipped_tasks())]:
    gymnasium.register(
        f"tutelage/{_name}-v0",
        entry_point="tutelage:Env",
        vector_entry_point="tutelage:VectorEnv",
        kwargs=_arguments,
    )
