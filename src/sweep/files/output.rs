//! Writing a sweep's CSV and its settings, so that no rows ever stand beside another sweep's
//! settings, and no file that has taken the place of either is overwritten.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::results::Results;
use super::sidecar::{self, Sidecar};
use crate::error::{Error, Result};
use crate::store::{RunPaths, remove_if_present};
use crate::text::system_words;

pub struct OutputFiles {
    paths: RunPaths,
    /// The CSV, open for appending.
    csv: File,
    /// The number of bytes that this job has written to the CSV.
    length: u64,
    /// The stamp that the settings file had when it was last known to hold this sweep's settings.
    settings: Option<Stamp>,
}

/// What has become of a file.
#[derive(Clone, Copy, PartialEq)]
enum FileState {
    Intact,
    Missing,
    Changed,
}

/// A file's inode, length and time of modification.
type Stamp = (u64, u64, Option<SystemTime>);

fn stamp(file: &Metadata) -> Stamp {
    (file.ino(), file.len(), file.modified().ok())
}

impl OutputFiles {
    /// Writes the CSV and its settings, both in full before either replaces a file. If the sweep
    /// `is_new`, any CSV that is there belongs to another sweep. A refusal has changed nothing.
    pub fn create(
        paths: &RunPaths,
        sidecar: &Sidecar,
        results: &Results,
        is_new: bool,
    ) -> Result<Self> {
        let beside =
            |suffix: &str| RunPaths { name: paths.name.clone(), file: paths.beside(suffix) };
        let (refusal, path) = (|error| unwritable(&paths.name, &error), sidecar::path(paths));
        let csv = paths.temp_file().map_err(refusal)?;
        let (settings, old) = (beside("toml").temp_file(), beside("old").temp_file());
        let (settings, old) = (settings.map_err(refusal)?, old.map_err(refusal)?);
        let text = sidecar.text();
        fill(&settings.file, &path, |out| out.write_all(text.as_bytes())).map_err(refusal)?;
        let length = fill(&csv.file, &paths.file, |out| results.write(out)).map_err(refusal)?;
        let file = csv.file.try_clone().map_err(refusal)?;

        // The old rows go first, or a kill could leave them beside the new settings.
        let has_old = is_new && paths.file.exists();
        if has_old {
            fs::rename(&paths.file, &old.path).map_err(refusal)?;
        }
        let synced = if has_old { paths.sync_folder() } else { Ok(()) };
        if let Err(error) = synced.and_then(|()| settings.rename_to(&path)) {
            if has_old {
                old.rename_to(&paths.file).map_err(|error| failure(&paths.name, &error))?;
            }
            return Err(unwritable(&path.to_string_lossy(), &error));
        }
        // The old rows are removed here, so that no temporary file is left once the CSV is there.
        drop(old);
        let renamed = csv.rename_to(&paths.file).and_then(|()| paths.sync_folder());
        renamed.map_err(|error| failure(&paths.name, &error))?;
        let settings = fs::metadata(&path).ok().as_ref().map(stamp);
        Ok(Self { paths: paths.clone(), csv: file, length, settings })
    }

