//! `RUNS.csv.checkpoint/`: a file for each task that is in flight, from which any ranks can resume
//! the task. The file is named after the task's first seed.
//!
//! | A file holds | Of a group | Of a single run |
//! |---|---|---|
//! | a signature | [`GROUP_SIGNATURE`] | [`RUN_SIGNATURE`] |
//! | words | the step, and each run's state | the step, and the run's state |
//! | parts | the cells, and the sums of the measures | the sums of the measures |
//! | a checksum | of the words and the parts | of the words and the parts |
//! | [`StateRecords`] | none | the cells or the bots, which may be spread over ranks |
//!
//! All but the records is called the head. A file that is missing, damaged or made under other
//! settings only makes its runs start over.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::PathBuf;

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::results::{pack, unpack};
use crate::error::{Error, Result, refuse};
use crate::measure::TaskSums;
use crate::models::Description;
use crate::parallel::Comm;
use crate::simulation::{Replicas, Runs};
use crate::store::{RunPaths, StateRecords, folders};
use crate::text::system_words;
use crate::view::terminal::warn;

const GROUP_SIGNATURE: &[u8] = b"rps-hpc ensemble 1\n";
const RUN_SIGNATURE: &[u8] = b"rps-hpc sweep run 1\n";

/// The extension of a file that is still being written.
const UNFINISHED: &str = "unfinished";

pub struct Checkpoints {
    folder: PathBuf,
}

/// The task that a checkpoint belongs to.
pub struct Owner<'a> {
    pub first_seed: u64,
    /// It spells out the settings and the seeds of the task's runs, and seeds the checksums.
    pub name: String,
    pub description: &'a Description,
}

impl Owner<'_> {
    fn checksum(&self, words: &[u64], parts: &[&mut [u8]]) -> u64 {
        let mut hash = Xxh3::with_seed(xxh3_64(self.name.as_bytes()));
        hash.update(bytemuck::cast_slice(words));
        parts.iter().for_each(|part| hash.update(part));
        hash.digest()
    }

    /// The records that follow the head of the `runs`. They fit no other task and no other step.
    fn records(&self, runs: &mut Runs) -> StateRecords<'_> {
        let words = words_of(runs);
        let parts: usize = parts_of(runs).iter().map(|part| part.len()).sum();
        let start = signature_of(runs).len() + size_of_val(&words[..]) + parts + size_of::<u64>();
        let id = self.checksum(&words, &[]);
        StateRecords { description: self.description, start: start as u64, id }
    }

    fn write_head(&self, mut file: &File, runs: &mut Runs) -> io::Result<()> {
        let (signature, words, parts) = (signature_of(runs), words_of(runs), parts_of(runs));
        [signature, bytemuck::cast_slice(&words)]
            .into_iter()
            .chain(parts.iter().map(|part| &**part))
            .chain([&self.checksum(&words, &parts).to_le_bytes()[..]])
            .try_for_each(|part| file.write_all(part))
    }

    /// Reads the head's parts into the `runs`, and returns its words.
    fn read_head(&self, mut file: &File, runs: &mut Runs) -> Result<Vec<u64>> {
        let (expected, mut words) = (signature_of(runs), words_of(runs));
        let (mut signature, mut parts, mut stored) = (expected.to_vec(), parts_of(runs), [0; 8]);
        [&mut signature[..], bytemuck::cast_slice_mut(&mut words)]
            .into_iter()
            .chain(parts.iter_mut().map(|part| &mut **part))
            .chain([&mut stored[..]])
            .try_for_each(|part| file.read_exact(part))
            .map_err(read_failure)?;
        if signature != expected || stored != self.checksum(&words, &parts).to_le_bytes() {
            refuse!("it is damaged, or of another task");
        }
        Ok(words)
    }
}

fn signature_of(runs: &Runs) -> &'static [u8] {
    match runs.replicas {
        Replicas::Single(_) => RUN_SIGNATURE,
        Replicas::Group(_) => GROUP_SIGNATURE,
    }
}

/// The step, and then each run's state.
fn words_of(runs: &Runs) -> Vec<u64> {
    [runs.step].into_iter().chain(runs.states.iter().flat_map(pack)).collect()
}

/// The cells of a group, and the sums of the measures.
fn parts_of<'r>(runs: &'r mut Runs) -> Vec<&'r mut [u8]> {
    let cells = match &mut runs.replicas {
        Replicas::Single(_) => None,
        Replicas::Group(ensemble) => Some(ensemble.state()),
    };
    cells.into_iter().chain(runs.sums.iter_mut().flat_map(TaskSums::state)).collect()
}

