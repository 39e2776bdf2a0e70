//! A group of ranks, and what they agree on.

use std::cell::Cell;
use std::time::{Duration, Instant};

use mpi::collective::SystemOperation;
use mpi::topology::{Color, SimpleCommunicator};
use mpi::traits::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Every method that talks is collective: all ranks of the team call it, in the same order.
pub struct Team {
    /// A team of one has nobody to talk to, and needs no MPI.
    communicator: Option<SimpleCommunicator>,
    rank: usize,
    size: usize,
    exchange_time: Cell<Duration>,
}

impl Team {
    pub(super) fn new(communicator: SimpleCommunicator) -> Self {
        let (rank, size) = (communicator.rank() as usize, communicator.size() as usize);
        Self { communicator: (size > 1).then_some(communicator), rank, size, ..Self::solo() }
    }

    pub fn solo() -> Self {
        Self { communicator: None, rank: 0, size: 1, exchange_time: Cell::default() }
    }

    pub fn rank(&self) -> usize {
        self.rank
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// For the duel and the doorbell, which make their own calls. A team of one has none.
    pub fn communicator(&self) -> Option<&SimpleCommunicator> {
        self.communicator.as_ref()
    }

    /// The root prints and writes for the team.
    pub fn is_root(&self) -> bool {
        self.rank == 0
    }

    /// The time spent so far in [`Team::sum`], [`Team::shift`] and [`Team::trade`], waiting included.
    pub fn exchange_time(&self) -> Duration {
        self.exchange_time.get()
    }

    pub(super) fn timed(&self, exchange: impl FnOnce()) {
        let start = Instant::now();
        exchange();
        self.exchange_time.set(self.exchange_time.get() + start.elapsed());
    }

    /// The team of the first `size` ranks, for those that belong to it.
    pub fn first(&self, size: usize) -> Option<Team> {
        self.split((self.rank < size).then_some(0))
    }

    /// The team of the ranks that give the same `group` as this one.
    pub fn split(&self, group: Option<usize>) -> Option<Team> {
        let Some(communicator) = &self.communicator else { return group.map(|_| Team::solo()) };
        let colour = group.map_or(Color::undefined(), |group| Color::with_value(group as i32));
        communicator.split_by_color(colour).map(Team::new)
    }

    /// The ranks that share this one's memory.
    pub fn on_this_node(&self) -> Team {
        match &self.communicator {
            Some(communicator) => Team::new(communicator.split_shared(0)),
            None => Team::solo(),
        }
    }

    /// Replaces each value by its sum over the team, which must not overflow.
    pub fn sum(&self, values: &mut [u64]) {
        let Some(communicator) = &self.communicator else { return };
        let terms = values.to_vec();
        self.timed(|| communicator.all_reduce_into(&terms[..], values, SystemOperation::sum()));
    }

    /// The sum modulo 2^64. It goes in halves, since some MPI libraries saturate on overflow.
    pub fn wrapping_sum(&self, value: u64) -> u64 {
        let mut halves = [value >> 32, value & 0xffff_ffff];
        self.sum(&mut halves);
        (halves[0] << 32).wrapping_add(halves[1])
    }

    /// The root's `value`, on every rank.
    pub fn share<T: Serialize + DeserializeOwned>(&self, value: T) -> T {
        self.share_from(0, value)
    }

    /// What the root alone works out, on every rank.
    pub fn ask_root<T: Serialize + DeserializeOwned>(&self, work: impl FnOnce() -> T) -> T {
        self.share(Vec::from_iter(self.is_root().then(work))).pop().expect("the root has answered")
    }

    fn share_from<T: Serialize + DeserializeOwned>(&self, source: usize, value: T) -> T {
        let Some(communicator) = &self.communicator else { return value };
        let source = communicator.process_at_rank(source as i32);
        let mut bytes = serde_json::to_vec(&value).expect("plain data can be encoded");
        let mut length = bytes.len();
        source.broadcast_into(&mut length);
        bytes.resize(length, 0);
        source.broadcast_into(&mut bytes[..]);
        serde_json::from_slice(&bytes).expect("all ranks run the same program")
    }

    /// Makes a failure on any rank a failure on all, with the lowest such rank's message.
    pub fn agree<T, E: Serialize + DeserializeOwned>(&self, result: Result<T, E>) -> Result<T, E> {
        let Some(communicator) = &self.communicator else { return result };
        let own = if result.is_err() { self.rank } else { self.size };
        let mut first = own;
        communicator.all_reduce_into(&own, &mut first, SystemOperation::min());
        if first == self.size {
            return result;
        }
        // As a list, since JSON cannot tell an empty failure from none.
        Err(self.share_from(first, Vec::from_iter(result.err())).pop().expect("that rank failed"))
    }

    /// Waits for the other ranks asleep, where MPI's own barrier would take a core from them.
    pub fn rest_until_all_arrive(&self) {
        self.rest_until_all_arrive_and(|| {});
    }

    /// The same, with something to do `meanwhile`, again and again.
    pub fn rest_until_all_arrive_and(&self, meanwhile: impl Fn()) {
        let Some(communicator) = &self.communicator else { return };
        let mut barrier = communicator.immediate_barrier();
        let start = Instant::now();
        while let Err(pending) = barrier.test() {
            barrier = pending;
            meanwhile();
            std::thread::sleep((start.elapsed() / 8).min(Duration::from_millis(20)));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::error::Error;
    use crate::testing::{assert_passes_on_ranks, launch_this_test};

    #[test]
    fn all_ranks_get_the_same_answers() {
        assert_passes_on_ranks(&[1, 3], |team| {
            let (rank, size) = (team.rank(), team.size());
            let mut sums = [1, rank as u64];
            team.sum(&mut sums);
            assert_eq!(sums, [size as u64, (size * (size - 1) / 2) as u64]);
            assert_eq!(team.wrapping_sum(u64::MAX), (size as u64).wrapping_neg());
            assert_eq!(team.share("x".repeat(rank + 1)), "x");
            assert_eq!(team.first(2).map(|team| team.size()), (rank < 2).then_some(size.min(2)));
        });
    }

    #[test]
    fn the_first_failure_reaches_every_rank() {
        assert_passes_on_ranks(&[3], |team| {
            let failure = |rank| Err(Error::Failed(format!("rank {rank}")));
            let own = if team.is_root() { Ok(()) } else { failure(team.rank()) };
            assert_eq!(team.agree(own), failure(1));
            assert_eq!(team.agree::<_, Error>(Ok(team.rank())), Ok(team.rank()));
        });
    }

    #[test]
    fn a_panic_on_one_rank_ends_the_job() {
        let job = launch_this_test(3, |team| {
            assert_ne!(team.rank(), 2, "on purpose");
            team.sum(&mut [0]);
        });
        let Some(job) = job else { return };
        assert_eq!(job.status.code(), Some(1), "a timeout would give another status");
        assert!(String::from_utf8_lossy(&job.stderr).contains("stopped rank 2"));
    }
}
