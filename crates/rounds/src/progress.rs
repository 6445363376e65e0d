//! Progress and notes, on standard error. Bars are drawn only on a terminal.

use std::{fmt::Display, io::Write, sync::LazyLock};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

/// Bars of work that goes on side by side get a line each.
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

pub fn bar(label: impl Display, length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix:>24} [{bar:30}] {pos}/{len} {msg} ({eta} left)");
    BARS.add(ProgressBar::new(length as u64))
        .with_style(style.expect("the template is valid").progress_chars("=> "))
        .with_prefix(label.to_string())
        .with_finish(ProgressFinish::AndClear)
}

pub fn note(text: impl Display) {
    // A closed standard error is no reason to abandon the work.
    let _ = writeln!(std::io::stderr(), "{text}");
}
