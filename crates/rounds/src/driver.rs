//! Who drives the robot, and the headless app in which they do it.

use std::{path::Path, sync::Arc};

use bevy::{app::App, ecs::prelude::*};
use include_dir::{Dir, include_dir};
use rand::RngExt;
use tutelage_core::{
    Error, Result,
    seed::{Rng, Seed},
    start::Start,
    step::{ControlPlugin, ControlStep, ControlSystems, Reset, RobotProposal},
    task::{ActiveTask, Task},
    unknown,
};
use tutelage_learn::{Policy, PolicyPlugin};
use tutelage_operator::{DemonstratorPlugin, SupervisorPlugin};
use tutelage_sim::{CONTROLLER, SimPlugin};

static PRETRAINED: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../assets/policies");

#[derive(Clone)]
pub enum Driver {
    Expert,
    Random,
    Learned(Arc<Policy>),
}

/// Whether the scripted operator watches a policy, ready to take over.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Help {
    None,
    Operator,
}

/// The simulator, with nobody proposing actions.
pub fn simulator(task: &Arc<Task>) -> App {
    let mut app = App::empty();
    app.add_plugins((ControlPlugin(task.clone()), SimPlugin));
    app
}

/// The shipped checkpoint for a task of this name.
pub fn pretrained(task_name: &str) -> Option<&'static [u8]> {
    PRETRAINED.get_file(format!("{task_name}.safetensors")).map(|file| file.contents())
}

/// `pretrained`, or a checkpoint's path.
pub fn open_policy(name: &str, task: &Task) -> Result<Policy> {
    let policy = if name.eq_ignore_ascii_case("pretrained") {
        let missing = || {
            Error::Input(format!(
                "no pretrained policy ships for {}; train one with `tutelage run`",
                task.name
            ))
        };
        Policy::decode(pretrained(&task.name).ok_or_else(missing)?)
            .map_err(|problem| Error::input(name, problem))?
    } else if Path::new(name).is_dir() {
        return Err(Error::input(name, "is a folder; name a checkpoint, such as a run's policy.safetensors"));
    } else {
        Policy::read(Path::new(name))?
    };
    policy.check_fits(task, CONTROLLER).map_err(|problem| Error::input(name, problem))?;
    Ok(policy)
}

impl Driver {
    pub fn open(name: &str, task: &Task) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "expert" => Ok(Self::Expert),
            "random" => Ok(Self::Random),
            word if word == "pretrained" || word.contains(['.', '/']) || Path::new(name).exists() => {
                Ok(Self::Learned(Arc::new(open_policy(name, task)?)))
            }
            _ => Err(Error::Input(unknown(
                "policy",
                name,
                ["expert", "random", "pretrained", "or a checkpoint's path"],
            ))),
        }
    }

    pub fn app(&self, task: &Arc<Task>, help: Help) -> App {
        let mut app = simulator(task);
        match self {
            Self::Expert => app.add_plugins(DemonstratorPlugin),
            Self::Random => app.add_plugins(random_plugin),
            Self::Learned(policy) => app.add_plugins(PolicyPlugin(policy.clone())),
        };
        if help == Help::Operator && !matches!(self, Self::Expert) {
            app.add_plugins(SupervisorPlugin);
        }
        app
    }
}

#[derive(Resource)]
struct RandomActions(Rng);

fn random_plugin(app: &mut App) {
    let reseed = |start: Res<Start>, mut random: ResMut<RandomActions>| random.0 = start.seed.rng("actions");
    let propose =
        |task: Res<ActiveTask>, mut random: ResMut<RandomActions>, mut proposal: ResMut<RobotProposal>| {
            proposal.0 = Some(task.action_space.action(|_| random.0.random_range(-1.0..=1.0)));
        };
    app.insert_resource(RandomActions(Seed::default().rng("actions")))
        .add_systems(Reset, reseed)
        .add_systems(ControlStep, propose.in_set(ControlSystems::Propose));
}
