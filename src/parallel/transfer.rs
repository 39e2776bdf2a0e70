//! The patterns in which ranks move data: halo exchanges, all-to-all, and streams to and from the root.

use std::time::{Duration, Instant};

use super::comm::Comm;
use super::transport::{Exchange, Progress, Room, Tag};

/// The receiver, if there is one, and the words that go to it.
type Outgoing<'a> = (Option<usize>, &'a [u64]);
/// The sender, if there is one, and room for exactly the words that come from it.
type Incoming<'a> = (Option<usize>, &'a mut [u64]);

impl Comm {
    /// Sends `outgoing` to one rank while `incoming` arrives from another. Either may be absent, or
    /// both may be this rank. Only these ranks take part.
    pub fn send_receive(&self, outgoing: Outgoing, incoming: Incoming) {
        self.shift_while([(outgoing, incoming)], |_| {});
    }

    /// Makes several `shifts` at once, each like [`Comm::send_receive`], and does the work `meanwhile`
    /// while they are under way. The ranks must list their shifts in the same order.
    pub fn shift_while<const N: usize>(
        &self,
        shifts: [(Outgoing, Incoming); N],
        meanwhile: impl FnOnce(Progress),
    ) {
        let mut exchange = Exchange { tag: Tag::Halo, sent: Vec::new(), received: Vec::new() };
        for ((to, outgoing), (from, incoming)) in shifts {
            if to == Some(self.rank()) {
                incoming.copy_from_slice(outgoing);
            } else {
                exchange.sent.extend(to.map(|to| (to, outgoing)));
                exchange.received.extend(from.map(|from| (from, Room::Exact(incoming))));
            }
        }
        self.exchange_while(exchange, meanwhile);
    }

    /// Sends `outgoing[i]` to `peers[i]`, and fills `incoming[i]` with what that rank sends back, of
    /// any length. Being a peer must be mutual, and no rank is its own.
    ///
    /// The work `meanwhile` must not wait for another rank, which may be waiting for this one to receive.
    pub fn exchange_with_neighbours(
        &self,
        peers: &[usize],
        outgoing: &[Vec<u64>],
        incoming: &mut [Vec<u64>],
        meanwhile: impl FnOnce(Progress),
    ) {
        let peers = || peers.iter().copied();
        let sent = peers().zip(outgoing.iter().map(Vec::as_slice)).collect();
        let received = peers().zip(incoming.iter_mut().map(Room::Growing)).collect();
        self.exchange_while(Exchange { tag: Tag::Neighbours, sent, received }, meanwhile);
    }

    /// Makes an `exchange`. Its time counts towards [`Comm::exchange_time`], but for the work `meanwhile`.
    fn exchange_while(&self, exchange: Exchange, meanwhile: impl FnOnce(Progress)) {
        let Some(transport) = self.transport() else { return meanwhile(&mut || {}) };
        let (start, mut meanwhile, mut worked) = (Instant::now(), Some(meanwhile), Duration::ZERO);
        transport.exchange_while(exchange, &mut |progress| {
            let start = Instant::now();
            meanwhile.take().expect("it is called once")(progress);
            worked = start.elapsed();
        });
        self.note_exchange(start.elapsed() - worked);
    }

    /// Sends each record to the rank that it is paired with. Returns the records that were addressed
    /// to this rank, in any order.
    ///
    /// It is Bruck's algorithm: a record travels its distance around the ring of ranks one octal
    /// digit at a time. So a rank sends 28 messages among 4096 ranks, instead of 4095.
    pub fn all_to_all(&self, mut records: Vec<(usize, [u64; 4])>) -> Vec<[u64; 4]> {
        const RADIX: usize = 8;
        let (here, size) = (self.rank(), self.size());
        let strides = std::iter::successors(Some(1), |stride| Some(stride * RADIX));
        for stride in strides.take_while(|&stride| stride < size) {
            let transport = self.transport().expect("there is another rank");
            let mut outgoing: [Vec<u64>; RADIX] = Default::default();
            records.retain(|&(rank, record)| {
                let digit = (rank + size - here) % size / stride % RADIX;
                if digit > 0 {
                    outgoing[digit].extend([rank as u64].into_iter().chain(record));
                }
                digit == 0
            });
            for (digit, words) in outgoing.iter().enumerate().take(size.div_ceil(stride)).skip(1) {
                let [to, from] = [here + digit * stride, here + size - digit * stride];
                let mut incoming = Vec::new();
                let (sent, received) = (
                    vec![(to % size, &words[..])],
                    vec![(from % size, Room::Growing(&mut incoming))],
                );
                transport
                    .exchange_while(Exchange { tag: Tag::AllToAll, sent, received }, &mut |_| {});
                let arrivals = incoming.as_chunks().0.iter();
                records.extend(arrivals.map(|&[rank, a, b, c, d]| (rank as usize, [a, b, c, d])));
            }
        }
        records.into_iter().map(|(_, record)| record).collect()
    }

    /// Returns every rank's `values` on the root, and an empty list on the other ranks.
    pub fn gather<const N: usize>(&self, values: [usize; N]) -> Vec<[usize; N]> {
        let Some(transport) = self.transport() else { return vec![values] };
        let mut all = vec![[0; N]; if self.is_root() { self.size() } else { 0 }];
        transport.gather(&values, all.as_flattened_mut());
        all
    }

    /// The rank in this communicator of the root of `part`. Only the ranks of `part` call it.
    pub fn root_of(&self, part: &Comm) -> usize {
        part.broadcast(self.rank())
    }

    /// Sends `bytes` from the root to a `rank` that waits in [`Comm::receive_from_root`], and waits
    /// until they are received. An empty message ends the stream.
    pub fn send_from_root(&self, rank: usize, bytes: &[u8]) {
        let transport = self.transport().expect("there is another rank");
        transport.synchronous_send_bytes(rank, Tag::FromRoot, bytes);
    }

    /// The next message of [`Comm::send_from_root`] to this rank, or `None` at the end of the stream.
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
            // A synchronous send cannot pile up in the root's queue. An empty message ends the stream.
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
