//! Putting a new file in place without harming what is there.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::error::{Error, Result, refuse};

/// Has `fill` make the file under a temporary name, then renames it to `path`. If anything fails,
/// nothing is left behind and an earlier file is intact.
pub fn create<T>(
    path: &Path,
    replace: bool,
    fill: impl FnOnce(&Path) -> Result<T, String>,
) -> Result<T> {
    let name = path.display();
    let unwritable = |cause: String| {
        Error::Input(format!(
            "cannot write {name}: {cause}; choose another --output, or --no-output"
        ))
    };
    let failure = |error: io::Error| match error.kind() {
        ErrorKind::AlreadyExists => Error::Input(format!(
            "{name} already exists; add --force to replace it, or choose another --output"
        )),
        ErrorKind::NotFound => unwritable("its folder does not exist or takes no files".to_owned()),
        // The message's tail would name the temporary file.
        _ => {
            unwritable(error.to_string().split(" (os error").next().unwrap_or_default().to_owned())
        }
    };

    // Through a symbolic link, it is the link's target that is replaced.
    let folder_of = |path: &'_ Path| path.parent().unwrap_or(Path::new(".")).to_owned();
    let target = (fs::canonicalize(path))
        .or_else(|_| fs::read_link(path).map(|dangling| folder_of(path).join(dangling)))
        .unwrap_or_else(|_| path.to_owned());
    let existing = fs::metadata(&target).ok();
    if name.to_string().ends_with('/') || existing.as_ref().is_some_and(|file| !file.is_file()) {
        refuse!("{name} is a folder or a device; give --output a file's name, or use --no-output");
    }
    match &existing {
        Some(_) if !replace => return Err(failure(ErrorKind::AlreadyExists.into())),
        Some(file) if file.permissions().readonly() => {
            return Err(unwritable("the file is read-only".to_owned()));
        }
        _ => {}
    }

    let temporary = tempfile::Builder::new()
        .prefix(".rps-hpc-")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder_of(&target))
        .map_err(failure)?
        .into_temp_path();
    if let Some(replaced) = existing {
        // Some file systems have no permissions to carry over.
        let _ = fs::set_permissions(&temporary, replaced.permissions());
    }
    let file = fill(&temporary).map_err(unwritable)?;
    let renamed =
        if replace { temporary.persist(&target) } else { temporary.persist_noclobber(&target) };
    renamed.map(|()| file).map_err(|refusal| failure(refusal.error))
}
