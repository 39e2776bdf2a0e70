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

/// What to put before a command to start it on `ranks` ranks as this job was.
pub fn launcher_words(ranks: usize) -> String {
    let mpi_type = env::var("SLURM_MPI_TYPE").map(|name| format!(" --mpi={name}"));
    match launcher() {
        Some(SRUN) => format!("srun{} -n {ranks} ", mpi_type.unwrap_or_default()),
        _ if has_launcher() => format!("mpirun -n {ranks} "),
        _ => String::new(),
    }
}

/// The variables in which a launcher gives the number of processes, and each one's own.
type Launcher = (&'static str, &'static str);
const SRUN: Launcher = ("SLURM_STEP_NUM_TASKS", "SLURM_PROCID");

/// The innermost: `mpirun` may itself run in a step of `srun`.
fn launcher() -> Option<Launcher> {
    let is_set = |name: &str| env::var_os(name).is_some();
    if is_set("OMPI_COMM_WORLD_SIZE") {
        Some(("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"))
    } else if is_set("PMI_SIZE") && !is_set("PMI_JOBID") {
        Some(("PMI_SIZE", "PMI_RANK"))
    } else {
        // What is typed into the shell of `srun --pty` is no task of that step.
        (is_set(SRUN.0) && !is_set("SLURM_PTY_PORT")).then_some(SRUN)
    }
}

/// Whether it is alone, or the first of those that a launcher started.
pub fn is_first_process() -> bool {
    launcher().and_then(|(_, rank)| env::var(rank).ok()).is_none_or(|rank| rank == "0")
}

/// What to say if many processes are each a world of one rank: the launcher is not that of this build's MPI.
pub fn mismatch(world_size: usize) -> Option<String> {
    let number = |name: &str| env::var(name).ok()?.parse::<usize>().ok();
    let (size, _) = launcher()?;
    let started = number(size).filter(|&started| started > 1 && world_size == 1)?;
    let library = library();
    let protocol = if library.contains("Open MPI") { "pmix" } else { "pmi2" };
    let message = format!(
        "the launcher started {started} processes, but MPI made each a world of one rank, so all \
         would play the same game. This build uses {library}: start it with that library's own \
         mpirun, or with srun --mpi={protocol}. If separate runs are what you want, unset {size} \
         for them"
    );
    Some(message)
}

/// The MPI library's name and version. It can be asked before MPI starts.
pub fn library() -> String {
    let version = mpi::environment::library_version().unwrap_or_default();
    let name = version.split([',', '\n', '\0']).next().unwrap_or_default();
    name.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Spares a lone Open MPI process its helper daemon and its search for a network, which take
/// half a second and fail in a bare environment. Call it before any thread starts.
#[allow(unsafe_code)]
pub fn prepare_environment() {
    if has_launcher() {
        return;
    }
    // In a step of srun that offers it no PMI, Open MPI would abort with a cryptic message. Taken
    // for a lone process, one task can play, and several get the remedy from `mismatch`.
    if library().contains("Open MPI") {
        // SAFETY: there is no other thread yet that could be reading the environment.
        unsafe { env::remove_var("SLURM_STEP_ID") };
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
