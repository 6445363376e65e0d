//! A person's messages: from the arguments, from a pipe, or typed at a prompt.

use std::io::{BufRead, IsTerminal, Read, Write, stderr, stdin};

use tutelage_core::{Error, Result};
use tutelage_rounds::progress::note;

/// The rest of a longer line is dropped. What is kept is still refused as too long.
const MAX_LINE_BYTES: u64 = 1 << 16;

/// Gives each message to `respond` as soon as it comes, and shows the response at once. `shows` is off when
/// standard output is for JSON.
pub fn converse(
    given: &[String],
    opening: &str,
    shows: bool,
    mut respond: impl FnMut(&str) -> Result<String>,
) -> Result<()> {
    let is_typed = given.is_empty() && stdin().is_terminal();
    let show = |text: &str| match (is_typed, shows) {
        (true, _) => note(text),
        (false, true) => drop(writeln!(std::io::stdout(), "{text}")),
        (false, false) => {}
    };
    show(opening);
    let mut given = given.iter().cloned().map(Ok).chain(
        std::iter::from_fn(|| read_line(is_typed)).take(if given.is_empty() { usize::MAX } else { 0 }),
    );
    given.try_for_each(|text: Result<String>| {
        let text = text?;
        if !is_typed {
            show(&format!("> {text:.200}"));
        }
        match respond(&text) {
            Ok(response) => show(&response),
            // A person can try again, say once a server is back.
            Err(problem) if is_typed => note(format_args!("error: {problem}")),
            Err(problem) => return Err(problem),
        }
        Ok(())
    })
}

/// A pipe's blank lines are passed over.
fn read_line(is_typed: bool) -> Option<Result<String>> {
    loop {
        if is_typed {
            let _ = write!(stderr(), "> ");
        }
        let (mut input, mut bytes) = (stdin().lock(), Vec::new());
        let read = input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes);
        let is_cut = bytes.len() as u64 == MAX_LINE_BYTES && !bytes.ends_with(b"\n");
        if let Err(cause) = read.and_then(|_| if is_cut { input.skip_until(b'\n') } else { Ok(0) }) {
            return Some(Err(Error::input("standard input", cause)));
        }
        if !is_cut && str::from_utf8(&bytes).is_err() {
            return Some(Err(Error::input("standard input", "not UTF-8 text; save it as UTF-8")));
        }
        let text = String::from_utf8_lossy(&bytes);
        match text.trim_start_matches('\u{feff}').trim() {
            _ if bytes.is_empty() => return None,
            text if is_typed && ["quit", "exit"].contains(&text.to_lowercase().as_str()) => return None,
            "" if !is_typed => {}
            text => return Some(Ok(text.into())),
        }
    }
}
