//! `serve` and `--policy ws://` with each other. `python/tests` sets each against openpi's own code.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use crate::support::Sandbox;

/// A `tutelage serve` on loopback, until it is dropped.
pub struct Served {
    process: Child,
    pub address: String,
}

impl Served {
    pub fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        let mut process = sandbox
            .command(&format!("serve --port 0 --json {arguments}"))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let address =
            serde_json::from_str::<serde_json::Value>(&line).unwrap()["address"].as_str().unwrap().into();
        Self { process, address }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

#[test]
fn a_served_policy_plays_the_same_episodes_as_it_does_here() {
    let sandbox = Sandbox::new();
    for policy in ["pretrained", "pretrained-image"] {
        let served = Served::start(&sandbox, &format!("--policy {policy}"));
        let evaluate =
            |policy| sandbox.json(&format!("eval nut-assembly --policy {policy} --episodes 3 --jobs 2"));
        assert_eq!(evaluate(served.address.as_str()), evaluate(policy));
    }
}

#[test]
fn a_served_pouring_policy_hears_the_commands() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox, "--policy pretrained --task pour");
    assert_eq!(sandbox.json(&format!("eval pour --policy {} --episodes 2", served.address))["successes"], 2);
}

#[test]
fn a_server_that_is_gone_or_of_another_task_is_blamed() {
    let sandbox = Sandbox::new();
    let served = Served::start(&sandbox, "--policy pretrained");
    let evaluate = format!("eval tool-hang --policy {}", served.address);
    let error = || sandbox.json_with_status(&evaluate, 1)["error"].as_str().unwrap().to_string();
    assert!(error().contains("object must be 14"));
    drop(served);
    assert!(error().contains("cannot be reached"));
}

#[test]
fn a_wrong_address_or_keys_file_is_refused_and_so_is_an_open_server_without_a_key() {
    let sandbox = Sandbox::new();
    sandbox.refuses("eval stack --policy http://127.0.0.1:1", &["ws://HOST:PORT"]);
    sandbox.write("keys.toml", "[state]\nstate = ['eef_pos']");
    sandbox
        .refuses("eval stack --policy ws://127.0.0.1:1 --keys keys.toml", &["keys.toml", "robot0_eef_pos"]);
    // The policy is wrong too, so nothing would listen even if the guard failed.
    sandbox.refuses("serve --policy expert --host 0.0.0.0", &["TUTELAGE_POLICY_KEY"]);
}
