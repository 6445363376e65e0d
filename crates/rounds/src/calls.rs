//! Calls for help: calibrating a policy's monitor in simulation, and measuring how well it does.

use std::{collections::BTreeMap, ops::ControlFlow, sync::Arc};

use serde::Serialize;
use tutelage_core::{
    Error, Result,
    seed::{Seed, Stream},
    start::Start,
    step::{Alarm, CONTROL_PERIOD_S, Stepping},
    task::Task,
};
use tutelage_learn::{
    Checkpoint,
    monitor::{Impression, Monitor, Watch},
};
use tutelage_operator::Furthest;

use crate::{
    driver::{self, Driver, Help},
    evaluate::Evaluator,
    progress,
    statistics::wilson,
    workers,
};

/// Far beyond the selection seeds that choose between checkpoints.
const FIRST_NUMBER: u64 = 1 << 60;
/// One in three of these shows what is familiar, and the others are held out to set the limits.
const SUCCESSES: usize = 300;
/// Calibration gives up on a policy that has had this many failures for each success, and for five more.
const FAILURES_PER_SUCCESS: usize = 6;
const IN_TIME_S: f32 = 3.0;

/// An unassisted episode.
struct Attempt {
    impressions: Vec<Impression>,
    /// For a failure, the last step at which it got further than before.
    onset: Option<usize>,
}

fn attempts(
    task: &Arc<Task>,
    driver: &Driver,
    seeds: impl Iterator<Item = Seed> + Clone + Send,
    jobs: usize,
    mut take: impl FnMut(Attempt) -> ControlFlow<()>,
) -> Result<()> {
    if !matches!(driver, Driver::Learned(Checkpoint::Sirius(_))) {
        return Err(Error::Input(
            "only a learned policy that takes no commands can call for help; name such a policy".into(),
        ));
    }
    let new_worker = || {
        let mut app = driver.app(task, Help::None);
        move |seed| {
            app.reset(Start::draw(task, seed));
            let (mut impressions, mut furthest, mut onset) = (Vec::new(), Furthest::default(), 0);
            while app.episode().outcome.is_none() {
                app.step();
                if furthest.is_passed(task, app.state()) {
                    onset = impressions.len();
                }
                impressions.extend(driver::impression(&app).cloned());
            }
            Attempt { impressions, onset: (!app.episode().succeeded()).then_some(onset) }
        }
    };
    workers::in_order(seeds, jobs, new_worker, |attempt| Ok(take(attempt)))
}

/// `None` if the policy succeeds too rarely to know what going well looks like.
pub fn calibrate(task: &Arc<Task>, driver: &Driver, jobs: usize) -> Result<Option<Arc<Monitor>>> {
    let (bar, mut successes, mut failures) = (progress::bar("calibrating", SUCCESSES), Vec::new(), 0);
    attempts(task, driver, (FIRST_NUMBER..).map(|number| Stream::Selection.seed(number)), jobs, |attempt| {
        failures += usize::from(attempt.onset.is_some());
        successes.extend(attempt.onset.is_none().then_some(attempt.impressions));
        bar.set_position(successes.len() as u64);
        let is_over = successes.len() == SUCCESSES || failures > FAILURES_PER_SUCCESS * (successes.len() + 5);
        if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    Ok((successes.len() == SUCCESSES).then(|| {
        let (familiar, held_out) = successes.split_at(SUCCESSES / 3);
        Arc::new(Monitor::calibrate(familiar, held_out))
    }))
}

#[derive(Serialize)]
pub struct CallScores {
    pub failures: usize,
    pub monitor: Caught,
    /// An alarm at a fixed time, set so that it calls in as many good episodes as the monitor does.
    pub timer: Caught,
    pub timer_s: f32,
    /// The share of the episodes that succeeded in which the monitor called.
    pub false_calls: f64,
    pub false_calls_ci95: [f64; 2],
    /// How many failures each sign was the first to tell of.
    pub alarms: BTreeMap<Alarm, usize>,
}

#[derive(Serialize)]
pub struct Caught {
    /// The share of failures with the alarm sounding within 3 s of their onset.
    pub in_time: f64,
    pub ci95: [f64; 2],
    /// From the onset; one that is never caught counts until its episode's end.
    pub mean_delay_s: f32,
}

impl Caught {
    /// For each failure: the steps from its onset to the alarm if there was one, and to its end.
    fn of(delays: impl ExactSizeIterator<Item = (Option<usize>, usize)> + Clone) -> Self {
        let (failures, seconds) = (delays.len().max(1), |steps: usize| steps as f32 * CONTROL_PERIOD_S);
        let in_time = delays
            .clone()
            .filter(|(delay, _)| delay.is_some_and(|steps| seconds(steps) <= IN_TIME_S))
            .count();
        Self {
            in_time: in_time as f64 / failures as f64,
            ci95: wilson(in_time, failures),
            mean_delay_s: seconds(delays.map(|(delay, rest)| delay.unwrap_or(rest)).sum()) / failures as f32,
        }
    }
}

impl Evaluator<'_> {
    /// Nobody answers the calls, so that it shows which episodes would have failed.
    pub fn score_calls(&self, driver: &Driver) -> Result<CallScores> {
        let too_poor = || {
            Error::Failed(
                "the policy succeeds too rarely to calibrate a monitor; train it further first".into(),
            )
        };
        let monitor = calibrate(self.task, driver, self.jobs)?.ok_or_else(too_poor)?;
        let (mut good_lengths, mut false_calls, mut failures, mut alarms) =
            (Vec::new(), 0, Vec::new(), BTreeMap::new());
        let bar = progress::bar("monitoring", self.episodes);
        attempts(self.task, driver, self.seeds(), self.jobs, |Attempt { impressions, onset }| {
            let mut watch = Watch::new(monitor.clone());
            let mut raised = impressions
                .iter()
                .enumerate()
                .filter_map(|(step, impression)| Some((step, watch.alarm(impression)?)));
            match onset {
                Some(onset) => {
                    let first = raised.find(|(step, _)| *step >= onset);
                    first.inspect(|(_, alarm)| *alarms.entry(*alarm).or_default() += 1);
                    failures.push((onset, first.map(|(step, _)| step - onset), impressions.len()));
                }
                None => {
                    false_calls += usize::from(raised.next().is_some());
                    good_lengths.push(impressions.len());
                }
            }
            bar.inc(1);
            ControlFlow::Continue(())
        })?;
        good_lengths.sort_unstable();
        let timer = good_lengths.iter().rev().nth(false_calls).copied().unwrap_or(0);
        let good = good_lengths.len().max(1);
        Ok(CallScores {
            failures: failures.len(),
            monitor: Caught::of(failures.iter().map(|&(onset, delay, steps)| (delay, steps - onset))),
            timer: Caught::of(failures.iter().map(|&(onset, _, steps)| {
                ((timer < steps).then(|| timer.saturating_sub(onset)), steps - onset)
            })),
            timer_s: timer as f32 * CONTROL_PERIOD_S,
            false_calls: false_calls as f64 / good as f64,
            false_calls_ci95: wilson(false_calls, good),
            alarms,
        })
    }
}
