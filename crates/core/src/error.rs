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

/// "1 episode" or "2 episodes", for a noun whose plural adds an s.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The choice of this name, in any letter case.
pub fn choose<T: Copy>(kind: &str, name: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let found = choices.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
    found.map(|(_, choice)| *choice).ok_or_else(|| unknown(kind, name, choices.iter().map(|(name, _)| name)))
}

/// Gives an enum with a `NAMES` table its parsing and printing, and the conversions that serde's `try_from` and `into` use.
#[macro_export]
macro_rules! named {
    ($type:ty, $kind:literal) => {
        impl std::str::FromStr for $type {
            type Err = String;

            fn from_str(name: &str) -> std::result::Result<Self, String> {
                $crate::choose($kind, name, &Self::NAMES)
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                out.write_str(Self::NAMES.iter().find(|(_, own)| own == self).expect("each has a name").0)
            }
        }

        impl TryFrom<String> for $type {
            type Error = String;

            fn try_from(name: String) -> std::result::Result<Self, String> {
                name.parse()
            }
        }

        impl From<$type> for String {
            fn from(own: $type) -> Self {
                own.to_string()
            }
        }
    };
}
