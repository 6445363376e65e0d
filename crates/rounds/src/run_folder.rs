//! A run's folder: its settings and results so far in `run.json`, and where everything else goes.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use tutelage_core::{Error, Result, files, recipe::Recipe, seal, task::Definition};
use tutelage_learn::{Method, Model};
use tutelage_memory::{Store, episode_paths};

use crate::{collect::Totals, pour::Measures};

const FORMAT: u32 = 1;
const RECORD: &str = "run.json";
const MAX_RECORD_MEGABYTES: u64 = 64;
pub(crate) const POLICY: &str = "policy.safetensors";
pub(crate) const REPORT: &str = "report.html";

#[derive(Deserialize, Serialize)]
pub struct RunRecord {
    pub format: u32,
    pub task: String,
    pub controller: String,
    pub seed: u32,
    /// The folder that demonstrations were copied from, if they were not scripted for this run.
    pub demos_from: Option<PathBuf>,
    #[serde(default)]
    pub model: Model,
    #[serde(default)]
    pub method: Method,
    #[serde(default)]
    pub data: Data,
    pub recipe: Recipe,
    pub rounds: Vec<Round>,
    pub definition: Definition,
}

/// Where the episodes of the rounds after the first come from. A study's runs follow a leading one.
#[derive(Clone, Copy, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Data {
    /// Its own policy, under the scripted operator.
    #[default]
    Deployment,
    /// The leader's.
    Borrowed,
    /// Further demonstrations, for as long as the leader's operator worked.
    Demonstrations,
}

/// What one round recorded, and how the policy in use after it does on unseen seeds.
#[derive(Clone, Deserialize, Serialize)]
pub struct Round {
    pub round: usize,
    /// Unassisted.
    pub success_rate: f64,
    pub ci95: [f64; 2],
    pub physics_faults: usize,
    /// Under the scripted operator: the share of steps that it had, its takeovers in an episode,
    /// and the steps that a takeover lasted.
    pub intervention_ratio: f64,
    pub intervention_frequency: f64,
    pub intervention_length: f64,
    /// The round that trained the policy in use: this one, unless an earlier did better in selection.
    pub policy_round: usize,
    pub selection_successes: usize,
    pub collected: Totals,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pouring: Option<Measures>,
    pub seconds: f64,
}

pub(crate) struct RunFolder {
    pub store: Store,
    pub record: RunRecord,
}

pub(crate) fn checkpoint_path(folder: &Path, round: usize) -> PathBuf {
    folder.join("checkpoints").join(format!("round-{round}.safetensors"))
}

impl RunRecord {
    /// The record of the run in `folder`, if there is one.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(RECORD);
        if !path.exists() {
            return Ok(None);
        }
        let bytes = files::read(&path, MAX_RECORD_MEGABYTES)?;
        seal::parse_header(&String::from_utf8_lossy(&bytes), FORMAT)
            .map(Some)
            .map_err(|problem| Error::input(path.display(), problem))
    }

    /// What the finished rounds made that `folder` no longer holds, given its episodes by round.
    pub fn check_complete(&self, folder: &Path, episodes_in_round: impl Fn(usize) -> usize) -> Result<()> {
        let missing = self.rounds.iter().find_map(|Round { round, collected, .. }| {
            let lost = collected.episodes.saturating_sub(episodes_in_round(*round));
            let checkpoint =
                (!checkpoint_path(folder, *round).exists()).then(|| format!("round {round}'s checkpoint is"));
            (lost > 0).then(|| format!("{lost} of round {round}'s episodes are")).or(checkpoint)
        });
        missing.map_or(Ok(()), |what| {
            Err(Error::input(
                folder.display(),
                format!("{what} missing; restore them, or learn from what is left with `tutelage train`"),
            ))
        })
    }

    /// What keeps `wanted` from continuing this run. It may ask for more rounds.
    fn conflict(&self, wanted: &Self) -> Option<String> {
        let changed = Recipe { rounds: wanted.recipe.rounds, ..self.recipe.clone() }.unlike(&wanted.recipe);
        let texts = |record: &Self| {
            [&record.definition.task, &record.definition.scene].map(|source| source.text.clone())
        };
        if self.task != wanted.task {
            Some(format!("the task {}", self.task))
        } else if self.seed != wanted.seed {
            Some(format!("--seed {}", self.seed))
        } else if self.model != wanted.model {
            Some(format!("--model {}", self.model))
        } else if self.method != wanted.method {
            Some(format!("--method {}", self.method))
        } else if self.data != wanted.data {
            Some("`tutelage study`".into())
        } else if changed.is_some() {
            changed
        } else if wanted.recipe.rounds + 1 < self.rounds.len() {
            Some(format!("--set rounds={}", self.recipe.rounds))
        } else if self.demos_from != wanted.demos_from
            && (self.rounds.is_empty() || self.demos_from.is_none() || wanted.demos_from.is_none())
        {
            Some(
                self.demos_from.as_ref().map_or("scripted demonstrations".into(), |folder| {
                    format!("--demos {}", folder.display())
                }),
            )
        } else if self.controller != wanted.controller || texts(self) != texts(wanted) {
            Some("another version of the task, the scene or the controller".into())
        } else {
            None
        }
    }
}

impl RunFolder {
    /// Starts a run in `folder`, or takes up the one that is there.
    pub fn open(folder: &Path, mut wanted: RunRecord) -> Result<Self> {
        let store = Store::open(folder)?;
        wanted.format = FORMAT;
        if let Some(earlier) = RunRecord::read(folder)? {
            if let Some(conflict) = earlier.conflict(&wanted) {
                let problem = format!(
                    "holds a run made with {conflict}; repeat that to resume it, or choose another --out"
                );
                return Err(Error::input(folder.display(), problem));
            }
            wanted.rounds = earlier.rounds;
        } else if !episode_paths(folder)?.is_empty() {
            return Err(Error::input(
                folder.display(),
                "holds episodes but no run; pass it as --demos and choose another --out",
            ));
        } else {
            [POLICY, REPORT, "checkpoints", "tensorboard"]
                .iter()
                .try_for_each(|name| files::require_new(&folder.join(name)))?;
        }
        let run = Self { store, record: wanted };
        run.save()?;
        Ok(run)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.store.folder().join(name)
    }

    pub fn checkpoint(&self, round: usize) -> PathBuf {
        checkpoint_path(self.store.folder(), round)
    }

    pub fn curves(&self, round: usize) -> PathBuf {
        self.path("tensorboard").join(format!("round-{round}"))
    }

    pub fn save(&self) -> Result<()> {
        files::replace(
            &self.path(RECORD),
            &serde_json::to_vec_pretty(&self.record).expect("a record is plain data"),
        )
    }
}

/// Claims the first unused of `runs/TASK-1`, `runs/TASK-2` and so on.
pub fn claim_default_folder(task: &str) -> Result<PathBuf> {
    let runs = Path::new("runs");
    fs::create_dir_all(runs).map_err(|cause| Error::writing(runs, cause))?;
    let mut number = 1;
    loop {
        let folder = runs.join(format!("{task}-{number}"));
        match fs::create_dir(&folder) {
            Err(cause) if cause.kind() == std::io::ErrorKind::AlreadyExists => number += 1,
            result => return result.map_err(|cause| Error::writing(&folder, cause)).map(|()| folder),
        }
    }
}
