//! The subscriptions, and the threads that empty them into [`Readings`].

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    thread,
    time::{Duration, Instant},
};

use tutelage_core::{Result, task::Task};

use crate::{
    RobotFile,
    messages::{CompressedImage, Image, JointState, PoseStamped, Typed, WrenchStamped},
    network::Network,
    photos,
    readings::{Readings, force_in, pose_in},
};

pub const POLL: Duration = Duration::from_millis(1);
const CAMERA_POLL: Duration = Duration::from_millis(4);

/// A panic elsewhere must not keep the arm from being held.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Takes in whatever has come on one topic.
type Poll = Box<dyn FnMut(&Mutex<Readings>) + Send>;

fn poll<M: Typed>(
    network: &mut Network,
    topic: &str,
    mut take: impl FnMut(&Mutex<Readings>, Vec<M>) + Send + 'static,
) -> Result<Poll> {
    let subscription = network.subscribe::<M>(topic)?;
    Ok(Box::new(move |readings| {
        // A message that cannot be parsed counts as none, so that its topic goes stale.
        let messages: Vec<_> =
            std::iter::from_fn(|| subscription.take().ok().flatten()).map(|(message, _)| message).collect();
        if !messages.is_empty() {
            take(readings, messages);
        }
    }))
}

fn each<M: Typed>(
    network: &mut Network,
    topic: &str,
    file: &RobotFile,
    take: impl Fn(&mut Readings, &RobotFile, &M, Instant) + Send + 'static,
) -> Result<Poll> {
    let file = file.clone();
    poll(network, topic, move |readings, messages: Vec<M>| {
        let (mut readings, now) = (lock(readings), Instant::now());
        messages.iter().for_each(|message| take(&mut readings, &file, message, now));
    })
}

/// Only the newest picture is worth decoding.
fn camera<M: Typed>(
    network: &mut Network,
    topic: &str,
    index: usize,
    decode: impl Fn(&M) -> Result<Arc<[u8]>, String> + Send + 'static,
) -> Result<Poll> {
    poll(network, topic, move |readings, messages: Vec<M>| {
        let (newest, now) = (&messages[messages.len() - 1], Instant::now());
        let photo = decode(newest);
        lock(readings)
            .cameras
            .get_mut(index)
            .into_iter()
            .for_each(|camera| camera.take_in(newest.header(), now, photo.clone()));
    })
}

fn keep_polling(readings: Weak<Mutex<Readings>>, mut polls: Vec<Poll>, period: Duration) {
    thread::spawn(move || {
        while let Some(readings) = readings.upgrade() {
            polls.iter_mut().for_each(|poll| poll(&readings));
            drop(readings);
            thread::sleep(period);
        }
    });
}

/// Listens for as long as the readings are kept. Objects and cameras are left out unless the file has a topic for each.
pub fn listen(
    network: &mut Network,
    file: &RobotFile,
    task: &Task,
    with_cameras: bool,
) -> Result<Arc<Mutex<Readings>>> {
    let objects: Vec<_> = file
        .objects(task)
        .into_iter()
        .map(|(body, _, topic)| Some((body, topic?)))
        .collect::<Option<_>>()
        .unwrap_or_default();
    let cameras: Vec<_> = file
        .cameras(task)
        .into_iter()
        .map(|(_, topic)| topic)
        .collect::<Option<_>>()
        .filter(|_| with_cameras)
        .unwrap_or_default();
    let readings = Arc::new(Mutex::new(Readings::new(file, &objects, &cameras)));

    let mut polls = Vec::new();
    if let Some(topic) = &file.arm.pose {
        polls.push(each(network, topic, file, |readings, file, message: &PoseStamped, now| {
            readings
                .controller_end
                .iter_mut()
                .for_each(|end| end.take_in(&message.header, now, pose_in(file, message)));
        })?);
    }
    if let Some(topic) = &file.wrench {
        polls.push(each(network, topic, file, |readings, file, message: &WrenchStamped, now| {
            readings
                .force
                .iter_mut()
                .for_each(|force| force.take_in(&message.header, now, force_in(file, message)));
        })?);
    }
    for (index, (_, topic)) in objects.iter().enumerate() {
        polls.push(each(network, topic, file, move |readings, file, message: &PoseStamped, now| {
            readings
                .objects
                .get_mut(index)
                .into_iter()
                .for_each(|(_, object)| object.take_in(&message.header, now, pose_in(file, message)));
        })?);
    }
    // Last, because a control step starts when the arm's state comes.
    for topic in &file.joint_states {
        polls.push(each::<JointState>(network, topic, file, Readings::take_joints)?);
    }
    keep_polling(Arc::downgrade(&readings), polls, POLL);

    for (index, topic) in cameras.iter().enumerate() {
        let side_px = task.image_px;
        let poll = if topic.ends_with("/compressed") {
            camera(network, topic, index, move |message: &CompressedImage| {
                photos::from_compressed(message, side_px)
            })
        } else {
            camera(network, topic, index, move |message: &Image| photos::from_raw(message, side_px))
        };
        keep_polling(Arc::downgrade(&readings), vec![poll?], CAMERA_POLL);
    }
    Ok(readings)
}
