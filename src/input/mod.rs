//! Users' own files, as people and their programs really save them.

mod dominance;
mod keys;
mod lines;
mod matrix;
pub mod records;
mod reference;
pub mod start;
pub mod table;

use std::fmt;

pub use dominance::Dominance;
pub use keys::{Entry, entries};
pub use lines::NOT_TEXT;
pub use reference::Reference;
pub use table::read_text;

/// In a text file, both from 1.
#[derive(Debug, Clone, Copy)]
pub struct Place {
    pub line: usize,
    pub column: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "line {}, column {}", self.line, self.column)
    }
}

pub fn unreadable(error: &std::io::Error) -> String {
    format!("cannot read it: {}", crate::text::system_words(error))
}

/// A cell as a message shows it.
pub fn shown(cell: &str) -> String {
    format!("{:?}", String::from_iter(cell.chars().take(40)))
}
