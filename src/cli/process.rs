//! What concerns the whole process: MPI's lifetime, signals, panics, and how it ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGXFSZ};
use signal_hook::{flag, low_level};

use super::messages::{report, status};
use crate::error::{Error, Result, refuse};
use crate::parallel::{Comm, launch, mpi, threads};
use crate::settings::{Settings, ThreadSettings};
use crate::simulation::Interrupt;
use crate::store;

/// The clock and the signal flag of this process. Both start before MPI does, which can take long.
pub struct ProcessContext {
    began: Instant,
    pub interrupt: Interrupt,
}

impl ProcessContext {
    /// When a time `limit` that counts from the start of the process runs out.
    pub fn deadline(&self, limit: Option<Duration>) -> Option<Instant> {
        self.began.checked_add(limit?)
    }
}

/// Runs a `command` on all ranks, with signals caught so that it can stop in good order. Returns the
/// exit status.
///
/// # Collective
pub fn as_job(command: impl FnOnce(&ProcessContext, &Comm) -> Result<u8>) -> u8 {
    let process = ProcessContext { began: Instant::now(), interrupt: interrupt_on_signals() };
    on_all_ranks(|world| command(&process, world))
}

/// Runs a job's `command` on the threads that the `given` settings ask for, or else on the `world`.
///
/// # Collective
pub fn on_threads(
    given: &Settings,
    world: &Comm,
    command: impl Fn(&Comm) -> Result<u8> + Sync,
) -> Result<u8> {
    match (given.fill::<ThreadSettings>()?.threads, world.size()) {
        (1, _) => command(world),
        (threads, 1) => threads::with_world(threads as usize, command, || {})?.swap_remove(0),
        (_, ranks) => refuse!(
            "`threads` is for a job of one process, and this one has {ranks} ranks; leave it out, and start a rank on each core"
        ),
    }
}

/// Runs a `command` that needs no MPI. If a launcher started many processes, only the first runs it.
pub fn on_first_process(command: impl FnOnce() -> Result<()>) -> u8 {
    if !launch::is_first_process() {
        return status::DONE;
    }
    prepare_files();
    command().map_or_else(|error| report(&error), |()| status::DONE)
}

/// Runs a `command` that fails on all ranks or on none, and reports its failure once.
///
/// # Collective
pub fn on_all_ranks(command: impl FnOnce(&Comm) -> Result<u8>) -> u8 {
    prepare_files();
    mpi::with_world(|world| {
        abort_on_panic(world.rank());
        if let Some(mismatch) = launch::mismatch(world.size()) {
            return refuse_launcher(mismatch);
        }
        command(world).unwrap_or_else(|error| {
            if world.is_root() {
                report(&error);
            }
            // A launcher may kill the root as soon as another rank exits with a failure.
            world.barrier();
            status::of(&error)
        })
    })
}

/// Refuses a launcher of another MPI. Each process takes itself for the root, so the launcher's
/// numbering decides which one prints the `message`.
fn refuse_launcher(message: String) -> u8 {
    if launch::is_first_process() {
        report(&Error::input(message));
    } else {
        // They cannot wait for each other, and the first to exit may get the rest killed.
        std::thread::sleep(Duration::from_secs(3));
    }
    status::BAD_INPUT
}

fn prepare_files() {
    store::start_library();
    // A write past `ulimit -f` then fails with a message, instead of killing the process.
    let _ = flag::register(SIGXFSZ, Arc::default());
}

/// Makes a panic abort the job. Unwinding would finalize MPI on this rank, and leave the others
/// waiting for ever.
fn abort_on_panic(rank: usize) {
    std::panic::set_hook(Box::new(move |panic| {
        abort(&format!("a bug in rps-hpc stopped rank {rank}: {panic}"));
    }));
}

/// Ends the whole job from inside [`on_all_ranks`], for a failure that no other rank can learn of.
pub fn abort(message: &str) -> ! {
    let status = report(&Error::failed(message.to_owned()));
    if launch::has_launcher() { mpi::abort(status) } else { std::process::exit(status.into()) }
}

/// Catches the signals that ask for a stop, and returns the flag that they raise.
pub fn interrupt_on_signals() -> Interrupt {
    let interrupt = Interrupt::default();
    let hangup = (!is_ignored(SIGHUP)).then_some(SIGHUP);
    for signal in [SIGINT, SIGTERM, SIGUSR1].into_iter().chain(hangup) {
        flag::register(signal, interrupt.flag()).expect("the signal can be caught");
    }
    die_of_a_second_ctrl_c();
    interrupt
}

/// Whether this process ignores a `signal`, as it does SIGHUP under `nohup`.
#[allow(unsafe_code)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: the struct is plain numbers, and without a new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Lets a second Ctrl-C kill the process, as a way out of a long set-up or step. Signals that come
/// close together count as one, since `timeout` and some launchers deliver each twice.
#[allow(unsafe_code)]
fn die_of_a_second_ctrl_c() {
    const TOGETHER_MILLISECONDS: u64 = 300;
    let (start, first) = (Instant::now(), AtomicU64::new(u64::MAX));
    let handler = move || {
        let now = start.elapsed().as_millis() as u64;
        if now.saturating_sub(first.fetch_min(now, Ordering::Relaxed)) > TOGETHER_MILLISECONDS {
            let _ = low_level::emulate_default_handler(SIGINT);
        }
    };
    // SAFETY: the handler only reads the clock, updates an atomic and raises the signal again,
    // all of which are async-signal-safe.
    unsafe { low_level::register(SIGINT, handler) }.expect("the signal can be caught");
}

#[cfg(test)]
mod tests {
    use crate::testing::launch_this_test;

    #[test]
    fn a_panic_on_one_rank_ends_the_job() {
        let job = launch_this_test(3, |comm| {
            super::abort_on_panic(comm.rank());
            assert_ne!(comm.rank(), 2, "on purpose");
            comm.all_reduce(&mut [0]);
        });
        let Some(job) = job else { return };
        assert_eq!(job.status.code(), Some(1), "a timeout would give another status");
        assert!(String::from_utf8_lossy(&job.stderr).contains("stopped rank 2"));
    }
}
