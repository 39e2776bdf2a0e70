//! The message passing that a communicator is built on. MPI and threads both implement it.

/// Each kind of message has its own tag, so that none is taken for another.
#[derive(Clone, Copy, PartialEq)]
pub enum Tag {
    SendReceive,
    ToRoot,
    Neighbours,
    AllToAll,
    FromRoot,
    StopRequest,
    Mailbox,
    /// A part of a collective operation between threads.
    Collective,
    /// A thread's answer to a synchronous send.
    Receipt,
}

/// A nonblocking send. Calling it waits for its completion, which must come before MPI ends.
pub type PendingSend = Box<dyn FnOnce()>;

/// The receiver, if there is one, and the words that go to it.
pub type Outgoing<'a> = (Option<usize>, &'a [u64]);
/// The sender, if there is one, and room for exactly the words that come from it.
pub type Incoming<'a> = (Option<usize>, &'a mut [u64]);

/// Each method does what MPI's call of that name does. Messages from one rank with one tag arrive in
/// the order in which they were sent.
pub trait Transport: Send + Sync {
    fn rank(&self) -> usize;
    fn size(&self) -> usize;
    fn split(&self, colour: Option<usize>) -> Option<Box<dyn Transport>>;
    fn split_shared(&self) -> Box<dyn Transport>;

    fn all_reduce_sum(&self, values: &mut [u64]);
    fn all_reduce_min(&self, value: usize) -> usize;
    fn broadcast(&self, root: usize, bytes: &mut [u8]);
    /// Gathers on rank 0. On the other ranks, `all` is empty.
    fn gather(&self, values: &[usize], all: &mut [usize]);
    /// A nonblocking barrier, which calls `meanwhile` until it completes.
    fn barrier(&self, meanwhile: &dyn Fn());

    fn send(&self, to: usize, tag: Tag, words: &[u64]);
    /// Appends a message of any length to `words`.
    fn receive(&self, from: usize, tag: Tag, words: &mut Vec<u64>);
    fn send_receive(&self, sent: Outgoing, received: Incoming);
    /// Starts a nonblocking send of each message, calls `meanwhile`, and then waits for the sends.
    fn send_while(&self, messages: &[(usize, &[u64])], tag: Tag, meanwhile: &mut dyn FnMut());
    fn start_send(&self, to: usize, tag: Tag, words: &'static [u64]) -> PendingSend;
    /// Returns the sender of a message that has arrived, if one has. It does not block.
    fn probe(&self, tag: Tag) -> Option<usize>;

    /// Returns only once rank `to` has called `receive_bytes`.
    fn synchronous_send_bytes(&self, to: usize, tag: Tag, bytes: &[u8]);
    /// Receives a message of `synchronous_send_bytes`.
    fn receive_bytes(&self, from: usize, tag: Tag) -> Vec<u8>;
}
