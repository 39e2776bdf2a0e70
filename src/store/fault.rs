//! Why a stored file cannot be used.

use std::io::{self, ErrorKind};

use super::system_failure::{SystemFailure, lock_words, stack_lines};
use crate::error::Error;
use crate::settings::header::FORMAT_VERSION;

pub const CUT_SHORT: &str = "it is cut short";
pub const GARBLED: &str = "its settings cannot be read";

/// Why a run file or a checkpoint cannot be used. Each text says what is wrong, as "it is empty" does.
#[derive(serde::Serialize, serde::Deserialize)]
pub enum Fault {
    Missing,
    /// The system failed a read. The file itself may be good.
    Unreadable(SystemFailure),
    /// The file is intact, but it is another kind of file.
    Foreign(String),
    /// The file lacks its signature, so it is either another kind of file or damaged at its start.
    Unrecognised(String),
    /// The file has this format version, which is newer than this release.
    Newer(u64),
    Damaged(String),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound => Self::Missing,
            ErrorKind::UnexpectedEof => Self::Damaged(CUT_SHORT.to_owned()),
            _ => Self::Unreadable((&error).into()),
        }
    }
}

impl Fault {
    pub fn check_version(version: u64) -> Result<(), Self> {
        if version > FORMAT_VERSION.into() { Err(Self::Newer(version)) } else { Ok(()) }
    }

    /// What is wrong with the file, if damage can be the cause.
    pub fn damage(&self) -> Option<&str> {
        match self {
            Self::Unrecognised(what) | Self::Damaged(what) => Some(what),
            _ => None,
        }
    }

    /// The message for the user, who knows the file by this `name`.
    pub fn refusal(&self, name: &str) -> Error {
        Error::input(match self {
            Self::Missing => format!("{name} does not exist; check the name and the folder"),
            Self::Unreadable(failure) => return failure.refusal(name),
            Self::Foreign(what) | Self::Unrecognised(what) => format!(
                "{name} is not a run file: {what}; name the HDF5 file that a run of rps-hpc wrote"
            ),
            Self::Newer(version) => format!(
                "{name} has the newer format version {version}, and this release reads up to \
                 {FORMAT_VERSION}; use a newer rps-hpc"
            ),
            Self::Damaged(what) => {
                format!("{name} is damaged: {what}; restore it from a copy, or start the run again")
            }
        })
    }
}

/// The cause of an `error` in words: the operating system's message if HDF5's error stack has one,
/// or else HDF5's message.
pub fn cause(error: &hdf5::Error) -> String {
    let from_system = stack_lines(error).iter().find_map(|line| {
        let words = line.split_once("error message = '")?.1.split_once('\'')?.0;
        lock_words(line).or(Some(words.to_owned()))
    });
    from_system.unwrap_or_else(|| error.to_string())
}

/// The error for a failed write to the file `name` of a run that has begun.
pub fn write_failure(name: &str, cause: &str) -> Error {
    Error::failed(format!(
        "cannot write {name}: {cause}; once the disk has room and can be written, \
         resume continues the run"
    ))
}
