//! Each command through the binary, and the JSON fields that scripts rely on.

use tutelage_core::episode::Control;
use tutelage_memory::read_all;

use crate::support::{QUICK_RUN, Sandbox, shipped_tasks};

/// One seed's gain is anything from a slight loss to fifty points, so three are pooled.
#[test]
fn takeovers_teach_a_policy_that_few_demonstrations_did_not() {
    let sandbox = Sandbox::new();
    let results = [102, 103, 104].map(|seed| {
        sandbox.json(&format!(
            "run nut-assembly --demos 2 --seed {seed} --set round_budget=1 --set updates=2000 --set selection_episodes=15 --set eval_episodes=30"
        ))
    });
    let mean = |round: usize, figure| {
        results.iter().map(|result| result["rounds"][round][figure].as_f64().unwrap()).sum::<f64>() / 3.0
    };
    assert!(mean(3, "success_rate") > mean(0, "success_rate") + 0.1, "{results:?}");
    assert!(mean(3, "intervention_ratio") < mean(0, "intervention_ratio"), "{results:?}");

    let result = &results[0];
    let policy = result["policy"].as_str().unwrap();
    assert_eq!(
        sandbox.json(&format!("eval nut-assembly --policy {policy} --episodes 30 --seed 102000000"))["success_rate"],
        result["rounds"][3]["success_rate"]
    );
    let report = String::from_utf8(sandbox.read(result["report"].as_str().unwrap())).unwrap();
    assert_eq!(report.matches("<svg").count(), 4);
    assert!(sandbox.path("runs/nut-assembly-1/tensorboard/round-3").is_dir());
}

#[test]
fn a_round_ends_with_the_episode_that_fills_its_budget() {
    let sandbox = Sandbox::new();
    sandbox.json(&format!("{QUICK_RUN} --set round_budget=1.5"));
    let recordings = read_all(&sandbox.path("run")).unwrap();
    let steps = |round, control| -> Vec<usize> {
        recordings
            .iter()
            .filter(|recording| recording.header.round == round)
            .map(|recording| recording.episode.steps_under(control))
            .collect()
    };
    let budget = 1.5 * steps(0, Control::Demonstration).iter().sum::<usize>() as f64;
    for steps in [1, 2].map(|round| steps(round, Control::Intervention)) {
        let total = steps.iter().sum::<usize>();
        assert!(total as f64 >= budget && ((total - steps[steps.len() - 1]) as f64) < budget, "{steps:?}");
    }
}

#[test]
fn a_run_never_overwrites_an_earlier_one() {
    let sandbox = Sandbox::new();
    let unnamed = QUICK_RUN.replace("--out run", "").replace("rounds=2", "rounds=0");
    assert_eq!(sandbox.json(&unnamed)["policy"], "runs/nut-assembly-1/policy.safetensors");
    assert_eq!(sandbox.json(&unnamed)["policy"], "runs/nut-assembly-2/policy.safetensors");
    sandbox.refuses(&format!("{unnamed} --out runs/nut-assembly-1 --seed 1"), &["--seed 0"]);
    sandbox.refuses(&format!("{unnamed} --out runs/nut-assembly-1 --set batch=8"), &["batch=256"]);
}

#[test]
fn collect_adds_new_episodes_that_train_and_run_learn_from() {
    let sandbox = Sandbox::new();
    for _ in 0..2 {
        assert_eq!(sandbox.json("collect nut-assembly --out data --episodes 2")["episodes"], 2);
    }
    let numbers: Vec<_> = read_all(&sandbox.path("data"))
        .unwrap()
        .iter()
        .map(|recording| recording.episode.seed.number)
        .collect();
    assert_eq!(numbers, [0, 1, 2, 3]);

    for out in ["a.safetensors", "b.safetensors"] {
        assert_eq!(sandbox.json(&format!("train data --out {out} --set updates=20"))["policy"], out);
    }
    assert_eq!(sandbox.read("a.safetensors"), sandbox.read("b.safetensors"));
    sandbox.refuses("train data --out a.safetensors", &["already exists"]);
    sandbox.json("train data --out c.safetensors --from a.safetensors --method iwr --set updates=5");
    sandbox.refuses("train data --out d.safetensors --from a.safetensors --set width=8", &["keeps", "width"]);
    assert_eq!(sandbox.json("inspect c.safetensors")["checkpoints"][0]["updates"], 25);

    let run = sandbox.json(&QUICK_RUN.replace("--demos 3", "--demos data"));
    assert_eq!(run["rounds"][0]["collected"]["episodes"], 4);
    assert_eq!(sandbox.json("inspect data")["episodes"], 4);
    std::fs::rename(sandbox.path("data"), sandbox.path("moved")).unwrap();
    let from_data = QUICK_RUN.replace("--demos 3", "--demos data");
    assert_eq!(sandbox.json(&format!("{from_data} --set rounds=3"))["rounds"][3]["round"], 3);
    sandbox.refuses(&from_data, &["rounds=3"]);
}

