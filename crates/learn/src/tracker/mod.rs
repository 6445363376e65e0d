//! The compact model's eyes: it follows each part's pose through the cameras' pictures.
//!
//! It holds a guess of the pose, and cuts from each picture the square that the part would fill if the
//! guess were right. A small network looks at the squares and corrects the guess. Near the truth the
//! squares always look much alike, so few episodes teach it to within a millimetre or two.

mod glimpse;
mod refiner;
mod teaching;

use std::f32::consts::FRAC_PI_2;

use bevy::math::{Quat, Vec3};
pub use glimpse::Target;
use glimpse::Viewpoint;
use rayon::prelude::*;
use refiner::Guess;
pub use refiner::Refiner;
use tutelage_camera::Picture;
use tutelage_core::Pose;

use crate::{Description, darkroom::Darkroom};

const REFINEMENTS: usize = 2;
/// A search keeps so many of its best guesses for each further refinement.
const SHORTLISTS: [usize; 4] = [24, 8, 4, 1];
/// A guess that the network takes to be this far out has lost its part.
const LOST_MISFIT: f32 = 0.25;
/// A search costs as much as a few hundred steps of following, so a hidden part is not sought at every step.
const STEPS_BETWEEN_SEARCHES: usize = 15;

/// The guesses of one episode.
#[derive(Default)]
pub struct Tracker {
    tracks: Vec<Track>,
}

#[derive(Clone, Copy, Default)]
struct Track {
    guess: Option<Guess>,
    steps_until_search: usize,
}

impl Tracker {
    /// Fills in the parts' poses, in an observation that holds only the robot's own state.
    pub fn believe(
        &mut self,
        refiners: &[Refiner],
        policy: &Description,
        pictures: &[Picture],
        observation: &mut [f32],
    ) {
        self.tracks.resize(refiners.len(), Track::default());
        let viewpoint = Viewpoint::new(policy, pictures, observation);
        for ((track, refiner), target) in self.tracks.iter_mut().zip(refiners).zip(&policy.targets) {
            let refine = |poses: &[Pose]| refiner.refine(target, &viewpoint, poses);
            let mut guess =
                track.guess.map(|guess| (0..REFINEMENTS).fold(guess, |guess, _| refine(&[guess.pose])[0]));
            track.steps_until_search = track.steps_until_search.saturating_sub(1);
            if guess.is_none_or(|guess| guess.misfit > LOST_MISFIT) && track.steps_until_search == 0 {
                let found = search(target, refine);
                guess = guess.filter(|guess| found.misfit > guess.misfit.min(LOST_MISFIT)).or(Some(found));
                track.steps_until_search = STEPS_BETWEEN_SEARCHES;
            }
            track.guess = guess;
            target.write(guess.expect("the first step searches").pose, observation);
        }
    }
}

/// Starts from where the part was in training, turned four ways.
fn search(target: &Target, refine: impl Fn(&[Pose]) -> Vec<Guess>) -> Guess {
    let turned = |pose: Pose| {
        (0..4u8).map(move |quarter| {
            Pose::from_parts(
                pose.translation,
                Quat::from_axis_angle(Vec3::Z, f32::from(quarter) * FRAC_PI_2) * pose.rotation,
            )
        })
    };
    let guesses = refine(&target.haunts().flat_map(turned).collect::<Vec<_>>());
    SHORTLISTS.into_iter().fold(guesses, |mut guesses, count| {
        guesses.sort_by(|a, b| a.misfit.total_cmp(&b.misfit));
        refine(&guesses.iter().take(count).map(|guess| guess.pose).collect::<Vec<_>>())
    })[0]
}

/// Each episode's observations, with the parts where the tracker finds them in its pictures.
pub fn believe_all(refiners: &[Refiner], policy: &Description, darkroom: &Darkroom) -> Vec<Vec<f32>> {
    let episodes = darkroom.episodes.par_iter().map(|episode| {
        let (mut bench, mut tracker, mut believed) =
            (darkroom.bench(), Tracker::default(), episode.observations.clone());
        for (step, observation) in believed.chunks_mut(policy.layout.size()).enumerate() {
            observation[policy.layout.range("object")].fill(0.0);
            tracker.believe(refiners, policy, bench.draw(episode, step), observation);
        }
        believed
    });
    episodes.collect()
}
