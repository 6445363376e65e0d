"""Calls the release binary as a user would, and measures the whole process."""

import json
import os
import shlex
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BINARY = Path(__file__).resolve().parent.parent / "target/release/tutelage"


@dataclass
class Call:
    status: int
    result: Any
    messages: str
    seconds: float
    megabytes: float


def start(arguments: str, folder: Path) -> subprocess.Popen[bytes]:
    quiet = subprocess.DEVNULL
    return subprocess.Popen([BINARY, *shlex.split(arguments)], cwd=folder, stdout=quiet, stderr=quiet)


def attempt(arguments: str, folder: Path) -> Call:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile("w+") as messages:
        started = time.perf_counter()
        command = [str(BINARY), *shlex.split(arguments), "--json"]
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        output.seek(0)
        messages.seek(0)
        result = json.loads(output.read() or "null")
        return Call(process.returncode, result, messages.read(), seconds, usage.ru_maxrss / 1024)


def call(arguments: str, folder: Path = Path()) -> Call:
    done = attempt(arguments, folder)
    if done.status != 0:
        raise RuntimeError(f"{arguments}: status {done.status}: {done.messages}")
    return done


def eval_rate(arguments: str) -> float:
    """Control steps a second over a whole `eval` process, with start-up, resets and the policy."""
    done = call(f"eval {arguments}")
    return float(done.result["control_steps"]) / done.seconds
