//! `RUNS.csv.checkpoint/`: a file for each group of runs that is in flight, from which any rank
//! can resume the group.
//!
//! A file holds the [`SIGNATURE`], the step and each run's state as words, the cells, the sums of
//! the measures, and a checksum. A file that is missing, damaged or made under other settings only
//! makes its runs start over.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::path::PathBuf;

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::results::{pack, unpack};
use crate::measure::TaskSums;
use crate::simulation::Runs;
use crate::store::{RunPaths, folders};
use crate::text;
use crate::view::terminal::warn;

const SIGNATURE: &[u8] = b"rps-hpc ensemble 1\n";

pub struct Checkpoints {
    folder: PathBuf,
    has_warned: Cell<bool>,
}

/// The checksum of a file's `words` and `parts`. It is seeded by the `name` of the task, which spells
/// out the settings and the seeds of its runs.
fn checksum(name: &str, words: &[u64], parts: &[&mut [u8]]) -> [u8; 8] {
    let mut hash = Xxh3::with_seed(xxh3_64(name.as_bytes()));
    hash.update(bytemuck::cast_slice(words));
    parts.iter().for_each(|part| hash.update(part));
    hash.digest().to_le_bytes()
}

/// The step, and then each run's state.
fn words_of(runs: &Runs) -> Vec<u64> {
    [runs.step].into_iter().chain(runs.states.iter().flat_map(pack)).collect()
}

/// The cells of the `runs`, and the sums of their measures.
fn parts_of<'r>(runs: &'r mut Runs) -> Vec<&'r mut [u8]> {
    let cells = runs.replicas.ensemble().state();
    [cells].into_iter().chain(runs.sums.iter_mut().flat_map(TaskSums::state)).collect()
}

impl Checkpoints {
    pub fn of(paths: &RunPaths) -> Self {
        // The last job may have run on other hosts.
        paths.refresh_folder();
        folders::refresh(&paths.checkpoint());
        Self { folder: paths.checkpoint(), has_warned: Cell::new(false) }
    }

    fn path(&self, first_seed: u64) -> PathBuf {
        self.folder.join(first_seed.to_string())
    }

    pub fn has(&self, first_seed: u64) -> bool {
        self.path(first_seed).exists()
    }

    /// A failure only warns, once: a rank may be on a node that does not see the folder, and its
    /// runs can go on without checkpoints.
    pub fn save_or_warn(&self, first_seed: u64, name: &str, runs: &mut Runs) {
        if let Err(error) = self.save(first_seed, name, runs)
            && !self.has_warned.replace(true)
        {
            warn(&format!(
                "a rank cannot write in {}: {}; after a stop, its runs in flight will start over",
                self.folder.display(),
                text::system_words(&error)
            ));
        }
    }

    fn save(&self, first_seed: u64, name: &str, runs: &mut Runs) -> io::Result<()> {
        // The parent folders are not made: if they are gone, the sweep is about to stop.
        let _ = fs::create_dir(&self.folder);
        let (path, words) = (self.path(first_seed), words_of(runs));
        let (unfinished, parts) = (path.with_extension("unfinished"), parts_of(runs));
        let write = |mut file: File| {
            [SIGNATURE, bytemuck::cast_slice(&words)]
                .into_iter()
                .chain(parts.iter().map(|part| &**part))
                .chain([&checksum(name, &words, &parts)[..]])
                .try_for_each(|part| file.write_all(part))
                .and_then(|()| file.sync_all())
        };
        let saved =
            File::create(&unfinished).and_then(write).and_then(|()| fs::rename(&unfinished, path));
        saved.inspect_err(|_| drop(fs::remove_file(&unfinished)))
    }

    /// Loads a checkpoint into the `runs`, and returns whether it was usable. If it was not, the
    /// runs may have been spoilt.
    pub fn restore(&self, first_seed: u64, name: &str, runs: &mut Runs) -> bool {
        let (mut words, mut signature, mut stored) = (words_of(runs), SIGNATURE.to_vec(), [0; 8]);
        let mut parts = parts_of(runs);
        let read = File::open(self.path(first_seed)).map(BufReader::new).and_then(|mut file| {
            let head = [&mut signature[..], bytemuck::cast_slice_mut(&mut words)];
            head.into_iter()
                .chain(parts.iter_mut().map(|part| &mut **part))
                .chain([&mut stored[..]])
                .try_for_each(|part| file.read_exact(part))
        });
        if let Err(error) = &read
            && error.raw_os_error().is_some()
        {
            let (path, cause) = (self.path(first_seed), text::system_words(error));
            warn(&format!("cannot read {}: {cause}; its runs start over", path.display()));
        }
        if read.is_err() || signature != SIGNATURE || stored != checksum(name, &words, &parts) {
            return false;
        }
        let words_a_run = (words.len() - 1) / runs.states.len();
        (runs.step, runs.states) = (words[0], words[1..].chunks(words_a_run).map(unpack).collect());
        true
    }

    pub fn remove(&self, first_seed: u64) {
        let _ = fs::remove_file(self.path(first_seed));
    }

    /// Removes the files that are named like checkpoints, and the folder if that empties it.
    pub fn clear(&self) {
        for path in
            fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path())
        {
            let is_seed =
                path.file_stem().and_then(|stem| stem.to_str()?.parse::<u64>().ok()).is_some();
            if is_seed && path.extension().is_none_or(|extension| extension == "unfinished") {
                let _ = fs::remove_file(path);
            }
        }
        let _ = fs::remove_dir(&self.folder);
    }
}
