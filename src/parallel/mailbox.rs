//! Short messages that a rank picks up between the steps of its own work.

use std::time::{Duration, Instant};

use mpi::traits::*;

use super::{Tag, Team};

const TAG: i32 = Tag::Mailbox as i32;

/// An answer usually comes within this time. Only a longer wait is worth sleeping through.
const ALERT: Duration = Duration::from_millis(1);

pub struct Mailbox<'a>(pub &'a Team);

impl Mailbox<'_> {
    /// So short a message is sent without waiting for its receiver.
    pub fn send(&self, to: usize, words: &[u64]) {
        let communicator = self.0.communicator().expect("there is another rank");
        communicator.process_at_rank(to as i32).send_with_tag(words, TAG);
    }

    /// A sender and its message, if one has come.
    pub fn look(&self) -> Option<(usize, Vec<u64>)> {
        let probe = self.0.communicator()?.any_process().immediate_matched_probe_with_tag(TAG)?;
        let (words, status) = probe.matched_receive_vec();
        Some((status.source_rank() as usize, words))
    }

    /// Tries `attempt` until it gives something.
    pub fn wait_for<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
        let began = Instant::now();
        loop {
            match (attempt(), began.elapsed()) {
                (Some(found), _) => return found,
                (None, waited) if waited < ALERT => std::thread::yield_now(),
                (None, waited) => std::thread::sleep((waited / 8).min(ALERT)),
            }
        }
    }
}
