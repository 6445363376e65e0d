//! The operator's terminal. While the arm moves, any line is the stop key.

use std::{
    io::{BufRead, Read, Write, stderr, stdin},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use tutelage_bridge::Link;

pub const STOP_KEY: &str = "the stop key";
const MAX_LINE_BYTES: u64 = 1 << 16;

pub struct Console {
    link: Arc<Link>,
    lines: mpsc::Receiver<String>,
    is_asking: Arc<AtomicBool>,
}

impl Console {
    pub fn open(link: &Arc<Link>) -> Self {
        let ((sender, lines), is_asking) = (mpsc::channel(), Arc::new(AtomicBool::new(false)));
        let (watched, awaited) = (Arc::downgrade(link), is_asking.clone());
        // A dry run asks nothing, and may have nobody at a terminal.
        if !link.is_dry_run() {
            thread::spawn(move || {
                let stop = |reason| watched.upgrade().inspect(|link| link.stop(reason));
                let mut line = Vec::new();
                while stdin()
                    .lock()
                    .take(MAX_LINE_BYTES)
                    .read_until(b'\n', &mut line)
                    .is_ok_and(|length| length > 0)
                {
                    // A line counts as an answer only once its question is shown, so nothing can be armed in advance.
                    if awaited.swap(false, Ordering::SeqCst) {
                        drop(sender.send(String::from_utf8_lossy(&line).trim().to_string()));
                    } else {
                        stop(STOP_KEY);
                    }
                    line.clear();
                }
                stop("the operator's input has ended");
            });
        }
        Self { link: link.clone(), lines, is_asking }
    }

    /// `None` if the operator quits or has gone.
    pub fn ask(&self, question: &str) -> Option<String> {
        self.is_asking.store(true, Ordering::SeqCst);
        let _ = write!(stderr(), "{question}\n> ");
        while !self.link.wants_to_quit() {
            match self.lines.recv_timeout(Duration::from_millis(20)) {
                Ok(line) => {
                    return Some(line)
                        .filter(|line| !["quit", "exit"].contains(&line.to_lowercase().as_str()));
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        None
    }

    /// Asks until the answer is one of these words.
    pub fn choose(&self, question: &str, words: &[&'static str]) -> Option<&'static str> {
        loop {
            let answer = self.ask(question)?;
            if let Some(word) = words.iter().find(|word| word.eq_ignore_ascii_case(&answer)) {
                return Some(word);
            }
        }
    }
}
