//! The paths and the lock of a run's or a sweep's files, and the safe replacing of a file.

pub mod folders;
mod lock;
mod paths;
mod shared;

pub use self::lock::{Lock, is_being_written};
pub use self::paths::{
    RunPaths, TempFile, copy_permissions, has_name, is_same_file, keep_backup, metadata_if_present,
    remove_if_present,
};
pub use self::shared::check_shared;
