//! The dialogue in the window. Its models are slow, so it works through a queue on another thread.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use bevy::prelude::*;
use image::RgbImage;
use tutelage_camera::Look;
use tutelage_core::{
    Result,
    episode::Episode,
    job::Job,
    pouring::{Act, Object},
    seed::Seed,
    state::SceneState,
    task::{ActiveTask, Task},
};
use tutelage_dialogue::{
    Chat, Kind, Reply, Settings, Sight,
    store::{Event, Tuning},
};
use tutelage_learn::pour::PourPolicy;
use tutelage_rounds::{driver::Driver, pour::Conversation, sights::Eye};

use crate::{Notices, commanding, notices::Subject};

const LOOK_PERIOD: Duration = Duration::from_millis(500);
const LISTED_EVENTS: usize = 200;

#[derive(Default, Resource)]
pub struct Chatting {
    /// Of this episode.
    pub turns: Vec<Turn>,
    pub sight: Option<Arc<Sight>>,
    /// Where in the sight the person points, until their next message.
    pub pointed: Option<[f32; 2]>,
    /// The newest first.
    pub events: Vec<Event>,
    pub is_updating: bool,
    settings: Settings,
    partner: Arc<Mutex<Option<Partner>>>,
    queue: VecDeque<Request>,
    /// With whether it is more than a look.
    job: Option<(bool, Job<Report>)>,
    /// When the last look was, and at which step.
    looked: Option<(Instant, usize)>,
    /// Counts the scenes, so that a reply about an earlier one is dropped.
    scene: usize,
}

pub struct Turn {
    pub said: String,
    pub reply: Reply,
    /// What the recalled event was about.
    pub recalled_crop: Option<Arc<RgbImage>>,
    /// An order went to the pouring policy, which has yet to reply.
    is_unheard_order: bool,
}

pub(crate) enum Request {
    Look,
    /// Loads the models.
    Prepare,
    Say {
        text: String,
        pointed: Option<[f32; 2]>,
        open_order: Option<(Act, Vec<Object>)>,
    },
    Fix(i64, String),
    Delete(i64),
}

struct Partner {
    chat: Chat,
    eye: Option<Eye>,
    scene: usize,
}

/// The scene as it was when a request was taken up.
struct Moment {
    task: Arc<Task>,
    state: SceneState,
    seed: Seed,
    policy: Option<Arc<PourPolicy>>,
    scene: usize,
}

struct Report {
    scene: usize,
    sight: Arc<Sight>,
    turn: Option<Turn>,
    events: Vec<Event>,
    update: Option<Result<Tuning>>,
    is_updating: bool,
}

pub(crate) fn plugin(settings: Settings) -> impl Plugin {
    move |app: &mut App| {
        app.insert_resource(Chatting { settings: settings.clone(), ..default() })
            .add_systems(Update, (follow, note_policys_reply, start).chain());
    }
}

pub(crate) fn has_dialogue(task: &Task) -> bool {
    task.pour.is_some() || task.show.is_some()
}

impl Chatting {
    pub fn is_busy(&self) -> bool {
        !self.queue.is_empty() || self.job.as_ref().is_some_and(|(is_request, _)| *is_request)
    }

    pub(crate) fn request(&mut self, request: Request) {
        self.queue.push_back(request);
    }

    pub(crate) fn change_scene(&mut self, task: &Task) {
        (self.turns, self.sight, self.pointed, self.looked) = default();
        self.scene += 1;
        self.queue.retain(|request| matches!(request, Request::Fix(..) | Request::Delete(_)));
        // Pouring needs the vision-language model only if somebody asks a question.
        if task.show.is_some() {
            self.queue.extend([Request::Look, Request::Prepare]);
        }
    }
}

pub(crate) fn say(world: &mut World, text: String) {
    let task = world.resource::<ActiveTask>();
    if task.show.is_none() && language_policy(world).is_none() {
        return commanding::say(world, &text);
    }
    commanding::script(world, false);
    let open_order =
        world.resource_mut::<Conversation>().reply.as_mut().and_then(|own| own.open_order.take());
    let mut chatting = world.resource_mut::<Chatting>();
    let pointed = chatting.pointed.take();
    chatting.request(Request::Say { text, pointed, open_order });
}

/// If the robot has asked which object is meant, pointing is the answer.
pub(crate) fn point(world: &mut World, place: [f32; 2]) {
    let has_open_order = world.resource::<Conversation>().reply.iter().any(|own| own.open_order.is_some());
    let mut chatting = world.resource_mut::<Chatting>();
    chatting.pointed = chatting.sight.as_ref().and_then(|sight| sight.subject_at(place)).map(|_| place);
    let asks_which = |turn: &Turn| turn.reply.kind == Kind::Asked && turn.reply.bounds.is_none();
    if chatting.pointed.is_some() && (has_open_order || chatting.turns.last().is_some_and(asks_which)) {
        say(world, String::new());
    }
}

