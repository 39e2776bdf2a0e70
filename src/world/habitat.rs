//! The interface through which a run file reads a habitat.

use crate::error::Result;

/// The habitat class of each cell of a lattice, wherever the classes are stored.
pub trait HabitatRows {
    /// Visits each row, from the top. Only the root calls it.
    fn read_rows(&self, visit: &mut dyn FnMut(&[u8])) -> Result<()>;
}
