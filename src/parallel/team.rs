//! A group of ranks, and the few patterns in which they talk.

use std::cell::Cell;
use std::time::{Duration, Instant};

use mpi::collective::SystemOperation;
use mpi::topology::{Color, SimpleCommunicator};
use mpi::traits::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

const FEED_TAG: i32 = 5;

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

    fn timed(&self, exchange: impl FnOnce()) {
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

    /// Sends `outgoing` to rank `to` while `incoming` arrives from rank `from`. Either may be
    /// absent, and both may be this rank.
    pub fn shift<T: Equivalence + Copy>(
        &self,
        (to, outgoing): (Option<usize>, &[T]),
        (from, incoming): (Option<usize>, &mut [T]),
    ) {
        if to == Some(self.rank) {
            return incoming.copy_from_slice(outgoing);
        }
        let Some(communicator) = &self.communicator else { return };
        let process = |rank: usize| communicator.process_at_rank(rank as i32);
        self.timed(|| match (to.map(process), from.map(process)) {
            (Some(to), Some(from)) => {
                mpi::point_to_point::send_receive_into(outgoing, &to, incoming, &from);
            }
            (Some(to), None) => to.send(outgoing),
            (None, Some(from)) => {
                from.receive_into(incoming);
            }
            (None, None) => {}
        });
    }

    /// Sends `outgoing[i]` to `peers[i]`, and fills `incoming` with what they all send back. Being
    /// a peer must be mutual; a rank may be its own.
    pub fn trade(&self, peers: &[usize], outgoing: &[Vec<u64>], incoming: &mut Vec<u64>) {
        const TAG: i32 = 2;
        incoming.clear();
        let (own, others): (Vec<_>, Vec<_>) =
            peers.iter().zip(outgoing).partition(|&(&peer, _)| peer == self.rank);
        incoming.extend(own.iter().flat_map(|&(_, words)| words));
        let Some(communicator) = &self.communicator else { return };
        let process = |rank: usize| communicator.process_at_rank(rank as i32);
        self.timed(|| {
            mpi::request::scope(|scope| {
                let sends: Vec<_> = others
                    .iter()
                    .map(|&(&peer, words)| {
                        process(peer).immediate_send_with_tag(scope, &words[..], TAG)
                    })
                    .collect();
                for &(&peer, _) in &others {
                    let (message, status) = process(peer).matched_probe_with_tag(TAG);
                    let start = incoming.len();
                    incoming.resize(start + status.count(u64::equivalent_datatype()) as usize, 0);
                    message.matched_receive_into(&mut incoming[start..]);
                }
                sends.into_iter().for_each(|send| send.wait_without_status());
            });
        });
    }

    /// Brings each record to the rank beside it, and returns those for this one, in any order.
    ///
    /// A record travels its distance around the ring of ranks one octal digit at a time. So a rank
    /// sends 28 messages among 4096 ranks, where an all-to-all would take 4095.
    pub fn deal(&self, mut records: Vec<(usize, [u64; 4])>) -> Vec<[u64; 4]> {
        const RADIX: usize = 8;
        const TAG: i32 = 6;
        let Some(communicator) = &self.communicator else {
            return records.into_iter().map(|(_, record)| record).collect();
        };
        let at = |distance: usize| {
            communicator.process_at_rank(((self.rank + distance) % self.size) as i32)
        };
        let strides = std::iter::successors(Some(1), |stride| Some(stride * RADIX));
        for stride in strides.take_while(|&stride| stride < self.size) {
            let mut outgoing: [Vec<u64>; RADIX] = Default::default();
            records.retain(|&(rank, record)| {
                let digit = (rank + self.size - self.rank) % self.size / stride % RADIX;
                if digit > 0 {
                    outgoing[digit].extend([rank as u64].into_iter().chain(record));
                }
                digit == 0
            });
            for (digit, words) in
                outgoing.iter().enumerate().take(self.size.div_ceil(stride)).skip(1)
            {
                mpi::request::scope(|scope| {
                    let send = at(digit * stride).immediate_send_with_tag(scope, &words[..], TAG);
                    let (words, _) =
                        at(self.size - digit * stride).receive_vec_with_tag::<u64>(TAG);
                    let arrivals = words.as_chunks().0.iter();
                    records
                        .extend(arrivals.map(|&[rank, a, b, c, d]| (rank as usize, [a, b, c, d])));
                    send.wait_without_status();
                });
            }
        }
        records.into_iter().map(|(_, record)| record).collect()
    }

    /// Every rank's `values`, on the root.
    pub fn gather<const N: usize>(&self, values: [usize; N]) -> Vec<[usize; N]> {
        let Some(communicator) = &self.communicator else { return vec![values] };
        let mut all = vec![[0; N]; if self.is_root() { self.size } else { 0 }];
        match self.is_root() {
            true => {
                communicator.this_process().gather_into_root(&values[..], all.as_flattened_mut())
            }
            false => communicator.process_at_rank(0).gather_into(&values[..]),
        }
        all
    }

    /// From the root to a rank that waits in [`Team::be_fed`]. Empty `bytes` are the last.
    pub fn feed(&self, rank: usize, bytes: &[u8]) {
        let communicator = self.communicator.as_ref().expect("there is another rank");
        communicator.process_at_rank(rank as i32).synchronous_send_with_tag(bytes, FEED_TAG);
    }

    pub fn be_fed(&self) -> Option<Vec<u8>> {
        let (bytes, _) =
            self.communicator.as_ref()?.process_at_rank(0).receive_vec_with_tag(FEED_TAG);
        Some(bytes).filter(|bytes: &Vec<u8>| !bytes.is_empty())
    }

    /// Hands every rank's parcels, none of them empty, to the root's `receive`. Ranks make their
    /// parcels at the same time, and none holds more than one.
    pub fn funnel(
        &self,
        mut parcels: impl Iterator<Item = Vec<u8>>,
        mut receive: impl FnMut(&[u8]),
    ) {
        const TAG: i32 = 1;
        let Some(communicator) = &self.communicator else {
            return parcels.for_each(|parcel| receive(&parcel));
        };
        if !self.is_root() {
            // A synchronous send cannot pile up in the root's queue. An empty parcel ends the line.
            for parcel in parcels.chain([Vec::new()]) {
                communicator.process_at_rank(0).synchronous_send_with_tag(&parcel[..], TAG);
            }
            return;
        }
        let mut senders: Vec<i32> = (0..self.size as i32).collect();
        while !senders.is_empty() {
            senders.retain(|&sender| {
                let parcel = match sender {
                    0 => parcels.next().unwrap_or_default(),
                    _ => communicator.process_at_rank(sender).receive_vec_with_tag(TAG).0,
                };
                if !parcel.is_empty() {
                    receive(&parcel);
                }
                !parcel.is_empty()
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::error::Error;
    use crate::testing::{assert_passes_on_ranks, launch_this_test};

    #[test]
    fn recognisable_values_reach_the_right_ranks() {
        assert_passes_on_ranks(&[1, 3], |team| {
            let (rank, size) = (team.rank(), team.size());
            let mut sums = [1, rank as u64];
            team.sum(&mut sums);
            assert_eq!(sums, [size as u64, (size * (size - 1) / 2) as u64]);
            assert_eq!(team.wrapping_sum(u64::MAX), (size as u64).wrapping_neg());
            assert_eq!(team.share("x".repeat(rank + 1)), "x");
            assert_eq!(team.first(2).map(|team| team.size()), (rank < 2).then_some(size.min(2)));

            let (next, previous) = ((rank + 1) % size, (rank + size - 1) % size);
            let mut received = [usize::MAX];
            team.shift((Some(next), &[rank]), (Some(previous), &mut received));
            assert_eq!(received, [previous]);

            // Rank `from` sends rank `to` that many copies of their two numbers.
            let words = |from: usize, to: usize| vec![(10 * from + to) as u64; to];
            let outgoing: Vec<Vec<u64>> = (0..size).map(|to| words(rank, to)).collect();
            let expected: Vec<u64> = (0..size).flat_map(|from| words(from, rank)).collect();
            let mut traded = vec![99];
            team.trade(&Vec::from_iter(0..size), &outgoing, &mut traded);
            traded.sort();
            assert_eq!(traded, expected);

            let mut parcels = Vec::new();
            let own = (0..=rank as u8).map(|number| vec![rank as u8, number]);
            team.funnel(own, |parcel| parcels.push(parcel.to_vec()));
            parcels.sort();
            let all = (0..size as u8).flat_map(|rank| (0..=rank).map(move |n| vec![rank, n]));
            assert_eq!(parcels, all.filter(|_| team.is_root()).collect::<Vec<_>>());
        });
    }

    #[test]
    fn records_reach_their_ranks_in_one_hop_or_several() {
        assert_passes_on_ranks(&[1, 3, 11], |team| {
            let records =
                |from: usize, to: usize| vec![[from as u64, to as u64, 7, 9]; (from + to) % 3];
            let addressed = |to| records(team.rank(), to).into_iter().map(move |own| (to, own));
            let mut dealt = team.deal((0..team.size()).flat_map(addressed).collect());
            dealt.sort();
            assert_eq!(
                dealt,
                Vec::from_iter((0..team.size()).flat_map(|from| records(from, team.rank())))
            );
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
