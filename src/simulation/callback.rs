//! Callbacks: the work that is done between steps, and when it is due.

use super::{RunState, Runs};
use crate::error::Result;
use crate::world::Model;

/// Work between two steps, such as measuring, writing or drawing. It is called on every rank that
/// has added it. A callback that fails must still make its collective calls of this step, and the
/// simulation then ends on all ranks.
pub type Callback<'a> = Box<dyn FnMut(&mut Runs) -> Result<()> + 'a>;

/// A callback's schedule. It is due at the same steps on all ranks.
#[derive(Clone, Copy)]
pub enum When {
    /// Before the first step, and after each.
    EveryStep,
    /// At each step at which a replica ends by its own settings.
    ReplicaEnds,
    /// At the cadence of the triggers' checkpoints, and when the replicas are cut short.
    Checkpoint,
}

impl When {
    pub(super) fn is_due(self, runs: &Runs) -> bool {
        match self {
            Self::EveryStep => true,
            Self::ReplicaEnds => runs.ended != 0,
            Self::Checkpoint => runs.needs_checkpoint,
        }
    }
}

/// A [`Callback`] that looks at every step of a single replica: a file, a progress bar or a live view.
pub trait Observer {
    fn observe(&mut self, state: &RunState, model: &dyn Model) -> Result<()>;
}
