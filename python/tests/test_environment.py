import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import tutelage


def play(env, policy, seed):
    observation, info = env.reset(seed=seed)
    policy.reset(seed)
    infos, ended = [], False
    while not ended:
        observation, _, terminated, truncated, info = env.step(policy(observation, info))
        infos.append(info)
        ended = terminated or truncated
    return infos


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", tutelage.shipped_tasks())
def test_each_task_passes_the_checker(task):
    check_env(
        gymnasium.make(f"tutelage/{task}-v0", cameras=True, render_mode="rgb_array", render_px=64).unwrapped
    )


def test_a_task_file_is_an_environment():
    text = (Path(__file__).parents[2] / "tasks/stack.toml").read_text()
    Path("mine.toml").write_text("horizon = 3\n" + text.replace("horizon", "# horizon"))
    env = gymnasium.make("tutelage/task-v0", task=Path("mine.toml"))
    env.reset()
    assert [env.step(np.zeros(env.action_space.shape, np.float32))[3] for _ in range(3)] == [
        False,
        False,
        True,
    ]
    with pytest.raises(RuntimeError, match="reset"):
        env.step(env.action_space.sample())


@pytest.mark.parametrize(
    ("task", "name"), [("nut-assembly", "pretrained"), ("nut-assembly", "pretrained-image")]
)
def test_a_checkpoint_plays_the_episodes_of_eval(cli, task, name):
    env, policy = tutelage.Env(task, cameras=True), tutelage.Policy(name, task)
    for result in cli(f"eval {task} --policy {name} --episodes 2 --seed 7")["results"]:
        infos = play(env, policy, result["seed"])
        assert (len(infos), infos[-1]["is_success"]) == (result["steps"], True)


def test_the_pouring_policy_follows_the_scripted_user():
    infos = play(tutelage.Env("pour", cameras=True), tutelage.Policy("pretrained", "pour"), 0)
    assert infos[-1]["is_success"] and len({info["instruction"] for info in infos}) == 2


def test_a_restored_state_goes_on_as_the_saved_one_did():
    env, other, policy = tutelage.Env(), tutelage.Env(), tutelage.Policy("pretrained")
    observation, _ = env.reset(seed=1)
    for _ in range(70):
        observation = env.step(policy(observation))[0]
    assert data_equivalence(
        other.restore_state(pickle.loads(pickle.dumps(env.save_state()))), observation, exact=True
    )
    for _ in range(20):
        action = policy(observation)
        observation = env.step(action)[0]
        assert data_equivalence(other.step(action)[0], observation, exact=True)
    with pytest.raises(ValueError, match="nut-assembly"):
        tutelage.Env("stack").restore_state(env.save_state())


def test_an_absolute_action_is_where_the_tool_ends_up():
    env, goal = tutelage.Env(actions="absolute"), [0.05, -0.1, 1.1, np.pi, 0, 0, -1]
    env.reset(seed=0)
    observation = [env.step(goal)[0] for _ in range(60)][-1]
    assert observation["robot0_eef_pos"] == pytest.approx(goal[:3], abs=2e-3)
    assert observation["robot0_eef_quat"] == pytest.approx([1, 0, 0, 0], abs=1e-2)


def test_the_vector_environment_gives_what_gymnasiums_own_does():
    options = {"num_envs": 3, "cameras": ["agentview"], "image_px": 16}
    native = gymnasium.make_vec("tutelage/nut-assembly-v0", **options)
    plain = gymnasium.make_vec("tutelage/nut-assembly-v0", vectorization_mode="sync", **options)
    assert isinstance(native, tutelage.VectorEnv)
    assert data_equivalence(native.reset(seed=5)[0], plain.reset(seed=5)[0], exact=True)
    native.action_space.seed(0)
    for _ in range(410):
        actions = 0.2 * native.action_space.sample()
        assert data_equivalence(native.step(actions)[:4], plain.step(actions)[:4], exact=True)


def test_the_operators_takeovers_are_recorded_and_train(cli):
    with tutelage.ScriptedOperator(gymnasium.make("tutelage/nut-assembly-v0"), "data") as env:
        takeover_steps = 0
        for _ in range(2):
            env.reset(seed=0)
            ended = False
            while not ended:
                _, _, terminated, truncated, info = env.step(np.zeros(7, np.float32))
                takeover_steps += info["is_intervention"]
                ended = terminated or truncated
    summary = cli("inspect data")
    assert summary["episodes"] == 2 and summary["intervention_steps"] == takeover_steps > 0
    assert all(episode["exact"] for episode in cli("replay data")["episodes"])
    assert cli("train data --out policy.safetensors --set updates=10")["episodes"] == 2


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="choose .*nut-assembly"):
        tutelage.Env("nut")
    with pytest.raises(ValueError, match="agentview"):
        tutelage.Env(cameras=["front"])
    env = tutelage.Env()
    with pytest.raises(RuntimeError, match="reset"):
        env.step(np.zeros(7))
    observation, _ = env.reset()
    for action in [np.zeros(6), np.full(7, np.nan)]:
        with pytest.raises(ValueError, match="7 finite"):
            env.step(action)
    with pytest.raises(ValueError, match="cameras=True"):
        tutelage.Policy("pretrained-image")(observation)
