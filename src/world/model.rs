//! What the run loop needs from a running model.

use dyn_clone::DynClone;
use ndarray::ArrayView2;

use super::snapshot::{Piece, Snapshot};
use crate::error::Error;

/// One rank's share of a running model. It owns its communicator.
pub(crate) trait Model: DynClone + Send {
    /// Computes step number `step`, counted from 1. The result depends only on the settings, the
    /// seed, `step` and what [`Model::snapshot`] shows.
    ///
    /// # Collective
    fn advance(&mut self, step: u64) {
        self.advance_unless(step, &mut || false);
    }

    /// Like [`Model::advance`], but a long step calls `must_stop` now and then, at the same points
    /// on all ranks. If that returns true, the step is undone and this returns false.
    ///
    /// # Collective
    fn advance_unless(&mut self, step: u64, must_stop: &mut dyn FnMut() -> bool) -> bool;

    /// The invalid rate that the last step has met, if any. That step has been undone on all ranks,
    /// and [`Model::advance_unless`] has returned false.
    fn fault(&self) -> Option<&Error> {
        None
    }

    /// Writes how many of each species this rank owns.
    fn count(&self, counts: &mut [u64]);

    /// The cells or the bots that this rank owns.
    fn snapshot(&self) -> Snapshot<'_>;

    /// Overwrites cells, or adds bots, before the first step or between two steps.
    ///
    /// # Collective
    /// Bots are sent to the ranks that own their places. Cells are written with no message, but if
    /// one rank places cells between two steps, all ranks must.
    fn place(&mut self, piece: Piece);

    /// Gives cells that this rank owns their habitat `classes`, numbered from 1, before the first
    /// step. The cells begin at column `x`, a multiple of the block's width, and at row `y`.
    fn place_habitat(&mut self, _x: usize, _y: usize, _classes: ArrayView2<u8>) {}
}

dyn_clone::clone_trait_object!(Model);
