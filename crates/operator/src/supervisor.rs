//! The scripted operator, who watches a policy work and takes over when it goes wrong.
//!
//! It judges only what a person could see, and never the policy's action. Its settings are
//! constants, so that they are the same in every round and for every method.

use std::ops::RangeInclusive;

use bevy::{
    app::{App, Plugin},
    ecs::prelude::*,
};
use rand::RngExt;
use tutelage_core::{
    seed::{Rng, Seed},
    start::Start,
    state::SceneState,
    step::{Call, ControlStep, ControlSystems, OperatorProposal, Reset},
    task::ActiveTask,
};

use crate::{
    Progress,
    hands::{self, Hands},
    stall::Stall,
};

/// 0.5 to 1 s.
const REACTION_STEPS: RangeInclusive<u32> = 10..=20;
/// A robot that visibly gains nothing in this many steps has stalled.
const STALL_STEPS: u32 = 20;
/// Losing this much ground is moving away from the goal.
const STRAY_M: f32 = 0.04;
/// Fingers narrower than this have closed on nothing.
const EMPTY_GRIP_M: f32 = 0.006;
/// The robot is back on course once it is this much further on than it had got by itself.
const ON_COURSE_M: f32 = 0.05;
/// The operator stays on this long once the robot is back on course.
const LINGER_STEPS: RangeInclusive<u32> = 5..=12;
/// An operator on call looks for this long after a call, and after handing back.
const LOOK_STEPS: u32 = 60;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Attention {
    Watching,
    /// Has seen trouble at `stage`, and is reaching for the controls.
    Reacting {
        stage: usize,
        steps_left: u32,
    },
    /// Has control until the robot is past `stage`, or has less than `on_course_m` of it left.
    Correcting {
        stage: usize,
        on_course_m: f32,
    },
    Lingering {
        steps_left: u32,
    },
}

/// What the operator makes of one step.
#[derive(Clone, Copy)]
struct Sight {
    stage: usize,
    remaining_m: f32,
    empty_grip: bool,
}

#[derive(Resource)]
struct Supervisor {
    rng: Rng,
    attention: Attention,
    stall: Stall,
    /// The stage of the last takeover. A second one there goes on to the end of the stage.
    helped_stage: Option<usize>,
    /// For an operator on call, how much longer they will look.
    look_steps: Option<u32>,
}

impl Supervisor {
    fn new(seed: Seed, on_call: bool) -> Self {
        Self {
            rng: seed.rng("supervisor"),
            attention: Attention::Watching,
            stall: Stall::default(),
            helped_stage: None,
            look_steps: on_call.then_some(0),
        }
    }

    fn is_looking(&mut self, is_called: bool) -> bool {
        let Some(steps) = &mut self.look_steps else { return true };
        *steps = if is_called || self.attention != Attention::Watching {
            LOOK_STEPS
        } else {
            steps.saturating_sub(1)
        };
        if *steps == 0 {
            // They know nothing of what happens while they look away.
            self.stall = Stall::default();
        }
        *steps > 0
    }

    /// Whether this step shows a drop, a miss, a stall or motion away from the goal.
    fn sees_trouble(&mut self, sight: Sight) -> bool {
        let dropped = Some(sight.stage) < self.stall.stage;
        let stalled = self.stall.steps(sight.stage, sight.remaining_m) > STALL_STEPS;
        dropped || sight.empty_grip || stalled || sight.remaining_m > self.stall.nearest_m + STRAY_M
    }

    fn has_control(&mut self, sight: Sight) -> bool {
        use Attention::*;
        let furthest = self.stall.stage.unwrap_or(0).max(sight.stage);
        let trouble = self.sees_trouble(sight);
        self.attention = match self.attention {
            Watching if trouble => {
                Reacting { stage: furthest, steps_left: self.rng.random_range(REACTION_STEPS) }
            }
            Watching => Watching,
            // The robot got there by itself in the meantime.
            Reacting { stage, .. } if sight.stage > stage => Watching,
            Reacting { steps_left: 1, .. } => {
                let again = self.helped_stage.replace(sight.stage) == Some(sight.stage);
                Correcting {
                    stage: sight.stage,
                    on_course_m: if again { f32::MIN } else { self.stall.nearest_m - ON_COURSE_M },
                }
            }
            Reacting { stage, steps_left } => Reacting { stage, steps_left: steps_left - 1 },
            Correcting { stage, on_course_m }
                if sight.stage > stage
                    || sight.stage == stage && sight.remaining_m < on_course_m && !sight.empty_grip =>
            {
                Lingering { steps_left: self.rng.random_range(LINGER_STEPS) }
            }
            Correcting { .. } => self.attention,

            Lingering { steps_left: 0 } => {
                self.stall = Stall::default();
                Watching
            }
            Lingering { steps_left } => Lingering { steps_left: steps_left - 1 },
        };
        matches!(self.attention, Correcting { .. } | Lingering { .. })
    }
}

