//! Searches that take so long that a signal should not wait for their end.
//!
//! A move cannot be reversed bit for bit, so a step that may be undone begins with a copy of the
//! bots. That would slow an ordinary step, and is made only for a crowd that is slow to search.

use std::time::{Duration, Instant};

use crate::kinetics::long_steps::LONG_STEP;
use crate::parallel::{Comm, memory};

/// What a bot must cost in a search before its copy hardly counts.
const SLOW_BOT: Duration = Duration::from_nanos(100);

/// Decides which steps begin with a copy.
#[derive(Clone, Default)]
pub struct LongSearches {
    /// Whether any rank has one. Bots spread out, so once none has, the ranks do not ask again.
    has_crowd: Option<bool>,
    /// Of this rank's last search, if there has been one.
    was_quick: bool,
    /// Whether the copy fits in memory. Without it, a run still plays.
    has_room: Option<bool>,
}

impl LongSearches {
    /// Whether to make a copy before the next step. `outlook` gives the longest that this rank's
    /// crowds may take to search, and the bytes that the step would add with a copy.
    ///
    /// # Collective
    pub fn wants_copy(&mut self, outlook: impl FnOnce() -> (f64, u64), comm: &Comm) -> bool {
        if self.has_crowd == Some(false) {
            return false;
        }
        let (seconds, bytes) = outlook();
        let is_crowded = seconds > LONG_STEP.as_secs_f64();
        let mut ranks = [is_crowded, is_crowded && !self.was_quick].map(u64::from);
        comm.all_reduce(&mut ranks);
        self.has_crowd = Some(ranks[0] > 0);
        ranks[1] > 0 && *self.has_room.get_or_insert_with(|| memory::check(comm, bytes, "").is_ok())
    }

    /// Only a crowd's search is timed, since a tiny world would feel the clock.
    pub fn is_timed(&self) -> bool {
        self.has_crowd == Some(true)
    }

    /// Notes the `time` of a whole search for so many `bots`.
    pub fn record(&mut self, time: Duration, bots: usize) {
        self.was_quick = time < LONG_STEP.max(SLOW_BOT * bots as u32);
    }
}

/// Asks a collective `must_stop` during a search. The ranks' work is unequal, so they meet by the
/// clock, and those that have finished go on meeting until all have.
pub struct Polls<'a> {
    must_stop: &'a mut dyn FnMut() -> bool,
    comm: &'a Comm,
    interval: Duration,
    /// The last meeting, or the start of the search.
    met: Option<Instant>,
    is_stopped: bool,
}

impl<'a> Polls<'a> {
    pub fn new(must_stop: &'a mut dyn FnMut() -> bool, interval: Duration, comm: &'a Comm) -> Self {
        Self { must_stop, comm, interval, met: None, is_stopped: false }
    }

    /// A rank may call it as often as it likes. Once true, it stays so.
    pub fn must_stop(&mut self) -> bool {
        if !self.is_stopped && self.met.get_or_insert_with(Instant::now).elapsed() >= self.interval
        {
            self.meet(true);
        }
        self.is_stopped
    }

    /// Returns whether all ranks have finished their search.
    ///
    /// # Collective
    pub fn finish(mut self) -> bool {
        while !self.is_stopped && self.meet(false) {}
        !self.is_stopped
    }

    /// Returns whether any rank is still searching.
    fn meet(&mut self, is_searching: bool) -> bool {
        let mut searching = [is_searching.into()];
        self.comm.all_reduce(&mut searching);
        self.is_stopped = searching[0] > 0 && (self.must_stop)();
        self.met = Some(Instant::now());
        searching[0] > 0
    }
}
