//! Kills, full disks and damage lose nothing that was saved.

use std::{
    process::{Command, Stdio},
    thread::sleep,
    time::Duration,
};

use tutelage_memory::{Store, episode_paths};

use crate::support::{QUICK_RUN, Sandbox};

fn assert_ends_as_an_undisturbed_run_does(sandbox: &Sandbox) {
    let undisturbed = Sandbox::new();
    undisturbed.json(QUICK_RUN);
    sandbox.json(QUICK_RUN);
    assert_eq!(
        sandbox.read("run/checkpoints/round-2.safetensors"),
        undisturbed.read("run/checkpoints/round-2.safetensors")
    );
    assert_eq!(sandbox.json("inspect run")["steps"], undisturbed.json("inspect run")["steps"]);
}

#[test]
fn a_killed_run_resumes_to_the_same_policy() {
    let sandbox = Sandbox::new();
    let mut saved = 0;
    for milliseconds in (1..=12).map(|i| 25 * i) {
        let mut run = sandbox.command(QUICK_RUN).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        sleep(Duration::from_millis(milliseconds));
        run.kill().unwrap();
        run.wait().unwrap();
        if sandbox.path("run").exists() {
            let episodes = sandbox.json("inspect run")["episodes"].as_u64().unwrap();
            assert!(episodes >= saved);
            saved = episodes;
        }
    }
    assert_ends_as_an_undisturbed_run_does(&sandbox);
}

/// A limit on file size makes writes fail part-way as a full disk does, and needs no privileges.
#[cfg(unix)]
#[test]
fn a_run_that_cannot_write_says_so_and_resumes() {
    let sandbox = Sandbox::new();
    let script = format!("trap '' XFSZ; ulimit -f 56; exec \"$0\" {QUICK_RUN}");
    let output = Command::new("bash")
        .args(["-c", &script, env!("CARGO_BIN_EXE_tutelage")])
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write"));
    assert!(sandbox.json("inspect run")["episodes"].as_u64().unwrap() > 0);
    assert_ends_as_an_undisturbed_run_does(&sandbox);
}

#[test]
fn a_damaged_episode_is_named_and_never_trained_on() {
    let sandbox = Sandbox::new();
    sandbox.json("collect nut-assembly --out data --episodes 3");
    let name = "data/episodes/episode-000001.parquet";
    let mut bytes = sandbox.read(name);
    bytes[5000] ^= 1;
    sandbox.write(name, bytes);

    let inspection = sandbox.json_with_status("inspect data", 1);
    assert_eq!(inspection["episodes"], 2);
    assert_eq!(inspection["damaged"][0]["path"], name);
    for command in ["train data --out policy.safetensors", "run nut-assembly --demos data", "replay data"] {
        sandbox.refuses(command, &[name, "damaged"]);
    }
    assert_eq!(episode_paths(&sandbox.path("data")).unwrap().len(), 3);
}

#[test]
fn a_run_that_has_lost_an_episode_says_so() {
    let sandbox = Sandbox::new();
    sandbox.json(QUICK_RUN);
    std::fs::remove_file(sandbox.path("run/episodes/episode-000000.parquet")).unwrap();
    assert!(
        sandbox.json_with_status("inspect run", 1)["damaged"][0]["problem"]
            .as_str()
            .unwrap()
            .contains("round 0")
    );
    sandbox.refuses(&format!("{QUICK_RUN} --set rounds=3"), &["1 of round 0's episodes", "missing"]);
}

#[test]
fn a_second_writer_is_turned_away() {
    let sandbox = Sandbox::new();
    let _first = Store::open(&sandbox.path("data")).unwrap();
    sandbox.refuses("collect nut-assembly --out data", &["another Tutelage"]);
}
