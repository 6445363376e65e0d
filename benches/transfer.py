"""A policy trained only in Tutelage, at work in robosuite's own NutAssemblySquare, by robosuite's own test.

pip install robosuite==1.5.2 mujoco==3.3.7 ./python
python benches/transfer.py [POLICY [EPISODES [FIRST_SEED]]]
"""

import logging
import os
import sys
from typing import Any

import tutelage

HORIZON = 400


def succeeds(env: Any, policy: tutelage.Policy) -> bool:
    observation = env.reset()
    policy.reset()
    for _ in range(HORIZON):
        observation = env.step(policy(observation | {"object": observation["object-state"]}))[0]
        if env._check_success():
            return True
    return False


def main(name: str = "pretrained", episodes: str = "50", first_seed: str = "1000") -> None:
    os.environ["MUJOCO_GL"] = "disable"
    logging.disable(logging.WARNING)
    # Imported late, because it reads the environment as it loads.
    import robosuite

    policy, successes = tutelage.Policy(name, "nut-assembly"), 0
    for seed in range(int(first_seed), int(first_seed) + int(episodes)):
        options = {"has_offscreen_renderer": False, "use_camera_obs": False, "hard_reset": False}
        successes += succeeds(
            robosuite.make("NutAssemblySquare", robots="Panda", seed=seed, **options), policy
        )
    print(f"{successes} of {episodes} episodes succeeded in robosuite {robosuite.__version__}")


if __name__ == "__main__":
    main(*sys.argv[1:])
