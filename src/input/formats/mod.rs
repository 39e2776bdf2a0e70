//! The formats of starting files. Every reader hands over a row at a time, and holds little more.

pub mod bots;
mod delimiter;
mod esri;
pub mod foreign;
mod frames;
mod layout;
mod legend;
mod long_format;
pub mod npy;
pub mod png;
mod rows;
pub mod text;
mod title;

#[cfg(test)]
mod tests;

pub use self::legend::{Legend, NO_DATA};
use crate::text::grouped;

/// The limit for a lattice in any file but a run file.
pub const LONGEST_SIDE: usize = 1_000_000;

/// Takes a lattice's next row, or the next bot's record.
pub type Visit<'a> = &'a mut dyn FnMut(&[u8]);

/// Notes on a reader's guesses that the user may not expect, or else its error.
pub type Notes = Result<Vec<String>, String>;

fn title_note(last_line: usize) -> String {
    format!("the text down to line {last_line} is taken for a title")
}

fn check_sides(width: usize, height: usize) -> Result<(), String> {
    match width.max(height) {
        _ if width.min(height) == 0 => Err("it holds no cells".to_owned()),
        ..=LONGEST_SIDE => Ok(()),
        _ => Err(too_large()),
    }
}

fn too_large() -> String {
    format!("it is over the limit of {} cells a side", grouped(LONGEST_SIDE as u64))
}
