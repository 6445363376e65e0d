//! Work spread over threads, with results in order whatever the number of threads.

use std::{ops::ControlFlow, sync::mpsc, thread};

use tutelage_core::{Error, Result};

/// How far a worker may run ahead of the results that have been taken.
const QUEUE: usize = 32;

/// Gives `take` the result for each item in turn, until it breaks or fails.
///
/// Each thread makes its own worker, because an app must be built on the thread that runs it.
pub fn in_order<Item, Output: Send, Worker: FnMut(Item) -> Output>(
    items: impl Iterator<Item = Item> + Clone + Send,
    jobs: usize,
    new_worker: impl Fn() -> Worker + Sync,
    mut take: impl FnMut(Output) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let jobs = items.clone().take(jobs).count();
    thread::scope(|scope| {
        let mut queues = Vec::new();
        for job in 0..jobs {
            let (sender, queue) = mpsc::sync_channel(QUEUE);
            let (items, new_worker) = (items.clone(), &new_worker);
            let work = move || {
                items.skip(job).step_by(jobs).map(new_worker()).all(|output| sender.send(output).is_ok())
            };
            thread::Builder::new().spawn_scoped(scope, work).map_err(|cause| {
                Error::Failed(format!("cannot start {jobs} threads: {cause}; lower --jobs"))
            })?;
            queues.push(queue);
        }
        for output in queues.iter().cycle().map_while(|queue| queue.recv().ok()) {
            if take(output)?.is_break() {
                break;
            }
        }
        Ok(())
    })
}
