//! The robot's calls for help. Each learned policy gets a monitor, which is calibrated in simulation beside the work.

use std::sync::Arc;

use bevy::prelude::*;
use tutelage_core::{
    job::Job,
    task::{ActiveTask, Task},
};
use tutelage_learn::{
    Checkpoint, Policy,
    monitor::{Monitor, Watch},
};
use tutelage_rounds::{
    calls::calibrate,
    driver::{Driver, Monitoring},
};

use crate::{Notices, Settings, notices::Subject};

#[derive(Default, Resource)]
pub struct Calling {
    /// What the monitor is, or is being, calibrated for.
    subject: Option<(Arc<Task>, Arc<Policy>)>,
    job: Option<Job<Option<Arc<Monitor>>>>,
    /// Whether the job's subject is no longer at work.
    is_outdated: bool,
    pub is_ready: bool,
}

pub(crate) fn plugin(app: &mut App) {
    // Before each step, so that no policy is ever watched by another's monitor.
    app.init_resource::<Calling>().add_systems(FixedPreUpdate, keep_up);
}

impl Calling {
    pub(crate) fn status(&self) -> &'static str {
        match (&self.subject, &self.job) {
            _ if self.is_ready => "It stops and calls you when it seems to be failing",
            (None, _) => "A learned policy can stop and call you when it seems to be failing",
            (_, Some(_)) => "It is finding out, in simulation, what going well looks like",
            _ => "This policy succeeds too rarely to know when to call",
        }
    }
}

fn keep_up(
    task: Res<ActiveTask>,
    driver: Option<Res<Driver>>,
    settings: Res<Settings>,
    calling: ResMut<Calling>,
    mut monitoring: ResMut<Monitoring>,
    mut notices: ResMut<Notices>,
) {
    let calling = calling.into_inner();
    let wanted = match driver.as_deref() {
        Some(Driver::Learned(Checkpoint::Sirius(policy))) if settings.calls_for_help => {
            Some((task.0.clone(), policy.clone()))
        }
        _ => None,
    };
    let addresses = |subject: &Option<(Arc<Task>, Arc<Policy>)>| {
        subject.as_ref().map(|(task, policy)| (Arc::as_ptr(task), Arc::as_ptr(policy)))
    };
    if addresses(&wanted) != addresses(&calling.subject) {
        (calling.subject, calling.is_outdated, calling.is_ready, monitoring.0) = (wanted, true, false, None);
    }
    if let Some(result) = Job::collect(&mut calling.job).filter(|_| !calling.is_outdated) {
        monitoring.0 = notices.check(Subject::Policy, result).flatten().map(Watch::new);
        calling.is_ready = monitoring.0.is_some();
    }
    // One calibration at a time, however quickly the person changes policies.
    if calling.job.is_none() && std::mem::take(&mut calling.is_outdated) {
        calling.job = calling.subject.clone().map(|(task, policy)| {
            Job::spawn_sparing_a_core(move || {
                calibrate(&task, &Driver::Learned(Checkpoint::Sirius(policy)), rayon::current_num_threads())
            })
        });
    }
}
