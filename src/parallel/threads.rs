//! The transport whose ranks are threads of one process.
//!
//! Each thread has one channel, which carries the messages of all its communicators. As in MPI, a
//! receive takes the oldest message with the right communicator, sender and tag, and the others wait
//! in a queue. A standard send copies its data and returns at once. A collective operation is a
//! message from each rank to rank 0, and an answer.
//!
//! A thread that panics sends an abort to all. Each of the others unwinds as soon as it next waits
//! or polls for a message, so none waits for ever.

use std::collections::VecDeque;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, TryRecvError};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::comm::Comm;
use super::transport::{Exchange, PendingSend, PendingSums, Progress, Room, Tag, Transport};
use crate::error::{Error, Result};

/// How often the thread that called [`with_world`] runs its `meanwhile`.
const WATCH_INTERVAL: Duration = Duration::from_millis(100);

/// A thread that waits keeps its core for this long before it sleeps. Waking it would take about as
/// long as a step of a small world.
const SPIN_TIME: Duration = Duration::from_micros(500);

/// Waits for the next item on a `channel`. There is none if all senders have gone.
pub(super) fn next_on<T>(channel: &Receiver<T>) -> Option<T> {
    let began = Instant::now();
    loop {
        match channel.try_recv() {
            Err(TryRecvError::Empty) if began.elapsed() < SPIN_TIME => thread::yield_now(),
            Err(TryRecvError::Empty) => return channel.recv().ok(),
            result => return result.ok(),
        }
    }
}

/// One rank of a world of threads. Any one thread at a time may act as that rank.
pub(super) struct Rank {
    pub comm: Comm,
    peers: Arc<[Sender<Packet>]>,
}

impl Rank {
    fn new(rank: usize, channel: Receiver<Packet>, peers: Arc<[Sender<Packet>]>) -> Self {
        let inbox = Arc::new(Mutex::new(Inbox { channel, queue: VecDeque::new() }));
        let transport = Threads {
            context: 0,
            rank,
            peers: Arc::clone(&peers),
            inbox,
            reductions: Arc::default(),
        };
        Self { comm: Comm::new(Box::new(transport)), peers }
    }

    /// The ranks of a new world of this `size`.
    pub fn all(size: usize) -> Vec<Self> {
        let (senders, channels): (Vec<_>, Vec<_>) = (0..size).map(|_| mpsc::channel()).unzip();
        let peers = Arc::<[_]>::from(senders);
        (0..).zip(channels).map(|(rank, channel)| Self::new(rank, channel, peers.clone())).collect()
    }

    /// Does some `work` as this rank. If that panics, the other ranks end too.
    pub fn act<T>(&self, work: impl FnOnce(&Comm) -> T) -> T {
        let _abort = AbortOnPanic(&self.peers);
        work(&self.comm)
    }
}

/// Runs `work` on each rank of a world of new threads, and returns the results in the order of the
/// ranks. The world has `size` ranks, or fewer if the system refuses more threads.
///
/// The calling thread is no rank. It calls `meanwhile` ten times a second until all have returned.
///
/// # Panics
/// With the panic of a rank or of `meanwhile`, once that has ended all ranks.
pub fn with_world<T: Send>(
    size: usize,
    work: impl Fn(&Comm) -> T + Sync,
    mut meanwhile: impl FnMut(),
) -> Result<Vec<T>> {
    // It is set once it is known how many threads have started.
    let (world, work) = (&OnceLock::<Arc<[Sender<Packet>]>>::new(), &work);
    // Nothing is sent on this channel. It disconnects when the last rank ends.
    let (running, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let spawn = move |rank| {
            let ((sender, channel), running) = (mpsc::channel(), running.clone());
            let run_rank = move || {
                let _running = running;
                Rank::new(rank, channel, Arc::clone(world.wait())).act(work)
            };
            let builder = thread::Builder::new().name(format!("rank {rank}"));
            Some((sender, builder.spawn_scoped(scope, run_rank).ok()?))
        };
        let (senders, ranks): (Vec<_>, Vec<_>) = (0..size).map_while(spawn).unzip();
        if ranks.is_empty() {
            return Err(Error::failed("the system allows no further thread"));
        }
        let _abort = AbortOnPanic(world.get_or_init(|| senders.into()));
        while ended.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            meanwhile();
        }
        let mut results = Vec::new();
        for rank in ranks {
            match rank.join() {
                Ok(result) => results.push(result),
                // The rank that caused the abort has the panic to pass on.
                Err(panic) if panic.is::<Aborted>() => {}
                Err(panic) => resume_unwind(panic),
            }
        }
        Ok(results)
    })
}

