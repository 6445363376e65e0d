//! What of a recording is worth imitating. The recording itself stays whole.

use std::borrow::Cow;

use tutelage_core::episode::{Control, Episode, Outcome};

use crate::Recording;

/// Standing still for this long after a gripper command is waiting for the fingers, not a pause.
const GRIPPER_STEPS: usize = 10;
/// On either side of a step.
const SMOOTHING_STEPS: usize = 2;

impl Recording {
    /// The steps to train on, if any.
    ///
    /// A person stops to think, and a policy that imitates that stalls. A person also looks away, so
    /// that nobody took over is no sign that a failed episode went well. On a real robot they may have stopped it instead.
    pub fn lesson(&self) -> Option<Cow<'_, Episode>> {
        let episode = &self.episode;
        if !self.header.by_person && self.header.robot.is_none() {
            return match self.scripted_steps() {
                0 => None,
                steps if steps == episode.steps() => Some(Cow::Borrowed(episode)),
                steps => Some(Cow::Owned(episode.only(0..steps))),
            };
        }
        let is_unwatched_failure =
            !episode.succeeded() && episode.steps_under(Control::Robot) == episode.steps();
        let steps = (0..episode.steps()).filter(|&step| !is_pause(episode, step));
        let lesson = || {
            if self.header.by_person {
                Cow::Owned(smoothed(episode.only(steps)))
            } else {
                Cow::Borrowed(episode)
            }
        };
        (!is_unwatched_failure).then(lesson)
    }

    /// How many of its first steps count. When the scripted operator runs out of time, all since
    /// control was last handed back has led nowhere, and such long struggles would swamp the corrections.
    pub(crate) fn scripted_steps(&self) -> usize {
        let Episode { control, outcome, .. } = &self.episode;
        let is_scripted = !self.header.by_person && self.header.robot.is_none();
        if !is_scripted || *outcome != Some(Outcome::Timeout) || control.contains(&Control::Demonstration) {
            return control.len();
        }
        control
            .array_windows()
            .rposition(|&pair| pair == [Control::Intervention, Control::Robot])
            .map_or_default(|last| last + 1)
    }
}

/// A key is either up or down, so a small correction is a few taps among many zeros. Training
/// seeks the median, which would be zero; the mean of the steps around is what the person meant.
fn smoothed(episode: Episode) -> Episode {
    let motion = |step: usize, axis: usize| {
        let is_alike = |other: &usize| {
            episode.control[*other] != Control::Robot && episode.closes(*other) == episode.closes(step)
        };
        let earlier = (0..step).rev().take(SMOOTHING_STEPS).take_while(is_alike);
        let around = (step..episode.steps()).take(SMOOTHING_STEPS + 1).take_while(is_alike).chain(earlier);
        around.clone().map(|other| episode.action(other)[axis]).sum::<f32>() / around.count() as f32
    };
    let mut actions = Vec::new();
    for step in 0..episode.steps() {
        let action = episode.action(step);
        let is_kept = |axis| episode.control[step] == Control::Robot || axis + 1 == action.len();
        actions.extend(
            (0..action.len()).map(|axis| if is_kept(axis) { action[axis] } else { motion(step, axis) }),
        );
    }
    Episode { actions, ..episode }
}

fn is_pause(episode: &Episode, step: usize) -> bool {
    episode.control[step] != Control::Robot
        && episode.action(step).iter().rev().skip(1).all(|&value| value == 0.0)
        && (step.saturating_sub(GRIPPER_STEPS)..step)
            .all(|earlier| episode.closes(earlier) == episode.closes(step))
}

#[cfg(test)]
mod tests {
    use tutelage_core::{episode::Outcome, task::Task};

    use super::*;
    use crate::Header;

    /// A step for each letter: the robot's, a person's motion, or a person's stillness, open or closed.
    fn taught(letters: &str, outcome: Outcome, by_person: bool) -> Option<String> {
        let mut episode = Episode { outcome: Some(outcome), ..Episode::default() };
        for letter in letters.bytes() {
            episode.observations.push(letter.into());
            episode.actions.extend([f32::from(letter == b'm'), if letter == b'c' { 1.0 } else { -1.0 }]);
            episode.control.push(if letter == b'r' { Control::Robot } else { Control::Intervention });
        }
        let header = Header { by_person, ..Header::new(&Task::open("stack").unwrap(), "test", 0) };
        let recording = Recording { header, episode };
        recording
            .lesson()
            .map(|lesson| lesson.observations.iter().map(|&letter| letter as u8 as char).collect())
    }

    #[test]
    fn a_persons_pauses_are_left_out_but_not_their_wait_for_the_gripper() {
        let letters = format!("rrmoooomm{}", "c".repeat(30));
        assert_eq!(taught(&letters, Outcome::Success, true).unwrap(), "rrmmmcccccccccc");
        assert_eq!(taught(&letters, Outcome::Success, false).unwrap(), letters);
    }

    #[test]
    fn taps_become_a_steady_motion_and_the_robots_steps_stay_as_they_were() {
        let actions = [9.0, 0.0, 1.0, 0.0, 1.0, 1.0].map(|motion| [motion, -1.0]).concat();
        let control = [vec![Control::Robot], vec![Control::Intervention; 5]].concat();
        let expected = [9.0, 1.0 / 3.0, 0.5, 0.6, 0.75, 2.0 / 3.0].map(|motion| [motion, -1.0]).concat();
        assert_eq!(smoothed(Episode { actions, control, ..Episode::default() }).actions, expected);
    }

    #[test]
    fn a_scripted_time_out_teaches_only_up_to_the_last_hand_back() {
        assert_eq!(taught("rmrmmrrmmm", Outcome::Timeout, false).unwrap(), "rmrmm");
        assert_eq!(taught("rrmmm", Outcome::Timeout, false), None);
        assert_eq!(taught("rrmmm", Outcome::Success, false).unwrap(), "rrmmm");
    }

    #[test]
    fn a_failure_that_nobody_corrected_teaches_nothing() {
        assert_eq!(taught("rrrr", Outcome::Timeout, true), None);
        assert_eq!(taught("rrrr", Outcome::Success, true).unwrap(), "rrrr");
        assert_eq!(taught("rrmr", Outcome::Timeout, true).unwrap(), "rrmr");
    }
}