pub struct SupervisorPlugin {
    /// Looks only when the robot calls.
    pub on_call: bool,
}

impl Plugin for SupervisorPlugin {
    fn build(&self, app: &mut App) {
        let on_call = self.on_call;
        app.add_plugins(hands::plugin)
            .insert_resource(Supervisor::new(Seed::default(), on_call))
            .add_systems(Reset, move |start: Res<Start>, mut supervisor: ResMut<Supervisor>| {
                *supervisor = Supervisor::new(start.seed, on_call)
            })
            .add_systems(ControlStep, supervise.in_set(ControlSystems::Propose));
    }
}

fn supervise(
    task: Res<ActiveTask>,
    state: Res<SceneState>,
    call: Res<Call>,
    mut supervisor: ResMut<Supervisor>,
    mut hands: ResMut<Hands>,
    mut proposal: ResMut<OperatorProposal>,
) {
    let progress = Progress::of(&task, &state);
    let sight = Sight {
        stage: progress.stage(),
        remaining_m: progress.remaining_m(&state),
        empty_grip: state.finger_width_m() < EMPTY_GRIP_M,
    };
    if supervisor.is_looking(call.0.is_some()) && supervisor.has_control(sight) {
        proposal.0 = Some(hands.act(&task, &state, &progress));
    } else {
        hands.let_go();
    }
}

#[cfg(test)]
mod tests {
    use tutelage_core::seed::Stream;

    use super::*;

    /// The steps, of 200, at which the operator has control of a robot seen to behave like this.
    fn controlled(seed: u64, sight: impl Fn(u32) -> (usize, f32, bool)) -> Vec<u32> {
        let mut supervisor = Supervisor::new(Stream::Collection.seed(seed), false);
        let steps = (0..200).filter(|&step| {
            let (stage, remaining_m, empty_grip) = sight(step);
            supervisor.has_control(Sight { stage, remaining_m, empty_grip })
        });
        steps.collect()
    }

    fn nearing(step: u32) -> f32 {
        1.0 - 0.003 * step as f32
    }

    #[test]
    fn a_robot_that_gains_ground_is_left_alone() {
        assert!(controlled(0, |step| (0, nearing(step), false)).is_empty());
    }

    #[test]
    fn each_kind_of_trouble_is_met_after_half_a_second_to_a_second() {
        for seed in 0..20 {
            let miss = controlled(seed, |step| (0, nearing(step), step >= 50));
            let drop = controlled(seed, |step| (usize::from(step < 50), nearing(step), false));
            let stray = controlled(seed, |step| (0, if step < 50 { nearing(step) } else { 2.0 }, false));
            let stall = controlled(seed, |step| (0, 1.0 - 0.01 * step.min(29) as f32, false));
            for steps in [miss, drop, stray, stall] {
                assert!((60..=70).contains(&steps[0]), "{steps:?}");
            }
        }
    }

    #[test]
    fn an_operator_on_call_sees_a_stall_only_once_called() {
        let first_takeover = |call_at: u32| {
            let mut supervisor = Supervisor::new(Seed::default(), true);
            let stalled = Sight { stage: 0, remaining_m: 1.0, empty_grip: false };
            (0..400).find(|&step| supervisor.is_looking(step == call_at) && supervisor.has_control(stalled))
        };
        assert!((230..=242).contains(&first_takeover(200).unwrap()));
        assert_eq!(first_takeover(u32::MAX), None);
    }

    #[test]
    fn control_goes_back_soon_after_the_stage_is_passed() {
        let steps =
            controlled(0, |step| if step < 100 { (0, 1.0, false) } else { (1, nearing(step), false) });
        assert!((105..=112).contains(&steps[steps.len() - 1]), "{steps:?}");
    }
}
