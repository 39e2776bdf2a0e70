//! What cuts into a run from outside: signals, the time limit, and the time for a checkpoint.

use std::time::Instant;

use super::{Interrupt, Stop};
use crate::parallel::StopRequest;
use crate::settings::Cadence;

/// By default, none ever fires.
#[derive(Default)]
pub struct Triggers<'a> {
    pub interrupt: Interrupt,
    /// Sent by idle ranks that get a signal.
    pub stop_request: Option<&'a StopRequest<'a>>,
    /// Asked after each step, and within a long one, whether the caller wants to stop.
    pub poll: Option<&'a dyn Fn() -> bool>,
    pub deadline: Option<Instant>,
    pub checkpoints: Option<Cadence>,
}

/// Which have fired. Clocks and signals differ from rank to rank, so these are summed over all.
pub type Fired = [u64; 3];

impl Triggers<'_> {
    /// Once true, it stays so.
    pub(super) fn is_signalled(&self) -> bool {
        self.interrupt.is_raised()
            || self.stop_request.is_some_and(StopRequest::has_arrived)
            || self.poll.is_some_and(|poll| poll())
    }

    /// A job always plays a step before its time is up, or a short limit would requeue it for ever.
    pub(super) fn check(&self, step: u64, has_played: bool, checkpointed: Instant) -> Fired {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let wants_checkpoint = self.checkpoints.is_some_and(|cadence| match cadence {
            Cadence::Steps(steps) => step.is_multiple_of(steps),
            Cadence::Time(time) => checkpointed.elapsed() >= time,
        });
        [self.is_signalled(), is_late && has_played, wants_checkpoint && has_played].map(u64::from)
    }

    /// Why the run must stop, if it must, and whether a checkpoint is due.
    pub(super) fn read([signalled, is_late, wants_checkpoint]: Fired) -> (Option<Stop>, bool) {
        let stop = [(signalled, Stop::Signal), (is_late, Stop::TimeLimit)];
        (stop.into_iter().find(|&(ranks, _)| ranks > 0).map(|(_, stop)| stop), wants_checkpoint > 0)
    }
}
