//! The MPI calls: starting and ending MPI, and the transport of a communicator.

use std::cell::Cell;
use std::time::{Duration, Instant};

use mpi::collective::SystemOperation;

use mpi::request::StaticScope;
use mpi::topology::{Color, Process, SimpleCommunicator};
use mpi::traits::*;
use send_wrapper::SendWrapper;

use super::comm::Comm;
use super::transport::{Exchange, PendingSend, PendingSums, Progress, Room, Tag, Transport};

/// Over TCP, a call for progress is a system call. So after each there is a pause of this many times
/// its length, up to [`LONGEST_PAUSE`], in which further calls do nothing.
const PAUSE_FACTOR: u32 = 50;
const LONGEST_PAUSE: Duration = Duration::from_micros(100);

thread_local! {
    /// The end of that pause.
    static NEXT_PROGRESS: Cell<Instant> = Cell::new(Instant::now());
}

/// Makes some `calls` for progress, unless the last ones were too recent.
fn now_and_then(calls: impl FnOnce()) {
    let began = Instant::now();
    if began >= NEXT_PROGRESS.get() {
        calls();
        let ended = Instant::now();
        NEXT_PROGRESS.set(ended + (PAUSE_FACTOR * (ended - began)).min(LONGEST_PAUSE));
    }
}

/// Runs `work` on the communicator of all ranks, between `MPI_Init` and `MPI_Finalize`.
///
/// # Collective
pub fn with_world<T>(work: impl FnOnce(&Comm) -> T) -> T {
    let universe = mpi::initialize().expect("MPI is started once");
    work(&Comm::new(Mpi::boxed(universe.world())))
}

/// Ends all ranks, from inside [`with_world`].
pub fn abort(status: u8) -> ! {
    SimpleCommunicator::world().abort(status.into())
}

/// The MPI library's name and version. This may be called before MPI starts.
pub fn library() -> String {
    let version = mpi::environment::library_version().unwrap_or_default();
    let name = version.split([',', '\n', '\0']).next().unwrap_or_default();
    name.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// An MPI communicator. MPI is started for one thread, so the wrapper panics if another makes a call.
struct Mpi(SendWrapper<SimpleCommunicator>);

impl Mpi {
    fn boxed(communicator: SimpleCommunicator) -> Box<dyn Transport> {
        Box::new(Self(SendWrapper::new(communicator)))
    }

    fn process(&self, rank: usize) -> Process<'_> {
        self.0.process_at_rank(rank as i32)
    }
}

impl Transport for Mpi {
    fn rank(&self) -> usize {
        self.0.rank() as usize
    }

    fn size(&self) -> usize {
        self.0.size() as usize
    }

    fn has_threads(&self) -> bool {
        false
    }

    fn split(&self, colour: Option<usize>) -> Option<Box<dyn Transport>> {
        let colour = colour.map_or(Color::undefined(), |colour| Color::with_value(colour as i32));
        self.0.split_by_color(colour).map(Self::boxed)
    }

    fn split_shared(&self) -> Box<dyn Transport> {
        Self::boxed(self.0.split_shared(0))
    }

    fn all_reduce_sum(&self, values: &mut [u64]) {
        let terms = values.to_vec();
        self.0.all_reduce_into(&terms[..], values, SystemOperation::sum());
    }

    #[allow(unsafe_code)]
    fn start_all_reduce_sum(&self, values: &[u64]) -> PendingSums {
        let [terms, sums] = [(); 2].map(|()| Box::into_raw(Box::<[u64]>::from(values)));
        // SAFETY: both point to fresh allocations, which nothing but the request uses until it is complete.
        let buffers = unsafe { (&*terms, &mut *sums) };
        let request = self.0.immediate_all_reduce_into(
            StaticScope,
            buffers.0,
            buffers.1,
            SystemOperation::sum(),
        );
        Box::new(move || {
            request.wait_without_status();
            // SAFETY: they come from boxes, and the request that borrowed them is gone.
            let [_, sums] = [terms, sums].map(|buffer| unsafe { Box::from_raw(buffer) });
            sums.into_vec()
        })
    }

