//! Who drives the robot, and the headless app in which they do it.

use std::{path::Path, sync::Arc};

use bevy::{app::App, ecs::prelude::*};
use include_dir::{Dir, include_dir};
use rand::RngExt;
use tutelage_bridge::{Need, Needs};
use tutelage_camera::{CameraPlugin, Picture, Studio};
use tutelage_core::{
    Error, Result,
    episode::Control,
    observation::Observation,
    seed::Rng,
    start::Start,
    state::SceneState,
    step::{Call, Command, ControlPlugin, ControlStep, ControlSystems, Reset, RobotProposal},
    task::{ActiveTask, Task},
    unknown,
};
use tutelage_learn::{
    Acting, Checkpoint, Model,
    monitor::{Impression, Monitor, Watch},
    pour::PourPolicy,
};
use tutelage_operator::{DemonstratorPlugin, Hands, Progress, SupervisorPlugin};
use tutelage_sim::{CONTROLLER, SimPlugin};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    outside::{self, Server},
    pour,
};

static PRETRAINED: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../assets/policies");

#[derive(Clone, Resource)]
pub enum Driver {
    Expert,
    Random,
    Learned(Checkpoint),
    Outside(Arc<Server>),
}

/// Whether the scripted operator watches a policy, ready to take over.
#[derive(Clone, Copy)]
pub enum Help<'a> {
    None,
    Operator,
    /// The operator looks only when this monitor calls.
    OnCall(&'a Arc<Monitor>),
}

/// The monitor that watches the driver, if any. It speaks through [`Call`].
#[derive(Default, Resource)]
pub struct Monitoring(pub Option<Watch>);

/// The simulator, with nobody proposing actions.
pub fn simulator(task: &Arc<Task>) -> App {
    let mut app = App::empty();
    app.add_plugins((ControlPlugin(task.clone()), SimPlugin));
    app
}

/// The names of the shipped policies, and what each adds to its task's name in `assets/policies`.
pub const SHIPPED: [(&str, &str); 2] = [("pretrained", ""), ("pretrained-image", "-image")];

/// The shipped checkpoint of this name, without its extension.
pub fn pretrained(stem: &str) -> Option<&'static [u8]> {
    PRETRAINED.get_file(format!("{stem}.safetensors")).map(|file| file.contents())
}

