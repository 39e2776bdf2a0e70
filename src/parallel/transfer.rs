//! The patterns in which ranks move data. Each method is collective, unless it names one rank.

use super::comm::Comm;
use super::transport::{Incoming, Outgoing, Tag};

impl Comm {
    /// Sends `outgoing` to rank `to` while `incoming` arrives from rank `from`. Either may be
    /// absent, and both may be this rank.
    pub fn send_receive(&self, (to, outgoing): Outgoing, (from, incoming): Incoming) {
        if to == Some(self.rank()) {
            return incoming.copy_from_slice(outgoing);
        }
        self.timed(|transport| transport.send_receive((to, outgoing), (from, incoming)));
    }

    /// Sends `outgoing[i]` to `peers[i]`, and fills `incoming` with what they all send back. Being
    /// a peer must be mutual; a rank may be its own.
    pub fn exchange_with_neighbours(
        &self,
        peers: &[usize],
        outgoing: &[Vec<u64>],
        incoming: &mut Vec<u64>,
    ) {
        let messages = peers.iter().copied().zip(outgoing.iter().map(Vec::as_slice));
        let (own, others): (Vec<_>, Vec<_>) = messages.partition(|&(peer, _)| peer == self.rank());
        incoming.clear();
        own.iter().for_each(|(_, words)| incoming.extend_from_slice(words));
        self.timed(|transport| {
            transport.send_while(&others, Tag::Neighbours, &mut || {
                for &(peer, _) in &others {
                    transport.receive(peer, Tag::Neighbours, incoming);
                }
            });
        });
    }

    /// Brings each record to the rank that it is paired with, and returns those for this one, in
    /// any order.
    ///
    /// It is Bruck's algorithm: a record travels its distance around the ring of ranks one octal
    /// digit at a time. So a rank sends 28 messages among 4096 ranks, instead of 4095.
    pub fn all_to_all(&self, mut records: Vec<(usize, [u64; 4])>) -> Vec<[u64; 4]> {
        const RADIX: usize = 8;
        let (own, size) = (self.rank(), self.size());
        let strides = std::iter::successors(Some(1), |stride| Some(stride * RADIX));
        for stride in strides.take_while(|&stride| stride < size) {
            let transport = self.transport().expect("there is another rank");
            let mut outgoing: [Vec<u64>; RADIX] = Default::default();
            records.retain(|&(rank, record)| {
                let digit = (rank + size - own) % size / stride % RADIX;
                if digit > 0 {
                    outgoing[digit].extend([rank as u64].into_iter().chain(record));
                }
                digit == 0
            });
            for (digit, words) in outgoing.iter().enumerate().take(size.div_ceil(stride)).skip(1) {
                let [to, from] = [own + digit * stride, own + size - digit * stride];
                let mut incoming = Vec::new();
                transport.send_while(&[(to % size, words)], Tag::AllToAll, &mut || {
                    transport.receive(from % size, Tag::AllToAll, &mut incoming);
                });
                let arrivals = incoming.as_chunks().0.iter();
                records.extend(arrivals.map(|&[rank, a, b, c, d]| (rank as usize, [a, b, c, d])));
            }
        }
        records.into_iter().map(|(_, record)| record).collect()
    }

    /// Every rank's `values`, on the root.
    pub fn gather<const N: usize>(&self, values: [usize; N]) -> Vec<[usize; N]> {
        let Some(transport) = self.transport() else { return vec![values] };
        let mut all = vec![[0; N]; if self.is_root() { self.size() } else { 0 }];
        transport.gather(&values, all.as_flattened_mut());
        all
    }

    /// The world rank of the root of a `part` of this communicator.
    pub fn root_of(&self, part: &Comm) -> usize {
        part.broadcast(self.rank())
    }

    /// To a rank that waits in [`Comm::receive_from_root`]. An empty message is the last.
    pub fn send_from_root(&self, rank: usize, bytes: &[u8]) {
        let transport = self.transport().expect("there is another rank");
        transport.synchronous_send_bytes(rank, Tag::FromRoot, bytes);
    }

    pub fn receive_from_root(&self) -> Option<Vec<u8>> {
        Some(self.transport()?.receive_bytes(0, Tag::FromRoot)).filter(|bytes| !bytes.is_empty())
    }

    /// Hands every rank's `batches`, none of them empty, to the root's `receive`. Ranks make their
    /// batches at the same time, and none holds more than one.
    pub fn stream_to_root(
        &self,
        mut batches: impl Iterator<Item = Vec<u8>>,
        mut receive: impl FnMut(&[u8]),
    ) {
        let Some(transport) = self.transport() else {
            return batches.for_each(|batch| receive(&batch));
        };
        if !self.is_root() {
            // A synchronous send cannot pile up in the root's queue. An empty message is the last.
            for batch in batches.chain([Vec::new()]) {
                transport.synchronous_send_bytes(0, Tag::ToRoot, &batch);
            }
            return;
        }
        let mut senders = Vec::from_iter(0..self.size());
        while !senders.is_empty() {
            senders.retain(|&sender| {
                let batch = match sender {
                    0 => batches.next().unwrap_or_default(),
                    _ => transport.receive_bytes(sender, Tag::ToRoot),
                };
                if !batch.is_empty() {
                    receive(&batch);
                }
                !batch.is_empty()
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::assert_passes_on_ranks;

    #[test]
    fn recognisable_values_reach_the_right_ranks() {
        assert_passes_on_ranks(&[1, 3], |comm| {
            let (rank, size) = (comm.rank(), comm.size());
            let (next, previous) = ((rank + 1) % size, (rank + size - 1) % size);
            let mut received = [u64::MAX];
            comm.send_receive((Some(next), &[rank as u64]), (Some(previous), &mut received));
            assert_eq!(received, [previous as u64]);

            // Rank `from` sends rank `to` that many copies of their two numbers.
            let words = |from: usize, to: usize| vec![(10 * from + to) as u64; to];
            let outgoing: Vec<Vec<u64>> = (0..size).map(|to| words(rank, to)).collect();
            let expected: Vec<u64> = (0..size).flat_map(|from| words(from, rank)).collect();
            let mut incoming = vec![99];
            comm.exchange_with_neighbours(&Vec::from_iter(0..size), &outgoing, &mut incoming);
            incoming.sort();
            assert_eq!(incoming, expected);

            let mut batches = Vec::new();
            let own = (0..=rank as u8).map(|number| vec![rank as u8, number]);
            comm.stream_to_root(own, |batch| batches.push(batch.to_vec()));
            batches.sort();
            let all = (0..size as u8).flat_map(|rank| (0..=rank).map(move |n| vec![rank, n]));
            assert_eq!(batches, all.filter(|_| comm.is_root()).collect::<Vec<_>>());
        });
    }

    #[test]
    fn records_reach_their_ranks_in_one_hop_or_several() {
        assert_passes_on_ranks(&[1, 3, 11], |comm| {
            let records =
                |from: usize, to: usize| vec![[from as u64, to as u64, 7, 9]; (from + to) % 3];
            let addressed = |to| records(comm.rank(), to).into_iter().map(move |own| (to, own));
            let mut received = comm.all_to_all((0..comm.size()).flat_map(addressed).collect());
            received.sort();
            let expected = (0..comm.size()).flat_map(|from| records(from, comm.rank()));
            assert_eq!(received, Vec::from_iter(expected));
        });
    }
}