#[test]
fn a_full_memory_trains_on_the_demonstrations_and_the_most_helped_episodes_and_deletes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.json("collect nut-assembly --out data --episodes 2");
    sandbox.json("collect nut-assembly --out data --episodes 5 --policy random");
    let result = sandbox.json("train data --out capped --set updates=20 --set memory_cap=2");
    assert_eq!((&result["episodes"], &result["stored_episodes"]), (&4.into(), &7.into()));

    let mut deployed = read_all(&sandbox.path("data")).unwrap().split_off(2);
    deployed.sort_by_key(|recording| {
        recording.lesson().map_or_default(|lesson| lesson.steps_under(Control::Intervention))
    });
    for recording in &deployed[..3] {
        std::fs::remove_file(
            sandbox.path(&format!("data/episodes/episode-{:06}.parquet", recording.episode.seed.number)),
        )
        .unwrap();
    }
    sandbox.json("train data --out whole --set updates=20 --set eviction=FIFO");
    assert_eq!(sandbox.read("capped"), sandbox.read("whole"));
    sandbox.refuses("train data --out x --set eviction=lru", &["lru", "lfi, mfi, fifo, filo, uniform"]);
}

#[test]
fn a_run_that_names_no_model_or_memory_resumes() {
    let sandbox = Sandbox::new();
    sandbox.json(&QUICK_RUN.replace("rounds=2", "rounds=0"));
    let mut record: serde_json::Value = serde_json::from_slice(&sandbox.read("run/run.json")).unwrap();
    record.as_object_mut().unwrap().retain(|key, _| !["model", "method", "data"].contains(&key.as_str()));
    record["recipe"]
        .as_object_mut()
        .unwrap()
        .retain(|key, _| !["memory_cap", "eviction", "on_call", "tracker_updates"].contains(&key.as_str()));
    sandbox.write("run/run.json", record.to_string());
    sandbox.refuses(&format!("{QUICK_RUN} --method bc"), &["--method sirius"]);
    assert_eq!(sandbox.json(QUICK_RUN)["rounds"][2]["round"], 2);
}

#[test]
fn eval_says_how_episodes_failed_and_gates_on_success() {
    let result = Sandbox::new()
        .json_with_status("eval nut-assembly --policy random --episodes 3 --min-success 0.5", 1);
    assert_eq!(result["successes"], 0);
    assert_eq!(result["control_steps"], 1200);
    assert_eq!(result["physics_faults"], 0);
    assert_eq!(result["failed_stages"]["pick_nut"], 3);
    assert_eq!(result["unmet_terms"]["on_peg"], 3);
}

#[test]
fn compare_tells_the_expert_from_chance() {
    let result = Sandbox::new().json("compare nut-assembly expert random --episodes 10");
    assert_eq!(result["difference"], 1.0);
    assert!(result["ci95"][0].as_f64().unwrap() > 0.5);
}

#[test]
fn every_shipped_task_is_listed_checks_cleanly_and_has_a_policy_that_works() {
    let sandbox = Sandbox::new();
    let listed = sandbox.json("tasks");
    for task in shipped_tasks() {
        assert!(listed["tasks"].as_array().unwrap().iter().any(|listed| listed["name"] == task.name));
        assert_eq!(sandbox.json(&format!("check {}", task.name))["warnings"], serde_json::json!([]));
        sandbox.json(&format!("eval {} --policy pretrained --episodes 40 --min-success 0.8", task.name));
    }
}
