//! Sirius's four classes of step.

use tutelage_core::episode::{Control, Episode};

/// An operator may take this long to notice a bad grasp and react.
const NOTICING_STEPS: usize = 40;
const CLOSING_STEPS: usize = 10;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Class {
    Demonstration,
    Robot,
    Intervention,
    /// The robot's last steps before a takeover: the mistake, and the operator's time to react.
    PreIntervention,
}

/// Up to `window` robot steps before each takeover are pre-intervention.
///
/// Blame stops at a grasp that held for longer than an operator takes to notice a bad one. Otherwise a
/// memory of corrected episodes would hold nothing on how to pick the part up.
pub fn classify(episode: &Episode, window: usize) -> Vec<Class> {
    let mut classes = Vec::with_capacity(episode.steps());
    for run in episode.control.chunk_by(|a, b| a == b) {
        let (start, end) = (classes.len(), classes.len() + run.len());
        let class = match run[0] {
            Control::Demonstration => Class::Demonstration,
            Control::Robot => Class::Robot,
            Control::Intervention => Class::Intervention,
        };
        classes.resize(end, class);
        if run[0] == Control::Robot && episode.control.get(end) == Some(&Control::Intervention) {
            let earliest = end.saturating_sub(window).max(start);
            let held = |&step: &usize| {
                !episode.closes(step - 1) && (step..step + NOTICING_STEPS).all(|step| episode.closes(step))
            };
            let grasp = (earliest + 1..end.saturating_sub(NOTICING_STEPS)).rfind(held);
            classes[grasp.map_or(earliest, |step| step + CLOSING_STEPS)..].fill(Class::PreIntervention);
        }
    }
    classes
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A step for each letter. In `R` the robot has its fingers closed.
    fn classified(letters: &str, window: usize) -> String {
        let control = letters.chars().map(|letter| match letter {
            'd' => Control::Demonstration,
            'i' => Control::Intervention,
            _ => Control::Robot,
        });
        let actions = letters.chars().map(|letter| if letter == 'R' { 1.0 } else { -1.0 }).collect();
        let episode = Episode { control: control.collect(), actions, ..Episode::default() };
        classify(&episode, window).iter().map(|&class| ['d', 'r', 'i', 'p'][class as usize]).collect()
    }

    #[test]
    fn blame_stops_at_a_grasp_that_held() {
        let blamed = |held| classified(&format!("rrrrr{}i", "R".repeat(held)), 200).matches('p').count();
        assert_eq!(blamed(60), 60 - CLOSING_STEPS);
        assert_eq!(blamed(30), 35);
    }

    #[test]
    fn the_window_precedes_each_takeover() {
        assert_eq!(classified("rrrrriirrrrirr", 3), "rrpppiirpppirr");
    }

    #[test]
    fn the_window_stops_at_an_earlier_takeover_and_at_the_start() {
        assert_eq!(classified("riirri", 15), "piippi");
    }

    #[test]
    fn without_a_window_or_a_takeover_nothing_is_pre_intervention() {
        assert_eq!(classified("rrii", 0), "rrii");
        assert_eq!(classified("dddd", 15), "dddd");
    }
}
