//! The robot's own sense that it needs help. It knows only what the policy knows.
//!
//! Episodes in which the policy succeeded alone show what is familiar, and how near the end each
//! situation was. Further ones, held out from those, set how much trouble a good episode may show.

use std::sync::Arc;

use tutelage_core::{observation::Layout, step::Alarm};

/// The share of good episodes in which each sign of trouble is allowed to raise a call.
const FALSE_CALLS: [(Alarm, f32); 3] =
    [(Alarm::Unfamiliar, 0.03), (Alarm::Disagreement, 0.01), (Alarm::NoProgress, 0.07)];
const MAX_FAMILIAR: usize = 4096;
const NEIGHBOURS: usize = 8;
/// Each step counts this much in the running means, which keeps one odd step from raising a call.
const SMOOTHING: f32 = 0.15;
/// Coming this many steps nearer to the end is progress.
const GAIN_STEPS: f32 = 4.0;

/// What a policy makes of one step.
#[derive(Clone, Default)]
pub struct Impression {
    /// Scaled so that a difference of 1 is a large one.
    pub situation: Vec<f32>,
    /// How far it disagrees with itself: with its last plan, or between its modes.
    pub doubt: f32,
}

impl Impression {
    /// For a policy that knows of no poses but its own.
    pub(crate) fn set_from_robot(&mut self, layout: &Layout, observation: &[f32]) {
        let scaled = |key, scale: f32| observation[layout.range(key)].iter().map(move |value| value / scale);
        self.situation = scaled("robot0_eef_pos", 0.05)
            .chain(scaled("robot0_eef_quat", 0.5))
            .chain(scaled("robot0_gripper_qpos", 0.015))
            .collect();
    }
}

pub struct Monitor {
    /// For each value of a situation, its size in every familiar one.
    familiar: Vec<Vec<f32>>,
    /// How many steps each familiar situation was from its episode's success.
    steps_to_go: Vec<f32>,
    /// In the order of [`FALSE_CALLS`].
    limits: [f32; 3],
}

/// A monitor at work on one stretch of the robot's own control.
pub struct Watch {
    monitor: Arc<Monitor>,
    signs: Signs,
}

#[derive(Default)]
struct Signs {
    strangeness: f32,
    doubt: f32,
    steps_to_go: Option<f32>,
    fewest_to_go: Option<f32>,
    idle_steps: f32,
}

impl Signs {
    fn take_in(&mut self, monitor: &Monitor, impression: &Impression) -> [f32; 3] {
        let (distance, steps_to_go) = monitor.recognise(&impression.situation);
        let smooth = |mean: &mut f32, value: f32| *mean += SMOOTHING * (value - *mean);
        smooth(&mut self.strangeness, distance);
        smooth(&mut self.doubt, impression.doubt);
        let to_go = self.steps_to_go.get_or_insert(steps_to_go);
        smooth(to_go, steps_to_go);
        self.idle_steps += 1.0;
        if self.fewest_to_go.is_none_or(|fewest| *to_go < fewest - GAIN_STEPS) {
            (self.fewest_to_go, self.idle_steps) = (Some(*to_go), 0.0);
        }
        [self.strangeness, self.doubt, self.idle_steps]
    }
}

impl Monitor {
    /// Both are whole episodes that the policy finished alone.
    pub fn calibrate(familiar: &[Vec<Impression>], held_out: &[Vec<Impression>]) -> Self {
        let steps: Vec<_> = familiar.iter().flat_map(|episode| episode.iter().rev().zip(0u32..)).collect();
        let steps = steps.iter().step_by(steps.len().div_ceil(MAX_FAMILIAR));
        let mut monitor = Self {
            familiar: (0..familiar[0][0].situation.len())
                .map(|i| steps.clone().map(|(step, _)| step.situation[i]).collect())
                .collect(),
            steps_to_go: steps.map(|(_, to_go)| *to_go as f32).collect(),
            limits: [0.0; 3],
        };
        let worst = |episode: &Vec<Impression>| {
            let mut signs = Signs::default();
            episode
                .iter()
                .map(|step| signs.take_in(&monitor, step))
                .fold([0.0f32; 3], |worst, signs| std::array::from_fn(|i| worst[i].max(signs[i])))
        };
        let mut worst: Vec<_> = held_out.iter().map(worst).collect();
        monitor.limits = std::array::from_fn(|sign| {
            worst.sort_by(|a, b| b[sign].total_cmp(&a[sign]));
            // A new good episode exceeds the nth worst of N with a chance of n in N + 1.
            worst[((FALSE_CALLS[sign].1 * (worst.len() + 1) as f32) as usize).saturating_sub(1)][sign]
        });
        monitor
    }

