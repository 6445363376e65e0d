"""Ray's nodes find each other over the network, so this runs only where there is nothing but loopback."""

import os
import signal
import socket
import threading
import time
from pathlib import Path

import pytest

ray = pytest.importorskip("ray")
pytestmark = pytest.mark.skipif(
    "TUTELAGE_OWN_NETWORK" not in os.environ or socket.if_nameindex()[0][1] != "lo",
    reason="run by python/check",
)


@pytest.fixture(scope="module")
def two_nodes():
    from ray.cluster_utils import Cluster

    nodes = Cluster(initialize_head=True, head_node_args={"num_cpus": 1, "include_dashboard": False})
    nodes.add_node(num_cpus=1)
    ray.init(address=nodes.address)
    yield nodes
    ray.shutdown()
    nodes.shutdown()


def kill_a_busy_worker(killed):
    deadline = time.monotonic() + 60
    while not killed and time.monotonic() < deadline:
        time.sleep(1)
        for process in Path("/proc").glob("[0-9]*"):
            try:
                is_ours = (process / "ns/net").readlink() == Path("/proc/self/ns/net").readlink()
                if (
                    not killed
                    and is_ours
                    and (process / "cmdline").read_bytes().startswith(b"ray::_evaluate")
                ):
                    os.kill(int(process.name), signal.SIGKILL)
                    killed.append(process.name)
            except OSError:
                pass


def test_the_digest_is_one_processs_also_when_a_worker_is_killed(cli, two_nodes):
    from tutelage import cluster

    alone, killed = cli("eval nut-assembly --policy pretrained --episodes 400 --seed 3"), []
    assert len(ray.nodes()) == 2
    assert cluster.evaluate("nut-assembly", "pretrained", 400, seed=3) == alone
    threading.Thread(target=kill_a_busy_worker, args=[killed], daemon=True).start()
    assert cluster.evaluate("nut-assembly", "pretrained", 400, seed=3)["digest"] == alone["digest"]
    assert killed


def test_collection_gives_the_files_of_one_process(cli, two_nodes):
    from tutelage import cluster

    cli("collect nut-assembly --out few --episodes 3")
    cli("train few --out policy.safetensors --set updates=100")
    for policy in ["expert", "policy.safetensors"]:
        alone = cli(f"collect nut-assembly --out alone --episodes 30 --policy {policy}")
        assert cluster.collect("nut-assembly", "spread", 30, policy) == alone
    for file in Path("alone/episodes").iterdir():
        assert file.read_bytes() == Path("spread/episodes", file.name).read_bytes()
