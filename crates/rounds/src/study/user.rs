//! A scripted user, who asks about one object, answers the robot's questions, and confirms or corrects its answer.

use std::sync::{Arc, LazyLock};

use rand::{RngExt, seq::IndexedRandom};
use serde::{Deserialize, Serialize};
use tutelage_camera::{Look, Part};
use tutelage_core::{
    Result,
    seed::{Rng, Seed},
    showing::{Facts, Show},
    start::Start,
};
use tutelage_dialogue::{COLOURS, Chat, Kind, Property, Sight, Subject};

use crate::sights::Eye;

/// The shares of dialogues that open with no property, and with no word of which subject is meant.
const VAGUE_SHARE: f64 = 0.25;
const UNDESCRIBED_SHARE: f64 = 0.5;
const MAX_CLARIFICATIONS: usize = 3;

static WORDINGS: LazyLock<Wordings> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../../assets/dialogue/study-wordings.toml"))
        .expect("the built-in file is well formed")
});

/// For each round in turn.
type ByRound = [Vec<String>; 3];

#[derive(Deserialize)]
struct Wordings {
    vague: ByRound,
    confirm: Vec<String>,
    untaught: Vec<String>,
    name: AboutProperty,
    colour: AboutProperty,
    r#use: AboutProperty,
}

#[derive(Deserialize)]
struct AboutProperty {
    ask: ByRound,
    choose: ByRound,
    correct: ByRound,
}

/// One scene, and the object in it that the user has in mind.
pub(super) struct Visit<'a> {
    pub sight: Arc<Sight>,
    pub facts: &'a Facts,
    /// The middle of the object's own pixels.
    middle: [f32; 2],
    /// As the user would pick it out.
    description: String,
    is_alone: bool,
    rng: Rng,
}

#[derive(Serialize)]
pub struct Dialogue {
    pub object: String,
    pub property: String,
    /// The user's turns and the robot's, by turns.
    pub turns: Vec<String>,
    pub is_right: bool,
    pub has_right_box: bool,
    pub clarifications: usize,
    pub kind: Kind,
    /// Of the turn that gave the answer.
    pub seconds: f64,
    #[serde(skip)]
    pub event: Option<i64>,
}

fn truth(facts: &Facts, property: Property) -> &str {
    [&facts.name, &facts.colour, &facts.purpose][property as usize]
}

/// It must have the truth in it, and no other candidate.
fn is_right(answer: &str, show: &Show, facts: &Facts, property: Property) -> bool {
    let spaced = |text: &str| {
        format!(" {} ", text.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), " "))
    };
    let (answer, wanted) = (spaced(answer), truth(facts, property));
    let others = show.objects.values().map(|facts| truth(facts, property));
    let others = others.chain(COLOURS.into_iter().chain(["gray"]).filter(|_| property == Property::Colour));
    answer.contains(&spaced(wanted))
        && others.filter(|&other| other != wanted).all(|other| !answer.contains(&spaced(other)))
}

impl<'a> Visit<'a> {
    /// The first scene from `seeds` that has the object of `facts` in it.
    pub fn to(facts: &'a Facts, show: &Show, eye: &mut Eye, seeds: &mut impl Iterator<Item = Seed>) -> Self {
        let task = eye.task.clone();
        let scenes = seeds.map(|seed| (seed, Start::draw(&task, seed).posed(&task)));
        let (seed, state) = scenes
            .into_iter()
            .find(|(_, state)| show.present(state).any(|own| own.body == facts.body))
            .expect("seeds never end");
        let (look, mut rng) = (Look::of_episode(&task, seed), seed.rng("user"));
        let picture = eye.picture(&state, &look);
        let middle = |facts: &Facts| {
            let pixels =
                (0..picture.parts.len()).filter(|&pixel| picture.parts[pixel] == Part::body(facts.body));
            let places: Vec<_> =
                pixels.map(|pixel| [pixel % picture.side_px, pixel / picture.side_px]).collect();
            [0, 1].map(|axis| {
                places.iter().map(|place| place[axis]).sum::<usize>() as f32
                    / (places.len() * picture.side_px) as f32
            })
        };
        let (own, others): (_, Vec<_>) =
            (middle(facts), show.present(&state).filter(|other| other.body != facts.body).collect());
        let to_the_left = others.iter().filter(|other| middle(other)[0] < own[0]).count();
        let description = match to_the_left {
            _ if others.iter().all(|other| other.colour != facts.colour) && rng.random() => {
                format!("the {} one", facts.colour)
            }
            0 => "the one on the left".into(),
            count if count == others.len() => "the bottle on the right".into(),
            _ => "the middle one".into(),
        };
        Self {
            sight: eye.sight(&state, &look, None),
            facts,
            middle: own,
            description,
            is_alone: others.is_empty(),
            rng,
        }
    }

