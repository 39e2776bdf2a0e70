//! Finding out whether all ranks see the same folder under one name.

use std::fs::{self, File};

use super::paths::RunPaths;
use crate::error::{Error, Result};
use crate::parallel::Comm;
use crate::random;

/// Fails unless every rank sees the folder of the run file that the root sees.
///
/// The root makes a file that the other ranks look for. Its name is new, so no client of a network
/// file system remembers it as absent. If the file cannot be made, the writer reports that later.
///
/// # Collective
pub fn check_shared(paths: &RunPaths, comm: &Comm) -> Result<()> {
    let named = |id: u64| paths.file.with_file_name(format!(".rps-hpc-{id}"));
    let make = || Some(random::fresh_seed()).filter(|&id| File::create_new(named(id)).is_ok());
    let Some(probe) = comm.on_root(make).map(named) else { return Ok(()) };
    let seen = probe.exists().then_some(()).ok_or_else(|| {
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        Error::input(format!(
            "rank {} on {host} does not see the folder of {} that rank 0 sees; keep the run in a \
             folder that all nodes share",
            comm.rank(),
            paths.name
        ))
    });
    let seen = comm.agree(seen);
    if comm.is_root() {
        let _ = fs::remove_file(probe);
    }
    seen
}
