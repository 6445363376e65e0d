//! How a task is learned: the `[recipe]` table, which `--set KEY=VALUE` overrides.

use serde::{Deserialize, Serialize};

use crate::{
    Error, Result, named,
    toml_file::{check_numbers, within},
    unknown,
};

/// The name by which `relations` refers to the robot's tool.
pub const TOOL: &str = "tool";

/// Which deployment episode leaves a full memory.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(try_from = "String", into = "String")]
pub enum Eviction {
    LeastIntervened,
    MostIntervened,
    Oldest,
    Newest,
    Any,
}

impl Eviction {
    pub const NAMES: [(&str, Self); 5] = [
        ("lfi", Self::LeastIntervened),
        ("mfi", Self::MostIntervened),
        ("fifo", Self::Oldest),
        ("filo", Self::Newest),
        ("uniform", Self::Any),
    ];
}

named!(Eviction, "eviction");

/// docs/learning.md explains each setting.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    pub demos: usize,
    pub rounds: usize,
    pub round_budget: f64,
    pub round_episodes: usize,
    pub selection_episodes: usize,
    pub eval_episodes: usize,
    pub on_call: bool,

    pub memory_cap: usize,
    pub eviction: Eviction,

    pub pre_intervention_steps: usize,
    pub intervention_share: f64,
    pub pre_intervention_share: f64,
    pub max_weight: f64,

    pub relations: Vec<[String; 2]>,
    pub width: usize,
    pub layers: usize,
    pub chunk: usize,
    pub execute: usize,

    pub updates: usize,
    pub batch: usize,
    pub learning_rate: f64,
    pub weight_decay: f64,
    pub input_noise: f64,

    pub tracker_updates: usize,
    pub detector_updates: usize,
    pub language_effort: f64,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            demos: 50,
            rounds: 3,
            round_budget: 1.0 / 3.0,
            round_episodes: 200,
            selection_episodes: 200,
            eval_episodes: 200,
            on_call: false,
            memory_cap: 500,
            eviction: Eviction::LeastIntervened,
            pre_intervention_steps: 200,
            intervention_share: 0.5,
            pre_intervention_share: 0.0,
            max_weight: 10.0,
            relations: Vec::new(),
            width: 64,
            layers: 3,
            chunk: 4,
            execute: 1,
            updates: 10_000,
            batch: 256,
            learning_rate: 2e-3,
            weight_decay: 0.1,
            input_noise: 0.05,
            tracker_updates: 3000,
            detector_updates: 10_000,
            language_effort: 1.0,
        }
    }
}

impl Recipe {
    pub(crate) fn check(&self) -> Result<(), String> {
        within("demos", self.demos, 1, 100_000)?;
        within("rounds", self.rounds, 0, 100)?;
        within("round_budget", self.round_budget, 0.001, 1000.0)?;
        within("round_episodes", self.round_episodes, 1, 100_000)?;
        within("selection_episodes", self.selection_episodes, 1, 100_000)?;
        within("eval_episodes", self.eval_episodes, 1, 100_000)?;
        within("memory_cap", self.memory_cap, 0, 100_000_000)?;
        within("intervention_share", self.intervention_share, 0.0, 1.0)?;
        within("pre_intervention_share", self.pre_intervention_share, 0.0, 1.0)?;
        within("max_weight", self.max_weight, 1.0, 1e6)?;
        within("the number of relations", self.relations.len(), 0, 100)?;
        within("width", self.width, 1, 4096)?;
        within("layers", self.layers, 1, 16)?;
        within("chunk", self.chunk, 1, 100)?;
        within("execute", self.execute, 1, self.chunk)?;
        within("updates", self.updates, 1, 10_000_000)?;
        within("batch", self.batch, 2, 65_536)?;
        within("learning_rate", self.learning_rate, 1e-8, 1.0)?;
        within("weight_decay", self.weight_decay, 0.0, 10.0)?;
        within("tracker_updates", self.tracker_updates, 1, 10_000_000)?;
        within("detector_updates", self.detector_updates, 1, 10_000_000)?;
        within("language_effort", self.language_effort, 0.001, 10.0)?;
        within("input_noise", self.input_noise, 0.0, 10.0)
    }

    /// The first of its settings that `other` has otherwise, as one would give it.
    pub fn unlike(&self, other: &Self) -> Option<String> {
        let [own, other] =
            [self, other].map(|recipe| toml::Table::try_from(recipe).expect("a recipe is a table"));
        own.into_iter()
            .find(|(key, value)| other[key] != *value)
            .map(|(key, value)| format!("--set {key}={value}"))
    }

    /// This recipe with each `KEY=VALUE` applied.
    pub fn with_settings(&self, settings: &[String]) -> Result<Self> {
        let mut table = toml::Table::try_from(self).expect("a recipe is a table");
        let mut recipe = self.clone();
        for setting in settings {
            let wrong = |problem: &str| Error::input(format_args!("--set {setting}"), problem.trim_end());
            let (key, text) = setting.split_once('=').ok_or_else(|| wrong("write KEY=VALUE"))?;
            let key = key.trim().to_lowercase().replace('-', "_");
            let example = table.get(&key).ok_or_else(|| wrong(&unknown("setting", &key, table.keys())))?;
            let expected = format!("give a value such as {example}");
            let bare_word = example.is_str().then(|| text.trim().into());
            let value: toml::Value =
                text.trim().parse().ok().or(bare_word).ok_or_else(|| wrong(&expected))?;
            check_numbers(&key, &value).map_err(|problem| wrong(&problem))?;
            table.insert(key, value);
            recipe = table.clone().try_into().map_err(|error: toml::de::Error| {
                wrong(&format!("{}; {expected}", error.message().trim_end()))
            })?;
        }
        recipe.check().map_err(|problem| Error::input("--set", problem))?;
        Ok(recipe)
    }
}
