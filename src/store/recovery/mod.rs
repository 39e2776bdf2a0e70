//! Resuming a stored run: choosing the state to continue from, and making the run file fit that state.
//!
//! A resume calls these in order, and none but the last changes the run's data on the disk:
//!
//! 1. [`Recovery::begin`] takes the lock, and reads the settings and the checkpoint's manifest.
//! 2. [`Recovery::check_integrity`] reads the whole run file, to learn what of it can be trusted.
//! 3. [`Recovery::restore`] loads the checkpoint, or else the last good snapshot, or else starts anew.
//! 4. [`Recovery::reopen`] truncates the run file to the restored step, or rebuilds it.

mod integrity;
mod repair;

use std::path::Path;

use serde::{Deserialize, Serialize};

use self::integrity::IntegrityCheck;
use super::checkpoint::{Checkpoint, Manifest};
use super::fault::{Fault, GARBLED, cause};
use super::files::{Lock, RunPaths, remove_if_present};
use super::parts::PartsFolder;
use super::run_file::{FileReader, Metadata};
use super::{chunks, system_failure};
use crate::error::{Error, Result, refuse};
use crate::models::{Description, Scenario};
use crate::parallel::Comm;
use crate::schema::attributes::StoredSettings;
use crate::settings::{Header, Writers};
use crate::world::Model;

/// What the root read from the run file and the checkpoint.
#[derive(Serialize, Deserialize)]
struct StoredFiles {
    /// The run file's metadata, or a substitute from the checkpoint if that cannot be read.
    metadata: Metadata,
    /// What is wrong with the run file, if its metadata cannot be read.
    unreadable: Option<String>,
    /// The manifest of the checkpoint, if that belongs to this run and has not been found damaged.
    manifest: Option<Manifest>,
    /// Why the checkpoint is not used, if there is one and it is not.
    rejection: Option<String>,
}

/// Where a restored state came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RestoredFrom {
    Checkpoint,
    Snapshot,
    /// Nothing was stored, so the run starts again from step 0.
    Seed,
}

pub struct Restored {
    pub model: Box<dyn Model>,
    pub source: RestoredFrom,
    pub step: u64,
    pub first_extinction: Option<u64>,
}

/// A stored run that is being resumed. Every rank has one.
pub struct Recovery {
    paths: RunPaths,
    found: StoredFiles,
    integrity: IntegrityCheck,
    /// Only the root has the lock. A failure to create it matters only if there is something to write.
    lock: Option<std::io::Result<Lock>>,
}

impl Recovery {
    /// Locks the run, and reads its settings.
    ///
    /// # Collective
    pub fn begin(paths: &RunPaths, comm: &Comm) -> Result<Self> {
        let lock = comm.agree(comm.is_root().then(|| Lock::take(paths)).transpose())?;
        // The last job may have run on other hosts. With the lock taken, its files are final.
        paths.refresh_folder();
        PartsFolder::of(paths).refresh();
        let found = comm.on_root(|| StoredFiles::at(paths))?;
        Ok(Self { paths: paths.clone(), found, integrity: IntegrityCheck::default(), lock })
    }

    pub fn header(&self) -> &Header {
        &self.found.metadata.header
    }

    /// The setting `writers` of the run's last job, if the run is in parts.
    pub fn writers(&self) -> Option<Writers> {
        let StoredFiles { metadata, manifest, .. } = &self.found;
        let of_checkpoint =
            || Some(Writers::Count(manifest.as_ref()?.parts.as_ref()?.files.len() as u64));
        metadata.parts.as_ref().map(|parts| parts.writers).or_else(of_checkpoint)
    }

    /// Reads all of the run file, and notes what is damaged. The run keeps counts every
    /// `count_every` steps.
    ///
    /// # Collective
    pub fn check_integrity(
        &mut self,
        description: &Description,
        count_every: u64,
        comm: &Comm,
    ) -> Result<()> {
        let StoredFiles { metadata, unreadable, manifest, .. } = &self.found;
        let path = &self.paths.file;
        let known = manifest.as_ref().map_or(&[][..], |manifest| &manifest.snapshot_steps);
        let integrity = match unreadable {
            Some(damage) => Some(IntegrityCheck::of_unreadable(damage)),
            None => IntegrityCheck::of(path, metadata, description, count_every, known, comm),
        };
        self.check_system(comm)?;
        self.integrity = integrity.ok_or_else(|| unshared(path))?;
        Ok(())
    }

