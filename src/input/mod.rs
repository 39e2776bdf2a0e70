//! Reads users' files: configs, starts, habitats, matrices and tables, as common programs save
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
mod habitat;
pub mod init;
mod keys;
mod lines;
mod matrix;
pub mod records;
mod reference;
mod resolve;
pub mod table;

use std::fs::File;
use std::io::Read;

#[cfg(feature = "python")]
pub use self::formats::bots::BotRow;
pub use self::habitat::Habitat;
pub use self::keys::{MOST_CONFIG_BYTES, entries};
pub use self::lines::NOT_TEXT;
pub use self::reference::Reference;
#[cfg(feature = "python")]
pub use self::resolve::InMemory;
pub use self::resolve::{Files, resolve_stored, resolve_without_files};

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

/// The message for a file that the system fails to read.
pub fn unreadable(error: &std::io::Error) -> String {
    format!("cannot read it: {}", crate::text::system_words(error))
}

/// Quotes a cell for a message, escaped and cut to 40 characters.
pub fn shown(cell: &str) -> String {
    format!("{:?}", String::from_iter(cell.chars().take(40)))
}