/// A shipped policy's name, or a checkpoint's path.
pub fn open_policy(name: &str, task: &Task) -> Result<Checkpoint> {
    let policy = if let Some((name, suffix)) =
        SHIPPED.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))
    {
        let missing = || {
            let flag = if suffix.is_empty() { "" } else { " --obs image" };
            Error::Input(format!(
                "no {name} policy ships for {}; train one with `tutelage run{flag}`",
                task.name
            ))
        };
        Checkpoint::decode(pretrained(&format!("{}{suffix}", task.name)).ok_or_else(missing)?)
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
            word if outside::is_address(word) => Ok(Self::Outside(Arc::new(Server::open(name, task)?))),
            word if SHIPPED.iter().any(|(known, _)| *known == word)
                || word.contains(['.', '/'])
                || Path::new(name).exists() =>
            {
                Self::ready(open_policy(name, task)?, task)
            }
            _ => Err(Error::Input(unknown(
                "policy",
                name,
                [
                    "expert",
                    "random",
                    "pretrained",
                    "pretrained-image",
                    "ws://HOST:PORT",
                    "or a checkpoint's path",
                ],
            ))),
        }
    }

    /// A policy that takes commands also needs the text encoder, and a scene that can be drawn.
    pub fn ready(policy: Checkpoint, task: &Task) -> Result<Self> {
        if matches!(policy, Checkpoint::Language(_)) {
            tutelage_camera::Model::new(&task.scene)?;
            tutelage_language::ENCODER.get()?;
        }
        if policy.model().is_some_and(Model::sees) {
            CameraPlugin::new(task)?;
        }
        Ok(Self::Learned(policy))
    }

    /// The same for the same policy, wherever its file lies.
    pub fn identity(&self) -> String {
        match self {
            Self::Expert => "expert".into(),
            Self::Random => "random".into(),
            Self::Learned(policy) => format!("checkpoint {:016x}", xxh3_64(&policy.encode())),
            Self::Outside(server) => {
                format!("{} with keys {:016x}", server.address, xxh3_64(server.keys.text.as_bytes()))
            }
        }
    }

    pub fn language_policy(&self) -> Option<&Arc<PourPolicy>> {
        if let Self::Learned(Checkpoint::Language(policy)) = self { Some(policy) } else { None }
    }

    pub fn app(&self, task: &Arc<Task>, help: Help) -> App {
        self.drive(simulator(task), task, help)
    }

    /// What a real robot must publish for this driver.
    pub fn needs(&self, help: Help) -> Needs {
        let need = |is_needed| if is_needed { Need::Yes } else { Need::IfPublished };
        let (needs_objects, sees) = match self {
            Self::Expert => (true, false),
            Self::Random => (false, false),
            Self::Learned(policy) => {
                let sees = policy.model().is_none_or(Model::sees);
                (!sees, sees)
            }
            Self::Outside(server) => (server.keys.sends_objects, !server.keys.rig.views.is_empty()),
        };
        Needs { objects: need(needs_objects || !matches!(help, Help::None)), cameras: need(sees) }
    }

    /// Joins an app that has a backend.
    pub(crate) fn drive(&self, mut app: App, task: &Task, help: Help) -> App {
        if task.pour.is_some() {
            app.add_plugins(plugin).insert_resource(self.clone());
            if matches!(self, Self::Expert) {
                app.add_plugins(pour::as_demonstrations);
            }
        } else if matches!(self, Self::Expert) {
            app.add_plugins(DemonstratorPlugin);
        } else {
            app.add_plugins(plugin).insert_resource(self.clone());
            if let Help::OnCall(monitor) = help {
                app.insert_resource(Monitoring(Some(Watch::new(monitor.clone()))));
            }
            if !matches!(help, Help::None) {
                app.add_plugins(SupervisorPlugin { on_call: matches!(help, Help::OnCall(_)) });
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
    Learned(Box<Learner>),
}

struct Learner {
    acting: Acting,
    /// For a policy that sees.
    studio: Option<Studio>,
    pictures: Vec<Picture>,
}

impl AtWork {
    fn impression(&self) -> Option<&Impression> {
        if let Self::Learned(learner) = self { Some(learner.acting.impression()) } else { None }
    }
}

/// What a learned driver made of the latest step.
pub(crate) fn impression(app: &App) -> Option<&Impression> {
    app.world().resource::<AtWork>().impression()
}

/// Whichever [`Driver`] resource is there when an episode begins proposes the robot's actions in it.
pub fn plugin(app: &mut App) {
    app.insert_resource(AtWork::Nobody)
        .init_resource::<Monitoring>()
        .add_systems(Reset, (begin, calm_down))
        .add_systems(ControlStep, watch.in_set(ControlSystems::Remember))
        .add_systems(
            ControlStep,
            (propose, outside::propose, pour::systems()).chain().in_set(ControlSystems::Propose),
        )
        .add_plugins((pour::plugin, outside::plugin));
}

fn begin(task: Res<ActiveTask>, driver: Option<Res<Driver>>, start: Res<Start>, mut at_work: ResMut<AtWork>) {
    *at_work = match driver.as_deref() {
        // These have plugins of their own.
        None | Some(Driver::Learned(Checkpoint::Language(_)) | Driver::Outside(_)) => AtWork::Nobody,
        Some(Driver::Expert) if task.jobs.is_empty() => AtWork::Nobody,
        Some(Driver::Expert) => AtWork::Expert(Box::new(Hands::new(start.seed))),
        Some(Driver::Random) => AtWork::Random(start.seed.rng("actions")),
        Some(Driver::Learned(Checkpoint::Sirius(policy))) => {
            match policy.description.model.sees().then(|| CameraPlugin::new(&task)).transpose() {
                Ok(cameras) => AtWork::Learned(Box::new(Learner {
                    acting: Acting::new(policy.clone(), start.seed),
                    studio: cameras.map(|cameras| Studio::new(&cameras.0, &task, start.seed)),
                    pictures: Vec::new(),
                })),
                // A label's file has gone since the policy was opened. Without its eyes it holds still.
                Err(_) => AtWork::Nobody,
            }
        }
    };
}

fn calm_down(mut monitoring: ResMut<Monitoring>, mut call: ResMut<Call>) {
    monitoring.0.iter_mut().for_each(Watch::start_afresh);
    call.0 = None;
}

fn watch(
    at_work: Res<AtWork>,
    command: Res<Command>,
    mut monitoring: ResMut<Monitoring>,
    mut call: ResMut<Call>,
) {
    match monitoring.0.as_mut().zip(at_work.impression()) {
        Some((watch, impression)) if command.control == Control::Robot => call.0 = watch.alarm(impression),
        _ => calm_down(monitoring, call),
    }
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
        AtWork::Learned(learner) => {
            let Learner { acting, studio, pictures } = &mut **learner;
            studio.iter_mut().for_each(|studio| studio.draw(&task.scene, &state, pictures));
            if was_overruled {
                acting.let_go();
            }
            acting.act(&observation, pictures)
        }
    });
}
