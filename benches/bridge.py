"""The bridge against the cell in tests/counterpart: the expert's success, then the pace while training.

`.ci/run` installs the cell's Python. Then: python benches/bridge.py [EPISODES [MINUTES]]
The figures are the cell's own: it judges the nut, and times each command from the state that it answers.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

from binary import BINARY

ROOT = Path(__file__).resolve().parent.parent
CELL = [f"{ROOT}/target/counterpart/bin/python", "-B", f"{ROOT}/tests/counterpart/cell.py"]
REAL = ["--backend", "ros2", "--robot", str(ROOT / "tests/counterpart/robot.toml")]
INSIDE = "TUTELAGE_BENCH_NAMESPACE"
Process = subprocess.Popen[str]


def say(process: Process, line: str) -> None:
    print(line, file=process.stdin, flush=True)


def logged(kind: str) -> list[dict[str, Any]]:
    entries = map(json.loads, Path("log").read_text().split("\n")[:-1])
    return [entry for entry in entries if entry["kind"] == kind]


def operate(cell: Process, *arguments: str) -> list[bool]:
    """A scripted operator arms, homes and lays the nut out. Gives robosuite's verdict on each episode."""
    command = [str(BINARY), "eval", *arguments, *REAL]
    terminal = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=sys.stderr, stderr=subprocess.PIPE, text=True
    )
    verdicts, is_home = [], False
    for line in terminal.stderr or []:
        if "type arm" in line:
            say(terminal, "arm")
        elif "type go" in line and not is_home:
            is_home = True
            say(terminal, "home")
        elif "type go" in line:
            say(cell, "lay-out")
            time.sleep(0.5)
            say(terminal, "go")
        elif "Episode" in line:
            x, y, z = logged("state")[-1]["nut"]
            verdicts.append(abs(x - 0.23) < 0.03 and abs(y - 0.1) < 0.03 and z < 0.87 and ": success" in line)
            is_home = False
            print(line.strip("> \n"), file=sys.stderr)
    terminal.wait()
    return verdicts


def pace(cell: Process, minutes: float) -> dict[str, float]:
    # The nut cannot get this near, so the episode lasts its whole horizon.
    task = (
        (ROOT / "tasks/nut-assembly.toml")
        .read_text()
        .replace("horizon = 400", f"horizon = {round(1200 * minutes)}")
    )
    never = 'never.near = { frame = "nut", to = "round_peg", within_m = 0.001 }'
    Path("nut-assembly.toml").write_text(task.replace("[success]", f"[success]\n{never}"))
    subprocess.run([str(BINARY), "collect", "nut-assembly", "--out", "data"], check=True, capture_output=True)
    # As in the window, training leaves a core free.
    threads = {"RAYON_NUM_THREADS": str(max(1, (os.cpu_count() or 1) - 1))}
    train = [str(BINARY), "train", "data", "--out", "trained", "--set", "updates=10000000"]
    started = time.time()
    with subprocess.Popen(train, env=os.environ | threads) as training:
        operate(cell, "nut-assembly.toml", "--policy", "pretrained", "--episodes", "1")
        training.kill()
    # A guard may have ended the episode early. Homing comes before the first pause.
    commands = [command for command in logged("arm") if command["time"] > started][:-1]
    pauses = [i + 1 for i, (a, b) in enumerate(pairwise(commands)) if b["time"] - a["time"] > 0.45]
    commands = commands[pauses[0] if pauses else 0 :]
    states = [state["time"] for state in logged("state") if state["time"] > started]
    times, latencies = ([command[key] for command in commands] for key in ("time", "latency_ms"))
    return {
        "rate_hz": (len(times) - 1) / (times[-1] - times[0]),
        "minutes": (times[-1] - times[0]) / 60,
        "longest_gap_ms": 1000 * max(later - earlier for earlier, later in pairwise(times)),
        # It logs every 50 ms, so a longer gap is the cell's own stall.
        "cells_longest_gap_ms": 1000 * max(later - earlier for earlier, later in pairwise(states)),
        "latency_median_ms": statistics.median(latencies),
        "latency_p99_ms": statistics.quantiles(latencies, n=100)[-1],
    }


def main(episodes: str = "10", minutes: str = "10") -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        command = [*CELL, f"{ROOT}/target/counterpart/scene.mjb", "--seed", "100"]
        with (
            open("log", "w") as log,
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, text=True) as cell,
        ):
            while not logged("state") and cell.poll() is None:
                time.sleep(0.2)
            if int(episodes):
                verdicts = operate(cell, "nut-assembly", "--policy", "expert", "--episodes", episodes)
                print(json.dumps({"episodes": len(verdicts), "successes": sum(verdicts)}), flush=True)
            if float(minutes):
                print(json.dumps(pace(cell, float(minutes))))


if __name__ == "__main__":
    if INSIDE not in os.environ:
        enter = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        os.execvpe(
            enter[0],
            [*enter, sys.executable, *sys.argv],
            os.environ | {INSIDE: "1", "OPENBLAS_NUM_THREADS": "1"},
        )
    main(*sys.argv[1:])
