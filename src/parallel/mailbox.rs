//! Short messages that a rank picks up between the steps of its own work.

use std::time::{Duration, Instant};

use super::comm::Comm;
use super::transport::{PendingSend, Tag, Transport};

/// An answer usually comes within this time. Only a longer wait is worth sleeping through.
const SPIN_TIME: Duration = Duration::from_millis(1);

pub struct Mailbox<'a>(pub &'a Comm);

impl Mailbox<'_> {
    fn transport(&self) -> &dyn Transport {
        self.0.transport().expect("there is another rank")
    }

    /// It may block until the message is received, so rank `to` must not be sending to this one.
    pub fn send(&self, to: usize, words: &[u64]) {
        self.transport().send(to, Tag::Mailbox, words);
    }

    /// Returns at once, whatever rank `to` is doing.
    pub fn start_send(&self, to: usize, words: &'static [u64]) -> PendingSend {
        self.transport().start_send(to, Tag::Mailbox, words)
    }

    /// A sender and its message, if one has come.
    pub fn try_receive(&self) -> Option<(usize, Vec<u64>)> {
        let (sender, mut words) = (self.0.transport()?.probe(Tag::Mailbox)?, Vec::new());
        self.transport().receive(sender, Tag::Mailbox, &mut words);
        Some((sender, words))
    }

    /// Tries `attempt` until it gives something.
    pub fn wait_for<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
        let began = Instant::now();
        loop {
            match (attempt(), began.elapsed()) {
                (Some(found), _) => return found,
                (None, waited) if waited < SPIN_TIME => std::thread::yield_now(),
                (None, waited) => std::thread::sleep((waited / 8).min(SPIN_TIME)),
            }
        }
    }
}
