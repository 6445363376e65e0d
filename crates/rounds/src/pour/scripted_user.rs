//! The scripted user, who asks for a cup and then for a pour, and gives up once the robot has stopped.

use bevy::ecs::prelude::*;
use tutelage_core::{
    episode::{Control, Episode, Outcome},
    pouring::{Act, Errand, Goal},
    state::SceneState,
    step::Command,
    task::ActiveTask,
};
use tutelage_language::speak;

use super::Conversation;

const STEPS_BETWEEN_COMMANDS: u32 = 4;
const PATIENCE_STEPS: u32 = 30;

pub(super) fn command(
    task: Res<ActiveTask>,
    state: Res<SceneState>,
    last: Res<Command>,
    mut episode: ResMut<Episode>,
    mut conversation: ResMut<Conversation>,
) {
    let Some(table) = task.pour.as_ref().filter(|_| !conversation.has_person) else { return };
    let is_idle = !conversation.is_busy && last.control != Control::Intervention;
    conversation.idle_steps = if is_idle { conversation.idle_steps + 1 } else { 0 };
    let errand = || Errand::of(episode.seed);
    let (act, target, purpose) = match episode.commands.len() {
        0 => (Act::Pick, errand().cup, "first command"),
        1 if conversation.idle_steps > STEPS_BETWEEN_COMMANDS => {
            (Act::Pour(errand().amount), errand().bowl, "second command")
        }
        _ if conversation.idle_steps > PATIENCE_STEPS => return episode.outcome = Some(Outcome::Timeout),
        _ => return,
    };
    let spoken = speak(act, target, &errand().objects, &mut episode.seed.rng(purpose));
    conversation.named = spoken.named;
    conversation.pending = Some((spoken.text, Some(Goal::new(&task.scene, &state, act, table.body(target)))));
}
