//! A SpaceMouse. Reports queue up faster than control steps, so threads drain them and keep only the latest.

mod hid;
mod report;

use std::{
    collections::HashMap,
    ffi::CString,
    sync::{Arc, Mutex, MutexGuard, Weak},
    thread,
    time::{Duration, Instant},
};

use bevy::ecs::prelude::*;
use hid::{Bus, HidBus, Port};
pub use hid::{DeviceId, Status};
pub use report::Reading;

use crate::person::Motion;

const SCAN_PERIOD: Duration = Duration::from_secs(1);
/// A deflected cap reports every 16 ms at the slowest, so this much silence is a lost link.
const SILENCE: Duration = Duration::from_millis(50);

/// Its threads end when it is dropped.
#[derive(Resource)]
pub struct SpaceMouse(Arc<Mutex<Shared>>);

#[derive(Default)]
struct Shared {
    /// `None` until the first scan is over.
    status: Option<Status>,
    open: HashMap<CString, Reading>,
    presses: u32,
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().expect("nothing panics while holding the lock")
}

impl SpaceMouse {
    /// Listens from now on, to whichever is plugged in, or else to `wanted` alone.
    pub fn listen(wanted: Option<DeviceId>) -> Self {
        Self::on(HidBus::new(wanted), SCAN_PERIOD)
    }

    fn on(mut bus: impl Bus, scan_period: Duration) -> Self {
        let shared = Arc::default();
        let weak = Arc::downgrade(&shared);
        thread::spawn(move || {
            while let Some(shared) = weak.upgrade() {
                connect(&mut bus, &shared);
                drop(shared);
                thread::sleep(scan_period);
            }
        });
        Self(shared)
    }

    pub fn status(&self) -> Option<Status> {
        lock(&self.0).status.clone()
    }

    pub fn reading(&self) -> Reading {
        lock(&self.0).open.values().fold(Reading::default(), |all, one| Reading {
            motion: all.motion + one.motion,
            buttons: all.buttons | one.buttons,
        })
    }

    /// The buttons that went down since the last call, however briefly.
    pub fn take_presses(&self) -> u32 {
        std::mem::take(&mut lock(&self.0).presses)
    }
}

fn connect(bus: &mut impl Bus, shared: &Arc<Mutex<Shared>>) {
    let statuses = bus.scan().into_iter().map(|interface| {
        if !lock(shared).open.contains_key(&interface.path) {
            let port = match bus.open(&interface) {
                Ok(port) => port,
                Err(cause) => return Status::refused(interface.name, cause),
            };
            lock(shared).open.insert(interface.path.clone(), Reading::default());
            let shared = Arc::downgrade(shared);
            thread::spawn(move || drain(port, &interface.path, &shared));
        }
        Status::Ready { name: interface.name }
    });
    let best = statuses.max_by_key(|status| matches!(status, Status::Ready { .. }));
    lock(shared).status = Some(best.unwrap_or_default());
}

fn drain(mut port: impl Port, path: &CString, shared: &Weak<Mutex<Shared>>) {
    let (mut reading, mut report, mut moved) = (Reading::default(), [0; 64], Instant::now());
    loop {
        let length = port.read(&mut report);
        let Some(shared) = shared.upgrade() else { return };
        let mut shared = lock(&shared);
        let Some(length) = length else {
            shared.open.remove(path);
            return;
        };
        let held = reading.buttons;
        if reading.apply(&report[..length]) {
            moved = Instant::now();
        } else if moved.elapsed() >= SILENCE {
            reading.motion = Motion::default();
        }
        shared.presses |= reading.buttons & !held;
        shared.open.insert(path.clone(), reading);
    }
}

#[cfg(test)]
mod tests {
    use std::{collections::VecDeque, sync::mpsc};

    use super::{hid::Interface, *};

    const PUSHED: [u8; 13] = [1, 0x5e, 0x01, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    const CENTRED: [u8; 13] = [1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    const LEFT_BUTTON: [[u8; 2]; 2] = [[3, 1], [3, 0]];

    /// A socket that devices are plugged into in turn. Dropping a device's sender unplugs it.
    #[derive(Clone, Default)]
    struct Socket(Arc<Mutex<VecDeque<mpsc::Receiver<Vec<u8>>>>>);

    impl Socket {
        fn plug(&self) -> mpsc::Sender<Vec<u8>> {
            let (device, port) = mpsc::channel();
            self.0.lock().unwrap().push_back(port);
            device
        }
    }

    impl Bus for Socket {
        type Port = mpsc::Receiver<Vec<u8>>;

        fn scan(&mut self) -> Vec<Interface> {
            let plugged = self.0.lock().unwrap().len();
            vec![Interface { path: c"socket".into(), name: "Mock".into() }; plugged]
        }

        fn open(&self, _: &Interface) -> Result<Self::Port, String> {
            Ok(self.0.lock().unwrap().pop_front().unwrap())
        }
    }

    impl Port for mpsc::Receiver<Vec<u8>> {
        fn read(&mut self, report: &mut [u8]) -> Option<usize> {
            let bytes = self.recv().ok()?;
            report[..bytes.len()].copy_from_slice(&bytes);
            Some(bytes.len())
        }
    }

    fn eventually(mut holds: impl FnMut() -> bool) {
        let started = Instant::now();
        while !holds() {
            assert!(started.elapsed().as_secs() < 60, "it never came to that");
            thread::yield_now();
        }
    }

    fn listening() -> (Socket, SpaceMouse) {
        let socket = Socket::default();
        (socket.clone(), SpaceMouse::on(socket, Duration::from_millis(1)))
    }

    #[test]
    fn a_backlog_is_drained_unread_and_leaves_the_latest_report_and_its_clicks() {
        let (socket, mouse) = listening();
        let device = socket.plug();
        (0..5000).for_each(|_| device.send(PUSHED.into()).unwrap());
        device.send(CENTRED.into()).unwrap();
        LEFT_BUTTON.iter().for_each(|report| device.send(report.into()).unwrap());
        eventually(|| mouse.take_presses() == 1);
        assert!(mouse.reading().motion.is_still());
        assert_eq!(mouse.take_presses(), 0);
    }

    #[test]
    fn unplugging_zeroes_the_axes_and_replugging_brings_them_back() {
        let (socket, mouse) = listening();
        eventually(|| mouse.status() == Some(Status::Absent));
        for _ in 0..2 {
            let device = socket.plug();
            device.send(PUSHED.into()).unwrap();
            eventually(|| mouse.reading().motion.shift.x == 1.0);
            drop(device);
            eventually(|| mouse.reading().motion.is_still());
        }
    }

    #[test]
    fn silence_zeroes_the_axes() {
        let (socket, mouse) = listening();
        let device = socket.plug();
        device.send(PUSHED.into()).unwrap();
        eventually(|| !mouse.reading().motion.is_still());
        eventually(|| device.send(Vec::new()).is_ok() && mouse.reading().motion.is_still());
    }
}
