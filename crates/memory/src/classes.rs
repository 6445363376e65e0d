//! Sirius's four classes of step.

use tutelage_core::episode::Control;

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Class {
    Demonstration,
    Robot,
    Intervention,
    /// The robot's last steps before a takeover: the mistake, and the operator's time to react.
    PreIntervention,
}

/// Up to `window` robot steps before each takeover are pre-intervention.
pub fn classify(control: &[Control], window: usize) -> Vec<Class> {
    let mut classes = vec![Class::Robot; control.len()];
    let mut steps_left = 0;
    for (class, control) in classes.iter_mut().zip(control).rev() {
        (*class, steps_left) = match control {
            Control::Demonstration => (Class::Demonstration, 0),
            Control::Intervention => (Class::Intervention, window),
            Control::Robot if steps_left > 0 => (Class::PreIntervention, steps_left - 1),
            Control::Robot => (Class::Robot, 0),
        };
    }
    classes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn classified(control: &str, window: usize) -> String {
        let control = control.chars().map(|letter| match letter {
            'd' => Control::Demonstration,
            'i' => Control::Intervention,
            _ => Control::Robot,
        });
        classify(&control.collect::<Vec<_>>(), window)
            .iter()
            .map(|&class| ['d', 'r', 'i', 'p'][class as usize])
            .collect()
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
