//! A policy in another program, reached by openpi's protocol, and our own policies offered by it.
//!
//! The protocol has no reset, so each episode has a connection of its own.

mod keys;
mod serving;

use std::{collections::VecDeque, path::Path, sync::Arc};

use bevy::{app::App, ecs::prelude::*};
use keys::Keys;
pub use serving::serve;
use tutelage_camera::Photographer;
use tutelage_core::{
    Error, Result,
    action::Action,
    episode::{Control, Episode, Outcome},
    job::Job,
    observation::Observation,
    start::Start,
    state::SceneState,
    step::{Reset, RobotProposal},
    task::Task,
};
pub use tutelage_openpi::KEY_VARIABLE;
use tutelage_openpi::{Client, Message};

use crate::driver::Driver;

/// In the metadata of Tutelage's own server: the keys that its policy needs.
const NEEDS: &str = "tutelage_needs";
/// Tells that server that the last action was not the policy's.
const OVERRULED: &str = "overruled";

pub struct Server {
    pub address: String,
    key: Option<String>,
    pub(crate) keys: Keys,
}

pub fn is_address(name: &str) -> bool {
    name.contains("://")
}

pub fn key() -> Option<String> {
    std::env::var(KEY_VARIABLE).ok().map(|key| key.trim().to_string()).filter(|key| !key.is_empty())
}

impl Server {
    /// `name` is `ws://HOST:PORT`, with any keys file's path after a `#`.
    pub fn open(name: &str, task: &Task) -> Result<Self> {
        let (address, file) =
            name.split_once('#').map_or((name, None), |(address, file)| (address, Some(Path::new(file))));
        let address = Client::parse_address(address).ok_or_else(|| {
            Error::Input(
                "write a policy server's address as ws://HOST:PORT; reach a wss:// one through a tunnel"
                    .into(),
            )
        })?;
        let task = Arc::new(Task::from_definition(&task.definition())?);
        let mut server = Self { address, key: key(), keys: Keys::open(file, &task, |_| true)? };
        let client = server.connect()?;
        if let Some(needs) = client.metadata.get(NEEDS).and_then(|needs| needs.as_array()) {
            server.keys = Keys::open(file, &task, |key| needs.iter().any(|need| need.as_str() == Some(key)))?;
        }
        Ok(server)
    }

    pub fn fits(&self, task: &Task) -> bool {
        self.keys.rig.task.definition() == task.definition()
    }

    fn failed(&self, problem: String) -> Error {
        Error::Failed(format!("the policy server at {} {problem}", self.address))
    }

    fn connect(&self) -> Result<Client> {
        Client::connect(&self.address, self.key.as_deref(), self.keys.patience)
            .map_err(|problem| self.failed(problem))
    }

    fn ask(&self, client: Option<Client>, mut observation: Message, was_overruled: bool) -> Result<Answer> {
        let mut client = client.map_or_else(|| self.connect(), Ok)?;
        if was_overruled && client.metadata.get(NEEDS).is_some() {
            observation = observation.with(OVERRULED, true);
        }
        let actions = client.infer(observation).and_then(|reply| {
            self.keys
                .actions(&reply)
                .map_err(|problem| format!("sent a reply that makes no sense: {problem}"))
        });
        Ok((client, actions.map_err(|problem| self.failed(problem))?))
    }
}

type Answer = (Client, Vec<Vec<f32>>);

/// One episode's dealings with the server.
#[derive(Resource)]
pub(crate) struct Asking {
    server: Arc<Server>,
    photographer: Photographer,
    client: Option<Client>,
    planned: VecDeque<Vec<f32>>,
    /// Where steps may not wait: the question under way, and the step that it is about.
    pending: Option<(Job<Answer>, usize)>,
    /// Whether questions are put only by [`is_ready`].
    is_hurried: bool,
    fault: Option<Error>,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Reset, |mut commands: Commands, driver: Option<Res<Driver>>, start: Res<Start>| {
        let Some(Driver::Outside(server)) = driver.as_deref() else {
            return commands.remove_resource::<Asking>();
        };
        commands.insert_resource(Asking {
            server: server.clone(),
            photographer: server.keys.rig.photographer(start.seed),
            client: None,
            planned: VecDeque::new(),
            pending: None,
            is_hurried: false,
            fault: None,
        });
    });
}

impl Asking {
    /// `None` until a task that is done on command has its first.
    fn question(
        &mut self,
        state: &SceneState,
        episode: &Episode,
    ) -> Option<impl FnOnce() -> Result<Answer> + use<>> {
        let (server, task) = (self.server.clone(), &self.server.keys.rig.task);
        if task.pour.is_some() && episode.commands.is_empty() {
            return None;
        }
        let mut observation = Observation::default();
        observation.sense(task, state);
        let instruction = episode.instruction(task, episode.steps());
        let message = server.keys.message(&observation.0, self.photographer.shoot(state), instruction);
        let (client, was_overruled) = (self.client.take(), was_overruled(episode));
        Some(move || server.ask(client, message, was_overruled))
    }
}

fn was_overruled(episode: &Episode) -> bool {
    episode.control.last() == Some(&Control::Intervention)
}

pub(crate) fn propose(
    (state, mut episode, mut proposal): (Res<SceneState>, ResMut<Episode>, ResMut<RobotProposal>),
    asking: Option<ResMut<Asking>>,
) {
    let Some(asking) = asking.map(ResMut::into_inner) else { return };
    if !asking.is_hurried {
        if was_overruled(&episode) {
            asking.planned.clear();
        }
        match asking.planned.is_empty().then(|| asking.question(&state, &episode)).flatten().map(|ask| ask())
        {
            Some(Ok((client, actions))) => (asking.client, asking.planned) = (Some(client), actions.into()),
            Some(Err(fault)) => (asking.fault, episode.outcome) = (Some(fault), Some(Outcome::Stopped)),
            None => {}
        }
    }
    let Keys { rig, is_absolute, .. } = &asking.server.keys;
    proposal.0 = Some(match asking.planned.pop_front() {
        Some(goal) if *is_absolute => {
            Action::towards_pose(&rig.task, &state, &std::array::from_fn(|i| goal[i]))
        }
        Some(values) => rig.task.action_space.action(|i| values[i]),
        None => rig.task.action_space.hold(),
    });
}

/// The server's failure, if that is what ended the episode. Such an episode says nothing of the policy.
pub fn check(world: &mut World) -> Result<()> {
    world.get_resource_mut::<Asking>().and_then(|mut asking| asking.fault.take()).map_or(Ok(()), Err)
}

/// For a caller that may not wait: asks beside the work, and tells whether the coming step has its action.
pub fn is_ready(world: &mut World, has_person_control: bool) -> Result<bool> {
    let ready = world.try_resource_scope(|world, asking: Mut<Asking>| {
        let (asking, episode) = (asking.into_inner(), world.resource::<Episode>());
        asking.is_hurried = true;
        if let Some((job, step)) = asking.pending.take_if(|(job, _)| job.is_finished()) {
            let (client, actions) = job.wait()?;
            asking.client = Some(client);
            asking.planned.extend(actions.into_iter().filter(|_| step == episode.steps()));
        }
        if has_person_control {
            asking.planned.clear();
        } else if asking.planned.is_empty() && asking.pending.is_none() {
            let question = asking.question(world.resource(), episode);
            asking.pending = question.map(|ask| (Job::spawn(ask), episode.steps()));
        }
        Ok(has_person_control || asking.pending.is_none())
    });
    ready.unwrap_or(Ok(true))
}