/// A failure of the system is an [`Error::Failed`], and a file that is cut short an [`Error::Input`].
fn read_failure(error: io::Error) -> Error {
    match error.kind() {
        ErrorKind::UnexpectedEof => Error::input("it is cut short"),
        _ => Error::failed(system_words(&error)),
    }
}

impl Checkpoints {
    pub fn of(paths: &RunPaths) -> Self {
        // The last job may have run on other hosts.
        paths.refresh_folder();
        folders::refresh(&paths.checkpoint());
        Self { folder: paths.checkpoint() }
    }

    fn path(&self, first_seed: u64) -> PathBuf {
        self.folder.join(first_seed.to_string())
    }

    fn entries(&self) -> impl Iterator<Item = fs::DirEntry> {
        fs::read_dir(&self.folder).into_iter().flatten().flatten()
    }

    /// The first seeds of the tasks that have a file. A pipe is left out, since opening it would hang.
    pub fn list(&self) -> impl Iterator<Item = u64> {
        let files = self.entries().filter(|entry| entry.path().is_file());
        files.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
    }

    /// Replaces the task's file, or else leaves it as it was. Only the root writes, and so only the
    /// root can fail.
    ///
    /// # Collective
    pub fn save(&self, owner: &Owner, runs: &mut Runs, comm: &Comm) -> Result<(), String> {
        let (path, records) = (self.path(owner.first_seed), owner.records(runs));
        let unfinished = path.with_extension(UNFINISHED);
        let begun = comm.is_root().then(|| {
            // The parent folders are not made: if they are gone, the sweep is about to stop.
            match fs::create_dir(&self.folder) {
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                _ => {}
            }
            let file = File::create(&unfinished)?;
            owner.write_head(&file, runs).map(|()| file)
        });
        let written = match &runs.replicas {
            Replicas::Single(model) => {
                let file = begun.as_ref().and_then(|begun| begun.as_ref().ok());
                records.write(file, model.snapshot(), comm)
            }
            Replicas::Group(_) => Ok(()),
        };
        let Some(begun) = begun else { return Ok(()) };
        let synced = written.and(begun).and_then(|file| file.sync_all());
        synced.and_then(|()| fs::rename(&unfinished, path)).map_err(|error| {
            let _ = fs::remove_file(&unfinished);
            format!("a rank cannot write in {}: {}", self.folder.display(), system_words(&error))
        })
    }

    /// Loads the task's file into empty `runs`, and returns whether it was usable. If it was not,
    /// the runs may have been spoilt.
    ///
    /// # Collective
    pub fn restore(&self, owner: &Owner, runs: &mut Runs, comm: &Comm) -> bool {
        let loaded = self.load(owner, runs, comm);
        if let (Err(Error::Failed(cause)), true) = (&loaded, comm.is_root()) {
            let path = self.path(owner.first_seed);
            warn(&format!("cannot read {}: {cause}; its runs start over", path.display()));
        }
        loaded.is_ok()
    }

    /// Only the root gets the sums of the measures, since it alone reports them.
    ///
    /// # Collective
    fn load(&self, owner: &Owner, runs: &mut Runs, comm: &Comm) -> Result<()> {
        let file = comm.agree(File::open(self.path(owner.first_seed)).map_err(read_failure))?;
        let words = comm.on_root(|| owner.read_head(&file, runs))?;
        let words_a_run = (words.len() - 1) / runs.states.len();
        (runs.step, runs.states) = (words[0], words[1..].chunks(words_a_run).map(unpack).collect());
        let records = owner.records(runs);
        match &mut runs.replicas {
            Replicas::Single(model) => records.read(&file, *model, comm),
            Replicas::Group(_) => Ok(()),
        }
    }

    pub fn remove(&self, first_seed: u64) {
        let _ = fs::remove_file(self.path(first_seed));
    }

    /// Removes the files that are named like checkpoints, and the folder if that empties it.
    pub fn clear(&self) {
        for path in self.entries().map(|entry| entry.path()) {
            let is_seed =
                path.file_stem().and_then(|stem| stem.to_str()?.parse::<u64>().ok()).is_some();
            if is_seed && path.extension().is_none_or(|extension| extension == UNFINISHED) {
                let _ = fs::remove_file(path);
            }
        }
        self.remove_folder_if_empty();
    }

    pub fn remove_folder_if_empty(&self) {
        let _ = fs::remove_dir(&self.folder);
    }
}
