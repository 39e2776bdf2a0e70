//! Steps that take so long that a signal should not wait for their end.
//!
//! A checkpoint holds the state after a whole step. So a long step begins by copying the cells, and
//! an interrupted step restores that copy.

use std::time::Duration;

use super::Process;
use crate::parallel::{Comm, memory};

/// A step that takes longer than this can be interrupted.
pub const LONG_STEP: Duration = Duration::from_millis(500);

/// The rough speed of a group of replicas, from which the length of a step is estimated.
pub const ATTEMPTS_A_SECOND: f64 = 1e8;

/// In a long step, a group asks whether to stop after this many batches.
pub const BATCHES_BETWEEN_POLLS: u64 = 10_000;

/// Decides whether each step begins with a copy of the cells.
#[derive(Clone)]
pub struct LongSteps {
    is_long: bool,
    /// Whether the copy fits in memory, once that has been checked. If it does not, the run goes
    /// on, but its steps cannot be interrupted.
    has_room: Option<bool>,
}

impl LongSteps {
    /// `seconds` estimates the time of a step on one rank. All ranks must give the same estimate.
    pub fn new(seconds: f64) -> Self {
        Self { is_long: seconds > LONG_STEP.as_secs_f64(), has_room: None }
    }

    /// Like [`LongSteps::new`], where `seconds` holds for the rates of a `process` at time 0. If
    /// those change, any later step may be long.
    pub fn of(process: &Process, seconds: f64) -> Self {
        Self::new(if process.reactions.depends_on_time() { f64::INFINITY } else { seconds })
    }

    /// Whether to make a copy of `bytes` bytes before the next step.
    ///
    /// # Collective
    pub fn wants_copy(&mut self, bytes: u64, comm: &Comm) -> bool {
        self.is_long && *self.has_room.get_or_insert_with(|| memory::check(comm, bytes, "").is_ok())
    }
}
