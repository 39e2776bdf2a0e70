//! The names and the lock of a run's or a sweep's files.

mod lock;
mod paths;
mod shared;

pub use self::lock::{Lock, LockError, is_being_written};
pub use self::paths::{RunPaths, TempFile, has_name, is_same_file, keep_backup, remove_if_present};
pub use self::shared::check_shared;
