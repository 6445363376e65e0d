"""Control steps per second of Tutelage, robosuite and bare MuJoCo, one core each, in one run.

`benches/peers` installs the peers and runs this.
"""

import logging
import os
import time
from collections.abc import Callable
from typing import Any

from binary import eval_rate

# robosuite lacks the gear and coffee tasks, so they are set beside its Tool Hang.
PEER_TASKS = {
    ("NutAssemblySquare", "agentview", 84): ["nut-assembly"],
    ("ToolHang", "sideview", 128): ["tool-hang", "gear-insertion", "coffee-pod"],
}
OPTIONS = [
    "--policy expert --jobs 1",
    "--policy expert --jobs 2",
    "--policy pretrained --jobs 1",
    "--policy expert --jobs 1 --cameras",
]
PEER_SECONDS = 6.0
STEPS_BETWEEN_RESETS = 50
MUJOCO_STEPS_PER_CONTROL_STEP = 25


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


def peer_rates(name: str, camera: str, image_px: int) -> dict[str, float]:
    # Imported late, because they read their thread counts from the environment as they load.
    import mujoco
    import numpy
    import robosuite

    def make(cameras: bool) -> Any:
        return robosuite.make(
            name,
            robots="Panda",
            ignore_done=True,
            hard_reset=False,
            has_offscreen_renderer=cameras,
            use_camera_obs=cameras,
            camera_names=[camera, "robot0_eye_in_hand"],
            camera_heights=image_px,
            camera_widths=image_px,
        )

    def wander(env: Any) -> float:
        random = numpy.random.default_rng(0)
        return peer_rate(env, lambda: env.step(random.uniform(-0.2, 0.2, env.action_dim)))

    plain = make(cameras=False)
    model, data = plain.sim.model._model, plain.sim.data._data
    return {
        "robosuite": wander(plain),
        "bare MuJoCo": peer_rate(plain, lambda: mujoco.mj_step(model, data, MUJOCO_STEPS_PER_CONTROL_STEP)),
        "robosuite --cameras": wander(make(cameras=True)),
    }


def main() -> None:
    os.environ |= {"OMP_NUM_THREADS": "1", "LP_NUM_THREADS": "1", "MUJOCO_GL": "osmesa"}
    logging.disable(logging.WARNING)
    for peer, tasks in PEER_TASKS.items():
        rates = peer_rates(*peer)
        for task in tasks:
            rates |= {f"{task} {options}": eval_rate(f"{task} {options} --seed 5000") for options in OPTIONS}
        print(peer[0])
        for label, rate in rates.items():
            against = rates["robosuite --cameras" if "--cameras" in label else "robosuite"]
            print(f"  {label:52}{rate:9.1f} steps/s {rate / against:7.1f} times robosuite", flush=True)


if __name__ == "__main__":
    main()
