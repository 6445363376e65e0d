import os
import threading
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from openpi_client import msgpack_numpy
from openpi_client.websocket_client_policy import WebsocketClientPolicy
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect
from websockets.sync.server import serve

import tutelage


@contextmanager
def outside_policy(answer):
    """A server on openpi's own encoding. `answer` gives a reply's map, or a frame as it is to be sent."""

    def attend(socket):
        socket.send(msgpack_numpy.packb({}))
        for frame in socket:
            reply = answer(msgpack_numpy.unpackb(frame))
            socket.send(msgpack_numpy.packb(reply) if isinstance(reply, dict) else reply)

    with serve(attend, "127.0.0.1", 0, compression=None, max_size=None) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}"


@pytest.mark.parametrize("policy", ["pretrained", "pretrained-image"])
def test_openpis_client_drives_serve(served, policy):
    address = served(f"--policy {policy}")
    assert urllib.request.urlopen(address.replace("ws", "http") + "/healthz").status == 200
    client, env = WebsocketClientPolicy(address), tutelage.Env(cameras=True)
    assert client.get_server_metadata()["task"] == "nut-assembly"
    for seed in range(2):
        observation, ended = env.reset(seed=seed)[0] | {"reset": True}, False
        while not ended:
            observation, _, succeeded, truncated, _ = env.step(client.infer(observation)["actions"][0])
            ended = succeeded or truncated
        assert succeeded
    with pytest.raises(RuntimeError, match="robot0_eef_pos"):
        client.infer({"state": np.zeros(3)})


def test_a_key_and_a_size_limit_guard_the_server(served, monkeypatch):
    with pytest.raises(InvalidStatus, match="401"):
        connect(served("--policy pretrained"), origin="https://example.org")
    monkeypatch.setenv("TUTELAGE_POLICY_KEY", os.urandom(8).hex())
    address = served("--policy pretrained")
    for key in [None, "wrong"]:
        with pytest.raises(InvalidStatus, match="401"):
            WebsocketClientPolicy(address, api_key=key)
    client = WebsocketClientPolicy(address, api_key=os.environ["TUTELAGE_POLICY_KEY"])
    with pytest.raises(RuntimeError, match="16 MB"):
        client.infer({"image": np.zeros(17 << 20, np.uint8)})


def test_a_keys_file_shapes_what_is_sent_and_how_chunks_are_used(cli):
    Path("keys.toml").write_text(
        "execute = 5\n[state]\n"
        '"observation/state" = ["robot0_eef_pos", "robot0_eef_axis_angle", "robot0_gripper_qpos"]\n'
        '[images]\n"observation/image" = { camera = "agentview", px = 224 }\n'
    )
    seen = []

    def answer(observation):
        seen.append(observation)
        return {"actions": np.zeros((10, 7))}

    with outside_policy(answer) as address:
        assert cli(f"eval nut-assembly --policy {address} --keys keys.toml --episodes 1")[
            "control_steps"
        ] == 5 * len(seen)
        assert cli(f"collect nut-assembly --policy {address} --out data --episodes 1")["takeovers"] > 0
    assert set(seen[0]) == {"prompt", "observation/state", "observation/image"}
    assert seen[0]["observation/image"].shape == (224, 224, 3)
    assert seen[0]["observation/state"][3] == pytest.approx(np.pi, abs=0.2)
    assert seen[-1]["object"].shape == (14,) and "nut" in seen[-1]["prompt"]


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda _: time.sleep(1) or {}, "too slow"),
        (lambda _: 1 / 0, "closed the connection"),
        (lambda _: "Traceback\nKeyError: 'state'", "KeyError"),
        (lambda _: b"\xc1nonsense", "MessagePack"),
        (lambda _: bytes(5 << 20), "4 MB"),
        (lambda _: {"action": np.zeros(7)}, "actions is missing"),
        (lambda _: {"actions": np.zeros((2, 6))}, "[2, 6]"),
        (lambda _: {"actions": np.full(7, np.nan)}, "finite"),
    ],
)
def test_a_bad_server_is_blamed_and_nothing_is_recorded(cli, answer, words):
    Path("keys.toml").write_text("timeout_s = 0.5")
    with outside_policy(answer) as address:
        for command in ["eval nut-assembly", "collect nut-assembly --out data"]:
            error = cli(f"{command} --policy {address} --keys keys.toml", status=1)["error"]
            assert "policy server" in error and words in error
    assert not list(Path("data/episodes").iterdir())
