//! Reads users' files: configs, starts, habitats, graphs, matrices and tables, as common programs save
//! them.
//!
//! `resolve` is the entry point: it turns settings into a scenario, and reads the files that they
//! name. `init` reads a start or a habitat and hands it to the ranks, with a reader for each format
//! in `formats`. `lines`, `table` and `records` hold what all text tables share.
//!
//! A reader's error is the cause and the fix, as a `String`. Its caller adds the file's name.

#[cfg(feature = "cli")]
pub mod config;
mod dominance;
mod formats;
mod graph;
mod habitat;
pub mod init;
mod keys;
mod lines;
mod matrix;
pub mod records;
mod reference;
mod resolve;
pub mod table;

use std::fs::{self, File};
use std::io::{BufReader, ErrorKind, Read};

#[cfg(feature = "python")]
pub use self::formats::bots::BotRow;
pub use self::graph::GraphFile;
pub use self::habitat::Habitat;
pub use self::keys::{MOST_CONFIG_BYTES, entries};
pub use self::lines::NOT_TEXT;
pub use self::reference::Reference;
#[cfg(feature = "python")]
pub use self::resolve::InMemory;
pub use self::resolve::{Files, resolve_stored, resolve_stored_on, resolve_without_files};
use crate::error::{Error, refuse};

/// A position in a text file. The line and the column count from 1.
#[derive(Debug, Clone, Copy, derive_more::Display)]
#[display("line {line}, column {column}")]
pub struct Place {
    pub line: usize,
    pub column: usize,
}

/// Reads a whole file of at most `most_bytes`, as UTF-8 or in the encoding of its byte-order mark.
pub fn read_text(path: &str, most_bytes: u64) -> Result<String, String> {
    let mut bytes = Vec::new();
    let file = File::open(path).map_err(|error| unreadable(&error))?;
    file.take(most_bytes + 1).read_to_end(&mut bytes).map_err(|error| unreadable(&error))?;
    if bytes.len() as u64 > most_bytes {
        return Err(format!("it is over the limit of {}", crate::text::bytes(most_bytes)));
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed || text.contains('\0') {
        Err(NOT_TEXT.to_owned())
    } else {
        Ok(text.into_owned())
    }
}

/// Opens the file `name`, which the setting `key` gives. A pipe is refused, since opening it could wait
/// for ever, and it could not be read twice.
fn open_plain(name: &str, key: &str) -> Result<BufReader<File>, Error> {
    let open = |metadata: fs::Metadata| metadata.is_file().then(|| File::open(name)).transpose();
    match fs::metadata(name).and_then(open) {
        Ok(Some(file)) => Ok(BufReader::with_capacity(1 << 16, file)),
        Ok(None) => refuse!("{name} is a folder, a pipe or a device; give `{key}` a plain file"),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            refuse!("{name} does not exist; check the name and the folder")
        }
        Err(error) => Err(failed_read(name, &error)),
    }
}

/// The error for a failed read of the file `name`. The failure is recorded too, so that a resume does not take a
/// run file for damaged.
fn failed_read(name: &str, error: &std::io::Error) -> Error {
    #[cfg(feature = "hdf5")]
    crate::store::system_failure::note(name.as_ref(), error);
    Error::input(format!("{name}: {}", unreadable(error)))
}

/// Reads a run's habitat or graph, which `noun` names, from the run file `name`. If that copy is damaged,
/// it reads the `original` file instead.
///
/// # Collective
#[cfg(feature = "hdf5")]
fn stored_or_original<T>(
    name: &str,
    original: &str,
    noun: &str,
    comm: &crate::parallel::Comm,
    read: impl Fn(&str) -> Result<T, Error>,
) -> Result<Option<T>, Error> {
    let stored = read(name);
    comm.on_root(crate::store::system_failure::check).map_err(|failure| failure.refusal(name))?;
    let Ok(found) = stored.or_else(|_| read(original)) else {
        let original = crate::text::printable(original);
        refuse!(
            "the {noun} in {name} cannot be read; put {original} back as it was, and resume again"
        )
    };
    Ok(Some(found))
}

/// The message for a file that the system fails to read.
pub fn unreadable(error: &std::io::Error) -> String {
    format!("cannot read it: {}", crate::text::system_words(error))
}

/// Quotes a cell for a message, escaped and cut to 40 characters.
pub fn shown(cell: &str) -> String {
    format!("{:?}", String::from_iter(cell.chars().take(40)))
}
