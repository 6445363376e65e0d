//! The instant on the screen: of the work or of a review, and between two control steps.

use std::sync::Arc;

use bevy::prelude::*;
use tutelage_core::{
    Pose,
    episode::Episode,
    seed::Seed,
    state::{BodyState, SceneState},
};
use tutelage_operator::person::Person;
use tutelage_rounds::pour::Conversation;

use crate::{
    Review, Work,
    staging::{LiveStaging, Staging},
};

#[derive(Resource)]
pub(crate) struct Shown {
    pub staging: Arc<Staging>,
    pub seed: Seed,
    pub step: usize,
    pub state: SceneState,
}

pub(super) fn update(
    mut commands: Commands,
    (work, episode, live): (Res<Work>, Res<Episode>, Res<LiveStaging>),
    (review, conversation, person): (Res<Review>, Res<Conversation>, Res<Person>),
    time: Res<Time<Fixed>>,
) {
    let (staging, seed, states, is_moving) = match review.shown.as_ref().filter(|_| review.is_open) {
        Some(shown) => {
            (&shown.staging, shown.clip.episode.seed, &shown.clip.states[..=review.step], review.is_playing())
        }
        None => (
            &live.0,
            episode.seed,
            &work.states[..],
            work.is_moving() && !review.is_open && (!conversation.awaits_person() || person.has_taken_over()),
        ),
    };
    let state = match states {
        [.., before, after] if is_moving => between(before, after, time.overstep_fraction()),
        _ => states[states.len() - 1].clone(),
    };
    commands.insert_resource(Shown { staging: staging.clone(), seed, step: states.len() - 1, state });
}

fn between(before: &SceneState, after: &SceneState, share: f32) -> SceneState {
    let pose = |a: Pose, b: Pose| {
        Pose::from_parts(a.translation.lerp(b.translation, share), a.rotation.slerp(b.rotation, share))
    };
    let bodies =
        before.bodies.iter().zip(&after.bodies).map(|(a, b)| BodyState { pose: pose(a.pose, b.pose), ..*b });
    SceneState {
        tool: pose(before.tool, after.tool),
        joints_rad: before.joints_rad.iter().zip(&after.joints_rad).map(|(a, &b)| a.lerp(b, share)).collect(),
        fingers_m: [0, 1].map(|i| before.fingers_m[i].lerp(after.fingers_m[i], share)),
        bodies: bodies.collect(),
        ..after.clone()
    }
}
