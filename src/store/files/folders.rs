//! Syncing a folder, and making this host see the changes that other hosts have made in it.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

/// Makes the new names in a `folder` outlast a power cut. It is not an error if the file system cannot
/// sync a folder, or if the user may write in the folder but not read it.
pub fn sync(folder: &Path) -> io::Result<()> {
    use ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        Err(error) if matches!(error.kind(), InvalidInput | PermissionDenied | Unsupported) => {
            Ok(())
        }
        synced => synced,
    }
}

/// Makes this host see the names that other hosts have added to a `folder` or removed from it.
///
/// A client of NFS remembers which names are present and which are absent until it next fetches the
/// folder's attributes, by default for up to a minute. Opening the folder fetches them: see
/// "Close-to-open cache consistency" and "Directory entry caching" in nfs(5). A folder that cannot be
/// opened is left for the next call to refuse.
pub fn refresh(folder: &Path) {
    // This opens nothing but a folder, so a pipe in its place cannot block it.
    let _ = folder.read_dir();
}
