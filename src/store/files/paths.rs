//! The paths of a run file and of its checkpoint, lock and temporary file.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::folders;

#[derive(Clone)]
pub struct RunPaths {
    /// The run file, as the user calls it.
    pub name: String,
    /// Its path with symbolic links resolved, so that all its names lead to one lock and checkpoint.
    pub file: PathBuf,
}

impl RunPaths {
    pub fn of(name: &str) -> Self {
        const MOST_LINKS: usize = 40;
        let follow = |path: &PathBuf| Some(path.parent()?.join(fs::read_link(path).ok()?));
        let links = std::iter::successors(Some(PathBuf::from(name)), follow);
        Self { name: name.to_owned(), file: links.take(MOST_LINKS).last().unwrap_or_default() }
    }

    pub fn checkpoint(&self) -> PathBuf {
        self.beside("checkpoint")
    }

    pub fn lock(&self) -> PathBuf {
        self.beside("lock")
    }

    /// The path of the run file, with a dot and the `suffix` added.
    pub fn beside(&self, suffix: &str) -> PathBuf {
        with_suffix(&self.file, suffix)
    }

    /// Creates a file that is to become the run file or the checkpoint. Only the holder of the lock
    /// may call it. The name is fixed, so the next job finds any such file that a kill has left. It is
    /// as long as the checkpoint's name, so a name that is too long fails at the start of a run.
    pub fn temp_file(&self) -> io::Result<TempFile> {
        self.remove_temp_file();
        let path = self.beside(TEMP_SUFFIX);
        Ok(TempFile { file: File::create_new(&path)?, path })
    }

    pub fn remove_temp_file(&self) {
        let _ = fs::remove_file(self.beside(TEMP_SUFFIX));
    }

    fn folder(&self) -> &Path {
        self.file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
    }

    /// Makes the latest renaming outlast a power cut.
    pub fn sync_folder(&self) -> io::Result<()> {
        folders::sync(self.folder())
    }

    /// Makes this host see the names that others have added or removed beside the file.
    pub fn refresh_folder(&self) {
        folders::refresh(self.folder());
    }
}

const TEMP_SUFFIX: &str = "unfinished";

/// A file that is removed when it is dropped, unless it has been renamed.
pub struct TempFile {
    pub path: PathBuf,
    pub file: File,
}

impl TempFile {
    pub fn rename_to(self, target: &Path) -> io::Result<()> {
        fs::rename(&self.path, target)
    }
}

impl Drop for TempFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// Gives a `copy` the permissions of the run file, since it holds that file's data. A failure is
/// ignored, because some file systems have no permissions.
pub fn copy_permissions(run_file: &Path, copy: &Path) {
    let _ = run_file.metadata().and_then(|found| fs::set_permissions(copy, found.permissions()));
}

/// Gives a file that is about to be replaced a second name, which ends in `suffix` and perhaps a
/// number, and returns that name. The file keeps its first name too, if there are hard links.
pub fn keep_backup(path: &Path, suffix: &str) -> io::Result<PathBuf> {
    let numbered = (2..).map(|number| format!("{suffix}.{number}"));
    let mut names =
        [suffix.to_owned()].into_iter().chain(numbered).map(|end| with_suffix(path, &end));
    loop {
        let backup = names.next().expect("the numbers do not end");
        // A client of NFS may remember a name as free, but only the server can make a link.
        match fs::hard_link(path, &backup) {
            Ok(()) => return Ok(backup),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(_) if backup.try_exists()? => {}
            Err(_) => return fs::rename(path, &backup).map(|()| backup),
        }
    }
}

/// Returns `None` only if there is no such file. If the system cannot tell, that is an error.
pub fn metadata_if_present(path: &Path) -> io::Result<Option<fs::Metadata>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        found => found.map(Some),
    }
}

pub fn is_same_file(a: impl AsRef<Path>, b: impl AsRef<Path>) -> bool {
    let identity = |path: &Path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    identity(a.as_ref()).is_some_and(|found| Some(found) == identity(b.as_ref()))
}

/// Whether `path` still leads to an open `file`, which may have been deleted, renamed or replaced.
pub fn has_name(file: &File, path: &Path) -> bool {
    match (file.metadata(), fs::metadata(path)) {
        (Ok(open), Ok(named)) => open.ino() == named.ino(),
        (_, Err(error)) => !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory),
        // A stale handle is how NFS says that another host has deleted the file.
        (Err(error), Ok(_)) => error.kind() != ErrorKind::StaleNetworkFileHandle,
    }
}

/// Returns whether there was such a file.
pub fn remove_if_present(path: &Path) -> io::Result<bool> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        removed => removed.map(|()| true),
    }
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(format!(".{suffix}"));
    name.into()
}
