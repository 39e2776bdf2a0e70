//! A file lock, so that only one job at a time writes a run.
//!
//! The operating system keeps the lock, so it ends with its process, however that dies. It is taken
//! on a separate file, since a lock on the run file would keep HDF5's readers out.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::io::Errno;

use super::paths::{RunPaths, has_name};
use crate::error::{Error, Result};
use crate::text::system_words;

pub struct Lock {
    file: File,
    path: PathBuf,
    /// Whether this job has written its name into the file, and so removes it in the end. A job that
    /// is refused leaves even a stale file alone.
    is_recorded_holder: bool,
    /// False on a file system that has no locks.
    pub is_enforced: bool,
}

/// How long to wait for a lock that is held. [`is_being_written`] takes it for an instant.
const WAIT_FOR_READERS: Duration = Duration::from_millis(100);

/// How long to retry after a failure, which may be brief, as when a server restarts its lock service.
const WAIT_FOR_SYSTEM: Duration = Duration::from_secs(2);

const RETRY_INTERVAL: Duration = Duration::from_millis(10);

/// What `flock` says on a file system that has no locks, such as Lustre without its `flock` option.
const NO_LOCKS: [Errno; 3] = [Errno::NOSYS, Errno::NOTSUP, Errno::OPNOTSUPP];

impl Lock {
    /// Takes the lock. Afterwards this host sees the run's files as the last holder left them.
    ///
    /// The outer error is a refusal: another job holds the lock, or may hold it. The inner error says
    /// why the lock's file cannot be created or opened.
    pub fn take(paths: &RunPaths) -> Result<io::Result<Self>> {
        let (path, began) = (paths.lock(), Instant::now());
        loop {
            let open = |new| File::options().read(true).write(true).create_new(new).open(&path);
            let (opened, is_new) = match open(true) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => (open(false), false),
                created => (created, true),
            };
            let locked = match opened {
                Ok(file) => Self::of_file(file, is_new, paths, began),
                Err(error) if !is_new && is_gone(&error) && !path.is_symlink() => Ok(None),
                Err(error) => return Ok(Err(error)),
            };
            paths.refresh_folder();
            // A job that has just ended may have removed this file, and another job may hold a new one.
            match locked?.filter(|lock| has_name(&lock.file, &path)) {
                Some(lock) => return Ok(Ok(lock)),
                None if began.elapsed() < WAIT_FOR_SYSTEM => std::thread::sleep(RETRY_INTERVAL),
                None => {
                    let cause = "it keeps being removed and made again";
                    return Err(unlockable(paths, cause, "try again"));
                }
            }
        }
    }

    /// Locks an open `file`. Returns `None` if the file has been removed since it was opened.
    fn of_file(file: File, is_new: bool, paths: &RunPaths, began: Instant) -> Result<Option<Self>> {
        let is_among = |error: &io::Error, numbers: &[Errno]| {
            Errno::from_io_error(error).is_some_and(|number| numbers.contains(&number))
        };
        let is_enforced = loop {
            match file.try_lock() {
                Ok(()) => break true,
                Err(TryLockError::WouldBlock) if began.elapsed() < WAIT_FOR_READERS => {}
                Err(TryLockError::WouldBlock) => return Err(held(paths)),
                Err(TryLockError::Error(error)) => match &error {
                    _ if is_among(&error, &NO_LOCKS) => break false,
                    _ if is_gone(&error) => return Ok(None),
                    _ if began.elapsed() < WAIT_FOR_SYSTEM => {}
                    // This is NFS without its lock service. Another job would have made the file.
                    _ if is_new && is_among(&error, &[Errno::NOLCK]) => break false,
                    _ if is_new => {
                        let _ = fs::remove_file(paths.lock());
                        return Err(unlockable(paths, &system_words(&error), "try again"));
                    }
                    _ => {
                        let fix =
                            "try again, or if no other job is at work on it, remove that file";
                        return Err(unlockable(paths, &system_words(&error), fix));
                    }
                },
            }
            std::thread::sleep(RETRY_INTERVAL);
        };
        let mut lock = Self { file, path: paths.lock(), is_recorded_holder: false, is_enforced };
        if is_new {
            lock.record_holder();
        }
        Ok(Some(lock))
    }

    /// Writes this process, its host and its SLURM job into the file. That only serves another job's
    /// message, so a failed write does not matter.
    pub fn record_holder(&mut self) {
        if std::mem::replace(&mut self.is_recorded_holder, true) {
            return;
        }
        let system = rustix::system::uname();
        let (process, node) = (std::process::id(), system.nodename().to_string_lossy());
        let job = std::env::var("SLURM_JOB_ID").map(|id| format!(", SLURM job {id}"));
        let holder = format!("process {process} on {node}{}\n", job.unwrap_or_default());
        let _ = self.file.set_len(0).and_then(|()| self.file.write_all(holder.as_bytes()));
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // If the file was deleted, any file that has its name belongs to another job.
        if self.is_recorded_holder && has_name(&self.file, &self.path) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// Whether a job holds the lock. On a file system without locks, a killed job seems to hold it still.
pub fn is_being_written(paths: &RunPaths) -> bool {
    File::open(paths.lock()).is_ok_and(|file| file.try_lock_shared().is_err())
}

/// The refusal of a job that finds the lock held.
fn held(paths: &RunPaths) -> Error {
    let holder = fs::read_to_string(paths.lock()).unwrap_or_default();
    let holder = holder.lines().next().map(|line| format!(" ({})", line.escape_debug()));
    Error::input(format!(
        "another job{} is writing {}; wait for it to end, or stop it first",
        holder.unwrap_or_default(),
        paths.name
    ))
}

fn is_gone(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::StaleNetworkFileHandle)
}

fn unlockable(paths: &RunPaths, cause: &str, fix: &str) -> Error {
    Error::input(format!("cannot lock {}: {cause}; {fix}", paths.lock().display()))
}
