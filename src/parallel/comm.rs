//! A communicator: a group of ranks, and its reductions, broadcasts and barriers.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::transport::{PendingSums, Transport};

/// A group of ranks that can exchange messages. A clone is another handle to the same communicator.
///
/// # Collective
/// All ranks must call each method that communicates, in the same order, unless its description
/// says which ranks take part.
#[derive(Clone)]
pub struct Comm {
    /// `None` for a single rank, which needs no transport.
    connection: Option<Arc<Connection>>,
    rank: usize,
    size: usize,
}

/// What the clones of a communicator share.
struct Connection {
    transport: Box<dyn Transport>,
    exchange_nanoseconds: AtomicU64,
}

impl Comm {
    pub(super) fn new(transport: Box<dyn Transport>) -> Self {
        let (rank, size) = (transport.rank(), transport.size());
        let connection = Connection { transport, exchange_nanoseconds: AtomicU64::new(0) };
        Self { connection: (size > 1).then(|| Arc::new(connection)), rank, size }
    }

    /// The communicator of this rank alone.
    pub fn single() -> Self {
        Self { connection: None, rank: 0, size: 1 }
    }

    pub fn rank(&self) -> usize {
        self.rank
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Whether this is rank 0, which prints and writes for all.
    pub fn is_root(&self) -> bool {
        self.rank == 0
    }

    /// Whether there are several ranks, and they are threads of one process.
    pub fn has_threads(&self) -> bool {
        self.transport().is_some_and(Transport::has_threads)
    }

    /// What a user calls one of its ranks.
    pub fn noun(&self) -> &'static str {
        if self.has_threads() { "thread" } else { "rank" }
    }

    pub(super) fn transport(&self) -> Option<&dyn Transport> {
        self.connection.as_ref().map(|connection| &*connection.transport)
    }

    /// The time spent so far in reductions and halo exchanges, waiting included.
    pub fn exchange_time(&self) -> Duration {
        let Some(connection) = &self.connection else { return Duration::ZERO };
        Duration::from_nanos(connection.exchange_nanoseconds.load(Ordering::Relaxed))
    }

    /// Adds some `time` to [`Comm::exchange_time`].
    pub(super) fn note_exchange(&self, time: Duration) {
        let Some(connection) = &self.connection else { return };
        connection.exchange_nanoseconds.fetch_add(time.as_nanos() as u64, Ordering::Relaxed);
    }

    /// The communicator of the first `size` ranks. The other ranks get `None`.
    pub fn first_ranks(&self, size: usize) -> Option<Comm> {
        self.split((self.rank < size).then_some(0))
    }

    /// The communicator of the ranks that give the same `colour` as this one, in their present
    /// order. A rank that gives no colour gets `None`.
    pub fn split(&self, colour: Option<usize>) -> Option<Comm> {
        let Some(transport) = self.transport() else { return colour.map(|_| Comm::single()) };
        transport.split(colour).map(Comm::new)
    }

    /// The communicator of the ranks that are on this rank's node.
    pub fn split_by_node(&self) -> Comm {
        self.transport().map_or_else(Comm::single, |transport| Comm::new(transport.split_shared()))
    }

    /// Whether the ranks are spread over more than one node.
    pub fn has_several_nodes(&self) -> bool {
        self.split_by_node().size < self.size
    }

    /// Replaces each value by its sum over the ranks, which must not overflow.
    pub fn all_reduce(&self, values: &mut [u64]) {
        let Some(transport) = self.transport() else { return };
        let start = Instant::now();
        transport.all_reduce_sum(values);
        self.note_exchange(start.elapsed());
    }

    /// Begins [`Comm::all_reduce`], and returns at once. The ranks must begin their reductions in
    /// the same order, but each may wait for the sums when it likes. It never matches a blocking
    /// reduction on another rank.
    pub fn start_all_reduce(&self, values: &[u64]) -> PendingSums {
        let Some(transport) = self.transport() else {
            let sums = values.to_vec();
            return Box::new(|| sums);
        };
        let (wait, comm) = (transport.start_all_reduce_sum(values), self.clone());
        Box::new(move || {
            let (start, sums) = (Instant::now(), wait());
            comm.note_exchange(start.elapsed());
            sums
        })
    }

    /// Lets a reduction that is under way move on. It is not collective.
    pub fn progress(&self) {
        self.transport().into_iter().for_each(Transport::progress);
    }

    /// The sum of `value` over the ranks, modulo 2^64. Its two halves are summed separately, because
    /// some MPI libraries saturate on overflow.
    pub fn all_reduce_wrapping(&self, value: u64) -> u64 {
        let mut halves = [value >> 32, value & 0xffff_ffff];
        self.all_reduce(&mut halves);
        (halves[0] << 32).wrapping_add(halves[1])
    }

    /// Returns the root's `value` on every rank.
    pub fn broadcast<T: Serialize + DeserializeOwned>(&self, value: T) -> T {
        self.broadcast_from(0, value)
    }

    /// Does the `work` on the root alone, and broadcasts its result.
    pub fn on_root<T: Serialize + DeserializeOwned>(&self, work: impl FnOnce() -> T) -> T {
        self.broadcast(Vec::from_iter(self.is_root().then(work))).pop().expect("the root has one")
    }

    fn broadcast_from<T: Serialize + DeserializeOwned>(&self, source: usize, value: T) -> T {
        if self.size == 1 {
            return value;
        }
        let mut bytes = serde_json::to_vec(&value).expect("plain data can be encoded");
        self.broadcast_bytes(source, &mut bytes);
        serde_json::from_slice(&bytes).expect("all ranks run the same program")
    }

    /// Gives every rank the `bytes` of the rank `source`.
    pub fn broadcast_bytes(&self, source: usize, bytes: &mut Vec<u8>) {
        let Some(transport) = self.transport() else { return };
        let mut length = bytes.len().to_le_bytes();
        transport.broadcast(source, &mut length);
        bytes.resize(usize::from_le_bytes(length), 0);
        // MPI counts the bytes of one call in 31 bits.
        bytes.chunks_mut(1 << 30).for_each(|part| transport.broadcast(source, part));
    }

    /// Makes a failure on any rank a failure on all, with the lowest such rank's message.
    pub fn agree<T, E: Serialize + DeserializeOwned>(&self, result: Result<T, E>) -> Result<T, E> {
        let Some(transport) = self.transport() else { return result };
        let first = transport.all_reduce_min(if result.is_err() { self.rank } else { self.size });
        if first == self.size {
            return result;
        }
        // It travels as a list, because JSON cannot tell `Some(())` from `None`.
        let mut failure = self.broadcast_from(first, Vec::from_iter(result.err()));
        Err(failure.pop().expect("that rank failed"))
    }

    /// A barrier that sleeps, where `MPI_Barrier` would spin and take a core from the others.
    pub fn barrier(&self) {
        self.barrier_with(|| {});
    }

    /// A barrier that calls `meanwhile` before each of its sleeps.
    pub fn barrier_with(&self, meanwhile: impl Fn()) {
        let Some(transport) = self.transport() else { return };
        let start = Instant::now();
        transport.barrier(&|| {
            meanwhile();
            std::thread::sleep((start.elapsed() / 8).min(Duration::from_millis(20)));
        });
    }
}
