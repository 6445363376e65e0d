//! Who drives the robot, and the headless app in which they do it.

use std::{path::Path, sync::Arc};

use bevy::{app::App, ecs::prelude::*};
use include_dir::{Dir, include_dir};
use rand::RngExt;
use tutelage_core::{
    Error, Result,
    episode::Control,
    observation::Observation,
    seed::Rng,
    start::Start,
    state::SceneState,
    step::{Command, ControlPlugin, ControlStep, ControlSystems, Reset, RobotProposal},
    task::{ActiveTask, Task},
    unknown,
};
use tutelage_learn::{Acting, Checkpoint, pour::PourPolicy};
use tutelage_operator::{DemonstratorPlugin, Hands, Progress, SupervisorPlugin};
use tutelage_sim::{CONTROLLER, SimPlugin};

use crate::pour;

static PRETRAINED: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../assets/policies");

#[derive(Clone, Resource)]
pub enum Driver {
    Expert,
    Random,
    Learned(Checkpoint),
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
pub fn open_policy(name: &str, task: &Task) -> Result<Checkpoint> {
    let policy = if name.eq_ignore_ascii_case("pretrained") {
        let missing = || {
            Error::Input(format!(
                "no pretrained policy ships for {}; train one with `tutelage run`",
                task.name
            ))
        };
        Checkpoint::decode(pretrained(&task.name).ok_or_else(missing)?)
            .map_err(|problem| Error::input(name, problem))?
    } else if Path::new(name).is_dir() {
        return Err(Error::input(name, "is a folder; name a checkpoint, such as a run's policy.safetensors"));
    } else {
        Checkpoint::read(Path::new(name))?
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
                Self::ready(open_policy(name, task)?, task)
            }
            _ => Err(Error::Input(unknown(
                "policy",
                name,
                ["expert", "random", "pretrained", "or a checkpoint's path"],
            ))),
        }
    }

    /// A policy that takes commands also needs the text encoder, and a scene that can be drawn.
    pub fn ready(policy: Checkpoint, task: &Task) -> Result<Self> {
        if matches!(policy, Checkpoint::Language(_)) {
            tutelage_camera::Model::new(&task.scene)?;
            tutelage_language::ENCODER.get()?;
        }
        Ok(Self::Learned(policy))
    }

    pub fn language_policy(&self) -> Option<&Arc<PourPolicy>> {
        if let Self::Learned(Checkpoint::Language(policy)) = self { Some(policy) } else { None }
    }

    pub fn app(&self, task: &Arc<Task>, help: Help) -> App {
        let mut app = simulator(task);
        if task.pour.is_some() {
            app.add_plugins(plugin).insert_resource(self.clone());
            if matches!(self, Self::Expert) {
                app.add_plugins(pour::as_demonstrations);
            }
        } else if matches!(self, Self::Expert) {
            app.add_plugins(DemonstratorPlugin);
        } else {
            app.add_plugins(plugin).insert_resource(self.clone());
            if help == Help::Operator {
                app.add_plugins(SupervisorPlugin);
            }
        }
        app
    }
}

/// What the driver keeps in mind during an episode.
#[derive(Resource)]
enum AtWork {
    Nobody,
    Expert(Box<Hands>),
    Random(Rng),
    Learned(Acting),
}

/// Whichever [`Driver`] resource is there when an episode begins proposes the robot's actions in it.
pub fn plugin(app: &mut App) {
    app.insert_resource(AtWork::Nobody)
        .add_systems(Reset, begin)
        .add_systems(ControlStep, (propose, pour::systems()).chain().in_set(ControlSystems::Propose))
        .add_plugins(pour::plugin);
}

fn begin(task: Res<ActiveTask>, driver: Option<Res<Driver>>, start: Res<Start>, mut at_work: ResMut<AtWork>) {
    *at_work = match driver.as_deref() {
        // Commands have a plugin of their own.
        None | Some(Driver::Learned(Checkpoint::Language(_))) => AtWork::Nobody,
        Some(Driver::Expert) if task.jobs.is_empty() => AtWork::Nobody,
        Some(Driver::Expert) => AtWork::Expert(Box::new(Hands::new(start.seed))),
        Some(Driver::Random) => AtWork::Random(start.seed.rng("actions")),
        Some(Driver::Learned(Checkpoint::State(policy))) => AtWork::Learned(Acting::new(policy.clone())),
    };
}

fn propose(
    task: Res<ActiveTask>,
    state: Res<SceneState>,
    observation: Res<Observation>,
    last: Res<Command>,
    at_work: ResMut<AtWork>,
    mut proposal: ResMut<RobotProposal>,
) {
    let was_overruled = last.control != Control::Robot;
    proposal.0 = Some(match at_work.into_inner() {
        AtWork::Nobody => return,
        AtWork::Random(rng) => task.action_space.action(|_| rng.random_range(-1.0..=1.0)),
        AtWork::Expert(hands) => {
            if was_overruled {
                hands.let_go();
            }
            hands.act(&task, &state, &Progress::of(&task, &state))
        }
        AtWork::Learned(acting) => {
            if was_overruled {
                acting.let_go();
            }
            acting.act(&observation)
        }
    });
}
