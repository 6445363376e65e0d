//! What holds the arm and latches. It is checked before every command, and by its own thread in between.

use std::{
    panic,
    sync::{Arc, atomic::Ordering},
    thread,
    time::Instant,
};

use signal_hook::consts::{SIGINT, SIGTERM};
use tutelage_core::{Error, Result, frame::turn_between};

use super::{FLUSH, Link, Safety, Steering};
use crate::senses::{POLL, lock};

pub(super) fn post(link: &Arc<Link>) -> Result<()> {
    let terminated = Arc::default();
    for (signal, flag) in [(SIGINT, &link.interrupted), (SIGTERM, &terminated)] {
        signal_hook::flag::register(signal, Arc::clone(flag))
            .map_err(|cause| Error::Failed(format!("cannot watch for Ctrl-C: {cause}")))?;
    }
    let (crashed, usual) = (link.crashed.clone(), panic::take_hook());
    panic::set_hook(Box::new(move |about| {
        crashed.store(true, Ordering::Relaxed);
        usual(about);
        thread::sleep(FLUSH);
    }));
    let link = Arc::downgrade(link);
    thread::spawn(move || {
        while let Some(link) = link.upgrade() {
            {
                let steering = &mut *lock(&link.steering);
                if terminated.load(Ordering::Relaxed) {
                    steering.wants_to_quit = true;
                    link.latch(steering, "Tutelage was told to end".into());
                }
                link.guard(steering);
            }
            drop(link);
            thread::sleep(2 * POLL);
        }
    });
    Ok(())
}

impl Link {
    pub(super) fn stale_or_wrong(&self) -> Option<String> {
        let mut readings = lock(&self.readings);
        let now = Instant::now();
        readings.pulses().into_iter().flatten().find_map(|pulse| pulse.fault(now))
    }

    pub(super) fn guard(&self, steering: &mut Steering) {
        if self.interrupted.swap(false, Ordering::Relaxed) {
            steering.wants_to_quit |= steering.safety != Safety::Armed || self.is_dry_run();
            self.latch(steering, "Ctrl-C".into());
        }
        if self.take_crash() {
            self.latch(steering, "Tutelage has crashed".into());
        }
        if let Some(fault) = (steering.safety == Safety::Armed)
            .then(|| self.stale_or_wrong().or_else(|| self.strain(steering)))
            .flatten()
        {
            self.latch(steering, fault);
        }
    }

    fn strain(&self, steering: &Steering) -> Option<String> {
        let limits = &self.file.limits;
        let force = lock(&self.readings).force.as_ref().and_then(|force| force.value);
        let force_n = force.map_or_default(|force| force.newtons.distance(steering.force_bias_n));
        let (tool, goal) =
            (self.task.scene.robot.tool_pose(&self.joints_rad()), steering.goal.as_ref()?.tool);
        let (gap_m, gap_rad) = (
            tool.translation.distance(goal.translation),
            turn_between(tool.rotation, goal.rotation).length(),
        );
        if force_n > limits.force_n {
            Some(format!("the force on the arm passed {} N", limits.force_n))
        } else if gap_m > limits.tracking_m || gap_rad > limits.tracking_rad {
            Some(format!(
                "the tool strayed {:.0} mm and {gap_rad:.2} rad from where it was sent",
                1000.0 * gap_m
            ))
        } else {
            None
        }
    }
}
