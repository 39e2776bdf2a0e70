//! Keeping a run whose file was deleted, renamed or replaced while the job was writing it.
//!
//! The job still has the file open, so all of it can be copied to a name that is free.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use crate::store::files::{Lock, RunPaths};

/// Finds and locks a free name for a run whose file is `lost`. That is the name that it had, or else
/// `RUN.rescued.h5` in the run's folder, the current folder or the temporary folder, in that order.
pub fn find_place(lost: &RunPaths) -> Option<(RunPaths, Lock)> {
    let is_free = |path: &Path| path.symlink_metadata().is_err();
    let stem = lost.file.file_stem().unwrap_or_default().to_string_lossy();
    let new_name_in = |folder: PathBuf| {
        let numbers = [String::new()].into_iter().chain((2..).map(|number| format!(".{number}")));
        let names = numbers.map(|number| folder.join(format!("{stem}.rescued{number}.h5")));
        (names.map(|name| RunPaths::of(&name.to_string_lossy())))
            .find(|paths| is_free(&paths.file) && is_free(&paths.checkpoint()))
    };
    let folders = [lost.file.with_file_name(""), PathBuf::new(), std::env::temp_dir()];
    let same_name = is_free(&lost.file).then(|| lost.clone());
    same_name.into_iter().chain(folders.into_iter().filter_map(new_name_in)).find_map(|paths| {
        let Ok(Ok(mut lock)) = Lock::take(&paths) else { return None };
        lock.record_holder();
        Some((paths, lock))
    })
}

/// Copies the open `file` to the run file of the `paths` that [`find_place`] has found.
pub fn copy(mut file: &File, paths: &RunPaths) -> io::Result<()> {
    let mut temp_file = paths.temp_file()?;
    // Some file systems have no permissions to carry over.
    let _ = temp_file.file.set_permissions(file.metadata()?.permissions());
    file.rewind()?;
    io::copy(&mut file, &mut temp_file.file)?;
    temp_file.file.sync_all()?;
    temp_file.rename_to(&paths.file)?;
    paths.sync_folder()
}
