//! Slow work on a thread of its own, so that no control step waits for it.

use std::thread::{self, JoinHandle};

use crate::{Error, Result};

/// Dropping it abandons the result.
pub struct Job<T>(JoinHandle<Result<T>>);

impl<T: Send + 'static> Job<T> {
    pub fn spawn(work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        Self(thread::spawn(work))
    }

    /// For work that would take every core. One stays free for the robot and the person.
    pub fn spawn_sparing_a_core(work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        Self::spawn(|| {
            let threads = thread::available_parallelism().map_or(1, |cores| cores.get() - 1).max(1);
            in_pool(threads, work)
        })
    }

    pub fn is_finished(&self) -> bool {
        self.0.is_finished()
    }

    pub fn wait(self) -> Result<T> {
        self.0
            .join()
            .unwrap_or_else(|_| Err(Error::Failed("it crashed; the terminal has the details".into())))
    }

    /// Empties the slot once its job is over.
    pub fn collect(slot: &mut Option<Self>) -> Option<Result<T>> {
        slot.take_if(|job| job.is_finished()).map(Self::wait)
    }
}

/// Runs `work` on one of so many new threads, among which its parallel loops are shared.
pub fn in_pool<T: Send>(threads: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|cause| Error::Failed(format!("cannot start threads: {cause}")))?.install(work)
}
