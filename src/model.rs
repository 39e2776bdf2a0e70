//! What the run loop needs from a running model.

use crate::snapshot::{Piece, Snapshot};

/// One rank's share of a running model.
pub trait Model {
    /// Plays step number `step`, counted from 1. The result depends only on the settings, the
    /// seed, `step` and what [`Model::snapshot`] shows.
    ///
    /// # Collective
    fn advance(&mut self, step: u64);

    /// Writes how many of each species this rank owns.
    fn count(&self, counts: &mut [u64]);

    fn snapshot(&self) -> Snapshot<'_>;

    /// Adds to a world that began empty.
    ///
    /// # Collective
    /// For bots, which go to the ranks that own their places.
    fn place(&mut self, piece: Piece);
}
