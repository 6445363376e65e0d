//! The one error type. Its variants decide the exit status.

use std::{fmt::Display, io, path::Path};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The call or one of its files is wrong, and the user can put it right.
    #[error("{0}")]
    Input(String),
    /// The call was right but the work could not be done.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    pub fn input(place: impl Display, problem: impl Display) -> Self {
        Self::Input(format!("{place}: {problem}"))
    }

    pub fn reading(path: &Path, cause: io::Error) -> Self {
        Self::input(path.display(), format_args!("cannot be read: {cause}"))
    }

    pub fn writing(path: &Path, cause: io::Error) -> Self {
        let cure = match cause.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                "free some space and repeat the command; everything saved so far is intact"
            }
            _ => "choose a place that you can write to",
        };
        Self::Failed(format!("cannot write {}: {cause}; {cure}", path.display()))
    }
}

/// The message for a name that is not among `choices`.
pub fn unknown(kind: &str, name: &str, choices: impl IntoIterator<Item = impl Display>) -> String {
    let choices: Vec<_> = choices.into_iter().map(|choice| choice.to_string()).collect();
    if choices.is_empty() {
        format!("unknown {kind} {name:?}; none is defined")
    } else {
        format!("unknown {kind} {name:?}; choose {}", choices.join(", "))
    }
}
