//! Callbacks: the work that is done between steps, and when it is due.

use super::{RunState, Runs};
use crate::error::Result;
use crate::world::Model;

/// Work between two steps, such as measuring, writing or drawing. It is called on every rank that
/// has added it. A callback that fails must still make its collective calls of this step, and the
/// simulation then ends on all ranks.
pub type Callback<'a> = Box<dyn FnMut(&mut Runs) -> Result<()> + 'a>;

/// Whether a callback reads the model, or communicates, at a step that is neither the first, nor the
/// last, nor a checkpoint's. If it does on one rank, some callback must say so on every rank.
pub type Looks = Box<dyn Fn(u64) -> bool>;

/// A callback's schedule. It is due at the same steps on all ranks.
pub enum When {
    /// Before the first step, and after each. At a step at which no callback looks at the model, they
    /// may all be called a step late: the states are then right, but the model has moved on.
    EveryStep(Looks),
    /// At each step at which a replica ends by its own settings.
    ReplicaEnds,
    /// At the cadence of the triggers' checkpoints, and when the replicas are cut short.
    Checkpoint,
}

impl When {
    /// For a callback that reads only the runs' states.
    pub fn every_step_without_model() -> Self {
        Self::EveryStep(Box::new(|_| false))
    }

    pub(super) fn looks_at(&self, step: u64) -> bool {
        matches!(self, Self::EveryStep(looks) if looks(step))
    }

    pub(super) fn is_due(&self, runs: &Runs) -> bool {
        match self {
            Self::EveryStep(_) => true,
            Self::ReplicaEnds => runs.ended != 0,
            Self::Checkpoint => runs.needs_checkpoint,
        }
    }
}

/// A [`Callback`] that looks at every step of a single replica: a file, a progress bar or a live view.
pub trait Observer {
    /// The steps at which it needs the model. By default that is all of them.
    fn looks(&self) -> Looks {
        Box::new(|_| true)
    }

    fn observe(&mut self, state: &RunState, model: &dyn Model) -> Result<()>;
}
