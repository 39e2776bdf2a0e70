//! Creating a run file, atomically and without harming an existing one.

use std::fs;
use std::io::{self, ErrorKind};

use super::Writer;
use crate::error::{Error, Result, refuse};
use crate::models::Description;
use crate::settings::Header;
use crate::store::fault::cause;
use crate::store::files::{
    Lock, RunPaths, copy_permissions, keep_backup, metadata_if_present, remove_if_present,
};
use crate::store::parts::{Catalogue, PartsFolder, Span, WriterGroups};
use crate::store::run_file::{self, Metadata};
use crate::text::system_words;
use crate::world::HabitatRows;

/// Locks and creates the run file, on the root. With `groups` of writers, the run is in parts.
///
/// The file is made under another name first. So if anything fails, nothing is left behind, and an
/// earlier file is intact.
pub fn create(
    paths: &RunPaths,
    replace: bool,
    header: &Header,
    description: &Description,
    habitat: Option<&dyn HabitatRows>,
    groups: Option<&WriterGroups>,
    warn: &dyn Fn(&str),
) -> Result<Writer> {
    let name = &paths.name;
    let unwritable = |cause: String| {
        Error::input(format!(
            "cannot write {name}: {cause}; choose another `output`, or `no-output`"
        ))
    };
    let failure = |error: io::Error| match error.kind() {
        ErrorKind::NotFound => unwritable("its folder does not exist or takes no files".to_owned()),
        _ => unwritable(system_words(&error)),
    };

    if name.ends_with('/') || fs::metadata(&paths.file).is_ok_and(|file| !file.is_file()) {
        refuse!("{name} is a folder or a device; give `output` a file's name, or use `no-output`");
    }
    let mut lock = Lock::take(paths)?.map_err(failure)?;
    let existing =
        metadata_if_present(&paths.file).map_err(failure)?.map(|file| file.permissions());
    match &existing {
        Some(_) if !replace && paths.checkpoint().exists() => refuse!(
            "{name} already exists, as an unfinished run; continue it with the command resume, \
             add `force` to replace it, or choose another `output`"
        ),
        Some(_) if !replace => {
            refuse!("{name} already exists; add `force` to replace it, or choose another `output`")
        }
        Some(permissions) if permissions.readonly() => {
            return Err(unwritable("the file is read-only".to_owned()));
        }
        _ => {}
    }
    let folder = PartsFolder::of(paths);
    if groups.is_some() && !replace && folder.has_snapshots() {
        refuse!(
            "{} holds the parts of an earlier run; remove it, add `force` to write beside them, \
             or choose another `output`",
            folder.0.display()
        );
    }
    // Only the parts that the replaced file names are removed. Others may serve a renamed run file.
    let replaced = folder.0.is_dir().then(|| Metadata::read_guarded(&paths.file).ok()?.parts);
    let old_sets = replaced.iter().flatten().flat_map(|parts| &parts.spans).map(|span| &span.set);
    let old_sets = Vec::from_iter(old_sets.filter(|set| folder.holds(set)));
    let set = groups.map(|groups| folder.for_snapshots(folder.next_job([].iter()), &groups.bands));
    let catalogue = groups.zip(set.clone()).map(|(groups, set)| Catalogue {
        writers: groups.writers,
        spans: vec![Span { set, first: 0, count: None }],
    });

    let temp_file = paths.temp_file().map_err(failure)?;
    copy_permissions(&paths.file, &temp_file.path);
    let file = run_file::create(&temp_file.path, header, description, habitat, catalogue.as_ref());
    let file = file.map_err(|error| unwritable(cause(&error)))?;
    let make_folder = || groups.map_or(Ok(()), |_| folder.make());
    make_folder().map_err(failure)?;
    let checkpoint = paths.checkpoint();
    if !replace && checkpoint.try_exists().map_err(failure)? {
        let backup = keep_backup(&checkpoint, "unused").map_err(failure)?;
        warn(&format!("an earlier run's checkpoint is kept as {}", backup.display()));
    }
    let has_changed = remove_if_present(&checkpoint).map_err(failure)? || !old_sets.is_empty();
    let clear = || folder.remove(&old_sets).and_then(|()| make_folder());
    let cleared = if old_sets.is_empty() { Ok(()) } else { clear() };
    let renamed = cleared.and_then(|()| temp_file.rename_to(&paths.file));
    renamed.map_err(|error| failure(error).after_change(has_changed))?;
    lock.record_holder();
    Ok(Writer { parts: set.map(|set| (set, false)), ..Writer::new(paths, header, file, lock) })
}
