//! A sample of each stored format, which every later version must open. The number in a name is the format.
//!
//! The dialogue memory's sample is opened in `dialogue.rs`.

use std::fs;

use crate::support::Sandbox;

const EPISODE: &[u8] = include_bytes!("stored/episode-1.parquet");
const CHECKPOINT: &[u8] = include_bytes!("stored/checkpoint-1.safetensors");
/// What made the samples of a run, its checkpoint and a study.
const SETTINGS: &str = "--set demos=1 --set updates=1 --set width=4 --set layers=1 --set round_episodes=1 \
                        --set selection_episodes=1 --set eval_episodes=1";

#[test]
fn an_episode_opens_and_trains() {
    let sandbox = Sandbox::new();
    sandbox.write("episode.parquet", EPISODE);
    assert_eq!(sandbox.json("inspect episode.parquet")["successes"], 1);
    assert_eq!(sandbox.json("train . --out policy.safetensors --set updates=1")["episodes"], 1);
}

#[test]
fn a_checkpoint_opens_and_acts() {
    let sandbox = Sandbox::new();
    sandbox.write("policy.safetensors", CHECKPOINT);
    assert_eq!(sandbox.json("inspect policy.safetensors")["checkpoints"][0]["updates"], 1);
    assert_eq!(sandbox.json("eval stack --policy policy.safetensors --episodes 1")["control_steps"], 300);
}

#[test]
fn a_run_resumes() {
    let sandbox = Sandbox::new();
    for folder in ["run/episodes", "run/checkpoints"] {
        fs::create_dir_all(sandbox.path(folder)).unwrap();
    }
    sandbox.write("run/run.json", include_bytes!("stored/run-1.json"));
    sandbox.write("run/episodes/episode-000000.parquet", EPISODE);
    sandbox.write("run/checkpoints/round-0.safetensors", CHECKPOINT);
    let stored = sandbox.json("inspect run")["rounds"][0].clone();
    let rounds = &sandbox.json(&format!("run stack --out run {SETTINGS} --set rounds=1"))["rounds"];
    assert_eq!((&rounds[0], &rounds[1]["round"]), (&stored, &1.into()));
}

#[test]
fn a_study_is_recognised() {
    let sandbox = Sandbox::new();
    sandbox.write("study.json", include_bytes!("stored/study-1.json"));
    sandbox.refuses(&format!("study weights --out . {SETTINGS}"), &["study sirius"]);
}

#[test]
fn a_shard_merges() {
    let sandbox = Sandbox::new();
    sandbox.write("shard.json", include_bytes!("stored/shard-1.json"));
    assert_eq!(sandbox.json("merge shard.json")["successes"], 2);
}
