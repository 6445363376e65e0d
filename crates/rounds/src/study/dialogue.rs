//! iLearnRobot's three rounds and its ablation, with scripted users.

use std::{collections::HashMap, path::Path, sync::Arc, time::Instant};

use maud::html;
use rand::seq::SliceRandom;
use serde::Serialize;
use tutelage_core::{
    Error, Result, files,
    seed::{Seed, Stream},
    showing::{Facts, Show},
    task::Task,
};
use tutelage_dialogue::{Chat, Course, Kind, Property, Settings, store::Tuning};

use super::user::{Dialogue, Visit};
use crate::{percent, progress, report, run::EPISODES_PER_SEED, sights::Eye, statistics::wilson};

#[derive(Serialize)]
pub struct Study {
    pub rounds: Vec<Round>,
    pub wrong_memory: WrongMemory,
}

#[derive(Serialize)]
pub struct Round {
    pub name: &'static str,
    pub accuracy: f64,
    pub ci95: [f64; 2],
    /// With people, real bottles and a far larger model.
    pub paper: f64,
    /// Shares of the dialogues.
    pub from_memory: f64,
    pub right_box: f64,
    /// The median and the longest, for each kind of answer.
    pub recalled_seconds: Option<[f64; 2]>,
    pub generated_seconds: Option<[f64; 2]>,
    pub update: Option<Update>,
    pub dialogues: Vec<Dialogue>,
}

#[derive(Serialize)]
pub struct Update {
    #[serde(flatten)]
    pub tuning: Tuning,
    pub seconds: f64,
}

/// How often memory offers an event when it has none that applies.
#[derive(Serialize)]
pub struct WrongMemory {
    /// Of each kind.
    pub questions: usize,
    /// Any event of another object passes both thresholds, so it would be used had this one never been taught.
    pub look_alike: f64,
    pub untaught_property: f64,
}

struct Laboratory<'a> {
    show: &'a Show,
    eye: Eye,
    chat: Chat,
    first: Seed,
    dialogues: usize,
    /// The body that each event was really about.
    taught: HashMap<i64, usize>,
}

pub(super) fn show_of(task: &Task) -> Result<&Show> {
    task.show.as_ref().ok_or_else(|| {
        Error::input(
            &task.source.name,
            "has nothing to talk about; choose bottles, or a task file with a [show] table",
        )
    })
}

/// Leaves the memory, `study.json` and `report.html` in `out`, which must be new.
pub fn run(task: &Arc<Task>, out: &Path, seed: u32, dialogues: usize) -> Result<Study> {
    let show = show_of(task)?;
    let mut chat = Chat::open(&Settings { memory: out.into(), endpoint: None, update_every: 0 })?;
    chat.prepare(|_, _| ())?;
    let first = Stream::Evaluation.seed(u64::from(seed) * EPISODES_PER_SEED);
    let mut laboratory =
        Laboratory { show, eye: Eye::new(task)?, chat, first, dialogues, taught: HashMap::new() };
    let mut rounds =
        vec![laboratory.round("no memory", 0, 0.288, None)?, laboratory.round("retrieval", 1, 0.616, None)?];
    let wrong_memory = laboratory.wrong_memory()?;

    let (started, bar) = (Instant::now(), progress::bar("reading the events", 100));
    let course =
        Course::prepare(&laboratory.chat.memory.store, |share| bar.set_position((100.0 * share) as u64))?;
    let preparing = started.elapsed();
    drop(bar);
    // The ablation goes first and is rolled back, so that the memory is left with the full update.
    for (name, tunes_vision, paper) in [("tuned, frozen vision", false, 0.658), ("tuned", true, 0.716)] {
        let (started, bar) = (Instant::now(), progress::bar("model update", 100));
        let tuning = course.run(&laboratory.chat.memory.store, tunes_vision, |share, loss| {
            bar.set_position((100.0 * share) as u64);
            bar.set_message(format!("loss {loss:.2}"));
        })?;
        drop(bar);
        progress::note(&tuning);
        let (is_adopted, seconds) = (tuning.is_adopted, (preparing + started.elapsed()).as_secs_f64());
        rounds.insert(2, laboratory.round(name, 2, paper, Some(Update { tuning, seconds }))?);
        if is_adopted && !tunes_vision {
            laboratory.chat.memory.store.roll_back()?;
        }
    }
    let study = Study { rounds, wrong_memory };
    files::create(
        &out.join("study.json"),
        &serde_json::to_vec_pretty(&study).expect("a study is plain data"),
    )?;
    files::create(&out.join("report.html"), study.html().as_bytes())?;
    Ok(study)
}

