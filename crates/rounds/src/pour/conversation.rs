//! The commands of an episode, and the robot's replies.

use bevy::{ecs::prelude::*, math::Vec3};
use tutelage_core::pouring::{Act, Amount, Features, Goal, Object};
use tutelage_dialogue::listed;
use tutelage_language::Question;
use tutelage_learn::pour::Candidate;

#[derive(Default, Resource)]
pub struct Conversation {
    /// To be heard at the next control step, with what a scripted user means by it.
    pub(super) pending: Option<(String, Option<Goal>)>,
    /// Once a person has spoken, the scripted user keeps quiet.
    pub has_person: bool,
    /// Whether a command is being carried out.
    pub is_busy: bool,
    /// To the latest command.
    pub reply: Option<Reply>,
    /// Where the tool is to go from here on.
    pub path: Vec<Vec3>,
    /// Whether each command but the latest was done, when the next one came.
    pub(super) done: Vec<bool>,
    /// How often the robot made for the object that the scripted user meant.
    pub(super) right_targets: usize,
    /// The features that the scripted user named in its latest command.
    pub(super) named: Features,
    pub(super) idle_steps: u32,
    /// The furthest that each push moved the tool.
    pub(super) pushes_m: Vec<f32>,
}

#[derive(Clone, Default)]
pub struct Reply {
    pub text: String,
    /// Whether the robot asks, and stays still.
    pub is_question: bool,
    /// What it saw, each with its share of the attention.
    pub seen: Vec<(Candidate, f32)>,
    /// Among those.
    pub target: Option<usize>,
    /// What an answer to its question would have it do, and to which of these.
    pub open_order: Option<(Act, Vec<Object>)>,
}

impl Conversation {
    pub fn say(&mut self, text: &str) {
        (self.pending, self.has_person) = (Some((text.into(), None)), true);
    }

    /// Whether the reply is to the last thing that was said.
    pub fn has_heard(&self) -> bool {
        self.pending.is_none()
    }

    /// Whether the robot has nothing to do until a person speaks.
    pub fn awaits_person(&self) -> bool {
        self.has_person && self.pending.is_none() && !self.is_busy
    }
}

pub(super) fn acceptance(act: Act, target: Object) -> String {
    match act {
        Act::Pick => format!("Picking up the {target}."),
        Act::Pour(Amount::Little) => format!("Pouring a little into the {target}."),
        Act::Pour(Amount::Half) => format!("Pouring half into the {target}."),
        Act::Pour(Amount::All) => format!("Pouring it all into the {target}."),
    }
}

pub(super) fn wording(question: &Question, seen: &[Candidate]) -> String {
    let name = |candidate: &Candidate| format!("the {}", candidate.appearance.likeliest());
    match question {
        Question::Absent => format!("I see no such thing. Which do you mean? I see {}.", listed(seen.iter().map(name).collect(), "and")),
        Question::Ambiguous(among) => format!("Which do you mean: {}?", listed(among.iter().map(|&index| name(&seen[index])).collect(), "or")),
        Question::NoOrder => "What should I do? I can pick up a cup, or pour a little, half or all of it into a bowl, one order at a time.".into(),
    }
}
