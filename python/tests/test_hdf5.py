import json

import h5py
import numpy as np
import pytest


def test_h5py_reads_the_recorded_values(cli, recorded):
    side = "side = { at = [0, 1, 1], quat_wxyz = [0, 0, 0.7071, 0.7071], fovy_deg = 45 }"
    cli("export data --format robomimic --out data.hdf5 --size 40 --camera agentview --camera", side)
    with h5py.File("data.hdf5") as file:
        assert json.loads(file["data"].attrs["env_args"])["env_name"] == "NutAssemblySquare"
        assert file["data"].attrs["total"] == sum(len(episode["actions"]) for episode in recorded)
        for number, episode in enumerate(recorded):
            demo = file[f"data/demo_{number}"]
            assert all(np.array_equal(demo[key], values) for key, values in episode.items())
            assert demo["obs/side_image"].shape == (demo.attrs["num_samples"], 40, 40, 3)
            assert demo["obs/side_image"][0].std() > 10
        assert set(demo["intv_labels"]) - {0} == {-10, 1}


def test_robomimics_loader_returns_the_recorded_values(cli, recorded):
    dataset = pytest.importorskip("robomimic.utils.dataset")
    from robomimic.utils import obs_utils

    import tutelage

    cli("export data --format robomimic --out data.hdf5")
    obs_utils.initialize_obs_utils_with_obs_specs(
        {"obs": {"low_dim": ["object"], "rgb": ["agentview_image"]}}
    )
    keys = ("actions", "rewards", "dones", "action_modes", "intv_labels")
    pictures = dataset.SequenceDataset("data.hdf5", ("object", "agentview_image"), keys, load_next_obs=False)
    states = dataset.SequenceDataset("data.hdf5", ("object",), keys, seq_length=10, hdf5_cache_mode="all")
    assert len(states) == len(pictures) == sum(len(episode["actions"]) for episode in recorded)
    window = states[len(recorded[0]["actions"]) + 5]
    assert np.array_equal(window["actions"], recorded[1]["actions"][5:15])
    assert np.array_equal(window["next_obs"]["object"], recorded[1]["obs/object"][6:16])
    with tutelage.ScriptedOperator(tutelage.Env(cameras=True), "unused") as env:
        assert np.array_equal(
            pictures[0]["obs"]["agentview_image"][0], env.reset(seed=0)[0]["agentview_image"]
        )