impl<'a> Laboratory<'a> {
    /// Every object and property equally often, in a random order, each in a scene that no other stage has.
    fn visits(
        &mut self,
        stage: usize,
        mut take: impl FnMut(&mut Chat, Visit<'a>, Property) -> Result<()>,
    ) -> Result<()> {
        let first = self.first.number + stage as u64 * EPISODES_PER_SEED / 4;
        let pairs =
            self.show.objects.values().flat_map(|facts| Property::ALL.map(|property| (facts, property)));
        let mut pairs: Vec<(&Facts, _)> = pairs.cycle().take(self.dialogues).collect();
        pairs.shuffle(&mut self.first.stream.seed(first).rng("order"));
        let (mut seeds, bar) = (
            (first..).map(|number| self.first.stream.seed(number)),
            progress::bar("dialogues", self.dialogues),
        );
        bar.wrap_iter(pairs.into_iter()).try_for_each(|(facts, property)| {
            take(&mut self.chat, Visit::to(facts, self.show, &mut self.eye, &mut seeds), property)
        })
    }

    fn round(
        &mut self,
        name: &'static str,
        round: usize,
        paper: f64,
        update: Option<Update>,
    ) -> Result<Round> {
        let (show, mut dialogues, mut taught) = (self.show, Vec::new(), Vec::new());
        self.chat.recalls = round == 1;
        self.visits(round, |chat, mut visit, property| {
            let dialogue = visit.talk(chat, show, property, round, round < 2)?;
            taught.extend(dialogue.event.map(|event| (event, visit.facts.body)));
            dialogues.push(dialogue);
            Ok(())
        })?;
        self.taught.extend(taught);
        let count =
            |holds: fn(&Dialogue) -> bool| dialogues.iter().filter(|dialogue| holds(dialogue)).count();
        let share = |holds| count(holds) as f64 / dialogues.len() as f64;
        let seconds = |kind| {
            let mut all: Vec<_> = dialogues
                .iter()
                .filter(|dialogue| dialogue.kind == kind)
                .map(|dialogue| dialogue.seconds)
                .collect();
            all.sort_by(f64::total_cmp);
            all.last().map(|&longest| [all[all.len() / 2], longest])
        };
        progress::note(format_args!("{name}: {}", percent(share(|dialogue| dialogue.is_right))));
        Ok(Round {
            name,
            accuracy: share(|dialogue| dialogue.is_right),
            ci95: wilson(count(|dialogue| dialogue.is_right), dialogues.len()),
            paper,
            from_memory: share(|dialogue| dialogue.kind == Kind::Recalled),
            right_box: share(|dialogue| dialogue.has_right_box),
            recalled_seconds: seconds(Kind::Recalled),
            generated_seconds: seconds(Kind::Generated),
            update,
            dialogues,
        })
    }

    fn wrong_memory(&mut self) -> Result<WrongMemory> {
        let (taught, mut wrong) = (std::mem::take(&mut self.taught), [0, 0]);
        self.visits(3, |chat, mut visit, property| {
            let [known, untaught] = [Some(property), None].map(|property| visit.bare_question(property, 2));
            if let Some(subject) = visit.subject() {
                let matches = chat.recollect(&known, subject)?.matches;
                wrong[0] += usize::from(
                    matches.iter().any(|found| taught.get(&found.event) != Some(&visit.facts.body)),
                );
                wrong[1] += usize::from(!chat.recollect(&untaught, subject)?.matches.is_empty());
            }
            Ok(())
        })?;
        let [look_alike, untaught_property] = wrong.map(|count| count as f64 / self.dialogues as f64);
        Ok(WrongMemory { questions: self.dialogues, look_alike, untaught_property })
    }
}

impl WrongMemory {
    pub fn sentence(&self) -> String {
        let (objects, properties) = (percent(self.look_alike), percent(self.untaught_property));
        format!(
            "A wrong memory was offered for {objects} of {} questions about an object never taught, and {properties} of as many about a property never taught.",
            self.questions
        )
    }
}

impl Study {
    fn html(&self) -> String {
        let seconds = |times: Option<[f64; 2]>| {
            times.map_or_default(|[median, longest]| format!("{median:.2}, {longest:.2}"))
        };
        let body = html! {
            p.note {
                "Scripted users, with scenes and wordings of their own in each of the three rounds. The paper had people, "
                "real bottles and a far larger model, so its figures are context and no comparison."
            }
            table {
                tr { @for heading in ["Round", "Accuracy", "", "95% interval", "Paper", "From memory", "Right box", "Recall s: median, longest", "Generation s: median, longest"] { th { (heading) } } }
                @for round in &self.rounds {
                    tr {
                        td { (round.name) }
                        td { (percent(round.accuracy)) }
                        td { meter value=(round.accuracy) {} }
                        td { (report::interval(round.ci95)) }
                        @for share in [round.paper, round.from_memory, round.right_box] { td { (percent(share)) } }
                        @for times in [round.recalled_seconds, round.generated_seconds] { td { (seconds(times)) } }
                    }
                }
            }
            p { (self.wrong_memory.sentence()) }
            @for round in &self.rounds {
                h2 { (round.name) }
                @if let Some(update) = &round.update { p { (update.tuning) ". It took " (format!("{:.0}", update.seconds)) " s." } }
                @for (summary, is_right) in [("Right", true), ("Wrong", false)] {
                    @let dialogues: Vec<_> = round.dialogues.iter().filter(|dialogue| dialogue.is_right == is_right).collect();
                    details {
                        summary { (summary) ": " (dialogues.len()) }
                        table.settings { @for dialogue in dialogues { tr { td { (dialogue.object) ", " (dialogue.property) } td { (dialogue.turns.join(" → ")) } } } }
                    }
                }
            }
        };
        report::page("Dialogue study", body)
    }
}
