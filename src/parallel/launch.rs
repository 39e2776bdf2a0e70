//! Starting and ending MPI, with or without a launcher.

use std::env;
use std::ffi::OsStr;
use std::io::Write;

use mpi::environment::Universe;
use mpi::topology::{Communicator, SimpleCommunicator};

use super::Team;
use crate::error::status;

/// Whether `mpirun`, `srun` or the like started this process.
pub fn has_launcher() -> bool {
    ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_FD", "PMI_PORT", "ALPS_APP_PE"]
        .iter()
        .any(|name| env::var_os(name).is_some())
}

/// Whether Open MPI's own `mpirun` started this process.
pub fn under_open_mpi() -> bool {
    env::var_os("OMPI_COMM_WORLD_RANK").is_some()
}

/// Spares a lone Open MPI process its helper daemon and its search for a network, which take
/// half a second and fail in a bare environment. Call it before any thread starts.
#[allow(unsafe_code)]
pub fn prepare_environment() {
    if has_launcher() {
        return;
    }
    // Lone processes that share Open MPI's scratch folder race to make and remove it, and fail.
    let scratch = env::temp_dir().join(format!("rps-hpc-mpi.{:016x}", rand::random::<u64>()));
    for (name, value) in [
        ("OMPI_MCA_ess_singleton_isolated", OsStr::new("1")),
        ("OMPI_MCA_pml", OsStr::new("ob1")),
        ("OMPI_MCA_btl", OsStr::new("self")),
        ("OMPI_MCA_orte_top_session_dir", scratch.as_os_str()),
    ] {
        if env::var_os(name).is_none() {
            // SAFETY: there is no other thread yet that could be reading the environment.
            unsafe { env::set_var(name, value) };
        }
    }
}

/// Runs `work` on the team of all ranks, between MPI's start and its end.
///
/// # Collective
pub fn with_world<T>(work: impl FnOnce(&Team) -> T) -> T {
    let universe: Universe = mpi::initialize().expect("MPI is started once");
    let world = Team::new(universe.world());
    let rank = world.rank();
    // Unwinding would finalize MPI on this rank and leave the others waiting for ever.
    std::panic::set_hook(Box::new(move |panic| {
        abort(&format!("a bug in rps-hpc stopped rank {rank}: {panic}"));
    }));
    work(&world)
}

/// Ends the whole job from inside [`with_world`], for a failure that other ranks cannot be told of.
pub fn abort(message: &str) -> ! {
    let _ = std::io::stderr().write_all(format!("error: {message}\n").as_bytes());
    if !has_launcher() {
        std::process::exit(status::FAILED.into());
    }
    SimpleCommunicator::world().abort(status::FAILED.into())
}