    /// The mean distance to the nearest familiar situations, and their median steps to go.
    fn recognise(&self, situation: &[f32]) -> (f32, f32) {
        let mut squares = vec![0.0; self.steps_to_go.len()];
        for (familiar, own) in self.familiar.iter().zip(situation) {
            squares
                .iter_mut()
                .zip(familiar)
                .for_each(|(square, other)| *square += (own - other) * (own - other));
        }
        let mut nearest = [(f32::INFINITY, 0.0); NEIGHBOURS];
        for (square, &to_go) in squares.into_iter().zip(&self.steps_to_go) {
            if square < nearest[NEIGHBOURS - 1].0 {
                nearest[NEIGHBOURS - 1] = (square, to_go);
                nearest.sort_by(|a, b| a.0.total_cmp(&b.0));
            }
        }
        let distance =
            nearest.iter().map(|(square, _)| square.sqrt().min(1e3)).sum::<f32>() / NEIGHBOURS as f32;
        nearest.sort_by(|a, b| a.1.total_cmp(&b.1));
        (distance, nearest[NEIGHBOURS / 2].1)
    }
}

impl Watch {
    pub fn new(monitor: Arc<Monitor>) -> Self {
        Self { monitor, signs: Signs::default() }
    }

    pub fn start_afresh(&mut self) {
        self.signs = Signs::default();
    }

    pub fn alarm(&mut self, impression: &Impression) -> Option<Alarm> {
        let signs = self.signs.take_in(&self.monitor, impression);
        (0..signs.len()).find(|&i| signs[i] > self.monitor.limits[i]).map(|i| FALSE_CALLS[i].0)
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use tutelage_core::seed::{Rng, Seed};

    use super::*;

    /// A walk along a line at its own pace, with some wobble.
    fn good(rng: &mut Rng) -> Vec<Impression> {
        let steps = rng.random_range(80..120);
        let step = |step| Impression {
            situation: vec![5.0 * step as f32 / steps as f32, rng.random_range(-0.1..0.1)],
            doubt: rng.random_range(0.0..0.1),
        };
        (0..steps).map(step).collect()
    }

    #[test]
    fn each_kind_of_trouble_is_named_and_good_episodes_are_mostly_left_alone() {
        let mut rng = Seed::default().rng("walks");
        let episodes: Vec<_> = (0..440).map(|_| good(&mut rng)).collect();
        let monitor = Arc::new(Monitor::calibrate(&episodes[..40], &episodes[40..240]));
        let first_alarm = |episode: &[Impression]| {
            let mut watch = Watch::new(monitor.clone());
            episode.iter().enumerate().find_map(|(step, impression)| Some((step, watch.alarm(impression)?)))
        };
        let (called, quiet): (Vec<_>, Vec<_>) =
            episodes[240..].iter().partition(|episode| first_alarm(episode).is_some());
        assert!(called.len() <= 30, "{}", called.len());

        let (before, place) = (&quiet[0][..40], quiet[0][39].situation[0]);
        for (aside, doubt, alarm) in
            [(0.0, 0.05, Alarm::NoProgress), (2.0, 0.05, Alarm::Unfamiliar), (0.0, 1.0, Alarm::Disagreement)]
        {
            let stuck = (0..60).map(|_| Impression {
                situation: vec![place + rng.random_range(-0.1..0.1), aside + rng.random_range(-0.1..0.1)],
                doubt,
            });
            let (step, raised) = first_alarm(&[before, &stuck.collect::<Vec<_>>()].concat()).unwrap();
            assert!(raised == alarm && step >= 40, "{raised:?} at {step}");
        }
    }
}
