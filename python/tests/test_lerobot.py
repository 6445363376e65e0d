import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tutelage

LeRobotDataset = pytest.importorskip("lerobot.datasets.lerobot_dataset").LeRobotDataset


def lerobot(script, arguments):
    subprocess.run([Path(sys.executable).with_name(f"lerobot-{script}"), *arguments.split()], check=True)


def test_lerobot_returns_the_recorded_values(cli, recorded):
    cli("export data --format lerobot --out export")
    dataset = LeRobotDataset("local/export", root="export")
    actions = np.concatenate([episode["actions"] for episode in recorded])
    objects = np.concatenate([episode["obs/object"] for episode in recorded])
    modes = np.concatenate([episode["action_modes"] for episode in recorded])
    assert (dataset.num_episodes, len(dataset)) == (3, len(actions))
    for index in range(0, len(dataset), 7):
        frame = dataset[index]
        assert np.array_equal(frame["action"], actions[index])
        assert np.array_equal(frame["observation.environment_state"], objects[index])
        assert (bool(frame["intervention"]), frame["task"]) == (
            modes[index] == 1,
            "Put the square nut on the square peg",
        )
    assert dataset.meta.stats["action"]["std"] == pytest.approx(actions.std(0), abs=1e-4)
    with tutelage.ScriptedOperator(tutelage.Env(cameras=True), "unused") as env:
        picture = env.reset(seed=0)[0]["agentview_image"]
    assert np.allclose(dataset[0]["observation.images.agentview"].permute(1, 2, 0), picture / 255)


def test_a_dataset_that_lerobot_wrote_is_imported(cli, recorded):
    cli("export data --format lerobot --out export --no-images")
    ours = LeRobotDataset("local/export", root="export")
    keys = ["observation.state", "observation.environment_state", "action"]
    theirs = LeRobotDataset.create(
        "local/theirs", 20, {key: ours.features[key] for key in keys}, root="theirs"
    )
    for frame in (ours[index] for index in range(len(ours))):
        theirs.add_frame({key: frame[key] for key in [*keys, "task"]})
        if frame["next.done"]:
            theirs.save_episode()
    theirs.finalize()
    assert "--task" in cli("import theirs --out back", status=2)["error"]
    assert cli("import theirs --out back --task nut-assembly")["demonstration_steps"] == len(ours)
    assert all(episode["tool_rmse_m"] < 0.005 for episode in cli("replay back")["episodes"][:2])
    assert cli("train back --out policy.safetensors --set updates=10")["episodes"] == 3


def test_a_short_training_rolls_out_in_the_plugin(cli):
    cli("collect nut-assembly --out data --episodes 5")
    cli("export data --format lerobot --out export --size 32")
    lerobot(
        "train",
        "--dataset.repo_id=local/export --dataset.root=export --output_dir=trained --steps=20 "
        "--batch_size=8 --num_workers=0 --policy.type=act --policy.device=cpu "
        "--policy.push_to_hub=false --policy.dim_model=64 "
        "--policy.dim_feedforward=128 --policy.chunk_size=20 --policy.n_action_steps=20 "
        "--policy.pretrained_backbone_weights=null",
    )
    lerobot(
        "eval",
        "--policy.path=trained/checkpoints/last/pretrained_model --env.type=tutelage --env.task=nut-assembly "
        "--env.image_px=32 --eval.n_episodes=2 --eval.batch_size=2 --output_dir=rolled",
    )
    assert json.loads(Path("rolled/eval_info.json").read_text())["overall"]["n_episodes"] == 2
