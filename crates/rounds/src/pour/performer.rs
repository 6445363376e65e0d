//! Whoever carries out a command: the policy, the scripted expert, or nobody but the person.

use std::sync::Arc;

use bevy::{ecs::prelude::*, math::Vec2};
use tutelage_core::{
    episode::{Control, Episode},
    observation::{Layout, Observation},
    pouring::{Act, Given, Goal, Intent},
    state::SceneState,
    step::{Command, RobotProposal},
    task::{ActiveTask, Task},
};
use tutelage_language::{ENCODER, Question};
use tutelage_learn::pour::{Movement, PourPolicy, Proprioception};
use tutelage_operator::Pourer;

use super::{
    Conversation, Hardships, Reply,
    conversation::{acceptance, wording},
    pictures,
};
use crate::{driver::Driver, sights::Eye};

const PATH_POINTS: usize = 40;

#[derive(Default, Resource)]
pub(super) enum Performer {
    /// Since the last reset. A rewound episode may have a command under way.
    #[default]
    Unasked,
    Idle,
    /// Done when the goal is met.
    Person,
    Expert(Pourer),
    Policy(Box<Movement>, Layout),
}

pub(super) fn resume(
    driver: Option<Res<Driver>>,
    episode: Res<Episode>,
    mut performer: ResMut<Performer>,
    mut conversation: ResMut<Conversation>,
) {
    if matches!(*performer, Performer::Unasked) && !episode.commands.is_empty() {
        *performer =
            driver.as_deref().and_then(Driver::language_policy).map_or(Performer::Person, |policy| {
                let movement = Movement::resume(policy, &episode);
                movement.map_or(Performer::Idle, |movement| {
                    Performer::Policy(Box::new(movement), policy.description.layout.clone())
                })
            });
        conversation.is_busy = true;
    }
}

pub(super) fn hear(
    (task, state, observation): (Res<ActiveTask>, Res<SceneState>, Res<Observation>),
    (driver, hardships): (Option<Res<Driver>>, Res<Hardships>),
    mut overhead: Local<Option<Eye>>,
    mut episode: ResMut<Episode>,
    mut performer: ResMut<Performer>,
    mut conversation: ResMut<Conversation>,
) {
    // A command waits until the arm is drawn back from the last one, and out of the camera's way.
    let is_free = !conversation.is_busy || matches!(*performer, Performer::Person);
    let Some((text, meant)) = conversation.pending.take_if(|_| is_free) else { return };
    let earlier = episode
        .commands
        .last()
        .map(|given| given.goal.as_ref().is_some_and(|goal| goal.is_met(&task.scene, &state)));
    conversation.done.extend(earlier);

    let (reply, intent);
    (reply, intent, *performer) = match (driver.as_deref().and_then(Driver::language_policy), &meant) {
        (Some(policy), _) => {
            let overhead = pictures::overhead(&mut overhead, &task.0);
            let look = pictures::look(&task, episode.seed, hardships.coloured_light);
            listen(policy, &text, &overhead.picture(&state, &look).colour, &observation)
        }
        (None, Some(goal)) => {
            let expert = matches!(driver.as_deref(), Some(Driver::Expert));
            let plan = || {
                Pourer::plan(&task, &state, goal, &mut episode.seed.rng(&text))
                    .map_or(Performer::Idle, Performer::Expert)
            };
            (
                Reply::default(),
                Some(goal.intent(&task.scene, &state)),
                if expert { plan() } else { Performer::Person },
            )
        }
        (None, None) => (
            question("Only a trained policy follows typed commands. Pick one, and deploy it.".into()),
            None,
            Performer::Idle,
        ),
    };
    let understood = intent.and_then(|intent| goal_of(&task, &state, &intent));
    conversation.right_targets +=
        usize::from(meant.as_ref().zip(understood.as_ref()).is_some_and(|(a, b)| a.target == b.target));
    let goal = meant.or(understood);
    let step = episode.steps();
    episode.commands.push(Given { step, text, goal, intent });
    conversation.reply = Some(reply);
}

fn question(text: String) -> Reply {
    Reply { text, is_question: true, ..Reply::default() }
}

