//! The robosuite environment that a file was recorded in, and whether Tutelage has its like.

use std::collections::HashMap;

use hdf5_pure::AttrValue;
use serde::Deserialize;
use serde_json::{Value, json};
use tutelage_core::{
    action::{ROTATION_SCALE_RAD, TRANSLATION_SCALE_M},
    source::Kind,
    step::CONTROL_PERIOD_S,
    task::Task,
};

/// robomimic's numbers for kinds of environment.
const ROBOSUITE: u8 = 1;
const GYM: u8 = 2;

#[derive(Deserialize)]
pub struct Environment {
    #[serde(rename = "env_name")]
    name: String,
    #[serde(rename = "env_version")]
    pub version: Option<String>,
    #[serde(default, rename = "env_kwargs")]
    settings: Value,
}

impl Environment {
    pub fn read(attributes: &HashMap<String, AttrValue>) -> Result<Self, String> {
        let text = |key| attributes.get(key).and_then(AttrValue::as_str);
        match (text("env_args"), text("env")) {
            (Some(json), _) => {
                serde_json::from_str(json).map_err(|cause| format!("env_args is wrong: {cause}"))
            }
            (None, Some(name)) => {
                shipped_task(name)?;
                Err("is a raw robosuite recording, without observations; add them with robomimic's \
                     convert_robosuite.py and dataset_states_to_obs.py"
                    .into())
            }
            (None, None) => Err("data has no env_args attribute, so its task is unknown".into()),
        }
    }

    /// As robomimic would write it for this task, in robosuite 1.5's terms.
    pub fn describe(task: &Task) -> Value {
        let Some(name) = &task.robosuite_name else {
            return json!({ "env_name": format!("tutelage/{}", task.name), "type": GYM, "env_kwargs": {} });
        };
        let [shift, turn] =
            [TRANSLATION_SCALE_M, ROTATION_SCALE_RAD].map(|scale| (f64::from(scale) * 1e3).round() / 1e3);
        let arm = json!({
            "type": "OSC_POSE", "input_type": "delta", "input_ref_frame": "base", "input_max": 1, "input_min": -1,
            "output_max": [shift, shift, shift, turn, turn, turn], "output_min": [-shift, -shift, -shift, -turn, -turn, -turn],
            "impedance_mode": "fixed", "kp": 150, "damping_ratio": 1, "uncouple_pos_ori": true,
            "interpolation": null, "ramp_ratio": 0.2, "gripper": { "type": "GRIP" },
        });
        let controller = json!({ "type": "BASIC", "body_parts": { "right": arm } });
        let settings = json!({ "robots": ["Panda"], "control_freq": 20, "controller_configs": controller });
        json!({ "env_name": name, "env_version": "1.5.1", "type": ROBOSUITE, "env_kwargs": settings })
    }

    /// The task, `wanted` or a shipped one, if these actions mean in it what they meant when they were recorded.
    pub fn task(&self, wanted: Option<Task>) -> Result<Task, String> {
        let task = wanted.map_or_else(|| shipped_task(&self.name), Ok)?;
        if let Some(version) = self.version.as_ref().filter(|version| !version.starts_with("1.")) {
            return Err(format!(
                "was recorded with robosuite {version}; Tutelage knows the observations of 1.0 to 1.5"
            ));
        }
        let robots = &self.settings["robots"];
        if ![Value::Null, json!("Panda"), json!(["Panda"])].contains(robots) {
            return Err(format!("was recorded with the robot {robots}; Tutelage has one Panda"));
        }
        require(&self.settings, "control_freq", json!((1.0 / CONTROL_PERIOD_S).round()))?;
        let controller = self.arm_controller();
        let [shift, turn] = [TRANSLATION_SCALE_M, ROTATION_SCALE_RAD];
        let ours = [
            ("type", json!("OSC_POSE")),
            ("control_delta", json!(true)),
            ("input_type", json!("delta")),
            ("impedance_mode", json!("fixed")),
            ("kp", json!(150)),
            ("output_max", json!([shift, shift, shift, turn, turn, turn])),
        ];
        ours.into_iter().try_for_each(|(key, value)| require(controller, key, value))?;
        Ok(task)
    }

    /// robosuite 1.5 nests it among the body's parts.
    fn arm_controller(&self) -> &Value {
        let whole = &self.settings["controller_configs"];
        let whole = whole.get(0).unwrap_or(whole);
        let arm = ["/body_parts/right", "/body_parts/arms/right"].iter().find_map(|path| whole.pointer(path));
        arm.unwrap_or(whole)
    }
}

fn shipped_task(robosuite_name: &str) -> Result<Task, String> {
    let mut known = Vec::new();
    for name in Kind::Task.shipped_names() {
        let task = Task::open(name).map_err(|error| error.to_string())?;
        match &task.robosuite_name {
            Some(other) if other == robosuite_name => return Ok(task),
            Some(other) => known.push(format!("{other} ({name})")),
            None => {}
        }
    }
    Err(format!("holds the task {robosuite_name}, which Tutelage lacks; it has {}", known.join(", ")))
}

/// A setting that is left out has robosuite's default, which is also ours.
fn require(settings: &Value, key: &str, ours: Value) -> Result<(), String> {
    match &settings[key] {
        theirs if theirs.is_null() || agree(theirs, &ours) => Ok(()),
        theirs => Err(format!(
            "was recorded with another controller: its {key} is {theirs}; Tutelage replays OSC_POSE with \
             robosuite's default settings"
        )),
    }
}

/// robosuite takes one number or a list of them for a gain.
fn agree(theirs: &Value, ours: &Value) -> bool {
    match (theirs, ours) {
        (Value::Array(theirs), Value::Array(ours)) => {
            theirs.len() == ours.len() && theirs.iter().zip(ours).all(|(theirs, ours)| agree(theirs, ours))
        }
        (Value::Array(theirs), _) => theirs.iter().all(|theirs| agree(theirs, ours)),
        _ => theirs.as_f64().zip(ours.as_f64()).map_or(theirs == ours, |(a, b)| (a - b).abs() < 1e-6),
    }
}
