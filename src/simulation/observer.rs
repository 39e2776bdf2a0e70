//! What follows a run: a file, a progress bar, a live view.

use super::state::RunState;
use crate::error::Result;
use crate::world::Model;

pub trait Observer {
    /// Called on every rank before the first step and after each. An observer that fails must still
    /// make its collective calls of this step; the run then ends on all ranks.
    fn observe(&mut self, state: &RunState, model: &dyn Model) -> Result<()>;

    /// Called now and then during a long step.
    fn poll(&mut self) {}
}

/// One that only looks at the state, and cannot fail.
pub struct OnState<F>(pub F);

impl<F: FnMut(&RunState)> Observer for OnState<F> {
    fn observe(&mut self, state: &RunState, _: &dyn Model) -> Result<()> {
        self.0(state);
        Ok(())
    }
}

/// One that is called between steps and during long ones, whatever the state.
pub struct Polling<F>(pub F);

impl<F: FnMut()> Observer for Polling<F> {
    fn observe(&mut self, _: &RunState, _: &dyn Model) -> Result<()> {
        self.poll();
        Ok(())
    }

    fn poll(&mut self) {
        self.0();
    }
}
