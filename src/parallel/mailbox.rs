//! Short messages that a rank picks up between the steps of its own work.

use std::time::{Duration, Instant};

use super::comm::Comm;
use super::transport::{PendingSend, Tag, Transport};

/// An answer usually comes within this time. A rank yields its core until then, and sleeps afterwards.
const SPIN_TIME: Duration = Duration::from_millis(1);

/// Point-to-point messages on a communicator. No method is collective.
pub struct Mailbox<'a>(pub &'a Comm);

impl Mailbox<'_> {
    fn transport(&self) -> &dyn Transport {
        self.0.transport().expect("there is another rank")
    }

    /// Sends a message. This may block until it is received, so rank `to` must not be in a blocking
    /// send to this rank.
    pub fn send(&self, to: usize, words: &[u64]) {
        self.transport().send(to, Tag::Mailbox, words);
    }

    /// Starts to send a message, and returns at once, whatever rank `to` is doing.
    pub fn start_send(&self, to: usize, words: &'static [u64]) -> PendingSend {
        self.transport().start_send(to, Tag::Mailbox, words)
    }

    /// Returns a message with its sender, if one has arrived.
    pub fn try_receive(&self) -> Option<(usize, Vec<u64>)> {
        let (sender, mut words) = (self.0.transport()?.probe(Tag::Mailbox)?, Vec::new());
        self.transport().receive(sender, Tag::Mailbox, &mut words);
        Some((sender, words))
    }

    /// Repeats `attempt` until it returns a value, with pauses that grow to a millisecond.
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
