//! Steps that take so long that a signal should not wait for their end.
//!
//! A checkpoint is of a whole step. So a long one begins with a copy of the cells, to go back to.

use std::time::Duration;

use crate::parallel::{Comm, memory};

pub const LONG_STEP: Duration = Duration::from_millis(500);

/// The rough speed of random sequential updating, from which the length of a step is estimated.
pub const ATTEMPTS_A_SECOND: f64 = 1e8;

/// In a long step, random sequential updating asks whether to stop after this many batches.
pub const BATCHES_BETWEEN_POLLS: u64 = 10_000;

#[derive(Clone)]
pub struct LongSteps {
    is_long: bool,
    /// Whether the copy fits in memory. Without it, a run still plays.
    has_room: Option<bool>,
}

impl LongSteps {
    /// For a step that takes one rank about so many `seconds`. All ranks give the same.
    pub fn new(seconds: f64) -> Self {
        Self { is_long: seconds > LONG_STEP.as_secs_f64(), has_room: None }
    }

    /// Whether to make a copy of so many `bytes` before the next step.
    ///
    /// # Collective
    pub fn wants_copy(&mut self, bytes: u64, comm: &Comm) -> bool {
        self.is_long && *self.has_room.get_or_insert_with(|| memory::check(comm, bytes, "").is_ok())
    }
}
