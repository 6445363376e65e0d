//! The expert's intent as a person would carry it out: with their own grasp, path, speed, pauses
//! and tremor. What is recorded is what was done, noise included.

use bevy::{
    app::{App, Plugin},
    ecs::prelude::*,
    math::Vec3,
};
use rand::RngExt;
use tutelage_core::{
    action::{Action, ROTATION_SCALE_RAD, TRANSLATION_SCALE_M},
    seed::{Rng, Seed},
    start::Start,
    state::SceneState,
    step::{ControlStep, ControlSystems, OperatorProposal, Reset},
    task::{ActiveTask, Task},
};

use crate::{Progress, expert::intent, recovery::Recovery};

/// The share of the tremor that lasts from one step to the next.
const TREMOR_MEMORY: f32 = 0.8;
/// Tremor as a share of the motion asked for, and of the stage's tolerance.
const TREMOR_OF_MOTION: f32 = 0.15;
const TREMOR_OF_TOLERANCE: f32 = 0.3;
const PAUSE_CHANCE: f64 = 0.008;

#[derive(Resource)]
pub struct Hands {
    rng: Rng,
    speed: f32,
    gain: f32,
    grasp_shift: f32,
    /// Bends long moves to one side.
    veer: f32,
    tremor: [Vec3; 2],
    paused_steps: u32,
    recovery: Recovery,
}

impl Hands {
    pub fn new(seed: Seed) -> Self {
        let mut rng = seed.rng("hands");
        Self {
            speed: rng.random_range(0.7..1.0),
            gain: rng.random_range(0.85..1.1),
            grasp_shift: rng.random_range(-1.0..1.0),
            veer: rng.random_range(-0.25..0.25),
            tremor: [Vec3::ZERO; 2],
            paused_steps: 0,
            recovery: Recovery::default(),
            rng,
        }
    }

    /// The next takeover starts afresh.
    pub fn let_go(&mut self) {
        self.recovery = Recovery::default();
    }

    pub fn act(&mut self, task: &Task, state: &SceneState, progress: &Progress) -> Action {
        let intent =
            self.recovery.revise(intent(task, state, progress, self.grasp_shift), task, state, progress);
        for tremor in &mut self.tremor {
            // Uniform draws, scaled so that the tremor's deviation settles at 1.
            let kick = Vec3::from_array([(); 3].map(|()| self.rng.random_range(-1.0..1.0)));
            *tremor = *tremor * TREMOR_MEMORY + kick * (3.0 * (1.0 - TREMOR_MEMORY.powi(2))).sqrt();
        }
        if self.rng.random_bool(PAUSE_CHANCE) {
            self.paused_steps = self.rng.random_range(2..7);
        }
        if self.paused_steps > 0 {
            self.paused_steps -= 1;
            return task.action_towards(state, Vec3::ZERO, Vec3::ZERO, intent.gripper);
        }

        let shift = (intent.shift_m * self.gain).clamp_length_max(self.speed * TRANSLATION_SCALE_M);
        let shift = shift + Vec3::Z.cross(shift) * self.veer * shift.length() / TRANSLATION_SCALE_M;
        let turn = (intent.turn_rad * self.gain).clamp_length_max(self.speed * ROTATION_SCALE_RAD);
        // A careful hand is steady in proportion to the fit, however fast it goes in.
        let care =
            if progress.approach.across_m < 0.02 { (intent.tolerance_m / 0.015).min(1.0) } else { 1.0 };
        let floor_m = TREMOR_OF_TOLERANCE * intent.tolerance_m;
        task.action_towards(
            state,
            shift + self.tremor[0] * (TREMOR_OF_MOTION * care * shift.length() + floor_m),
            turn + self.tremor[1] * (TREMOR_OF_MOTION * 0.5 * turn.length() + floor_m * 4.0),
            intent.gripper,
        )
    }
}

/// The scripted expert has control from start to finish.
pub struct DemonstratorPlugin;

impl Plugin for DemonstratorPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins(plugin).add_systems(ControlStep, demonstrate.in_set(ControlSystems::Propose));
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.insert_resource(Hands::new(Seed::default()))
        .add_systems(Reset, |start: Res<Start>, mut hands: ResMut<Hands>| *hands = Hands::new(start.seed));
}

fn demonstrate(
    task: Res<ActiveTask>,
    state: Res<SceneState>,
    mut hands: ResMut<Hands>,
    mut proposal: ResMut<OperatorProposal>,
) {
    proposal.0 = Some(hands.act(&task, &state, &Progress::of(&task, &state)));
}