    /// Fails if the system has failed a read on any rank, which must not be taken for damage.
    ///
    /// # Collective
    fn check_system(&self, comm: &Comm) -> Result<()> {
        comm.agree(system_failure::check()).map_err(|failure| failure.refusal(&self.paths.name))
    }

    /// How the run ended: its status, the step and the counts of its last row, and its first
    /// extinction. It is `None` unless the file is sound and has a snapshot of that step.
    pub fn ending(&self) -> Option<(&str, u64, &[u64], Option<u64>)> {
        let (metadata, (step, counts)) = (&self.found.metadata, self.integrity.last_row.as_ref()?);
        let has_last_snapshot =
            self.integrity.snapshots.last().is_some_and(|(_, last)| last == step);
        let is_whole = self.integrity.is_sound() && has_last_snapshot;
        is_whole.then_some((metadata.status.as_deref()?, *step, counts, metadata.first_extinction))
    }

    /// Records damage in something that the integrity check does not read. The file is then rebuilt.
    pub fn note_damage(&mut self, what: &str) {
        self.integrity.note_damage(what);
    }

    /// Ignores the checkpoint of a finished run. A kill may have come before it was removed.
    pub fn disregard_checkpoint(&mut self) {
        self.found.manifest = None;
    }

    /// Removes the checkpoint and any temporary file of a finished run, if the folder can be written.
    /// A checkpoint that was rejected stays.
    pub fn tidy_up(mut self) {
        if let Some(Ok(lock)) = &mut self.lock {
            lock.record_holder();
            self.paths.remove_temp_file();
            if self.found.rejection.is_none() {
                let _ = remove_if_present(&self.paths.checkpoint());
                PartsFolder::of(&self.paths).remove_checkpoints(None);
            }
        }
    }

    /// Loads the state from the checkpoint, or else from the last snapshot. If there is neither, the
    /// model is empty, and the caller fills it once it has its habitat.
    ///
    /// # Collective
    pub fn restore(&mut self, scenario: &dyn Scenario, comm: &Comm) -> Result<Restored> {
        let (description, seed) = (scenario.describe(), self.header().seed);
        if let Some(Manifest { step, first_extinction, .. }) = self.found.manifest {
            let path = self.paths.checkpoint();
            let is_as_on_root =
                |opened: &Checkpoint| Some(&opened.manifest) == self.found.manifest.as_ref();
            let checkpoint = comm.agree(match Checkpoint::open(&path) {
                Ok(checkpoint) if is_as_on_root(&checkpoint) => Ok(checkpoint),
                Err(Fault::Unreadable(failure)) => Err(failure.refusal(&path.to_string_lossy())),
                _ => Err(unshared(&path)),
            })?;
            let (mut model, source) = (scenario.empty(seed, comm), RestoredFrom::Checkpoint);
            match checkpoint.load(&description, &mut *model, comm) {
                Ok(()) => return Ok(Restored { model, source, step, first_extinction }),
                Err(Error::Input(damage)) => {
                    self.found.reject(&path, &damaged(&damage.to_string()))
                }
                Err(cause) => refuse!("cannot read {}: {cause}", path.display()),
            }
        }
        self.integrity.drop_torn_snapshots();
        if let Some(damage) = &self.integrity.damage {
            return Err(self.found.beyond_repair(&self.paths, damage));
        }
        let Some(&(index, step)) = self.integrity.snapshots.last() else {
            if StoredSettings::of(self.header()).init.is_some() {
                refuse!(
                    "the run began from `init`, and ended before that start was stored; give its \
                     first command again, with `force`"
                );
            }
            let (model, source) = (scenario.empty(seed, comm), RestoredFrom::Seed);
            return Ok(Restored { model, source, step: 0, first_extinction: None });
        };
        let unreadable = |error: hdf5::Error| Error::input(cause(&error));
        let mut model = scenario.empty(seed, comm);
        let reader = FileReader::open(&self.paths.file, &self.found.metadata, &description);
        let loaded = comm.agree(reader.map_err(unreadable)).and_then(|reader| {
            chunks::load(&description, &mut *model, comm, &mut |address, plain| {
                reader.snapshots.chunk(index, address, plain).map_err(unreadable)
            })
        });
        self.check_system(comm)?;
        loaded.map_err(|damage| self.found.beyond_repair(&self.paths, &damage.to_string()))?;
        let first_extinction = self.found.metadata.first_extinction.filter(|&lost| lost <= step);
        Ok(Restored { model, source: RestoredFrom::Snapshot, step, first_extinction })
    }
}

