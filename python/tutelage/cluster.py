"""Evaluation and collection on Ray. The results are those of one process, whatever becomes of the workers."""

import json
import os
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import ray

from . import _native
from .spaces import TaskName

# Few enough that a lost worker loses little, and enough to outweigh opening the policy.
_EPISODES_PER_BATCH = 25
_MAX_SHARDS = 10_000
_RETRIES = 10
# As `collect`, which takes a task to be beyond the expert after so many failures in a row.
_MAX_FAILURES_IN_A_ROW = 50


def _evaluate_shard(task: _native.Task, policy: str | bytes, seed: int, episodes: int, shard: str) -> str:
    return _native.evaluate(task, policy, seed, episodes, shard)


def _record_episodes(task: _native.Task, policy: str | bytes, numbers: list[int]) -> list[bytes]:
    return _native.record(task, policy, numbers)


_evaluate, _record = map(ray.remote(max_retries=_RETRIES), [_evaluate_shard, _record_episodes])


def _share(task: _native.Task, policy: str | os.PathLike[str]) -> tuple[Any, Any]:
    """Workers need no files: a checkpoint travels as bytes."""
    if not ray.is_initialized():
        raise RuntimeError("there is no cluster; call ray.init() first")
    path = Path(policy)
    return ray.put(task), ray.put(path.read_bytes() if path.is_file() else os.fspath(policy))


def evaluate(
    task: TaskName, policy: str | os.PathLike[str], episodes: int = 100, seed: int = 0
) -> dict[str, Any]:
    """What `tutelage eval --json` prints."""
    if episodes < 1:
        raise ValueError("episodes must be at least 1")
    shared = _share(_native.Task(os.fspath(task)), policy)
    count = min(-(-episodes // _EPISODES_PER_BATCH), _MAX_SHARDS)
    shards = [_evaluate.remote(*shared, seed, episodes, f"{index}/{count}") for index in range(count)]
    result: dict[str, Any] = json.loads(_native.merge(ray.get(shards)))
    return result


def collect(
    task: TaskName,
    out: str | os.PathLike[str],
    episodes: int,
    policy: str | os.PathLike[str] = "expert",
    seed: int = 0,
) -> dict[str, Any]:
    """Adds to `out`, on this machine, the episodes that `tutelage collect` would, and gives its JSON."""
    opened = _native.Task(os.fspath(task))
    shared = _share(opened, policy)
    with closing(_native.Folder(opened, out)) as folder:
        for file in _recordings(shared, folder, episodes, seed):
            folder.add(file)
        totals: dict[str, Any] = json.loads(folder.added())
    return totals


def _recordings(shared: tuple[Any, Any], folder: _native.Folder, wanted: int, seed: int) -> Iterator[bytes]:
    """In the order of their seeds, with no more under way than the cluster can work on."""
    batches: deque[tuple[int, Any]] = deque()
    failures = 0
    while wanted > 0:
        room = wanted - sum(size for size, _ in batches)
        if room > 0 and len(batches) <= 2 * ray.cluster_resources().get("CPU", 1):
            numbers = folder.free_numbers(seed, min(room, _EPISODES_PER_BATCH))
            seed = numbers[-1] + 1
            batches.append((len(numbers), _record.remote(*shared, numbers)))
            continue
        size, batch = batches.popleft()
        files = ray.get(batch)
        failures = 0 if files else failures + size
        if failures >= _MAX_FAILURES_IN_A_ROW:
            raise RuntimeError(
                f"the scripted expert failed {failures} times in a row; `tutelage eval` shows where"
            )
        wanted -= len(files)
        yield from files
