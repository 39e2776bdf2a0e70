//! Searches that take so long that a signal should not wait for their end.
//!
//! A move cannot be reversed bit for bit, so a step that may be undone begins with a copy of the
//! bots. That would slow an ordinary step, and is made only for a crowd that is slow to search.

use std::time::{Duration, Instant};

use crate::kinetics::long_steps::LONG_STEP;
use crate::parallel::{Comm, memory};

/// The search time for each bot above which a copy of the bots costs little in comparison.
const SLOW_BOT: Duration = Duration::from_nanos(100);

/// Decides which steps begin with a copy.
#[derive(Clone, Default)]
pub struct LongSearches {
    /// Whether any rank has a crowd, or `None` before the first step. Bots spread out, so once no
    /// rank has a crowd, the ranks do not ask again.
    has_crowd: Option<bool>,
    /// Whether this rank's last search was quick. It is false before the first search.
    was_quick: bool,
    /// Whether the copy fits in memory. If not, the run goes on, but its steps cannot be undone.
    has_room: Option<bool>,
}

impl LongSearches {
    /// Whether to make a copy before the next step. `outlook` returns the most seconds that this
    /// rank's crowds may take to search, and the bytes that a step with a copy would add.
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

    /// Whether to time the search. Only crowds are timed, since reading the clock would slow a tiny
    /// world.
    pub fn is_timed(&self) -> bool {
        self.has_crowd == Some(true)
    }

    /// Records the `time` that a whole search of this number of `bots` took.
    pub fn record(&mut self, time: Duration, bots: usize) {
        self.was_quick = time < LONG_STEP.max(SLOW_BOT * bots as u32);
    }
}

/// Calls a collective `must_stop` during a search. The ranks have unequal work, so they meet at
/// intervals of time. Ranks that have finished keep coming to the meetings until all have finished.
pub struct Polls<'a> {
    must_stop: &'a mut dyn FnMut() -> bool,
    comm: &'a Comm,
    interval: Duration,
    /// The time of the last meeting, or of the start of the search.
    met: Option<Instant>,
    is_stopped: bool,
}

impl<'a> Polls<'a> {
    pub fn new(must_stop: &'a mut dyn FnMut() -> bool, interval: Duration, comm: &'a Comm) -> Self {
        Self { must_stop, comm, interval, met: None, is_stopped: false }
    }

    /// Whether to abandon the search. A rank may call this as often as it likes. Once it has
    /// returned true, it always does.
    pub fn must_stop(&mut self) -> bool {
        if !self.is_stopped && self.met.get_or_insert_with(Instant::now).elapsed() >= self.interval
        {
            self.meet(true);
        }
        self.is_stopped
    }

    /// Waits for the other ranks, and returns whether all have searched to the end.
    ///
    /// # Collective
    pub fn finish(mut self) -> bool {
        while !self.is_stopped && self.meet(false) {}
        !self.is_stopped
    }

    /// Returns whether any rank is still searching.
    ///
    /// # Collective
    fn meet(&mut self, is_searching: bool) -> bool {
        let mut searching = [is_searching.into()];
        self.comm.all_reduce(&mut searching);
        self.is_stopped = searching[0] > 0 && (self.must_stop)();
        self.met = Some(Instant::now());
        searching[0] > 0
    }
}