/// The SLURM job that began the run at `paths`, if any did. If the run file cannot be read, the answer
/// comes from its checkpoint.
pub fn slurm_job_of(paths: &RunPaths) -> Result<Option<u64>> {
    paths.refresh_folder();
    let path = paths.checkpoint();
    match Metadata::read_guarded(&paths.file) {
        Ok(metadata) => Ok(metadata.header.slurm_job_id),
        Err(Fault::Unreadable(failure)) => Err(failure.refusal(&paths.name)),
        Err(_) => match Checkpoint::open(&path) {
            Err(Fault::Unreadable(failure)) => Err(failure.refusal(&path.to_string_lossy())),
            opened => Ok(opened.ok().and_then(|found| found.manifest.header.slurm_job_id)),
        },
    }
}

impl StoredFiles {
    /// Fails unless the run file or its checkpoint gives settings that the run can be resumed with.
    fn at(paths: &RunPaths) -> Result<Self> {
        let (name, path) = (&paths.name, paths.checkpoint());
        let metadata = match Metadata::read_guarded(&paths.file) {
            Ok(metadata) if metadata.is_altered => Err(Fault::Damaged(GARBLED.to_owned())),
            Ok(metadata) => {
                metadata.repacking.check_resumable(name)?;
                Ok(metadata)
            }
            Err(Fault::Missing) if path.exists() => refuse!(
                "{name} does not exist, but its checkpoint does; bring the run file back, or make \
                 an empty {name} to have it rebuilt without its snapshots"
            ),
            Err(fault) if fault.damage().is_none() => return Err(fault.refusal(name)),
            Err(damage) => Err(damage),
        };
        let (manifest, rejection) = match Checkpoint::open(&path) {
            Ok(checkpoint) => (Some(checkpoint.manifest), None),
            Err(Fault::Missing) => (None, None),
            Err(fault) => match fault.damage() {
                Some(damage) => (None, Some(format!("{} {}", path.display(), damaged(damage)))),
                None => return Err(fault.refusal(&path.to_string_lossy())),
            },
        };
        match (metadata, manifest) {
            (Ok(metadata), manifest) => {
                let is_foreign = manifest.iter().any(|found| !found.belongs_to(&metadata.header));
                let mut found = Self { metadata, unreadable: None, manifest, rejection };
                if is_foreign {
                    found.reject(&path, "belongs to another run");
                }
                Ok(found)
            }
            (Err(fault), Some(manifest)) => {
                let metadata = Metadata { header: manifest.header.clone(), ..Metadata::default() };
                let unreadable = fault.damage().map(str::to_owned);
                Ok(Self { metadata, unreadable, manifest: Some(manifest), rejection })
            }
            // Nothing shows that the file ever was a run file.
            (Err(fault @ Fault::Unrecognised(_)), None) if rejection.is_none() => {
                Err(fault.refusal(name))
            }
            (Err(fault), None) => {
                Err(beyond_repair(paths, fault.damage().unwrap_or_default(), rejection.as_deref()))
            }
        }
    }

    /// Gives up the checkpoint at `path`. The `reason` follows its name in a message.
    fn reject(&mut self, path: &Path, reason: &str) {
        self.manifest = None;
        self.rejection = Some(format!("{} {reason}", path.display()));
    }

    fn beyond_repair(&self, paths: &RunPaths, damage: &str) -> Error {
        beyond_repair(paths, damage, self.rejection.as_deref())
    }
}

fn damaged(damage: &str) -> String {
    format!("is damaged ({damage})")
}

/// The refusal of a run file that has this `damage` and no usable checkpoint.
fn beyond_repair(paths: &RunPaths, damage: &str, rejection: Option<&str>) -> Error {
    let checkpoint = match rejection {
        Some(rejection) => format!("the checkpoint {rejection}"),
        None => "there is no checkpoint to rebuild it from".to_owned(),
    };
    Fault::Damaged(format!("{damage}, and {checkpoint}")).refusal(&paths.name)
}

/// The refusal for ranks that find different files at one `path`.
fn unshared(path: &Path) -> Error {
    Error::input(format!(
        "not every rank sees the same {}; keep the run in a folder that all nodes share",
        path.display()
    ))
}
