"""Control steps a second from Python, beside the binary on the same episodes and actions.

pip install ./python
cargo build --release
python benches/python_speed.py
"""

import statistics
import time
from typing import Any

import numpy as np
from binary import eval_rate

import tutelage

FIRST_SEED = 9000
EPISODES = 64
REPEATS = 5


def play(task: str, plans: list[list[Any]] | None) -> tuple[float, list[list[Any]]]:
    """The rate of one environment under the policy, or under its actions from before."""
    env, policy = tutelage.Env(task), tutelage.Policy("pretrained", task)
    played: list[list[Any]] = []
    started = time.perf_counter()
    for index in range(EPISODES):
        observation, ended = env.reset(seed=FIRST_SEED + index)[0], False
        policy.reset(FIRST_SEED + index)
        actions: list[Any] = []
        while not ended:
            actions.append(plans[index][len(actions)] if plans else policy(observation))
            observation, _, terminated, truncated, _ = env.step(actions[-1])
            ended = terminated or truncated
        played.append(actions)
    return sum(map(len, played)) / (time.perf_counter() - started), played


def vector_and_single_rates(task: str, plans: list[list[Any]], count: int) -> tuple[float, float]:
    """On the same steps: each episode's, as far as the shortest goes."""
    actions = np.array([plan[: min(map(len, plans))] for plan in plans])
    many, one = tutelage.VectorEnv(task, count), tutelage.Env(task)
    started = time.perf_counter()
    for first in range(0, EPISODES, count):
        many.reset(seed=FIRST_SEED + first)
        for batch in actions[first : first + count].swapaxes(0, 1):
            many.step(batch)
    between = time.perf_counter()
    for index, plan in enumerate(actions):
        one.reset(seed=FIRST_SEED + index)
        for action in plan:
            one.step(action)
    steps = actions.shape[0] * actions.shape[1]
    return steps / (between - started), steps / (time.perf_counter() - between)


def main() -> None:
    for task in ["nut-assembly", "tool-hang"]:
        plans = play(task, None)[1]
        call = f"{task} --policy pretrained --jobs 1 --episodes {EPISODES} --seed {FIRST_SEED}"
        rounds = [(eval_rate(call), play(task, None)[0], play(task, plans)[0]) for _ in range(REPEATS)]
        native, with_policy, alone = map(statistics.median, zip(*rounds, strict=True))
        print(f"{task}: the binary with its policy {native:.0f} steps/s")
        print(f"  Env and Policy {with_policy:.0f} ({with_policy / native:.0%})")
        print(f"  Env alone {alone:.0f} ({alone / native:.0%})")
        for count in [8, EPISODES]:
            rounds_of_two = [vector_and_single_rates(task, plans, count) for _ in range(REPEATS)]
            many, one = map(statistics.median, zip(*rounds_of_two, strict=True))
            print(f"  VectorEnv of {count}: {many:.0f} ({many / one:.2f} times one Env)", flush=True)


if __name__ == "__main__":
    main()
