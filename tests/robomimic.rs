//! Replaying robomimic files, which these tests write from the expert's episodes.

use std::{collections::BTreeMap, sync::Arc};

use hdf5_pure::{AttrValue, FileBuilder};
use serde_json::{Value, json};
use tutelage_core::{episode::Control, observation::Layout, step::Stepping, task::Task};
use tutelage_memory::robomimic::Dataset;
use tutelage_rounds::driver::{Driver, Help};

use crate::support::{Sandbox, shipped_tasks, start, task};

const REPLAY: &str = "replay demos.hdf5";

/// A robomimic file in the making. Each of its demos is the same episode.
#[derive(Clone)]
struct Draft {
    attribute: (&'static str, Value),
    demos: Vec<&'static str>,
    tables: BTreeMap<String, Vec<Vec<f32>>>,
}

impl Draft {
    /// In robosuite 1.5's order, which is also Tutelage's.
    fn of(task: &Arc<Task>) -> Self {
        let mut app = Driver::Expert.app(task, Help::None);
        app.reset(start(task, 0));
        let (episode, layout) = (app.finish_episode(), Layout::of(task));
        assert!(episode.succeeded());
        let table = |row: &dyn Fn(usize) -> Vec<f32>| (0..episode.steps()).map(row).collect();
        let observed = layout.keys.iter().map(|(key, _)| {
            (format!("obs/{key}"), table(&|step| episode.observation(step)[layout.range(key)].into()))
        });
        let environment = json!({ "env_name": task.robosuite_name, "env_kwargs": { "robots": ["Panda"] } });
        Self {
            attribute: ("env_args", environment),
            demos: vec!["demo_0"],
            tables: observed
                .chain([("actions".into(), table(&|step| episode.action(step).into()))])
                .collect(),
        }
    }

    fn square() -> Self {
        Self::of(&task("nut-assembly"))
    }

    fn with(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut changed = self.clone();
        change(&mut changed);
        changed
    }

    fn rows(&mut self, key: &str) -> &mut Vec<Vec<f32>> {
        self.tables.get_mut(key).unwrap()
    }

    fn world_first(&self) -> Self {
        self.with(|draft| {
            let blocks = draft.rows("obs/object").iter_mut().flat_map(|row| row.as_chunks_mut::<14>().0);
            blocks.for_each(|block| block.rotate_left(7));
        })
    }

    fn save(&self) -> Sandbox {
        let mut file = FileBuilder::new();
        let mut data = file.create_group("data");
        let (key, value) = &self.attribute;
        data.set_attr(key, AttrValue::String(value.as_str().map_or(value.to_string(), String::from)));
        for name in &self.demos {
            let mut demo = data.create_group(name);
            let mut observations = demo.create_group("obs");
            for (key, rows) in &self.tables {
                let dataset = match key.strip_prefix("obs/") {
                    Some(key) => observations.create_dataset(key),
                    None => demo.create_dataset(key),
                };
                let values: Vec<f64> = rows.iter().flatten().map(|&value| value.into()).collect();
                dataset.with_f64_data(&values).with_shape(&[rows.len() as u64, rows[0].len() as u64]);
            }
            demo.add_group(observations.finish());
            data.add_group(demo.finish());
        }
        file.add_group(data.finish());
        let sandbox = Sandbox::new();
        sandbox.write("demos.hdf5", file.finish().unwrap());
        sandbox
    }

