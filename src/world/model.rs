//! What the run loop needs from a running model.

use dyn_clone::DynClone;

use super::snapshot::{Piece, Snapshot};
use crate::error::{Error, Result};
use crate::geometry::Region;

/// One rank's share of a running model. It owns its communicator.
pub(crate) trait Model: DynClone + Send {
    /// Starts the threads of a model that has some of its own. That must be done before its steps.
    fn wake(&mut self) -> Result<()> {
        Ok(())
    }

    /// Ends those threads.
    fn rest(&mut self) {}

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

    /// Gives a `region` that this rank owns its habitat `classes`, numbered from 1, before the first
    /// step. The region begins at a multiple of the block's width. A cell with
    /// [`NO_DATA`](super::NO_DATA) is empty from then on, whatever is placed in it.
    fn place_habitat(&mut self, _region: Region, _classes: &[u8]) {}

    /// The class of the habitat at a `place` that this rank owns, from 0. A model keeps the classes only
    /// if some parameter has a value for each, and otherwise gives 0.
    fn class_at(&self, _place: [usize; 3]) -> u8 {
        0
    }

    /// An estimate of the share of this rank's work that changes a cell, if the model does work
    /// that changes none.
    fn useful_share(&self) -> Option<f64> {
        None
    }
}

dyn_clone::clone_trait_object!(Model);
