//! Sirius's three studies, at a size that learns next to nothing.

use serde_json::Value;

use crate::support::Sandbox;

const SMALL: &str =
    "--out study --seeds 2 --set updates=30 --set width=16 --set selection_episodes=1 --set eval_episodes=1";

fn plots(sandbox: &Sandbox) -> usize {
    String::from_utf8(sandbox.read("study/report.html")).unwrap().matches("<svg").count()
}

#[test]
fn the_methods_share_their_start_and_their_data_and_a_study_resumes() {
    let (sandbox, study) = (Sandbox::new(), format!("study sirius {SMALL} --set rounds=2"));
    assert!(sandbox.json(&format!("{study} --estimate"))["estimate_s"].as_f64() > Some(0.0));
    assert!(!sandbox.path("study").exists());
    let result = sandbox.json(&study);
    let steps = |method: usize| result["methods"][method]["rounds"][2]["operator_steps"].as_f64().unwrap();
    assert!(steps(2) == steps(0) && steps(3) == steps(0) && (0.0..250.0).contains(&(steps(4) - steps(0))));
    assert_eq!(result["methods"][0]["rounds"][2]["paper"], 0.93);
    assert_eq!(plots(&sandbox), 4);

    let file = |arm: &str, name: &str| sandbox.read(&format!("study/seed-1/{arm}/{name}"));
    let (first, last) = ("checkpoints/round-0.safetensors", "checkpoints/round-2.safetensors");
    for arm in ["iwr", "bc", "iql", "demonstrations"] {
        assert!(
            file(arm, first) == file("sirius", first) && file(arm, last) != file("sirius", last),
            "{arm}"
        );
    }
    let before = file("iql", last);
    std::fs::remove_dir_all(sandbox.path("study/seed-1/iql")).unwrap();
    assert_eq!(sandbox.json(&study), result);
    assert!(file("iql", last) == before);
    assert_eq!(sandbox.json(&format!("{study} --estimate"))["estimate_s"], 0.0);
    sandbox.refuses(&format!("{study} --set batch=8"), &["--set batch=256"]);
    sandbox.refuses(&format!("study weights {SMALL}"), &["`study sirius`"]);
    sandbox.refuses("study sirius --out study/seed-0", &["in use"]);
}

#[test]
fn the_other_two_report_each_variant() {
    let names = |list: &Value, key: &str| {
        list.as_array()
            .unwrap()
            .iter()
            .map(|entry| entry[key].as_str().unwrap().to_string())
            .collect::<Vec<_>>()
    };
    let sandbox = Sandbox::new();
    let result = sandbox.json(&format!("study weights {SMALL}"));
    assert_eq!(names(&result["removed"], "name"), ["none", "demo", "intv", "preintv"]);
    assert_eq!(result["shares"][2]["by_seed"], result["removed"][0]["by_seed"]);
    assert_eq!(plots(&sandbox), 2);

    let sandbox = Sandbox::new();
    let result = sandbox
        .json(&format!("study memory {SMALL} --set rounds=2 --set round_episodes=2 --set memory_cap=1"));
    assert_eq!(names(&result["strategies"], "strategy"), ["lfi", "mfi", "fifo", "filo", "uniform", "all"]);
    assert_eq!(result["deployment_episodes"], 4.0);
    assert_eq!(plots(&sandbox), 2);
}
