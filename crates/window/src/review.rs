//! Looking through a saved episode, which is simulated again from its seed and actions.

use std::sync::Arc;

use bevy::prelude::*;
use tutelage_core::job::Job;
use tutelage_rounds::{replay::replay, video::Clip};

use crate::{
    Library, Notices, Order,
    notices::Subject,
    staging::{LiveStaging, Staging},
    work::REWIND_STEPS,
};

#[derive(Default, Resource)]
pub struct Review {
    pub is_open: bool,
    /// The episode's number.
    pub chosen: Option<u64>,
    pub(crate) shown: Option<Reviewed>,
    pub step: usize,
    pub(crate) paused: bool,
    loading: Option<Job<Reviewed>>,
}

pub(crate) struct Reviewed {
    pub clip: Clip,
    pub staging: Arc<Staging>,
    first_difference: Option<usize>,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Review>().add_systems(Update, finish_loading).add_systems(FixedUpdate, play);
}

pub(crate) fn open(world: &mut World, index: Option<usize>) {
    let (entries, live) = (&world.resource::<Library>().entries, world.resource::<LiveStaging>().0.clone());
    let entry = index.map_or(entries.last(), |index| entries.get(index));
    let loading = entry.map(|entry| entry.path.clone()).map(|path| {
        Job::spawn(move || {
            let (replay, clip) = replay(&path)?;
            let is_live_task = clip.task.definition() == live.task.definition();
            let staging = if is_live_task { live } else { Staging::new(clip.task.clone())? };
            Ok(Reviewed { clip, staging, first_difference: replay.first_difference })
        })
    });
    let chosen = entry.map(|entry| entry.number);
    world.insert_resource(Review { is_open: true, chosen, loading, ..default() });
}

impl Review {
    pub fn steps(&self) -> usize {
        self.shown.as_ref().map_or_default(|shown| shown.clip.episode.steps())
    }

    pub(crate) fn is_playing(&self) -> bool {
        self.is_open && !self.paused && self.step < self.steps()
    }

    pub(crate) fn obey(&mut self, order: &Order) {
        (self.step, self.paused) = match *order {
            Order::PlayOrPause if self.step == self.steps() => (0, false),
            Order::PlayOrPause => (self.step, !self.paused),
            Order::Step => (self.step + 1, true),
            Order::Rewind => (self.step.saturating_sub(REWIND_STEPS), self.paused),
            Order::Scrub(step) => (step, true),
            _ => return,
        };
        self.step = self.step.min(self.steps());
    }
}

fn play(mut review: ResMut<Review>) {
    if review.is_playing() {
        review.step += 1;
    }
}

fn finish_loading(mut review: ResMut<Review>, mut notices: ResMut<Notices>) {
    let Some(loaded) = Job::collect(&mut review.loading) else { return };
    review.shown = notices.check(Subject::Review, loaded);
    if let Some(step) = review.shown.as_ref().and_then(|shown| shown.first_difference) {
        let cause = "It was recorded by another build or on another kind of processor";
        notices.raise(Subject::Review, format_args!("{cause}, so the view departs from it at step {step}."));
    }
}
