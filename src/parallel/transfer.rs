//! The patterns in which a team moves data. Each method is collective, unless it names one rank.

use mpi::point_to_point::send_receive_into_with_tags;
use mpi::traits::*;

use super::{Tag, Team};

impl Team {
    /// Sends `outgoing` to rank `to` while `incoming` arrives from rank `from`. Either may be
    /// absent, and both may be this rank.
    pub fn shift<T: Equivalence + Copy>(
        &self,
        (to, outgoing): (Option<usize>, &[T]),
        (from, incoming): (Option<usize>, &mut [T]),
    ) {
        if to == Some(self.rank()) {
            return incoming.copy_from_slice(outgoing);
        }
        let Some(communicator) = self.communicator() else { return };
        let process = |rank: usize| communicator.process_at_rank(rank as i32);
        let tag = Tag::Shift as i32;
        self.timed(|| match (to.map(process), from.map(process)) {
            (Some(to), Some(from)) => {
                send_receive_into_with_tags(outgoing, &to, tag, incoming, &from, tag);
            }
            (Some(to), None) => to.send_with_tag(outgoing, tag),
            (None, Some(from)) => {
                from.receive_into_with_tag(incoming, tag);
            }
            (None, None) => {}
        });
    }

    /// Sends `outgoing[i]` to `peers[i]`, and fills `incoming` with what they all send back. Being
    /// a peer must be mutual; a rank may be its own.
    pub fn trade(&self, peers: &[usize], outgoing: &[Vec<u64>], incoming: &mut Vec<u64>) {
        incoming.clear();
        let (own, others): (Vec<_>, Vec<_>) =
            peers.iter().zip(outgoing).partition(|&(&peer, _)| peer == self.rank());
        incoming.extend(own.iter().flat_map(|&(_, words)| words));
        let Some(communicator) = self.communicator() else { return };
        let process = |rank: usize| communicator.process_at_rank(rank as i32);
        self.timed(|| {
            mpi::request::scope(|scope| {
                let sends: Vec<_> = others
                    .iter()
                    .map(|&(&peer, words)| {
                        process(peer).immediate_send_with_tag(scope, &words[..], Tag::Trade as i32)
                    })
                    .collect();
                for &(&peer, _) in &others {
                    let (message, status) = process(peer).matched_probe_with_tag(Tag::Trade as i32);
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
        let Some(communicator) = self.communicator() else {
            return records.into_iter().map(|(_, record)| record).collect();
        };
        let at = |distance: usize| {
            communicator.process_at_rank(((self.rank() + distance) % self.size()) as i32)
        };
        let strides = std::iter::successors(Some(1), |stride| Some(stride * RADIX));
        for stride in strides.take_while(|&stride| stride < self.size()) {
            let mut outgoing: [Vec<u64>; RADIX] = Default::default();
            records.retain(|&(rank, record)| {
                let digit = (rank + self.size() - self.rank()) % self.size() / stride % RADIX;
                if digit > 0 {
                    outgoing[digit].extend([rank as u64].into_iter().chain(record));
                }
                digit == 0
            });
            for (digit, words) in
                outgoing.iter().enumerate().take(self.size().div_ceil(stride)).skip(1)
            {
                mpi::request::scope(|scope| {
                    let send = at(digit * stride).immediate_send_with_tag(
                        scope,
                        &words[..],
                        Tag::Deal as i32,
                    );
                    let (words, _) = at(self.size() - digit * stride)
                        .receive_vec_with_tag::<u64>(Tag::Deal as i32);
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
        let Some(communicator) = self.communicator() else { return vec![values] };
        let mut all = vec![[0; N]; if self.is_root() { self.size() } else { 0 }];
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
        let communicator = self.communicator().expect("there is another rank");
        communicator
            .process_at_rank(rank as i32)
            .synchronous_send_with_tag(bytes, Tag::Feed as i32);
    }

    pub fn be_fed(&self) -> Option<Vec<u8>> {
        let (bytes, _) =
            self.communicator()?.process_at_rank(0).receive_vec_with_tag(Tag::Feed as i32);
        Some(bytes).filter(|bytes: &Vec<u8>| !bytes.is_empty())
    }

    /// Hands every rank's parcels, none of them empty, to the root's `receive`. Ranks make their
    /// parcels at the same time, and none holds more than one.
    pub fn funnel(
        &self,
        mut parcels: impl Iterator<Item = Vec<u8>>,
        mut receive: impl FnMut(&[u8]),
    ) {
        let Some(communicator) = self.communicator() else {
            return parcels.for_each(|parcel| receive(&parcel));
        };
        if !self.is_root() {
            // A synchronous send cannot pile up in the root's queue. An empty parcel ends the line.
            for parcel in parcels.chain([Vec::new()]) {
                communicator
                    .process_at_rank(0)
                    .synchronous_send_with_tag(&parcel[..], Tag::Funnel as i32);
            }
            return;
        }
        let mut senders: Vec<i32> = (0..self.size() as i32).collect();
        while !senders.is_empty() {
            senders.retain(|&sender| {
                let parcel = match sender {
                    0 => parcels.next().unwrap_or_default(),
                    _ => {
                        communicator
                            .process_at_rank(sender)
                            .receive_vec_with_tag(Tag::Funnel as i32)
                            .0
                    }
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
    use crate::testing::assert_passes_on_ranks;

    #[test]
    fn recognisable_values_reach_the_right_ranks() {
        assert_passes_on_ranks(&[1, 3], |team| {
            let (rank, size) = (team.rank(), team.size());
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
}
