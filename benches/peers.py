"""Control steps per second of Tutelage, robosuite and bare MuJoCo, one core each, in one run.

    pip install robosuite==1.5.2 mujoco==3.3.7
    cargo build --release
    python benches/peers.py
"""

import json
import logging
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

BINARY = Path(__file__).parent.parent / "target/release/tutelage"
ROBOSUITE_NAMES = {"nut-assembly": "NutAssemblySquare"}
PEER_SECONDS = 6.0
STEPS_BETWEEN_RESETS = 50
MUJOCO_STEPS_PER_CONTROL_STEP = 25


def tutelage_rate(*arguments: str) -> float:
    """Times the whole process, with start-up and resets."""
    started = time.perf_counter()
    output = subprocess.check_output([BINARY, "eval", *arguments, "--seed", "5000", "--json"])
    return float(json.loads(output)["control_steps"]) / (time.perf_counter() - started)


def peer_rate(env: Any, step: Callable[[], object]) -> float:
    """Leaves resets out, and so flatters the peer."""
    steps, seconds = 0, 0.0
    while seconds < PEER_SECONDS:
        env.reset()
        env.step([0.0] * env.action_dim)
        started = time.perf_counter()
        for _ in range(STEPS_BETWEEN_RESETS):
            step()
        seconds += time.perf_counter() - started
        steps += STEPS_BETWEEN_RESETS
    return steps / seconds


def peer_rates(name: str) -> dict[str, float]:
    # Imported late, because both read their thread counts from the environment as they load.
    import mujoco
    import numpy
    import robosuite

    env = robosuite.make(
        name,
        robots="Panda",
        ignore_done=True,
        hard_reset=False,
        has_offscreen_renderer=False,
        use_camera_obs=False,
    )
    random = numpy.random.default_rng(0)
    model, data = env.sim.model._model, env.sim.data._data
    return {
        "robosuite": peer_rate(env, lambda: env.step(random.uniform(-0.2, 0.2, env.action_dim))),
        "bare MuJoCo": peer_rate(env, lambda: mujoco.mj_step(model, data, MUJOCO_STEPS_PER_CONTROL_STEP)),
    }


def main() -> None:
    os.environ |= {"OMP_NUM_THREADS": "1", "LP_NUM_THREADS": "1", "MUJOCO_GL": "osmesa"}
    logging.disable(logging.WARNING)
    for task, name in ROBOSUITE_NAMES.items():
        rates = peer_rates(name)
        for policy, jobs in [("expert", "1"), ("expert", "2"), ("pretrained", "1")]:
            rate = tutelage_rate(task, "--policy", policy, "--jobs", jobs, "--episodes", "300")
            rates[f"Tutelage, {policy}, --jobs {jobs}"] = rate
        for label, rate in rates.items():
            print(f"{task:16}{label:36}{rate:9.1f} steps/s {rate / rates['robosuite']:7.1f} times robosuite")


if __name__ == "__main__":
    main()
