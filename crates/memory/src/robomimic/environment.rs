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

    /// The shipped task in which these actions mean what they meant when they were recorded.
    pub fn task(&self) -> Result<Task, String> {
        let task = shipped_task(&self.name)?;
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
