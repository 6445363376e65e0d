"""Training samples a second, for Tutelage and for PyTorch on networks of the same shapes.

`benches/peers` installs PyTorch and runs this.

Tutelage is timed through `tutelage train`, with its real loss and fresh batches, pictures drawn.
PyTorch gets one fixed batch and a squared error. The two take turns, and each figure is a median.
"""

import json
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import torchvision
from binary import call

ROOT = Path(__file__).resolve().parent.parent
TURNS = 3
WINDOW, STATE, OUTPUTS = 10, 23, 75
Network = tuple[Any, Callable[[], Any]]


def perceptron() -> Network:
    network, batch = torchvision.ops.MLP(STATE, [512, 512, 512, OUTPUTS]), torch.randn(256, STATE)
    return network, lambda: network(batch)


def recurrent(inputs: int, width: int, features: Callable[[], Any]) -> Network:
    parts = torch.nn.ModuleList([torch.nn.LSTM(inputs, width, 2), torch.nn.Linear(width, OUTPUTS)])
    return parts, lambda: parts[1](parts[0](features())[0])


def on_state() -> Network:
    batch = torch.randn(WINDOW, 100, STATE)
    return recurrent(STATE, 400, lambda: batch)


def on_pictures() -> Network:
    eyes = [torchvision.models.resnet18(num_classes=64) for _ in range(2)]
    batch = torch.randn(WINDOW * 16, 3, 84, 84)
    parts, forward = recurrent(
        128, 1000, lambda: torch.hstack([eye(batch) for eye in eyes]).view(WINDOW, 16, -1)
    )
    return torch.nn.ModuleList([parts, *eyes]), forward


@dataclass
class Case:
    arguments: str
    build: Callable[[], Network]
    samples: int
    updates: int


CASES = [
    Case("--model mlp --set width=512", perceptron, 256, 800),
    Case("--model bc-rnn", on_state, WINDOW * 100, 60),
    Case("--model bc-rnn-image", on_pictures, WINDOW * 16, 2),
]


def pytorch_seconds(case: Case) -> float:
    network, forward = case.build()
    optimiser = torch.optim.Adam(network.parameters(), 1e-4)
    ends = []
    for _ in range(1 + case.updates):
        optimiser.zero_grad()
        forward().sub(1).square().mean().backward()
        optimiser.step()
        ends.append(time.perf_counter())
    return ends[-1] - ends[0]


def tutelage_seconds(case: Case, folder: Path) -> float:
    """As for PyTorch, starting up and the first update are left out."""
    seconds = []
    for updates in (1, 1 + case.updates):
        seconds.append(
            call(f"train episodes --out out {case.arguments} --set updates={updates}", folder).seconds
        )
        (folder / "out").unlink()
    return seconds[1] - seconds[0]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        # Its crops are then 84 pixels wide.
        Path(folder, "task.toml").write_text(
            "image_px = 93\n" + (ROOT / "tasks/nut-assembly.toml").read_text()
        )
        call("collect task.toml --out episodes", Path(folder))
        for case in CASES:
            turns = [(tutelage_seconds(case, Path(folder)), pytorch_seconds(case)) for _ in range(TURNS)]
            own, peer = (
                case.samples * case.updates / statistics.median(side) for side in zip(*turns, strict=True)
            )
            figures = {"tutelage": round(own, 1), "pytorch": round(peer, 1), "ratio": round(own / peer, 2)}
            print(json.dumps({"case": case.arguments, **figures}), flush=True)


if __name__ == "__main__":
    main()
