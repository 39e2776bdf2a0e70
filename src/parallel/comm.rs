//! A communicator: a group of ranks, and its reductions, broadcasts and barriers.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::transport::Transport;

/// Every method that communicates is collective: all ranks call it, in the same order. A clone is
/// another handle to the same communicator.
#[derive(Clone)]
pub struct Comm {
    /// A single rank has none, and needs no MPI.
    shared: Option<Arc<Shared>>,
    rank: usize,
    size: usize,
}

struct Shared {
    transport: Box<dyn Transport>,
    exchange_nanoseconds: AtomicU64,
}

impl Comm {
    pub(super) fn new(transport: Box<dyn Transport>) -> Self {
        let (rank, size) = (transport.rank(), transport.size());
        let shared = Shared { transport, exchange_nanoseconds: AtomicU64::new(0) };
        Self { shared: (size > 1).then(|| Arc::new(shared)), rank, size }
    }

    pub fn single() -> Self {
        Self { shared: None, rank: 0, size: 1 }
    }

    pub fn rank(&self) -> usize {
        self.rank
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// The root prints and writes for all.
    pub fn is_root(&self) -> bool {
        self.rank == 0
    }

    pub(super) fn transport(&self) -> Option<&dyn Transport> {
        self.shared.as_ref().map(|shared| &*shared.transport)
    }

    /// The time spent so far in reductions and halo exchanges, waiting included.
    pub fn exchange_time(&self) -> Duration {
        let read = |shared: &Arc<Shared>| shared.exchange_nanoseconds.load(Ordering::Relaxed);
        Duration::from_nanos(self.shared.as_ref().map_or(0, read))
    }

    /// Makes an `exchange` that counts towards [`Comm::exchange_time`], if there are other ranks.
    pub(super) fn timed(&self, exchange: impl FnOnce(&dyn Transport)) {
        let Some(shared) = &self.shared else { return };
        let start = Instant::now();
        exchange(&*shared.transport);
        shared.exchange_nanoseconds.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
    }

    /// The communicator of the first `size` ranks, for those that belong to it.
    pub fn first_ranks(&self, size: usize) -> Option<Comm> {
        self.split((self.rank < size).then_some(0))
    }

    /// The communicator of the ranks that give the same `colour` as this one.
    pub fn split(&self, colour: Option<usize>) -> Option<Comm> {
        let Some(transport) = self.transport() else { return colour.map(|_| Comm::single()) };
        transport.split(colour).map(Comm::new)
    }

    /// The ranks that share this one's memory.
    pub fn split_by_node(&self) -> Comm {
        self.transport().map_or_else(Comm::single, |own| Comm::new(own.split_shared()))
    }

    pub fn has_several_nodes(&self) -> bool {
        self.split_by_node().size < self.size
    }

    /// Replaces each value by its sum over the ranks, which must not overflow.
    pub fn all_reduce(&self, values: &mut [u64]) {
        self.timed(|transport| transport.all_reduce_sum(values));
    }

    /// The sum modulo 2^64. It goes in halves, since some MPI libraries saturate on overflow.
    pub fn all_reduce_wrapping(&self, value: u64) -> u64 {
        let mut halves = [value >> 32, value & 0xffff_ffff];
        self.all_reduce(&mut halves);
        (halves[0] << 32).wrapping_add(halves[1])
    }

    /// The root's `value`, on every rank.
    pub fn broadcast<T: Serialize + DeserializeOwned>(&self, value: T) -> T {
        self.broadcast_from(0, value)
    }

    /// Does the `work` on the root alone, and broadcasts its result.
    pub fn on_root<T: Serialize + DeserializeOwned>(&self, work: impl FnOnce() -> T) -> T {
        self.broadcast(Vec::from_iter(self.is_root().then(work))).pop().expect("the root has one")
    }

    fn broadcast_from<T: Serialize + DeserializeOwned>(&self, source: usize, value: T) -> T {
        let Some(transport) = self.transport() else { return value };
        let mut bytes = serde_json::to_vec(&value).expect("plain data can be encoded");
        let mut length = bytes.len().to_le_bytes();
        transport.broadcast(source, &mut length);
        bytes.resize(usize::from_le_bytes(length), 0);
        transport.broadcast(source, &mut bytes);
        serde_json::from_slice(&bytes).expect("all ranks run the same program")
    }

    /// Makes a failure on any rank a failure on all, with the lowest such rank's message.
    pub fn agree<T, E: Serialize + DeserializeOwned>(&self, result: Result<T, E>) -> Result<T, E> {
        let Some(transport) = self.transport() else { return result };
        let first = transport.all_reduce_min(if result.is_err() { self.rank } else { self.size });
        if first == self.size {
            return result;
        }
        // As a list, since JSON cannot tell an empty failure from none.
        let mut failure = self.broadcast_from(first, Vec::from_iter(result.err()));
        Err(failure.pop().expect("that rank failed"))
    }

    /// A barrier that sleeps, where `MPI_Barrier` would spin and take a core from the others.
    pub fn barrier(&self) {
        self.barrier_with(|| {});
    }

    /// The same, calling `meanwhile` again and again.
    pub fn barrier_with(&self, meanwhile: impl Fn()) {
        let Some(transport) = self.transport() else { return };
        let start = Instant::now();
        transport.barrier(&|| {
            meanwhile();
            std::thread::sleep((start.elapsed() / 8).min(Duration::from_millis(20)));
        });
    }
}

#[cfg(test)]
mod tests {
    use crate::error::Error;
    use crate::testing::assert_passes_on_ranks;

    #[test]
    fn all_ranks_get_the_same_answers() {
        assert_passes_on_ranks(&[1, 3], |comm| {
            let (rank, size) = (comm.rank(), comm.size());
            let mut sums = [1, rank as u64];
            comm.all_reduce(&mut sums);
            assert_eq!(sums, [size as u64, (size * (size - 1) / 2) as u64]);
            assert_eq!(comm.all_reduce_wrapping(u64::MAX), (size as u64).wrapping_neg());
            assert_eq!(comm.broadcast("x".repeat(rank + 1)), "x");
            let pair = comm.first_ranks(2).map(|pair| pair.size());
            assert_eq!(pair, (rank < 2).then_some(size.min(2)));
        });
    }

    #[test]
    #[cfg(feature = "mpi")]
    fn the_first_failure_reaches_every_rank() {
        assert_passes_on_ranks(&[3], |comm| {
            let failure = |rank| Err(Error::failed(format!("rank {rank}")));
            let own = if comm.is_root() { Ok(()) } else { failure(comm.rank()) };
            assert_eq!(comm.agree(own), failure(1));
            assert_eq!(comm.agree::<_, Error>(Ok(comm.rank())), Ok(comm.rank()));
        });
    }
}
