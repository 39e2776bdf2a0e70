//! The message passing that a communicator is built on. MPI and threads both implement it.

/// Each kind of message has its own tag, so that none is taken for another.
#[derive(Clone, Copy, PartialEq)]
pub enum Tag {
    Halo,
    ToRoot,
    Neighbours,
    AllToAll,
    FromRoot,
    StopRequest,
    Mailbox,
    /// No message has it. A probe for it only gives MPI time for the messages that are under way.
    Unused,
    /// A part of a collective operation between threads.
    Collective,
    /// A thread's answer to a synchronous send.
    Receipt,
}

/// A nonblocking send. Calling it waits for its completion, which must come before MPI ends.
pub type PendingSend = Box<dyn FnOnce()>;

/// A nonblocking reduction. Calling it waits for the sums, which must be done before MPI ends.
pub type PendingSums = Box<dyn FnOnce() -> Vec<u64>>;

/// Lets the messages that are under way move on, and returns at once. Work that overlaps with
/// messages should call it as often as it conveniently can.
pub type Progress<'a> = &'a mut dyn FnMut();

/// Where a message is received.
pub enum Room<'a> {
    /// For a message of exactly this length, whose receive can be posted before it is sent.
    Exact(&'a mut [u64]),
    /// For a message of any length. An exchange has at most one of these from each rank.
    Growing(&'a mut Vec<u64>),
}

/// Messages that travel at the same time. Each is listed with the other rank.
pub struct Exchange<'a> {
    pub tag: Tag,
    pub sent: Vec<(usize, &'a [u64])>,
    pub received: Vec<(usize, Room<'a>)>,
}

/// Each method does what MPI's call of that name does. Messages from one rank with one tag arrive in
/// the order in which they were sent.
pub trait Transport: Send + Sync {
    fn rank(&self) -> usize;
    fn size(&self) -> usize;
    /// Whether the ranks are threads of one process.
    fn has_threads(&self) -> bool;
    fn split(&self, colour: Option<usize>) -> Option<Box<dyn Transport>>;
    fn split_shared(&self) -> Box<dyn Transport>;

    fn all_reduce_sum(&self, values: &mut [u64]);
    fn start_all_reduce_sum(&self, values: &[u64]) -> PendingSums;
    fn all_reduce_min(&self, value: usize) -> usize;
    fn broadcast(&self, root: usize, bytes: &mut [u8]);
    /// Gathers on rank 0. On the other ranks, `all` is empty.
    fn gather(&self, values: &[usize], all: &mut [usize]);
    /// A nonblocking barrier, which calls `meanwhile` until it completes.
    fn barrier(&self, meanwhile: &dyn Fn());

    fn send(&self, to: usize, tag: Tag, words: &[u64]);
    /// Appends a message of any length to `words`.
    fn receive(&self, from: usize, tag: Tag, words: &mut Vec<u64>);
    /// Posts the receives and the sends, calls `meanwhile` once, and then waits for them all.
    fn exchange_while(&self, exchange: Exchange, meanwhile: &mut dyn FnMut(Progress));
    /// See [`Progress`].
    fn progress(&self);
    fn start_send(&self, to: usize, tag: Tag, words: &'static [u64]) -> PendingSend;
    /// Returns the sender of a message that has arrived, if one has. It does not block.
    fn probe(&self, tag: Tag) -> Option<usize>;

    /// Returns only once rank `to` has called `receive_bytes`.
    fn synchronous_send_bytes(&self, to: usize, tag: Tag, bytes: &[u8]);
    /// Receives a message of `synchronous_send_bytes`.
    fn receive_bytes(&self, from: usize, tag: Tag) -> Vec<u8>;
}
