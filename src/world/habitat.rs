//! A habitat on its way into a file.

use crate::error::Result;

/// The classes of a lattice's cells, wherever they are kept.
pub trait HabitatRows {
    /// Visits each row, from the top. Only the root calls it.
    fn read_rows(&self, visit: &mut dyn FnMut(&[u8])) -> Result<()>;
}
