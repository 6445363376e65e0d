//! One job split among machines, and its parts joined again.

use std::{
    path::{Path, PathBuf},
    str::FromStr,
};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tutelage_core::{Error, Result, files, task::Task};
use tutelage_memory::{Store, read_each};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    collect::Totals,
    driver::Driver,
    evaluate::{Evaluation, Evaluator},
};

/// In a collected shard's folder.
const RECORD: &str = "shard.json";
const MAX_SHARDS: usize = 100_000;
const MAX_MEGABYTES: u64 = 4096;

/// Every `count`th episode, from the one at `index` on.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct Shard {
    index: usize,
    count: usize,
}

/// Shard N of N is shard 0, so a scheduler may count from 0 or from 1.
impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.trim().parse::<usize>().ok().zip(count.trim().parse().ok()));
        match numbers {
            Some((index, count @ 1..=MAX_SHARDS)) if index <= count => {
                Ok(Self { index: index % count, count })
            }
            _ => Err(format!("write it as I/N, such as 0/8, with I up to N and N from 1 to {MAX_SHARDS}")),
        }
    }
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    pub fn of<T>(
        self,
        items: impl Iterator<Item = T> + Clone + Send,
    ) -> impl Iterator<Item = T> + Clone + Send {
        items.skip(self.index).step_by(self.count)
    }

    pub fn share(self, episodes: usize) -> usize {
        episodes.saturating_sub(self.index).div_ceil(self.count)
    }
}

/// What a shard says of itself.
#[derive(Deserialize, PartialEq, Serialize)]
pub struct Ticket {
    shard: Shard,
    /// The same in every shard of one job.
    settings: Settings,
}

#[derive(Deserialize, PartialEq, Serialize)]
struct Settings {
    seed: u64,
    episodes: usize,
    #[serde(flatten)]
    others: Map<String, Value>,
}

impl Ticket {
    pub fn new(
        shard: Shard,
        task: &Task,
        driver: &Driver,
        seed: u64,
        episodes: usize,
        options: Value,
    ) -> Result<Self> {
        if shard.count > episodes {
            return Err(Error::Input(format!(
                "{} shards are more than the {episodes} episodes; lower N in --shard",
                shard.count
            )));
        }
        let texts =
            [task.source.text.as_str(), &task.scene.source.text].concat().replace(['\r', '\u{feff}'], "");
        let others = [
            ("version", json!(env!("CARGO_PKG_VERSION"))),
            ("task", json!(format!("{} {:016x}", task.name, xxh3_64(texts.as_bytes())))),
            ("policy", json!(driver.identity())),
            ("options", options),
        ];
        let others = others.into_iter().map(|(key, value)| (key.into(), value)).collect();
        Ok(Self { shard, settings: Settings { seed, episodes, others } })
    }

    pub fn for_evaluation(evaluator: &Evaluator, driver: &Driver) -> Result<Self> {
        let Evaluator { task, first, episodes, cameras, hardships, shard, .. } = evaluator;
        let options = json!({ "cameras": cameras.is_some(), "hardships": hardships });
        Self::new(*shard, task, driver, first.number, *episodes, options)
    }

    /// Adds itself to a command's JSON.
    pub fn stamp(&self, result: &mut Value) {
        (result["shard"], result["settings"]) = (json!(self.shard), json!(self.settings));
    }

    /// Marks a folder as this shard's. It must hold nothing else.
    pub fn claim(&self, store: &Store) -> Result<()> {
        let (folder, path) = (store.folder(), store.folder().join(RECORD));
        let problem = "holds other episodes than this shard's; give each shard a new --out of its own";
        if path.exists() {
            (Part::read(folder)?.ticket == *self).ok_or_else(|| Error::input(folder.display(), problem))
        } else if tutelage_memory::episode_paths(folder)?.is_empty() {
            files::create(&path, json!(self).to_string().as_bytes())
        } else {
            Err(Error::input(folder.display(), problem))
        }
    }
}

/// One shard's result.
pub struct Part {
    name: String,
    ticket: Ticket,
    pub json: Value,
    /// Of a shard of `collect`.
    pub folder: Option<PathBuf>,
}

