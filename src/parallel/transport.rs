//! The message passing that a communicator is built on, so that the engine compiles without MPI.

/// Each kind of message has its own tag, so that none is taken for another.
#[derive(Clone, Copy)]
pub enum Tag {
    SendReceive,
    ToRoot,
    Neighbours,
    AllToAll,
    FromRoot,
    StopRequest,
    Mailbox,
}

/// A nonblocking send. Calling it waits for its completion, which must come before MPI ends.
pub type PendingSend = Box<dyn FnOnce()>;

/// A peer, which may be absent, and the words that go to it or come from it.
pub type Outgoing<'a> = (Option<usize>, &'a [u64]);
pub type Incoming<'a> = (Option<usize>, &'a mut [u64]);

/// Each method does what MPI's call of that name does.
pub trait Transport: Send + Sync {
    fn rank(&self) -> usize;
    fn size(&self) -> usize;
    fn split(&self, colour: Option<usize>) -> Option<Box<dyn Transport>>;
    fn split_shared(&self) -> Box<dyn Transport>;

    fn all_reduce_sum(&self, values: &mut [u64]);
    fn all_reduce_min(&self, value: usize) -> usize;
    fn broadcast(&self, root: usize, bytes: &mut [u8]);
    /// To rank 0.
    fn gather(&self, values: &[usize], all: &mut [usize]);
    /// A nonblocking barrier, which calls `meanwhile` until it completes.
    fn barrier(&self, meanwhile: &dyn Fn());

    fn send(&self, to: usize, tag: Tag, words: &[u64]);
    /// Appends a message of any length to `words`.
    fn receive(&self, from: usize, tag: Tag, words: &mut Vec<u64>);
    fn send_receive(&self, sent: Outgoing, received: Incoming);
    /// Nonblocking sends to some ranks, which are waited for after `meanwhile`.
    fn send_while(&self, messages: &[(usize, &[u64])], tag: Tag, meanwhile: &mut dyn FnMut());
    fn start_send(&self, to: usize, tag: Tag, words: &'static [u64]) -> PendingSend;
    /// The sender of a message that has arrived, without blocking.
    fn probe(&self, tag: Tag) -> Option<usize>;

    fn synchronous_send_bytes(&self, to: usize, tag: Tag, bytes: &[u8]);
    fn receive_bytes(&self, from: usize, tag: Tag) -> Vec<u8>;
}
