"""The stress checks that are too long to be tests. Each prints what it saw, or stops at a broken promise.

cargo build --release
python benches/stress.py [steps|store|kills|disk|rivals|damage]…

`disk` mounts a small file system in a namespace of its own, so it needs Linux.
"""

import hashlib
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from binary import attempt, call, start

SMALL = "--set updates=600 --set selection_episodes=4 --set eval_episodes=4 --set round_episodes=6"
# Each writes under `out`. Repeating one after a kill must complete it.
WRITERS = {
    "run": f"run nut-assembly --out out --demos 8 --set rounds=2 {SMALL}",
    "collect": "collect nut-assembly --out out --episodes 40 --shard 0/1",
    "train": "train ../data --out out/policy.safetensors --set updates=1500",
    "export robomimic": "export ../data --format robomimic --out out/data.hdf5",
    "export lerobot": "export ../data --format lerobot --out out/data",
}
KILLS = 100
STORED_EPISODES = 30_000
# These hold times.
UNREPEATABLE = ["tensorboard", "run.json", "report.html"]


def saved(folder: Path) -> dict[str, str]:
    """The hash of each finished file."""
    names = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    left_out = [".partial", ".lock", *UNREPEATABLE]
    kept = (name for name in names if not any(word in name for word in left_out))
    return {name: hashlib.sha256(names[name].read_bytes()).hexdigest() for name in kept}


def fresh(parent: Path) -> Path:
    return Path(tempfile.mkdtemp(dir=parent))


def references(folder: Path) -> dict[str, tuple[dict[str, str], float]]:
    """What each writer makes when undisturbed, and how long that takes."""
    call("collect nut-assembly --out data --episodes 8", folder)
    results = {}
    for name, command in WRITERS.items():
        place = fresh(folder)
        seconds = call(command, place).seconds
        results[name] = (saved(place), seconds)
    return results


def complete(name: str, place: Path, whole: dict[str, str]) -> None:
    """What an interrupted writer saved is sound and stays, and repeating it gives the undisturbed result."""
    before = saved(place)
    if name in ["run", "collect"] and (place / "out").exists():
        call("inspect out", place)
    if before != whole:
        call(WRITERS[name], place)
    assert saved(place) == whole, name
    # A run replaces its policy after each round.
    assert all(whole[path] == digest for path, digest in before.items() if path != "out/policy.safetensors")


def steps(folder: Path) -> None:
    for episodes in [800, 8000]:
        done = call(f"eval nut-assembly --policy expert --episodes {episodes} --seed 8200000", folder)
        print(f"{done.result['control_steps']} steps: {done.seconds:.0f} s, {done.megabytes:.0f} MB")


def store(folder: Path) -> None:
    """The episodes are copies of 100, which costs a reader the same as new ones would."""
    call("collect nut-assembly --out data --episodes 10 --seed 8300000", folder)
    call("collect nut-assembly --out more --episodes 100 --policy pretrained", folder)
    samples, count = sorted((folder / "more/episodes").iterdir()), 10
    for size in [STORED_EPISODES // 10, STORED_EPISODES]:
        for number in range(count, size):
            shutil.copy(samples[number % 100], folder / f"data/episodes/episode-{number:06}.parquet")
        count = size
        for command in [
            "inspect data",
            f"train data --out {size}.safetensors --set updates=100",
            f"collect nut-assembly --out data --episodes 1 --seed {size + 8400000}",
        ]:
            done = call(command, folder)
            print(f"{size} episodes, {command.split()[0]}: {done.seconds:.1f} s, {done.megabytes:.0f} MB")


def kills(folder: Path) -> None:
    moments, landed = random.Random(1), 0
    wanted = list(references(folder).items())
    while landed < KILLS:
        name, (whole, seconds) = wanted[landed % len(wanted)]
        place = fresh(folder)
        process = start(WRITERS[name], place)
        time.sleep(moments.uniform(0, seconds))
        process.kill()
        landed += process.wait() != 0
        complete(name, place, whole)
        shutil.rmtree(place)
    print(f"{landed} kills: each job then came to its undisturbed result")


def disk(folder: Path) -> None:
    subprocess.run(["unshare", "-rm", sys.executable, __file__, "disk_in_namespace"], check=True)


def disk_in_namespace(folder: Path) -> None:
    for name, (whole, _) in references(folder).items():
        place = fresh(folder)
        kilobytes = 32 if name == "train" else 200
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={kilobytes}k", "tmpfs", place], check=True)
        refused = attempt(WRITERS[name], place)
        assert refused.status == 1 and "space" in refused.result["error"], refused
        print(f"{name}: {refused.result['error']}")
        subprocess.run(["mount", "-o", "remount,size=500m", place], check=True)
        complete(name, place, whole)
        subprocess.run(["umount", place], check=True)


def rivals(folder: Path) -> None:
    for name, (whole, _) in references(folder).items():
        place = fresh(folder)
        processes = [start(WRITERS[name], place) for _ in range(2)]
        statuses = sorted(process.wait() for process in processes)
        assert statuses[0] == 0 and statuses[1] in [1, 2] and saved(place) == whole, (name, statuses)
        print(f"{name} twice at once: one is turned away, and the other's result is whole")


def damage(folder: Path) -> None:
    call("collect nut-assembly --out data --episodes 1", folder)
    call("train data --out policy.safetensors --set updates=1", folder)
    chance, refusals = random.Random(2), 0
    for name, commands in {
        "data/episodes/episode-000000.parquet": [
            "inspect data",
            "replay data",
            "train data --out no.safetensors",
        ],
        "policy.safetensors": ["inspect policy.safetensors", "eval nut-assembly --policy policy.safetensors"],
    }.items():
        sound = (folder / name).read_bytes()
        for turn in range(200):
            # Half of the faults are in the two ends, where the headers are.
            at = chance.randrange(len(sound)) if turn % 4 < 2 else chance.randrange(-999, 999) % len(sound)
            rest = bytes([sound[at] ^ 1 << chance.randrange(8)]) + sound[at + 1 :]
            (folder / name).write_bytes(sound[:at] + (rest if turn % 2 else b""))
            for command in commands:
                refused = attempt(command, folder)
                assert refused.status in [1, 2] and name in str(refused.result), refused
                refusals += 1
    print(f"{refusals} calls on cut or altered files: each named the file")


def main() -> None:
    checks = {check.__name__: check for check in [steps, store, kills, disk, rivals, damage]}
    for name in sys.argv[1:] or checks:
        with tempfile.TemporaryDirectory() as folder:
            (checks | {"disk_in_namespace": disk_in_namespace})[name](Path(folder))


if __name__ == "__main__":
    main()