    fn assert_replays(&self) {
        let episode = &self.save().json(REPLAY)["episodes"][0];
        assert!(episode["success"] == true && episode["tool_rmse_m"].as_f64().unwrap() < 0.002, "{episode}");
    }
}

#[test]
fn each_robosuite_task_replays_in_either_order_without_a_version() {
    for task in shipped_tasks().filter(|task| task.robosuite_name.is_some()) {
        let draft = Draft::of(&task);
        draft.assert_replays();
        let as_old_files_are = |draft: &mut Draft| {
            draft.rows("obs/object")[0]
                .as_chunks_mut::<14>()
                .0
                .iter_mut()
                .for_each(|block| block[7..].fill(0.0));
            draft.rows("obs/object").iter_mut().for_each(|row| row.extend([0.0, 1.0]));
        };
        draft.world_first().with(as_old_files_are).assert_replays();
    }
}

#[test]
fn an_order_that_the_values_do_not_tell_needs_the_version() {
    let unclear =
        Draft::square().with(|draft| draft.rows("obs/object").iter_mut().for_each(|row| row[0] += 0.3));
    unclear.save().refuses(REPLAY, &["env_version", "obs/object"]);
    unclear.with(|draft| draft.attribute.1["env_version"] = json!("1.5.1")).assert_replays();
    unclear.world_first().with(|draft| draft.attribute.1["env_version"] = json!("1.4.1")).assert_replays();
}

#[test]
fn a_recording_that_ends_at_success_counts_and_one_that_ends_halfway_does_not() {
    let mut draft = Draft::square();
    let steps = draft.rows("actions").len();
    let cut = |steps| draft.with(|draft| draft.tables.values_mut().for_each(|rows| rows.truncate(steps)));
    cut(steps - 4).assert_replays();
    assert_eq!(cut(steps / 2).save().json(REPLAY)["episodes"][0]["success"], false);
}

#[test]
fn the_tool_error_is_measured_against_the_file() {
    let raised = Draft::square()
        .with(|draft| draft.rows("obs/robot0_eef_pos").iter_mut().for_each(|row| row[2] += 0.01));
    let error_m = raised.save().json(REPLAY)["episodes"][0]["tool_rmse_m"].as_f64().unwrap();
    assert!((error_m - 0.01).abs() < 0.002, "{error_m}");
}

#[test]
fn demos_come_in_numerical_order_with_their_action_modes() {
    let sandbox = Draft::square()
        .with(|draft| {
            draft.demos = vec!["demo_10", "demo_2", "demo_1"];
            draft.tables.values_mut().for_each(|rows| rows.truncate(3));
            draft.tables.insert("action_modes".into(), vec![vec![0.0], vec![1.0], vec![-1.0]]);
        })
        .save();
    let result = sandbox.json(&format!("{REPLAY} --video demos.gif"));
    assert_eq!([0, 1, 2].map(|i| &result["episodes"][i]["name"]), ["demo_1", "demo_2", "demo_10"]);
    assert!(sandbox.read("demos.gif").starts_with(b"GIF89a"));
    let demos = Dataset::read(&sandbox.path("demos.hdf5")).unwrap().demos;
    assert_eq!(demos[0].control, [Control::Robot, Control::Intervention, Control::Demonstration]);
}

#[test]
fn a_file_that_cannot_be_replayed_is_refused_with_the_cause() {
    let good = Draft::square();
    let refuses =
        |change: &dyn Fn(&mut Draft), words: &[&str]| good.with(change).save().refuses(REPLAY, words);
    refuses(&|draft| draft.attribute.1["env_name"] = json!("Lift"), &["Lift", "NutAssemblySquare"]);
    refuses(&|draft| draft.attribute = ("env", json!("Wipe")), &["Wipe", "NutAssemblySquare"]);
    refuses(&|draft| draft.attribute = ("env", json!("NutAssemblySquare")), &["raw", "observations"]);
    refuses(&|draft| draft.attribute.0 = "notes", &["env_args"]);
    refuses(&|draft| draft.attribute.1 = json!("{"), &["env_args"]);
    refuses(&|draft| draft.demos.clear(), &["no demos"]);
    refuses(&|draft| drop(draft.tables.remove("obs/object")), &["demo_0", "obs/object", "missing"]);
    refuses(&|draft| draft.rows("actions").iter_mut().for_each(|row| row.truncate(4)), &["4 values", "7"]);
    refuses(&|draft| draft.rows("obs/robot0_eef_pos").truncate(5), &["robot0_eef_pos", "5 rows"]);
    refuses(&|draft| draft.rows("actions")[9][2] = f32::NAN, &["actions", "step 9"]);
    refuses(&|draft| draft.rows("obs/robot0_joint_pos")[0][3] = 2.0, &["joint 4", "limits"]);
    let nested = json!({ "type": "BASIC", "body_parts": { "right": { "input_type": "absolute" } } });
    for (key, value, word) in [
        ("robots", json!(["Sawyer"]), "Sawyer"),
        ("control_freq", json!(10), "control_freq"),
        ("controller_configs", json!({ "type": "JOINT_VELOCITY" }), "JOINT_VELOCITY"),
        ("controller_configs", json!({ "type": "OSC_POSE", "control_delta": false }), "control_delta"),
        ("controller_configs", nested, "absolute"),
    ] {
        refuses(&|draft| draft.attribute.1["env_kwargs"][key] = value.clone(), &[word]);
    }
}

#[test]
fn robosuites_default_controller_is_accepted_in_both_of_its_forms() {
    let arm = json!({ "type": "OSC_POSE", "kp": 150, "output_max": [0.05, 0.05, 0.05, 0.5, 0.5, 0.5] });
    for controller in [json!({ "type": "BASIC", "body_parts": { "right": arm } }), arm] {
        Draft::square()
            .with(|draft| draft.attribute.1["env_kwargs"]["controller_configs"] = controller)
            .assert_replays();
    }
}

#[test]
fn a_file_cut_short_anywhere_is_refused() {
    let sandbox = Draft::square().save();
    let whole = sandbox.read("demos.hdf5");
    for length in [0, 7, 60, 600, whole.len() / 2, whole.len() - 1] {
        sandbox.write("demos.hdf5", &whole[..length]);
        sandbox.refuses(REPLAY, &["demos.hdf5", "cut short"]);
    }
}

#[test]
fn robosuites_demos_are_imported_in_our_conventions_from_either_order() {
    for task in ["nut-assembly", "tool-hang"].map(task) {
        let (ours, layout) = (Draft::of(&task), Layout::of(&task));
        for draft in [ours.clone(), ours.world_first()] {
            let sandbox = draft.save();
            sandbox.json("import demos.hdf5 --out data");
            let episode = tutelage_memory::read_all(&sandbox.path("data")).unwrap().remove(0).episode;
            for (step, (key, _)) in
                (0..episode.steps()).flat_map(|step| layout.keys.iter().map(move |key| (step, key)))
            {
                let mut pairs = episode.observation(step)[layout.range(key)]
                    .iter()
                    .zip(&ours.tables[&format!("obs/{key}")][step]);
                assert!(pairs.all(|(found, wanted)| (found - wanted).abs() < 1e-4), "{key} at step {step}");
            }
            assert_eq!(sandbox.json("train data --out policy.safetensors --set updates=5")["episodes"], 1);
        }
    }
    let draft = Draft::square();
    let import = "import demos.hdf5 --out data";
    draft
        .with(|draft| draft.attribute.1["env_version"] = json!("0.3.0"))
        .save()
        .refuses(import, &["robosuite 0.3.0"]);
    draft
        .with(|draft| drop(draft.tables.remove("obs/robot0_joint_vel")))
        .save()
        .refuses(import, &["obs/robot0_joint_vel"]);
}
