//! Picking and pouring on command: the physics, the pretrained policy, and `tell`.

use std::{io::Write, process::Stdio};

use bevy::math::Vec3;
use serde_json::{Value, json};
use tutelage_core::{action::GRIPPER_OPEN, episode::Outcome, pouring::Errand, seed::Stream, step::Stepping};
use tutelage_rounds::driver::{Driver, Help};

use crate::support::{Bench, Sandbox, start, task};

const TABLE: &str =
    "Red cup, blue cup, small round blue bowl, large square blue bowl, large round yellow bowl";

pub fn tell(sandbox: &Sandbox, commands: &[&str]) -> Vec<Value> {
    let output = sandbox.command("tell --json --objects").arg(TABLE).args(commands).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["commands"].as_array().unwrap().clone()
}

#[test]
fn the_expert_picks_and_pours_each_amount() {
    let result = Sandbox::new().json("eval pour --policy expert --episodes 30 --min-success 0.9");
    assert_eq!(result["picking"], 1.0);
    assert_eq!(result["by_amount"].as_object().unwrap().len(), 3);
}

#[test]
fn half_of_the_scenes_need_two_features_or_more() {
    let errands = (0..1000).map(|number| Errand::of(Stream::Evaluation.seed(number)));
    let hard = errands.filter(|errand| {
        assert!(errand.objects.len() <= 6);
        errand.bowl.descriptions(&errand.objects).all(|features| features.count() >= 2)
    });
    assert!((450..550).contains(&hard.count()));
}

#[test]
fn only_friction_holds_the_cup() {
    let task = task("pour");
    let mut app = Driver::Expert.app(&task, Help::None);
    app.reset(start(&task, 0));
    while app.episode().commands.len() < 2 {
        app.step();
    }
    let (cup, picked) = (app.state().held.unwrap(), app.finish_episode());
    let mut bench = Bench::new(&task, start(&task, 0));
    for step in 0..picked.commands[1].step {
        bench.app.step_with(task.action_space.action(|i| picked.action(step)[i]));
    }
    let height_m = bench.state().bodies[cup].pose.translation.z;
    bench.push(Vec3::ZERO, GRIPPER_OPEN, 30);
    assert!(bench.state().bodies[cup].pose.translation.z < height_m - 0.1);
}

#[test]
fn a_flailing_arm_breaks_nothing() {
    let task = task("pour");
    let mut app = Driver::Random.app(&task, Help::None);
    for number in 0..10 {
        app.reset(start(&task, number));
        assert_eq!(app.finish_episode().outcome, Some(Outcome::Timeout));
    }
}

#[test]
fn the_policy_bears_coloured_light_and_a_push() {
    let call = "eval pour --policy pretrained --episodes 20 --coloured-light --push --min-success 0.8";
    let result = Sandbox::new().json(call);
    let pushes =
        result["results"].as_array().unwrap().iter().filter_map(|own| own["pushes_m"].as_array()).flatten();
    assert!(pushes.clone().count() > 35 && pushes.clone().all(|push| push.as_f64().unwrap() >= 0.05));
    assert!(
        result["language"]["generated"]["right_target"].as_f64().unwrap() > 0.9,
        "{}",
        result["language"]
    );
}

#[test]
fn tell_asks_when_it_should_and_otherwise_does_as_told() {
    let commands = [
        "pour it into the yellow bowl",
        "pick up the cup",
        "pick up the green cup",
        "what is the weather like?",
        "Could you PLEASE grab the rde cup?",
        "pour half into the blue bowl",
        "pour half into the small blue bowl",
    ];
    let told = tell(&Sandbox::new(), &commands);
    let outcomes: Vec<_> = told.iter().map(|told| told["outcome"].as_str().unwrap()).collect();
    assert_eq!(outcomes, ["asked", "asked", "asked", "asked", "done", "asked", "done"], "{told:?}");
    assert_eq!([&told[1]["target"], &told[4]["target"]], [&Value::Null, &json!("Red cup")]);
    assert_eq!(told[6]["target"], "small round blue bowl");
    assert!((0.35..=0.65).contains(&told[6]["poured_fraction"].as_f64().unwrap()));
}

#[test]
fn a_target_that_is_named_by_what_it_is_not_is_asked_about() {
    let told = tell(&Sandbox::new(), &["Lift the cup which isn't blue", "grab any cup except the red one"]);
    assert!(told.iter().all(|told| told["outcome"] == "asked"), "{told:?}");
}

#[test]
fn piped_commands_may_have_a_byte_order_mark_and_blank_lines() {
    let sandbox = Sandbox::new();
    let mut tell = sandbox.command("tell --json --objects");
    let mut tell = tell.arg(TABLE).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    tell.stdin.take().unwrap().write_all("\u{feff}Lift the blue cup\r\n\r\n".as_bytes()).unwrap();
    let result: Value = serde_json::from_slice(&tell.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(result["commands"].as_array().unwrap().len(), 1);
    assert_eq!(result["commands"][0]["target"], "blue cup");
}

#[test]
fn wrong_calls_name_the_cause() {
    let sandbox = Sandbox::new();
    sandbox.refuses("tell hello --objects purple_cup", &["purple", "red, green or blue cup"]);
    sandbox.refuses("tell hello --objects red_cup,RED_CUP", &["list it once"]);
    sandbox.refuses("tell hello --task stack", &["takes no commands"]);
    sandbox.refuses("tell hello --encoder nowhere", &["nowhere", "tokenizer.json"]);
    sandbox.refuses("eval stack --policy expert --push", &["pouring tasks"]);
    sandbox.refuses("collect pour --out out --policy pretrained", &["no scripted operator"]);
    sandbox.refuses("run pour --set rounds=1", &["no scripted operator"]);
}

#[test]
fn a_short_run_trains_every_part_and_its_episodes_replay() {
    let sandbox = Sandbox::new();
    sandbox.json(
        "run pour --out run --demos 2 --set updates=20 --set detector_updates=5 --set language_effort=0.001 \
         --set selection_episodes=1 --set eval_episodes=1",
    );
    assert!(String::from_utf8(sandbox.read("run/report.html")).unwrap().contains("Poured balls in the bowl"));
    let replays = sandbox.json("replay run")["episodes"].as_array().unwrap().clone();
    assert!(replays.len() == 2 && replays.iter().all(|own| own["exact"] == true && own["success"] == true));
    sandbox.refuses("eval stack --policy run/policy.safetensors", &["pour"]);
}
