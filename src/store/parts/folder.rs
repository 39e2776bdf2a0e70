//! The folder `RUN.h5.parts`, and the names in it. Only the holder of the run's lock changes it.

use std::fs::{self, DirEntry};
use std::io;
use std::path::PathBuf;

use super::catalogue::{ChunkBlock, PartSet};
use crate::random;
use crate::store::files::{RunPaths, folders};

/// The names are `jobNUMBER-writerW.h5` for snapshots, and `checkpointID-writerW` for a state.
const SNAPSHOTS: &str = "job";
const CHECKPOINT: &str = "checkpoint";

pub struct PartsFolder(pub PathBuf);

impl PartsFolder {
    pub fn of(paths: &RunPaths) -> Self {
        Self(paths.beside("parts"))
    }

    pub fn make(&self) -> io::Result<()> {
        fs::create_dir(&self.0).or_else(|error| if self.0.is_dir() { Ok(()) } else { Err(error) })
    }

    /// Makes the folder's new names outlast a power cut.
    pub fn sync(&self) -> io::Result<()> {
        folders::sync(&self.0)
    }

    /// Makes this host see the parts that others have added.
    pub fn refresh(&self) {
        folders::refresh(&self.0);
    }

    /// The parts whose names have this `beginning`, each with the number that follows the beginning.
    fn files(&self, beginning: &str) -> Vec<(PathBuf, u64)> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let number_of = |entry: &DirEntry| number(entry.file_name().to_str()?, beginning);
        entries.filter_map(|entry| Some((entry.path(), number_of(&entry)?))).collect()
    }

    pub fn has_snapshots(&self) -> bool {
        !self.files(SNAPSHOTS).is_empty()
    }

    /// The folder as a catalogue names it.
    fn relative(&self) -> String {
        format!("{}/", self.0.file_name().unwrap_or_default().to_string_lossy())
    }

    /// Whether a `set` lies in this folder. A run file that was renamed or copied still names parts
    /// in the folder of its first name.
    pub fn holds(&self, set: &PartSet) -> bool {
        set.files.iter().all(|file| file.starts_with(&self.relative()))
    }

    /// A job's number that no part has, either in the folder or among the files that are `named`.
    pub fn next_job<'a>(&self, named: impl Iterator<Item = &'a String>) -> u64 {
        let named = named.filter_map(|file| number(file.rsplit('/').next()?, SNAPSHOTS));
        let jobs = self.files(SNAPSHOTS).into_iter().map(|(_, job)| job).chain(named);
        jobs.max().unwrap_or(0).saturating_add(1)
    }

    pub fn for_snapshots(&self, job: u64, bands: &[Vec<ChunkBlock>]) -> PartSet {
        self.set(random::fresh_seed(), &format!("{SNAPSHOTS}{job}"), ".h5", bands)
    }

    pub fn for_checkpoint(&self, id: u64, bands: &[Vec<ChunkBlock>]) -> PartSet {
        self.set(id, &format!("{CHECKPOINT}{id}"), "", bands)
    }

    fn set(&self, id: u64, stem: &str, extension: &str, bands: &[Vec<ChunkBlock>]) -> PartSet {
        let name = |part| format!("{}{stem}-writer{part}{extension}", self.relative());
        PartSet { id, files: (0..bands.len()).map(name).collect(), bands: bands.to_vec() }
    }

    /// Removes the parts of all checkpoints but the one with the `kept` id. A file that cannot be
    /// removed does no harm.
    pub fn remove_checkpoints(&self, kept: Option<u64>) {
        let stale = self.files(CHECKPOINT).into_iter().filter(|&(_, id)| Some(id) != kept);
        stale.for_each(|(path, _)| drop(fs::remove_file(path)));
    }

    /// Removes these `sets`, the parts of any checkpoint, and then the folder if it is empty.
    pub fn remove(&self, sets: &[&PartSet]) -> io::Result<()> {
        self.remove_checkpoints(None);
        let is_named = |path: &PathBuf| {
            sets.iter().any(|set| (0..set.files.len()).any(|part| set.path(part, &self.0) == *path))
        };
        let mut named = self.files(SNAPSHOTS).into_iter().map(|(path, _)| path).filter(is_named);
        named.try_for_each(fs::remove_file)?;
        let _ = fs::remove_dir(&self.0);
        Ok(())
    }
}

/// The number between the `beginning` of a part's `name` and its writer.
fn number(name: &str, beginning: &str) -> Option<u64> {
    name.strip_prefix(beginning)?.split_once("-writer")?.0.parse().ok()
}