    /// Appends to the CSV, unless another program has written to it. [`Self::disturbance`] reports that.
    pub fn append(&mut self, row: &str) -> io::Result<()> {
        let mut rest = row.as_bytes();
        if self.csv.metadata()?.len() != self.length {
            return Ok(());
        }
        // A full disk takes part of a row, which counts towards the length.
        while !rest.is_empty() {
            let written = match self.csv.write(rest) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Err(error) if error.kind() == ErrorKind::Interrupted => 0,
                written => written?,
            };
            (rest, self.length) = (&rest[written..], self.length + written as u64);
        }
        Ok(())
    }

    pub fn sync(&self) -> io::Result<()> {
        self.csv.sync_data()
    }

    /// Puts the rows in order, unless the CSV is no longer this job's.
    pub fn rewrite(&mut self, results: &Results) -> io::Result<()> {
        let temp_file = self.paths.temp_file()?;
        let length = fill(&temp_file.file, &self.paths.file, |out| results.write(out))?;
        if self.csv_state() == FileState::Intact {
            let file = temp_file.file.try_clone()?;
            temp_file.rename_to(&self.paths.file)?;
            (self.csv, self.length) = (file, length);
            self.paths.sync_folder()?;
        }
        Ok(())
    }

    /// Describes what another program has done to the files, if anything.
    pub fn disturbance(&mut self, sidecar: &Sidecar) -> Option<String> {
        let is_same_link = RunPaths::of(&self.paths.name).file == self.paths.file;
        let link = if is_same_link { FileState::Intact } else { FileState::Changed };
        let states = [
            (self.csv_state(), self.paths.name.clone()),
            (link, self.paths.name.clone()),
            (self.settings_state(sidecar), sidecar::path(&self.paths).display().to_string()),
        ];
        states.into_iter().find_map(|(state, name)| match state {
            FileState::Intact => None,
            FileState::Missing => Some(format!("{name} was deleted or moved during the sweep")),
            FileState::Changed => Some(format!("{name} was replaced or changed during the sweep")),
        })
    }

    fn csv_state(&self) -> FileState {
        let identity = |file: &Metadata| (file.dev(), file.ino());
        let open = self.csv.metadata().ok().filter(|open| open.len() == self.length);
        state(&self.paths.file, |found| open.is_some_and(|open| identity(&open) == identity(found)))
    }

    /// The settings count as intact if they have only been saved again, or given a comment.
    fn settings_state(&mut self, expected: &Sidecar) -> FileState {
        state(&sidecar::path(&self.paths), |found| {
            let is_same = self.settings == Some(stamp(found))
                || (found.is_file()
                    && Sidecar::read(&self.paths).is_ok_and(|read| read.text() == expected.text()));
            self.settings = is_same.then(|| stamp(found));
            is_same
        })
    }

    /// Saves the sweep after a [`Self::disturbance`], replacing nothing but this job's own CSV.
    /// Returns where: in its old place if that is free, and else under a new name beside it, in the
    /// current folder or in that for temporary files.
    pub fn rescue(&mut self, sidecar: &Sidecar, results: &Results) -> io::Result<PathBuf> {
        if self.restore(sidecar, results).is_ok() {
            return Ok(self.paths.file.clone());
        }
        let stem = self.paths.file.file_stem().unwrap_or_default().to_string_lossy();
        let save_in = |folder: &Path| {
            let numbered = (2..).map(|number| format!("{stem}.rescued-{number}.csv"));
            let names = [format!("{stem}.rescued.csv")].into_iter().chain(numbered);
            let mut candidates = names.map(|name| RunPaths { file: folder.join(&name), name });
            let is_absent = |path: &Path| path.symlink_metadata().is_err();
            let is_free =
                |paths: &RunPaths| is_absent(&paths.file) && is_absent(&sidecar::path(paths));
            let paths = candidates.find(is_free).expect("one name is free");
            create_new(&sidecar::path(&paths), |out| out.write_all(sidecar.text().as_bytes()))?;
            create_new(&paths.file, |out| results.write(out))
                .inspect_err(|_| drop(remove_if_present(&sidecar::path(&paths))))?;
            paths.sync_folder().map(|()| paths.file)
        };
        save_in(self.paths.file.parent().unwrap_or(Path::new("")))
            .or_else(|_: io::Error| save_in(Path::new("")))
            .or_else(|_| save_in(&std::env::temp_dir()))
    }

    /// Saves the sweep in its old place. It fails if another file has taken the place of either.
    fn restore(&mut self, sidecar: &Sidecar, results: &Results) -> io::Result<()> {
        let (csv, settings) = (self.csv_state(), self.settings_state(sidecar));
        if csv == FileState::Changed || settings == FileState::Changed {
            return Err(ErrorKind::AlreadyExists.into());
        }
        if settings == FileState::Missing {
            let text = sidecar.text();
            create_new(&sidecar::path(&self.paths), |out| out.write_all(text.as_bytes()))?;
        }
        if csv == FileState::Missing {
            return create_new(&self.paths.file, |out| results.write(out))
                .and_then(|()| self.paths.sync_folder());
        }
        self.rewrite(results)?;
        let is_intact = self.csv_state() == FileState::Intact;
        if is_intact { Ok(()) } else { Err(ErrorKind::AlreadyExists.into()) }
    }
}

fn state(path: &Path, is_intact: impl FnOnce(&Metadata) -> bool) -> FileState {
    match fs::metadata(path).map(|found| is_intact(&found)) {
        Ok(true) => FileState::Intact,
        Ok(false) => FileState::Changed,
        Err(_) => FileState::Missing,
    }
}

/// Writes and syncs a `file` that is to have this `path`, with the permissions of any that has it
/// now. Returns its length.
fn fill(
    file: &File,
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<u64> {
    if let Some(old) = fs::metadata(path).ok().filter(Metadata::is_file) {
        // Some file systems have no permissions to carry over.
        let _ = file.set_permissions(old.permissions());
    }
    let mut out = BufWriter::with_capacity(1 << 16, file);
    write(&mut out)?;
    out.flush()?;
    file.sync_all()?;
    Ok(file.metadata()?.len())
}

/// Writes a new file. It replaces none, and a failure leaves none behind.
fn create_new(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let file = File::create_new(path)?;
    fill(&file, path, write).map(drop).inspect_err(|_| drop(remove_if_present(path)))
}

/// The refusal for a file that cannot be written, while nothing has been changed yet.
pub fn unwritable(name: &str, error: &io::Error) -> Error {
    let cause = match error.kind() {
        ErrorKind::NotFound => "its folder does not exist".to_owned(),
        _ => system_words(error),
    };
    Error::input(format!("cannot write {name}: {cause}; choose another `output`"))
}

/// The failure for a file that cannot be written, once something has been changed.
pub fn failure(name: &str, error: &io::Error) -> Error {
    Error::failed(format!(
        "cannot write {name}: {}; once the disk has room and can be written, the same command \
         without any `force` resumes the sweep",
        system_words(error)
    ))
}
