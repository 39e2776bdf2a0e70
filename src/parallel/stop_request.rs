//! How an idle rank tells the root, which is busy with other ranks, that the job should stop.

use std::cell::OnceCell;

use super::comm::Comm;
use super::transport::{PendingSend, Tag};

/// A message that each rank can send to the root once, and that the root polls for.
pub struct StopRequest<'a> {
    world: &'a Comm,
    /// This rank's message, which the root receives only in [`StopRequest::complete`].
    send: OnceCell<PendingSend>,
}

impl<'a> StopRequest<'a> {
    pub fn new(world: &'a Comm) -> Self {
        Self { world, send: OnceCell::new() }
    }

    /// Sends the request if this rank `is_signalled` and has not sent it yet. The send is
    /// nonblocking, so it never waits for the root.
    pub fn send_if(&self, is_signalled: bool) {
        if let Some(transport) = self.world.transport()
            && is_signalled
            && !self.world.is_root()
        {
            self.send.get_or_init(|| transport.start_send(0, Tag::StopRequest, &[]));
        }
    }

    /// Whether any rank's request has arrived. On ranks other than the root it is always false.
    pub fn has_arrived(&self) -> bool {
        let transport = self.world.transport().filter(|_| self.world.is_root());
        transport.is_some_and(|transport| transport.probe(Tag::StopRequest).is_some())
    }

    /// Completes the messages, as MPI demands before it ends.
    ///
    /// # Collective
    pub fn complete(self) {
        let Some(transport) = self.world.transport() else { return };
        let have_sent = self.world.gather([self.send.get().is_some().into()]);
        for (rank, _) in have_sent.iter().enumerate().filter(|(_, sent)| **sent == [1]) {
            transport.receive(rank, Tag::StopRequest, &mut Vec::new());
        }
        self.send.into_inner().into_iter().for_each(|wait| wait());
    }
}