/// What travels on a thread's channel.
type Packet = Result<Message, Aborted>;

/// The news that another thread has panicked, and the payload with which this one then unwinds.
pub(super) struct Aborted;

/// Tells all these threads if it is dropped by a panic.
struct AbortOnPanic<'a>(&'a [Sender<Packet>]);

impl Drop for AbortOnPanic<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.iter().for_each(|peer| drop(peer.send(Err(Aborted))));
        }
    }
}

struct Message {
    context: u64,
    /// The number of the nonblocking reduction that it belongs to, from 1, or else 0.
    reduction: u64,
    /// The sender's rank in the communicator.
    from: usize,
    tag: Tag,
    bytes: Vec<u8>,
}

/// A thread's incoming messages. Only that thread locks it.
struct Inbox {
    channel: Receiver<Packet>,
    /// The messages that have left the channel and have not been received yet, oldest first.
    queue: VecDeque<Message>,
}

impl Inbox {
    fn enqueue(&mut self, packet: Packet) {
        self.queue.push_back(packet.unwrap_or_else(|abort| resume_unwind(Box::new(abort))));
    }
}

/// One thread's end of one communicator.
#[derive(Clone)]
struct Threads {
    /// Tells this communicator's messages from those of the thread's other communicators.
    context: u64,
    rank: usize,
    /// The channel of each rank, this one included.
    peers: Arc<[Sender<Packet>]>,
    inbox: Arc<Mutex<Inbox>>,
    /// How many nonblocking reductions this rank has begun. They may be waited for in any order.
    reductions: Arc<AtomicU64>,
}

/// What a receive looks for, beside the communicator and the sender: a tag, and the number of a
/// nonblocking reduction or 0.
#[derive(Clone, Copy)]
struct Label(Tag, u64);

impl From<Tag> for Label {
    fn from(tag: Tag) -> Self {
        Self(tag, 0)
    }
}

impl Threads {
    fn post<T: Pod>(&self, to: usize, label: impl Into<Label>, data: &[T]) {
        let Label(tag, reduction) = label.into();
        let (context, from, bytes) = (self.context, self.rank, cast_slice(data).to_vec());
        // A rank that has ended needs no more messages.
        let _ = self.peers[to].send(Ok(Message { context, reduction, from, tag, bytes }));
    }

    /// The inbox, with all that has arrived in its queue.
    fn inbox(&self) -> MutexGuard<'_, Inbox> {
        let mut inbox = self.inbox.lock().expect("an aborted rank makes no more calls");
        while let Ok(packet) = inbox.channel.try_recv() {
            inbox.enqueue(packet);
        }
        inbox
    }

    /// The place in the queue of the oldest message with this label, from one rank or from any.
    fn find(&self, inbox: &Inbox, from: Option<usize>, label: impl Into<Label>) -> Option<usize> {
        let Label(tag, reduction) = label.into();
        inbox.queue.iter().position(|message| {
            (message.context, message.tag, message.reduction) == (self.context, tag, reduction)
                && from.is_none_or(|from| from == message.from)
        })
    }

    /// Waits for a message, and returns its bytes.
    fn take(&self, from: usize, label: impl Into<Label>) -> Vec<u8> {
        let (mut inbox, label) = (self.inbox(), label.into());
        loop {
            if let Some(place) = self.find(&inbox, Some(from), label) {
                return inbox.queue.remove(place).expect("it was just found").bytes;
            }
            let packet = next_on(&inbox.channel).expect("this rank holds a sender");
            inbox.enqueue(packet);
        }
    }

    /// Waits for a message of exactly the length of `data`.
    fn take_into<T: Pod>(&self, from: usize, tag: Tag, data: &mut [T]) {
        cast_slice_mut(data).copy_from_slice(&self.take(from, tag));
    }

    fn all_reduce<T: Pod>(&self, values: &mut [T], combine: impl Fn(T, T) -> T) {
        if self.rank > 0 {
            self.post(0, Tag::Collective, values);
        } else {
            for from in 1..self.size() {
                let bytes = self.take(from, Tag::Collective);
                assert_eq!(bytes.len(), size_of_val(values), "rank {from} reduces other values");
                for (value, term) in values.iter_mut().zip(bytes.chunks(size_of::<T>())) {
                    *value = combine(*value, bytemuck::pod_read_unaligned(term));
                }
            }
        }
        self.broadcast(0, cast_slice_mut(values));
    }
}