/// The policy's part, which has only these to go on.
fn listen(
    policy: &Arc<PourPolicy>,
    text: &str,
    pixels: &[[u8; 3]],
    observation: &Observation,
) -> (Reply, Option<Intent>, Performer) {
    let layout = &policy.description.layout;
    let felt = Proprioception::of(&observation.0, layout);
    let heard =
        policy.hear(ENCODER.get().expect("a driver is ready once the encoder is loaded"), text, pixels);
    let objects = |among: &mut dyn Iterator<Item = usize>| {
        among.map(|index| heard.candidates[index].appearance.likeliest()).collect()
    };
    let any = || objects(&mut (0..heard.candidates.len()));
    let answer = match (heard.act, heard.answer) {
        (Some(Act::Pick), _) if felt.is_holding() => {
            Err(("I am holding a cup already. Tell me how much to pour, and where.".into(), None))
        }
        (Some(Act::Pour(_)), _) if !felt.is_holding() => Err((
            "I have nothing to pour. Which cup should I pick up first?".into(),
            Some((Act::Pick, any())),
        )),
        (act, Err(question)) => {
            let among = if let Question::Ambiguous(among) = &question {
                objects(&mut among.iter().copied())
            } else {
                any()
            };
            Err((wording(&question, &heard.candidates), act.map(|act| (act, among))))
        }
        (_, Ok(answer)) => Ok(answer),
    };
    let seen: Vec<_> = heard.candidates.into_iter().zip(heard.attention).collect();
    match answer {
        Err((text, open_order)) => (Reply { seen, open_order, ..question(text) }, None, Performer::Idle),
        Ok((target, intent)) => (
            Reply {
                text: acceptance(intent.act, seen[target].0.appearance.likeliest()),
                is_question: false,
                seen,
                target: Some(target),
                open_order: None,
            },
            Some(intent),
            Performer::Policy(Box::new(Movement::begin(policy, &intent, felt)), layout.clone()),
        ),
    }
}

/// The policy's reply, and its movement unless it asks.
pub(crate) fn obey(
    policy: &Arc<PourPolicy>,
    text: &str,
    pixels: &[[u8; 3]],
    observation: &Observation,
) -> (String, Option<Box<Movement>>) {
    let (reply, _, performer) = listen(policy, text, pixels, observation);
    (reply.text, if let Performer::Policy(movement, _) = performer { Some(movement) } else { None })
}

/// The object that the robot is making for: the nearest to the place that it has in mind.
fn goal_of(task: &Task, state: &SceneState, intent: &Intent) -> Option<Goal> {
    let aim = (task.scene.robot.world_from_base * intent.place().extend(0.0)).truncate();
    let distance_m = |body: &usize| Vec2::distance(aim, state.bodies[*body].pose.translation.truncate());
    let bodies = task.pour.as_ref()?.present(state).map(|(_, body)| body);
    Some(Goal::new(
        &task.scene,
        state,
        intent.act,
        bodies.min_by(|a, b| distance_m(a).total_cmp(&distance_m(b)))?,
    ))
}

pub(super) fn propose(
    (task, state, observation, episode): (Res<ActiveTask>, Res<SceneState>, Res<Observation>, Res<Episode>),
    (driver, last): (Option<Res<Driver>>, Res<Command>),
    mut performer: ResMut<Performer>,
    mut conversation: ResMut<Conversation>,
    mut proposal: ResMut<RobotProposal>,
) {
    let was_overruled = last.control == Control::Intervention && episode.steps() > 0;
    conversation.path.clear();
    let action = match &mut *performer {
        Performer::Unasked | Performer::Idle | Performer::Person => None,
        Performer::Expert(pourer) => pourer.act(&state, was_overruled),
        Performer::Policy(movement, layout) => {
            conversation.path.extend(
                movement.path(PATH_POINTS).map(|joints| task.scene.robot.tool_pose(&joints).translation),
            );
            movement.act(Proprioception::of(&observation.0, layout), was_overruled)
        }
    };
    let goal = episode.commands.last().and_then(|given| given.goal.as_ref());
    // A pour ends when the judge sees the arm at rest, however long it takes to draw back.
    let is_unmet = || goal.is_some_and(|goal| goal.act != Act::Pick || !goal.is_met(&task.scene, &state));
    conversation.is_busy = action.is_some() || matches!(*performer, Performer::Person) && is_unmet();
    if !conversation.is_busy {
        *performer = Performer::Idle;
    }
    if driver.is_some() {
        proposal.0 = action.or(proposal.0).or(Some(task.action_space.hold()));
    }
}
