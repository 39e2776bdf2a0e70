//! Reading a run file's texts in a child process.
//!
//! HDF5 keeps texts in a heap that has no checksum. If that heap is damaged, the library can crash
//! or loop for ever. So the program starts itself again to read the texts, and gets them back as JSON.

use std::env;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use signal_hook::consts::{SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGXCPU};

use crate::store::{Fault, GARBLED, Metadata};

/// The environment variable that makes this program read the file that it names, and run no command.
const REQUEST: &str = "RPS_HPC_INTERNAL_PROBE";

/// The child's limit. It is on processor time, so that a slow disk does not count. Reading takes about 10 ms.
const MOST_SECONDS: u64 = 2;

/// The signals that show a crash or an endless loop. Any other may be meant for the job, and says
/// nothing about the file.
const CRASHES: [i32; 5] = [SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGXCPU];

/// Reads in a child process. If the child cannot start or gives no answer, this process does the reading.
fn read_metadata(path: &Path) -> Result<Metadata, Fault> {
    let probe = env::current_exe()
        .and_then(|program| Command::new(program).env(REQUEST, path).stdin(Stdio::null()).output());
    match probe {
        Ok(probe) if probe.status.signal().is_some_and(|signal| CRASHES.contains(&signal)) => {
            Err(Fault::Damaged(GARBLED.to_owned()))
        }
        Ok(probe) => serde_json::from_slice(&probe.stdout).unwrap_or_else(|_| Metadata::read(path)),
        Err(_) => Metadata::read(path),
    }
}

/// Makes the store read metadata through a child process. In that child, this function does the reading
/// and exits.
pub fn install() {
    let Some(path) = env::var_os(REQUEST) else { return Metadata::guard_with(read_metadata) };
    for (resource, most) in [(Resource::Cpu, MOST_SECONDS), (Resource::Core, 0)] {
        let _ = setrlimit(resource, Rlimit { current: Some(most), ..getrlimit(resource) });
    }
    let written = serde_json::to_writer(std::io::stdout(), &Metadata::read(Path::new(&path)));
    std::process::exit(written.is_err().into());
}
