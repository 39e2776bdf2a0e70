//! Which launcher started this process, if any, and the environment that MPI needs under it.

use std::ffi::{OsStr, OsString};
use std::{env, fs};

use super::mpi::library;
use crate::error::Result;
use crate::random;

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

/// The number of the SLURM job. It stays the same when the job is requeued, and each task of an array
/// has its own.
pub fn slurm_job_id() -> Option<u64> {
    env::var("SLURM_JOB_ID").ok()?.parse::<u32>().ok().map(u64::from)
}

/// Whether this job is requeued, and had begun a file before. It then repeats its command, and must
/// not throw away what it has done. SLURM also requeues a job whose launch failed, so `begun_by` is
/// asked which job the file itself names.
pub fn has_begun_before(begun_by: impl FnOnce() -> Result<Option<u64>>) -> Result<bool> {
    let is_requeued = env::var("SLURM_RESTART_COUNT").is_ok_and(|count| count != "0");
    slurm_job_id().filter(|_| is_requeued).map_or(Ok(false), |job| Ok(begun_by()? == Some(job)))
}

/// The words that start a command on `ranks` ranks with this job's launcher, such as `mpirun -n 4 `.
pub fn launcher_words(ranks: usize) -> String {
    let mpi_type = env::var("SLURM_MPI_TYPE").map(|name| format!(" --mpi={name}"));
    match launcher() {
        Some(SRUN) => format!("srun{} -n {ranks} ", mpi_type.unwrap_or_default()),
        _ if has_launcher() => format!("mpirun -n {ranks} "),
        _ => String::new(),
    }
}

/// The environment variables in which a launcher gives the number of processes and each one's rank.
type Launcher = (&'static str, &'static str);
const SRUN: Launcher = ("SLURM_STEP_NUM_TASKS", "SLURM_PROCID");

/// The innermost launcher, since `mpirun` may itself run in a step of `srun`.
fn launcher() -> Option<Launcher> {
    let is_set = |name: &str| env::var_os(name).is_some();
    if is_set("OMPI_COMM_WORLD_SIZE") {
        Some(("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"))
    } else if is_set("PMI_SIZE") && !is_set("PMI_JOBID") {
        Some(("PMI_SIZE", "PMI_RANK"))
    } else {
        (is_set(SRUN.0) && !is_under_interactive_shell() && !is_under_batch_script())
            .then_some(SRUN)
    }
}

/// Reads a `file` in `/proc` about the task that SLURM started. `None` if that task is this process.
fn read_about_parent_task(file: &str) -> Option<String> {
    let task: u32 = env::var("SLURM_TASK_PID").ok()?.parse().ok()?;
    let read = || fs::read_to_string(format!("/proc/{task}/{file}")).unwrap_or_default();
    (task != std::process::id()).then(read)
}

/// Whether this command was typed into the shell of `srun --pty` or `salloc`, and so is no task of
/// that step. The tasks of an `srun` typed there inherit `SLURM_PTY_PORT` too, but have no terminal.
fn is_under_interactive_shell() -> bool {
    // The terminal is the fifth field after the name. It is unknown if a container hides the task.
    let lacks_terminal = |stat: &str| {
        stat.rsplit_once(')').and_then(|(_, fields)| fields.split_whitespace().nth(4)) == Some("0")
    };
    env::var_os("SLURM_PTY_PORT").is_some()
        && env::var(SRUN.1).is_ok_and(|rank| rank == "0")
        && read_about_parent_task("stat").is_some_and(|stat| !lacks_terminal(&stat))
}

/// Whether a batch script started this process directly. A batch job inherits the variables of the
/// step that it was submitted from, and they then mean nothing.
fn is_under_batch_script() -> bool {
    read_about_parent_task("cmdline").is_some_and(|words| words.contains("/slurm_script\0"))
}

/// Whether this process has only inherited its PMIx variables, from a shell that `srun --pty` started.
fn has_inherited_pmix() -> bool {
    let text = |name: &str| env::var(name).unwrap_or_default();
    let namespace = text("PMIX_NAMESPACE");
    if text("SLURM_PTY_PORT").is_empty() || !namespace.starts_with("slurm.pmix.") {
        return false;
    }
    // A shell gives each command a process group. A script that only wraps a task does not.
    let is_typed = is_under_interactive_shell()
        && text("SLURM_TASK_PID") != rustix::process::getpgrp().as_raw_nonzero().to_string();
    let is_of_this_step = namespace.ends_with(&format!(".{}", text("SLURM_STEP_ID")));
    is_typed || is_under_batch_script() || !is_of_this_step
}

/// Whether this process is alone, or is the first that a launcher started.
pub fn is_first_process() -> bool {
    launcher().and_then(|(_, rank)| env::var(rank).ok()).is_none_or(|rank| rank == "0")
}

/// The error message if many processes are each a world of one rank, as under another MPI's launcher.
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

/// Spares a lone Open MPI process its helper daemon and its search for a network, which take
/// half a second and fail in a bare environment. Call it before any thread starts.
#[allow(unsafe_code)]
pub fn prepare_environment() {
    // MPI would wait for the other tasks of the shell's step.
    if has_inherited_pmix() {
        let is_pmix = |name: &OsString| name.to_str().is_some_and(|name| name.starts_with("PMIX_"));
        for name in Vec::from_iter(env::vars_os().map(|(name, _)| name).filter(is_pmix)) {
            // SAFETY: there is no other thread yet that could be reading the environment.
            unsafe { env::remove_var(name) };
        }
    }
    if has_launcher() {
        return;
    }
    // In a step of srun that offers it no PMI, Open MPI would abort with a cryptic message. Taken
    // for a lone process, one task can run, and several get the remedy from `mismatch`.
    if library().contains("Open MPI") {
        // SAFETY: there is no other thread yet that could be reading the environment.
        unsafe { env::remove_var("SLURM_STEP_ID") };
    }
    // Lone processes that share Open MPI's scratch folder race to make and remove it, and fail.
    let scratch = env::temp_dir().join(format!("rps-hpc-mpi.{}", random::fresh_seed()));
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
