//! Mistakes get exit status 2, the place, and the cure.

use crate::support::Sandbox;

#[test]
fn mistakes_in_task_and_scene_files_are_placed() {
    let sandbox = Sandbox::new();
    let cases: [(&str, &str, &[&str]); 16] = [
        ("0.11, 0.225", "0.11, 0,225", &["mine.toml", "y_m", "length 3"]),
        ("to = \"peg.foot\"", "to = \"nut\"", &["success.on_peg", "same body"]),
        (
            "insert = { frame = \"nut.hole\", onto = \"peg.foot\", depth_m = 0.13, tolerance_m = 0.005 }",
            "slide = { frame = \"nut.hole\", to = \"peg.foot\" }",
            &["expert.fit_nut", "runners"],
        ),
        ("horizon =", "horizn =", &["mine.toml", "line 3", "horizn", "`horizon`"]),
        ("mass_kg = 0.15", "mass = 0.15", &["scene.toml", "`mass`", "`mass_kg`"]),
        ("mass_kg = 0.15", "mass_kg = -0.15", &["scene.toml", "bodies.nut", "mass_kg is -0.15"]),
        ("friction = 0.95", "friction = nan", &["bodies.nut.friction", "finite"]),
        ("0.11, 0.225", "0.11, inf", &["start.nut.y_m[1]", "finite"]),
        ("0.11, 0.225", "0.225, 0.11", &["mine.toml", "[0.11, 0.225]"]),
        ("[start.nut]", "[start.nutt]", &["start.nutt", "choose table, peg, round_peg, nut"]),
        ("[start.nut]", "[start.peg]", &["start.peg", "fixed", "mass_kg"]),
        ("\"nut.handle\", width", "\"nut.handel\", width", &["expert.pick_nut", "nut.hole, nut.handle"]),
        ("\"on_peg\", \"down\"", "\"on_peg\", \"dwn\"", &["expert.let_go", "on_peg, down"]),
        ("at_rest.at_rest", "at_rest.resting", &["`resting`", "`at_rest`"]),
        ("[0.032, 0.032, 0.2]", "[32, 32, 200]", &["bodies.peg", "shapes[0]", "metres"]),
        ("\"panda\"", "\"pandas\"", &["robot", "choose panda"]),
    ];
    for (from, to, words) in cases {
        sandbox.write_task(from, to);
        sandbox.refuses("check mine.toml", words);
    }
}

#[test]
fn mistakes_in_a_call_are_named() {
    let sandbox = Sandbox::new();
    sandbox.refuses("run nut-asembly", &["nut-asembly", "nut-assembly"]);
    sandbox.refuses("run nut-assembly --set update=5", &["update", "updates", "learning_rate"]);
    sandbox.refuses("run nut-assembly --set learning_rate=nan", &["learning_rate", "finite"]);
    sandbox.refuses("run nut-assembly --set updates=many", &["updates=many", "such as"]);
    sandbox.refuses("run nut-assembly --demos 0", &["demos is 0"]);
    sandbox.refuses("run nut-assembly --demos nowhere", &["nowhere"]);
    sandbox.refuses("eval nut-assembly --policy exprt", &["exprt", "expert, random, pretrained"]);
    sandbox.refuses("eval nut-assembly --policy expert --episodes 0", &["--episodes"]);
    sandbox.refuses("eval nut-assembly --policy expert --min-success 95", &["0 to 1"]);
    sandbox.refuses("train . --out policy.safetensors", &["no episodes"]);
    sandbox.refuses("inspect nowhere", &["nowhere"]);
    sandbox.refuses("train . --out folder/", &["file name"]);
    assert!(sandbox.json_with_status("eval nut-assembly", 2)["error"].as_str().unwrap().contains("--policy"));
    assert!(!sandbox.path("runs").exists());
}

#[test]
fn a_checkpoint_for_another_layout_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write_task("observe = [\"nut\"]", "observe = [\"nut\", \"peg\"]");
    sandbox.json("collect mine.toml --out data --episodes 1");
    sandbox.json("train data --out mine.safetensors --set updates=1");
    sandbox.refuses(
        "eval nut-assembly --policy mine.safetensors",
        &["mine.safetensors", "objects: nut, peg", "objects: nut)"],
    );
    sandbox.refuses("collect nut-assembly --out data", &["episode of mine"]);
    sandbox.write("cut.safetensors", &sandbox.read("mine.safetensors")[..9000]);
    sandbox.refuses("eval mine.toml --policy cut.safetensors", &["cut.safetensors", "cut short"]);
}

#[test]
fn episodes_from_before_the_scene_changed_are_not_mixed_in() {
    let sandbox = Sandbox::new();
    sandbox.write_task("", "");
    sandbox.json("collect mine.toml --out data --episodes 1");
    sandbox.write_task("friction = 0.95", "friction = 0.9");
    sandbox.json("collect mine.toml --out data --episodes 1");
    sandbox.write_task("[0.23, 0.1, 0.85]", "[0.2, 0.1, 0.85]");
    for command in ["collect mine.toml --out data", "run mine.toml --demos data"] {
        sandbox.refuses(command, &["peg in another place"]);
    }
}

#[test]
fn check_warns_of_a_part_that_starts_in_the_air() {
    let sandbox = Sandbox::new();
    sandbox.write_task("0.1675, 0.83]", "0.1675, 0.9]");
    assert!(sandbox.json("check mine.toml")["warnings"][0].as_str().unwrap().contains("nut moves 70 mm"));
}

#[test]
fn a_file_saved_on_windows_gives_the_same_episodes() {
    let sandbox = Sandbox::new();
    sandbox.write_task("", "");
    for name in ["mine.toml", "scene.toml"] {
        let text = String::from_utf8(sandbox.read(name)).unwrap();
        sandbox.write(name, format!("\u{feff}{}\r\n\r\n", text.replace('\n', "\r\n")));
    }
    let digest = |task| sandbox.json(&format!("eval {task} --policy Expert --episodes 2"))["digest"].clone();
    assert_eq!(digest("mine.toml"), digest("Nut-Assembly"));
}

#[test]
fn check_warns_of_a_part_out_of_reach() {
    let sandbox = Sandbox::new();
    sandbox.write_task("[-0.115, -0.11]", "[0.37, 0.38]");
    assert!(sandbox.json("check mine.toml")["warnings"][0].as_str().unwrap().contains("nut.handle"));
    assert_eq!(sandbox.json("check scene.toml")["bodies"][3], "nut");
}

#[test]
fn a_tasks_name_stays_text_in_the_report() {
    let sandbox = Sandbox::new();
    sandbox.write_task("", "");
    sandbox.write("a&b.toml", sandbox.read("mine.toml"));
    sandbox
        .json(&crate::support::QUICK_RUN.replace("nut-assembly", "a&b.toml").replace("rounds=2", "rounds=0"));
    assert!(String::from_utf8(sandbox.read("run/report.html")).unwrap().contains("<h1>a&amp;b</h1>"));
}