impl Transport for Threads {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.peers.len()
    }

    fn has_threads(&self) -> bool {
        true
    }

    fn split(&self, colour: Option<usize>) -> Option<Box<dyn Transport>> {
        static NEXT_CONTEXT: AtomicU64 = AtomicU64::new(1);
        // One sum tells every rank all the colours, and a fresh context from rank 0. The parts can
        // share that context, because they share no thread.
        let mut table = vec![0; self.size() + 1];
        table[self.rank] = colour.map_or(0, |colour| colour as u64 + 1);
        if self.rank == 0 {
            table[self.size()] = NEXT_CONTEXT.fetch_add(1, Ordering::Relaxed);
        }
        self.all_reduce_sum(&mut table);
        let entry = colour.map(|_| table[self.rank])?;
        let members = (0..self.size()).filter(|&rank| table[rank] == entry);
        Some(Box::new(Self {
            context: table[self.size()],
            rank: members.clone().take_while(|&rank| rank < self.rank).count(),
            peers: members.map(|rank| self.peers[rank].clone()).collect(),
            inbox: Arc::clone(&self.inbox),
            reductions: Arc::default(),
        }))
    }

    fn split_shared(&self) -> Box<dyn Transport> {
        self.split(Some(0)).expect("this rank gave a colour")
    }

    fn all_reduce_sum(&self, values: &mut [u64]) {
        self.all_reduce(values, |sum, term| sum + term);
    }

    /// Every rank sends to every other, so that no rank has to pass anything on while it works.
    fn start_all_reduce_sum(&self, values: &[u64]) -> PendingSums {
        let label = Label(Tag::Collective, 1 + self.reductions.fetch_add(1, Ordering::Relaxed));
        (0..self.size()).for_each(|to| self.post(to, label, values));
        let (this, mut sums) = (self.clone(), vec![0; values.len()]);
        Box::new(move || {
            for bytes in (0..this.size()).map(|from| this.take(from, label)) {
                let terms = bytes.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word));
                sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
            }
            sums
        })
    }

    fn all_reduce_min(&self, value: usize) -> usize {
        let mut least = [value];
        self.all_reduce(&mut least, usize::min);
        least[0]
    }

    fn broadcast(&self, root: usize, bytes: &mut [u8]) {
        if self.rank != root {
            return self.take_into(root, Tag::Collective, bytes);
        }
        for to in (0..self.size()).filter(|&to| to != root) {
            self.post(to, Tag::Collective, bytes);
        }
    }

    fn gather(&self, values: &[usize], all: &mut [usize]) {
        self.post(0, Tag::Collective, values);
        for (from, part) in all.chunks_mut(values.len()).enumerate() {
            self.take_into(from, Tag::Collective, part);
        }
    }

    fn barrier(&self, meanwhile: &dyn Fn()) {
        let signal = |to| self.post::<u8>(to, Tag::Collective, &[]);
        let wait_for = |from| {
            while self.find(&self.inbox(), Some(from), Tag::Collective).is_none() {
                meanwhile();
            }
            self.take(from, Tag::Collective);
        };
        signal(0);
        if self.rank == 0 {
            (0..self.size()).for_each(wait_for);
            (0..self.size()).for_each(signal);
        }
        wait_for(0);
    }

    fn send(&self, to: usize, tag: Tag, words: &[u64]) {
        self.post(to, tag, words);
    }

    fn receive(&self, from: usize, tag: Tag, words: &mut Vec<u64>) {
        let bytes = self.take(from, tag);
        words.extend(bytes.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word)));
    }

    fn exchange_while(&self, exchange: Exchange, meanwhile: &mut dyn FnMut(Progress)) {
        let Exchange { tag, sent, received } = exchange;
        sent.into_iter().for_each(|(to, words)| self.post(to, tag, words));
        meanwhile(&mut || {});
        for (from, room) in received {
            match room {
                Room::Exact(words) => self.take_into(from, tag, words),
                Room::Growing(words) => {
                    words.clear();
                    self.receive(from, tag, words);
                }
            }
        }
    }

    /// A message is whole as soon as it is sent.
    fn progress(&self) {}

    fn start_send(&self, to: usize, tag: Tag, words: &'static [u64]) -> PendingSend {
        self.post(to, tag, words);
        Box::new(|| {})
    }

    fn probe(&self, tag: Tag) -> Option<usize> {
        let inbox = self.inbox();
        Some(inbox.queue[self.find(&inbox, None, tag)?].from)
    }

    fn synchronous_send_bytes(&self, to: usize, tag: Tag, bytes: &[u8]) {
        self.post(to, tag, bytes);
        self.take(to, Tag::Receipt);
    }

    fn receive_bytes(&self, from: usize, tag: Tag) -> Vec<u8> {
        let bytes = self.take(from, tag);
        self.post::<u8>(from, Tag::Receipt, &[]);
        bytes
    }
}
