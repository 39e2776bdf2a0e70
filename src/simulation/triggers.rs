//! What cuts into a run from outside: signals, the time limit, and the time for a checkpoint.

use std::time::Instant;

use super::Stop;
use crate::settings::Cadence;

/// The moment at which [`Triggers::poll`] is asked.
#[derive(Clone, Copy)]
pub struct Poll {
    /// The last whole step.
    #[cfg_attr(not(feature = "python"), allow(dead_code))]
    pub step: u64,
    /// Whether a long step is under way, which a stop would undo.
    pub is_in_step: bool,
}

/// By default, no trigger ever fires.
#[derive(Default)]
pub struct Triggers<'a> {
    /// Asked between steps, and during long ones, whether this rank wants to stop. Once it has
    /// said yes during a step, it must go on saying so.
    pub poll: Option<&'a dyn Fn(Poll) -> bool>,
    pub deadline: Option<Instant>,
    pub checkpoints: Option<Cadence>,
}

/// Which triggers have fired: a signal, the time limit, and the time for a checkpoint. Clocks and
/// signals differ from rank to rank, so these flags are summed over all ranks.
pub type Fired = [u64; 3];

impl Triggers<'_> {
    /// Whether this rank has been asked to stop.
    pub(super) fn is_signalled(&self, moment: Poll) -> bool {
        self.poll.is_some_and(|poll| poll(moment))
    }

    /// This rank's triggers between two steps. A job always simulates one step before its time is
    /// up, or a short limit would requeue it for ever.
    pub(super) fn check(&self, step: u64, has_advanced: bool, checkpointed: Instant) -> Fired {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        let wants_checkpoint = self.checkpoints.is_some_and(|cadence| match cadence {
            Cadence::Steps(steps) => step.is_multiple_of(steps),
            Cadence::Time(time) => checkpointed.elapsed() >= time,
        });
        let is_signalled = self.is_signalled(Poll { step, is_in_step: false });
        [is_signalled, is_late && has_advanced, wants_checkpoint && has_advanced].map(u64::from)
    }

    /// From the sums over all ranks: why the runs must stop, if they must, and whether a checkpoint is due.
    pub(super) fn read([signalled, is_late, wants_checkpoint]: Fired) -> (Option<Stop>, bool) {
        let stop = [(signalled, Stop::Signal), (is_late, Stop::TimeLimit)];
        (stop.into_iter().find(|&(ranks, _)| ranks > 0).map(|(_, stop)| stop), wants_checkpoint > 0)
    }
}
