"""Time and peak memory of each command on each task, at one size and at ten times that.

cargo build --release
python benches/commands.py [TASK…]
"""

import sys
import tempfile
from pathlib import Path

from binary import call

TASKS = ["nut-assembly", "tool-hang", "gear-insertion", "coffee-pod", "stack", "pour"]
SIZES = [10, 100]
SEED = "--seed 8100000"
# In this order, because each may use what an earlier one wrote.
COMMANDS = {
    "check": "check {task}",
    "eval": f"eval {{task}} --policy pretrained --episodes {{size}} {SEED}",
    "compare": f"compare {{task}} pretrained expert --episodes {{size}} {SEED}",
    "collect": f"collect {{task}} --out data --episodes {{size}} {SEED}",
    "inspect": "inspect data",
    "replay": "replay data",
    "train": "train data --out policy.safetensors --set updates=1000",
    "export robomimic": "export data --format robomimic --out data.hdf5 --size 32",
    "import robomimic": "import data.hdf5 --out first",
    "export lerobot": "export data --format lerobot --out lerobot --size 32",
    "import lerobot": "import lerobot --out second",
}
# Its training takes minutes whatever the number of episodes.
LEFT_OUT = {("pour", "train")}


def measure(task: str, size: int) -> dict[str, str]:
    cells = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, command in COMMANDS.items():
            if (task, name) not in LEFT_OUT:
                done = call(command.format(task=task, size=size), Path(folder))
                cells[name] = f"{done.seconds:7.2f} s {done.megabytes:5.0f} MB"
    return cells


def main() -> None:
    for task in sys.argv[1:] or TASKS:
        small, large = (measure(task, size) for size in SIZES)
        print(f"{task}, {SIZES[0]} and {SIZES[1]} episodes")
        for name in small:
            print(f"  {name:18}{small[name]} {large[name]}", flush=True)


if __name__ == "__main__":
    main()