    /// What the robot found where the object is.
    pub fn subject(&self) -> Option<&Subject> {
        self.sight.subject_at(self.middle).map(|index| &self.sight.subjects[index])
    }

    fn any(&mut self, wordings: &[String]) -> String {
        wordings.choose(&mut self.rng).expect("there are wordings").clone()
    }

    /// About a property that is taught, or else about one that never is.
    pub fn bare_question(&mut self, property: Option<Property>, round: usize) -> String {
        self.any(property.map_or(&WORDINGS.untaught, |property| &about(property).ask[round]))
            .replace("{it}", "this")
    }

    pub fn talk(
        &mut self,
        chat: &mut Chat,
        show: &Show,
        property: Property,
        round: usize,
        teaches: bool,
    ) -> Result<Dialogue> {
        chat.start_afresh();
        let (about, sight, mut turns) = (about(property), self.sight.clone(), Vec::new());
        let mut say = |text: String| {
            let started = std::time::Instant::now();
            let reply = chat.say(&text, &sight, None)?;
            turns.extend([text, reply.text.clone()]);
            Result::<_>::Ok((reply, started.elapsed().as_secs_f64()))
        };
        let opening = if self.rng.random_bool(VAGUE_SHARE) { &WORDINGS.vague } else { &about.ask };
        // Nobody asks the colour of "the blue one".
        let gives_it_away = property == Property::Colour && self.description.contains(&self.facts.colour);
        let is_undescribed = self.is_alone || gives_it_away || self.rng.random_bool(UNDESCRIBED_SHARE);
        let opening = self
            .any(&opening[round])
            .replace("{it}", if is_undescribed { "this" } else { &self.description });
        let ((mut reply, mut seconds), mut clarifications) = (say(opening)?, 0);
        while reply.kind == Kind::Asked && clarifications < MAX_CLARIFICATIONS {
            let answer = if reply.bounds.is_none() {
                self.description.clone()
            } else {
                self.any(&about.choose[round])
            };
            ((reply, seconds), clarifications) = (say(answer)?, clarifications + 1);
        }
        let has_answered = matches!(reply.kind, Kind::Recalled | Kind::Generated);
        let is_right = has_answered && is_right(&reply.text, show, self.facts, property);
        let mut event = None;
        if teaches && has_answered {
            let verdict = self.any(if is_right { &WORDINGS.confirm } else { &about.correct[round] });
            event = say(verdict.replace("{answer}", truth(self.facts, property)))?.0.event;
        }
        Ok(Dialogue {
            object: self.facts.name.clone(),
            property: format!("{property:?}").to_lowercase(),
            turns,
            is_right,
            has_right_box: reply.bounds.is_some()
                && reply.bounds == self.subject().map(|subject| subject.bounds),
            clarifications,
            kind: reply.kind,
            seconds,
            event,
        })
    }
}

fn about(property: Property) -> &'static AboutProperty {
    [&WORDINGS.name, &WORDINGS.colour, &WORDINGS.r#use][property as usize]
}

#[cfg(test)]
mod tests {
    use tutelage_core::task::Task;

    use super::*;

    #[test]
    fn an_answer_that_names_several_candidates_is_wrong() {
        let show = Task::open("bottles").unwrap().show.unwrap();
        let judge = |answer, property| is_right(answer, &show, &show.objects["velmora"], property);
        assert!(judge("It is VELMORA.", Property::Name) && judge("Brown.", Property::Colour));
        assert!(!judge("Velmora or Tarsil", Property::Name) && !judge("Velmoras", Property::Name));
        assert!(
            !judge("Brown and white.", Property::Colour) && !judge("For headaches, fever", Property::Use)
        );
    }
}
