//! The formats of starting files and habitats. Every reader hands over a row at a time, and holds
//! little more in memory.
//!
//! `text`, `png` and `npy` read lattices, and `bots` reads a table of bots. The `legend` says which
//! symbol, number or colour is which species.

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

pub use self::legend::Legend;
use crate::text::grouped;

/// The longest side, in cells, of a lattice in any file but a run file.
pub const LONGEST_SIDE: usize = 1_000_000;

/// The callback that takes a lattice's next row, or the next bot's record.
pub type Visit<'a> = &'a mut dyn FnMut(&[u8]);

/// A reader's result: notes on the guesses that the user may not expect, or the error.
pub type Notes = Result<Vec<String>, String>;

fn title_note(last_line: usize) -> String {
    format!("the text down to line {last_line} is taken for a title")
}

/// Refuses a lattice that is empty or too large.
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
