//! One job in parts, and what a CI job gets from an evaluation.

use tutelage_memory::read_all;

use crate::support::Sandbox;

fn shard(sandbox: &Sandbox, file: &str, arguments: &str) {
    sandbox.write(file, sandbox.json(arguments).to_string());
}

#[test]
fn merged_shards_are_the_whole_evaluation() {
    for whole in [
        "eval nut-assembly --policy pretrained --episodes 7 --seed 40",
        "eval pour --policy pretrained --episodes 3",
    ] {
        let sandbox = Sandbox::new();
        (1..=3).for_each(|index| {
            shard(&sandbox, &format!("{index}.json"), &format!("{whole} --shard {index}/3"))
        });
        assert_eq!(sandbox.json("merge 2.json 3.json 1.json"), sandbox.json(whole));
    }
}

#[test]
fn gaps_repeats_and_other_settings_are_refused() {
    let (sandbox, job) = (Sandbox::new(), "eval stack --episodes 4");
    shard(&sandbox, "first.json", &format!("{job} --policy expert --shard 0/2"));
    sandbox.refuses("merge first.json", &["missing", "1/2"]);
    for (options, words) in [
        ("--policy expert --shard 2/2", "repeats shard 0/2"),
        ("--policy random --shard 1/2", "its policy"),
        ("--policy expert --shard 1/2 --seed 1", "its seed"),
        ("--policy expert --shard 3/4", "number of shards"),
        ("--policy expert", "not a shard's result"),
    ] {
        shard(&sandbox, "second.json", &format!("{job} {options}"));
        sandbox.refuses("merge first.json second.json", &["second.json", words]);
    }
}

#[test]
fn collected_shards_can_be_run_again_and_merge_into_one_processs_episodes() {
    let (sandbox, job) = (Sandbox::new(), "collect nut-assembly --policy pretrained --episodes 5");
    sandbox.json(&format!("{job} --out whole"));
    sandbox.json(&format!("{job} --out a --shard 0/2"));
    shard(&sandbox, "b.json", &format!("{job} --out b --shard 1/2"));
    sandbox.refuses(&format!("{job} --out a --shard 1/2"), &["--out of its own"]);
    std::fs::remove_file(sandbox.path("a/episodes/episode-000004.parquet")).unwrap();
    sandbox.refuses("merge a b --out merged", &["2 episodes", "run that shard again"]);
    sandbox.json(&format!("{job} --out a --shard 0/2"));
    assert_eq!(sandbox.json("merge a b.json --out merged")["episodes"], 5);
    assert!(read_all(&sandbox.path("merged")).unwrap() == read_all(&sandbox.path("whole")).unwrap());
}

#[test]
fn a_missed_gate_leaves_a_report_and_videos_of_the_failures() {
    let sandbox = Sandbox::new();
    sandbox.write_task("horizon = 400", "horizon = 9");
    let job = "eval mine.toml --policy expert --episodes 2 --junit report.xml --videos failed";
    let report = || String::from_utf8(sandbox.read("report.xml")).unwrap();
    let result = sandbox.json_with_status(&format!("{job} --min-success 0.5"), 1);
    assert!(report().contains(r#"tests="3""#) && report().contains(r#"failures="3""#), "{}", report());
    assert!(sandbox.read(result["results"][1]["video"].as_str().unwrap()).starts_with(b"GIF89a"));
    sandbox.json(&format!("{job} --min-success 0"));
    assert!(report().contains(r#"failures="0""#) && report().contains("on_peg is unmet"), "{}", report());
}