    fn all_reduce_min(&self, value: usize) -> usize {
        let mut least = value;
        self.0.all_reduce_into(&value, &mut least, SystemOperation::min());
        least
    }

    fn broadcast(&self, root: usize, bytes: &mut [u8]) {
        self.process(root).broadcast_into(bytes);
    }

    fn gather(&self, values: &[usize], all: &mut [usize]) {
        match self.rank() {
            0 => self.process(0).gather_into_root(values, all),
            _ => self.process(0).gather_into(values),
        }
    }

    fn barrier(&self, meanwhile: &dyn Fn()) {
        let mut barrier = self.0.immediate_barrier();
        while let Err(pending) = barrier.test() {
            barrier = pending;
            meanwhile();
        }
    }

    fn send(&self, to: usize, tag: Tag, words: &[u64]) {
        self.process(to).send_with_tag(words, tag as i32);
    }

    fn receive(&self, from: usize, tag: Tag, words: &mut Vec<u64>) {
        let (message, status) = self.process(from).matched_probe_with_tag(tag as i32);
        let start = words.len();
        words.resize(start + status.count(u64::equivalent_datatype()) as usize, 0);
        message.matched_receive_into(&mut words[start..]);
    }

    fn exchange_while(&self, exchange: Exchange, meanwhile: &mut dyn FnMut(Progress)) {
        let Exchange { tag, sent, received } = exchange;
        mpi::request::scope(|scope| {
            let (mut requests, mut unannounced) = (Vec::new(), Vec::new());
            // `MPI_Irecv`, for each message whose length is known.
            for (from, room) in received {
                match room {
                    Room::Exact(words) => requests.push(
                        self.process(from)
                            .immediate_receive_into_with_tag(scope, words, tag as i32),
                    ),
                    Room::Growing(words) => unannounced.push((from, words)),
                }
            }
            // `MPI_Isend`.
            for (to, words) in sent {
                requests.push(self.process(to).immediate_send_with_tag(scope, words, tag as i32));
            }
            let mut progress = || {
                // A long message waits at its sender until its receive is posted, which needs its length.
                for (from, words) in std::mem::take(&mut unannounced) {
                    match self.process(from).immediate_matched_probe_with_tag(tag as i32) {
                        Some((message, status)) => {
                            words.resize(status.count(u64::equivalent_datatype()) as usize, 0);
                            requests.push(
                                message.immediate_matched_receive_into(scope, &mut words[..]),
                            );
                        }
                        None => unannounced.push((from, words)),
                    }
                }
                self.probe(Tag::Unused);
            };
            // The work that needs no message.
            meanwhile(&mut || now_and_then(&mut progress));
            for (from, words) in unannounced {
                words.clear();
                self.receive(from, tag, words);
            }
            // `MPI_Wait`.
            requests.into_iter().for_each(|request| request.wait_without_status());
        });
    }

    fn progress(&self) {
        now_and_then(|| _ = self.probe(Tag::Unused));
    }

    fn start_send(&self, to: usize, tag: Tag, words: &'static [u64]) -> PendingSend {
        let send = self.process(to).immediate_send_with_tag(StaticScope, words, tag as i32);
        Box::new(|| send.wait_without_status())
    }

    fn probe(&self, tag: Tag) -> Option<usize> {
        Some(self.0.any_process().immediate_probe_with_tag(tag as i32)?.source_rank() as usize)
    }

    fn synchronous_send_bytes(&self, to: usize, tag: Tag, bytes: &[u8]) {
        self.process(to).synchronous_send_with_tag(bytes, tag as i32);
    }

    fn receive_bytes(&self, from: usize, tag: Tag) -> Vec<u8> {
        self.process(from).receive_vec_with_tag(tag as i32).0
    }
}