impl Part {
    /// The JSON that a shard printed, or the folder that it collected into.
    pub fn read(path: &Path) -> Result<Self> {
        let (name, file) =
            (path.display().to_string(), if path.is_dir() { path.join(RECORD) } else { path.into() });
        if path.is_dir() && !file.exists() {
            return Err(Error::input(name, "is not a folder that `collect --shard` made"));
        }
        let part = Self::parse(&name, &files::read(&file, MAX_MEGABYTES)?)?;
        Ok(Self { folder: path.is_dir().then(|| path.into()).or(part.folder), ..part })
    }

    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        let refused = |problem: String| {
            Error::input(name, format_args!("{problem}; run that shard again, with --shard I/N --json"))
        };
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let json: Value = serde_json::from_slice(bytes)
            .map_err(|cause| refused(format!("is not whole UTF-8 JSON ({cause})")))?;
        if let Some(error) = json["error"].as_str() {
            return Err(refused(format!("holds a shard's error: {error}")));
        }
        let ticket = Ticket::deserialize(&json)
            .ok()
            .filter(|Ticket { shard, .. }| shard.index < shard.count && shard.count <= MAX_SHARDS);
        let ticket = ticket.ok_or_else(|| refused("is not a shard's result".into()))?;
        Ok(Self { name: name.into(), ticket, folder: json["folder"].as_str().map(PathBuf::from), json })
    }

    fn share(&self) -> usize {
        self.ticket.shard.share(self.ticket.settings.episodes)
    }
}

/// Whether the parts are one job's, each there once.
fn check_whole(parts: &[Part]) -> Result<()> {
    let first = parts.first().ok_or_else(|| Error::Input("name the shards to merge".into()))?;
    let describe = |part: &Part| {
        let mut settings = json!(part.ticket.settings);
        settings["number of shards"] = json!(part.ticket.shard.count);
        settings["command"] = json!(if part.folder.is_some() { "collect" } else { "eval" });
        settings
    };
    let (usual, mut seen) = (describe(first), vec![None; first.ticket.shard.count]);
    for part in parts {
        let own = describe(part);
        if let Some((key, value)) =
            usual.as_object().into_iter().flatten().rfind(|(key, value)| own[key] != **value)
        {
            let problem = format!(
                "its {key} is {}, but in {} it is {value}; merge only the shards of one job",
                own[key], first.name
            );
            return Err(Error::input(&part.name, problem));
        }
        let Shard { index, count } = part.ticket.shard;
        if let Some(earlier) = seen[index].replace(&part.name) {
            return Err(Error::input(
                &part.name,
                format_args!("repeats shard {index}/{count}, which {earlier} holds; name each once"),
            ));
        }
    }
    let missing: Vec<_> = (0..seen.len())
        .filter(|&index| seen[index].is_none())
        .map(|index| format!("{index}/{}", seen.len()))
        .collect();
    if missing.is_empty() {
        Ok(())
    } else {
        Err(Error::Input(format!(
            "shards are missing: {:.200}; run them, and name every one",
            missing.join(", ")
        )))
    }
}

pub fn merge_evaluations(parts: &[Part]) -> Result<Evaluation> {
    check_whole(parts)?;
    let (mut results, mut about) = (Vec::new(), Default::default());
    for part in parts {
        let Ticket { shard, settings } = &part.ticket;
        let whole = Evaluation::deserialize(&part.json).ok().filter(|own| {
            let seeds = own.results.iter().map(|result| result.seed.wrapping_sub(settings.seed));
            !own.results.is_empty() && seeds.eq(shard.of(0..settings.episodes as u64))
        });
        let own = whole.ok_or_else(|| {
            Error::input(&part.name, "does not hold its shard's episodes; run that shard again")
        })?;
        about = (own.task, own.cameras);
        results.extend(own.results);
    }
    results.sort_by_key(|result| result.seed);
    Ok(Evaluation::new(&about.0, about.1, results))
}

/// Copies the shards' episodes into a new folder.
pub fn merge_folders(parts: &[Part], out: &Path) -> Result<Totals> {
    check_whole(parts)?;
    files::create_with(out, |draft| {
        let (store, mut totals) = (Store::open(draft)?, Totals::default());
        for (part, folder) in
            parts.iter().filter_map(|part| part.folder.as_ref().map(|folder| (part, folder)))
        {
            let (before, mut saved) = (totals.episodes, Ok(()));
            read_each(folder, |recording| {
                totals.add(&recording.episode);
                if saved.is_ok() {
                    saved = store.add(&recording);
                }
            })?;
            let (found, share) = (totals.episodes - before, part.share());
            if found != share {
                let problem =
                    format!("holds {found} episodes, not its shard's {share}; run that shard again");
                return Err(Error::input(folder.display(), problem));
            }
            saved?;
        }
        Ok(totals)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_counted_from_zero_or_from_one_cover_each_episode_once() {
        for (count, episodes, from) in (1..9).flat_map(|count| [(count, 8, 0), (count, 29, 1)]) {
            let shards =
                (from..from + count).map(|index| format!("{index}/{count}").parse::<Shard>().unwrap());
            let parts: Vec<Vec<_>> = shards.clone().map(|shard| shard.of(0..episodes).collect()).collect();
            assert!(shards.zip(&parts).all(|(shard, part)| shard.share(episodes) == part.len()));
            let mut all = parts.concat();
            all.sort();
            assert!(all.into_iter().eq(0..episodes));
        }
    }
}