fn language_policy(world: &World) -> Option<Arc<PourPolicy>> {
    world.get_resource::<Driver>()?.language_policy().cloned()
}

fn start(world: &mut World) {
    let (task, policy) = (world.resource::<ActiveTask>().0.clone(), language_policy(world));
    if world.resource::<Chatting>().job.is_some() || !has_dialogue(&task) {
        return;
    }
    let (seed, step) = (world.resource::<Episode>().seed, world.resource::<Episode>().steps());
    let mut chatting = world.resource_mut::<Chatting>();
    let is_stale = |(then, seen): (Instant, usize)| {
        then.elapsed() > LOOK_PERIOD && (seen != step || chatting.is_updating)
    };
    let is_look_due = chatting.looked.is_none_or(is_stale);
    let queued = chatting.queue.pop_front();
    let is_request = queued.is_some();
    let Some(request) = queued.or(is_look_due.then_some(Request::Look)) else { return };
    chatting.looked = Some((Instant::now(), step));
    let (partner, settings, scene) = (chatting.partner.clone(), chatting.settings.clone(), chatting.scene);
    let moment = Moment { task, state: world.resource::<SceneState>().clone(), seed, policy, scene };
    let job = Job::spawn_sparing_a_core(move || {
        let mut slot = partner.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let partner = match slot.take() {
            Some(partner) => partner,
            None => Partner { chat: Chat::open(&settings)?, eye: None, scene },
        };
        slot.insert(partner).serve(request, &moment)
    });
    world.resource_mut::<Chatting>().job = Some((is_request, job));
}

impl Partner {
    fn serve(&mut self, request: Request, moment: &Moment) -> Result<Report> {
        let Self { chat, eye, scene } = self;
        let eye = Eye::kept_for(eye, &moment.task)?;
        if std::mem::replace(scene, moment.scene) != moment.scene {
            chat.start_afresh();
        }
        let sight =
            eye.sight(&moment.state, &Look::of_episode(&moment.task, moment.seed), moment.policy.as_deref());
        let mut turn = None;
        match request {
            Request::Look => {}
            Request::Prepare => chat.prepare(|_, _| ())?,
            Request::Fix(event, answer) => chat.memory.fix(event, &answer)?,
            Request::Delete(event) => chat.memory.forget(event)?,
            Request::Say { text, pointed, open_order } => {
                chat.grounding = moment.policy.as_ref().map(|policy| policy.grounding().clone());
                open_order.iter().for_each(|(act, among)| chat.await_target(*act, among, &sight));
                let reply = chat.say(&text, &sight, pointed)?;
                let crop =
                    reply.recalled.as_ref().map(|event| chat.memory.store.crop(event.id)).transpose()?;
                let is_unheard_order = reply.kind == Kind::Order;
                turn = Some(Turn { said: text, reply, recalled_crop: crop.map(Arc::new), is_unheard_order });
            }
        }
        let (events, update) = (chat.memory.store.events(LISTED_EVENTS)?, chat.finished_update());
        Ok(Report { scene: moment.scene, sight, turn, events, update, is_updating: chat.is_updating() })
    }
}

fn follow(world: &mut World) {
    let finished = world.resource_mut::<Chatting>().job.take_if(|(_, job)| job.is_finished());
    let Some((is_request, job)) = finished else { return };
    let mut notices = world.resource_mut::<Notices>();
    // A mere look does not clear the failure of a question.
    let report = match job.wait() {
        Ok(report) if !is_request => Some(report),
        result => notices.check(Subject::Dialogue, result),
    };
    let Some(Report { scene, sight, turn, events, update, is_updating }) = report else { return };
    if let Some(tuning) = update.and_then(|update| notices.check(Subject::Update, update)) {
        notices.tell(tuning);
    }
    let mut chatting = world.resource_mut::<Chatting>();
    (chatting.events, chatting.is_updating) = (events, is_updating);
    if scene == chatting.scene {
        let order = turn.as_ref().filter(|turn| turn.is_unheard_order).map(|turn| turn.reply.text.clone());
        chatting.sight = Some(sight);
        chatting.turns.extend(turn);
        order.iter().for_each(|order| commanding::say(world, order));
    }
}

fn note_policys_reply(mut chatting: ResMut<Chatting>, conversation: Res<Conversation>) {
    if let Some((turn, reply)) = chatting.turns.last_mut().zip(conversation.reply.as_ref())
        && conversation.has_heard()
        && std::mem::take(&mut turn.is_unheard_order)
    {
        turn.reply.text.clone_from(&reply.text);
    }
}
