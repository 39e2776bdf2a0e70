//! The interface through which a run file reads a habitat.

use crate::error::Result;

/// Takes the place of a habitat's class in a cell with no data. No site is there: the cell acts like
/// a wall, and counts in no density.
pub const NO_DATA: u8 = u8::MAX;

/// The habitat class of each cell of a lattice, wherever the classes are stored.
pub trait HabitatRows {
    /// Visits each row, from the top. Only the root calls it.
    fn read_rows(&self, visit: &mut dyn FnMut(&[u8])) -> Result<()>;
}
