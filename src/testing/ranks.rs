//! Running a unit test on several ranks: as threads, or as the processes of a real MPI job.

use std::env;
use std::time::{Duration, Instant};

use crate::parallel::{Comm, threads};

/// Set in the processes of a job that [`launch_this_test`] has started, to the number of that launch.
const INSIDE_JOB: &str = "RPS_TEST_RANK";

/// Runs `work` on every rank of a world of each size. The ranks are threads, which buffer every
/// standard send. With `RPS_TEST_SYNCHRONOUS_SENDS=1` they are MPI processes, which then buffer none.
pub fn assert_passes_on_ranks(sizes: &[usize], work: impl Fn(&Comm) + Sync) {
    #[cfg(feature = "mpi")]
    if env::var("RPS_TEST_SYNCHRONOUS_SENDS").is_ok_and(|value| value != "0") {
        return assert_passes_on_mpi(sizes, work);
    }
    assert_passes_on_threads(sizes, work);
}

/// Runs `work` on every rank of a world of threads of each size. After `RPS_TEST_TIMEOUT` seconds
/// the test fails, and each rank ends when it next waits or polls for a message.
pub fn assert_passes_on_threads(sizes: &[usize], work: impl Fn(&Comm) + Sync) {
    // The process that launched the job runs this part of the test.
    if env::var_os(INSIDE_JOB).is_some() {
        return;
    }
    let seconds = env::var("RPS_TEST_TIMEOUT").map_or(120, |seconds| seconds.parse().unwrap());
    for &size in sizes {
        let deadline = Instant::now() + Duration::from_secs(seconds);
        let check_time = || assert!(Instant::now() < deadline, "{size} ranks ran out of time");
        // A failed test shows this, so that its reader knows the size.
        println!("on {size} ranks");
        assert_eq!(threads::with_world(size, &work, check_time).unwrap().len(), size);
    }
}

/// Runs `work` on every rank of a real MPI job of each size.
#[cfg(feature = "mpi")]
pub fn assert_passes_on_mpi(sizes: &[usize], work: impl Fn(&Comm)) {
    for &size in sizes {
        let Some(job) = launch_this_test(size, &work) else { continue };
        let passes = String::from_utf8_lossy(&job.stdout).matches("1 passed").count();
        let errors = String::from_utf8_lossy(&job.stderr);
        assert!(job.status.success() && passes == size, "on {size} ranks: {errors}");
    }
}

/// Runs the calling test again under `mpirun`, and returns that job's status and output. In the
/// job's own processes, it returns `None`. MPI starts only once in a process, so there it runs only the
/// `work` that the job was launched for.
#[cfg(feature = "mpi")]
pub fn launch_this_test(ranks: usize, work: impl FnOnce(&Comm)) -> Option<std::process::Output> {
    use std::cell::Cell;

    use crate::parallel::mpi;

    thread_local!(static LAUNCHES: Cell<usize> = const { Cell::new(0) });
    let launch = LAUNCHES.replace(LAUNCHES.get() + 1).to_string();
    if let Ok(wanted) = env::var(INSIDE_JOB) {
        if wanted != launch {
            return None;
        }
        // Unwinding would leave the other ranks waiting.
        std::panic::set_hook(Box::new(|panic| {
            eprintln!("{panic}");
            mpi::abort(101)
        }));
        mpi::with_world(work);
        return None;
    }
    let job = std::process::Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/launch.sh"))
        .arg(ranks.to_string())
        .arg(env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap(), "--nocapture"])
        .env(INSIDE_JOB, launch)
        .output();
    Some(job.unwrap())
}
