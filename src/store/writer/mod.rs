//! The writer on the root, which owns a run's open file, its checkpoint and its lock.

pub mod create;
mod part_writer;
mod rescue;

use std::io::{self, ErrorKind};

pub use self::part_writer::PartWriter;
use super::checkpoint::{Manifest, NewCheckpoint, WrittenCheckpoint};
use super::chunks::batch;
use super::fault::{cause, write_failure};
use super::files::{Lock, RunPaths, remove_if_present};
use super::parts::{PartSet, PartsFolder};
use super::rows::LastSteps;
use super::run_file::{ChunkEncoder, RunFile};
use super::{checkpoint, chunks};
use crate::error::{Error, Result};
use crate::models::Description;
use crate::parallel::Comm;
use crate::schema::{self, Series};
use crate::settings::Header;
use crate::text::system_words;
use crate::world::Snapshot;

/// Writes a run file and its checkpoint. After any failure it must be dropped, which leaves the run as
/// it was last flushed.
pub struct Writer {
    paths: RunPaths,
    header: Header,
    file: RunFile,
    lock: Option<Lock>,
    checkpoint: Option<WrittenCheckpoint>,
    /// The name of the run file or the checkpoint, if it was deleted or moved while the job ran.
    removed_name: Option<String>,
    /// Whether `paths` is the place that [`rescue`] has found for the run.
    is_relocated: bool,
    /// Whether the checkpoint lists snapshots that are lost, and should be replaced at once.
    pub has_stale_checkpoint: bool,
    /// The files of the writers if the run is in parts, and whether they are kept from an earlier job.
    pub parts: Option<(PartSet, bool)>,
}

impl Writer {
    pub(super) fn new(paths: &RunPaths, header: &Header, file: RunFile, lock: Lock) -> Self {
        Self {
            paths: paths.clone(),
            header: header.clone(),
            file,
            lock: Some(lock),
            checkpoint: None,
            removed_name: None,
            is_relocated: false,
            has_stale_checkpoint: false,
            parts: None,
        }
    }

    pub fn keeps_other_jobs_out(&self) -> bool {
        self.lock.as_ref().is_some_and(|lock| lock.is_enforced)
    }

    /// Whether the run's files are being removed. The run should then stop with a checkpoint.
    /// [`Writer::close`] will save what it can, and fail.
    pub fn must_stop(&self) -> bool {
        self.removed_name.is_some()
    }

    pub fn last_steps(&mut self) -> Result<LastSteps> {
        self.attempt(|file| file.last_steps())
    }

    pub fn push_row(&mut self, series: Series, step: u64, words: &[u64]) {
        self.file.push_row(series, step, words);
    }

    pub fn note_first_extinction(&mut self, step: u64) -> Result<()> {
        self.attempt(|file| file.note_first_extinction(Some(step)))
    }

    pub fn update_spectrum(&mut self, is_absorbed: bool) -> Result<()> {
        let header = self.header.clone();
        self.attempt(|file| file.update_spectrum(&header, is_absorbed))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.check_name();
        self.attempt(RunFile::flush)
    }

    /// Records why the run stopped, and closes the file. If the run `is_finished`, its checkpoint is
    /// removed. If the file has lost its name, it is copied to a free name, and this fails.
    pub fn close(mut self, status: &str, winner: Option<&str>, is_finished: bool) -> Result<()> {
        self.flush()?;
        // A run that had to stop because its files were removed keeps the status `running`.
        if is_finished || !self.must_stop() {
            self.attempt(|file| file.note_end(status, winner))?;
        }
        // The file must be on the disk before the checkpoint that could rebuild it is removed.
        if is_finished && self.paths.checkpoint().exists() {
            self.attempt(|file| file.disk.sync())?;
        }
        let has_name = self.check_name();
        if !has_name {
            self.relocate()?;
        }
        let Self { paths, file, removed_name, parts, .. } = self;
        let bytes = file.close().map_err(|error| write_failure(&paths.name, &cause(&error)))?;
        if let Some(name) = removed_name.as_ref().filter(|_| !has_name) {
            rescue::copy(&bytes, &paths).map_err(|error| not_rescued(name, &paths, &error))?;
        }
        if is_finished {
            // A checkpoint that cannot be removed does no harm, and a resume removes it.
            let _ = remove_if_present(&paths.checkpoint());
            if parts.is_some() {
                PartsFolder::of(&paths).remove_checkpoints(None);
            }
        }
        let Some(name) = removed_name else { return Ok(()) };
        let next = if is_finished { "it is finished" } else { "resume continues it" };
        Err(Error::failed(format!(
            "{name} {REMOVED}; the whole run is kept as {}, and {next}",
            paths.name
        )))
    }

    /// Returns whether the run file is still where the user will look for it, and notes if it is not.
    fn check_name(&mut self) -> bool {
        let has_name = self.file.disk.has_name(&self.paths.file);
        if !has_name && !self.is_relocated {
            self.removed_name = Some(self.paths.name.clone());
        }
        has_name
    }

    /// Switches to a free name, under which the checkpoint and later the run file will be saved.
    fn relocate(&mut self) -> Result<()> {
        // The folder that was chosen earlier may have been deleted since.
        if self.is_relocated && self.paths.lock().exists() {
            return Ok(());
        }
        self.lock = None;
        let Some((paths, lock)) = rescue::find_place(&self.paths) else {
            let name = self.removed_name.as_deref().unwrap_or_default();
            return Err(Error::failed(format!(
                "{name} {REMOVED}, and no folder could take a copy; start the run again"
            )));
        };
        (self.paths, self.lock, self.is_relocated) = (paths, Some(lock), true);
        Ok(())
    }

    /// Adds the snapshot of `step` to the run file. Only the root has a `writer`, until that fails.
    /// If the run is in parts, every rank has a `part_writer`.
    ///
    /// # Collective
    pub fn store_snapshot(
        mut writer: Option<&mut Self>,
        part_writer: Option<&mut PartWriter>,
        step: u64,
        snapshot: Snapshot,
        description: &Description,
        comm: &Comm,
    ) -> Result<()> {
        let mut attempt = |write: &dyn Fn(&mut RunFile) -> hdf5::Result<()>| {
            writer.as_mut().map_or(Ok(()), |writer| writer.attempt(write))
        };
        if let Some(part_writer) = part_writer {
            part_writer.store_snapshot(snapshot, description.world, comm)?;
        } else {
            let (begun, world) = (attempt(&RunFile::begin_snapshot), description.world);
            let mut encoder = ChunkEncoder::new(&schema::snapshots(world).variables);
            let sent = chunks::send(world, snapshot, [comm; 2], &mut encoder, |batch| {
                begun.clone()?;
                attempt(&|file| {
                    batch::unpack(batch)
                        .try_for_each(|(chunk, bytes)| file.store_chunk(chunk, bytes))
                })
            });
            begun.and(sent)?;
        }
        attempt(&|file| file.end_snapshot(step))?;
        writer.map(Self::check_name);
        Ok(())
    }

    /// Saves a checkpoint of `step`. If that fails, the old checkpoint is left as it is.
    ///
    /// # Collective
    pub fn store_checkpoint(
        mut writer: Option<&mut Self>,
        part_writer: Option<&mut PartWriter>,
        (step, first_extinction): (u64, Option<u64>),
        snapshot: Snapshot,
        description: &Description,
        comm: &Comm,
    ) -> Result<()> {
        let parts = part_writer.as_ref().map(|part_writer| part_writer.next_checkpoint(comm));
        let begun = writer.as_mut().map(|writer| {
            writer.begin_checkpoint(step, first_extinction, parts.clone(), description)
        });
        let sent = if let Some((part_writer, set)) = part_writer.zip(parts.as_ref()) {
            Ok(part_writer.store_state(set, snapshot, description, comm)?)
        } else {
            let mut encoder = checkpoint::StateCodec::new(description, step);
            chunks::send(description.world, snapshot, [comm; 2], &mut encoder, |batch| {
                let Some(Ok(Ok(checkpoint))) = &begun else { return Ok(()) };
                checkpoint.store_batch(batch)
            })
        };
        let Some((writer, checkpoint)) = writer.zip(begun.transpose()?) else { return Ok(()) };
        let name = writer.paths.checkpoint().to_string_lossy().into_owned();
        match sent.and(checkpoint).and_then(|checkpoint| checkpoint.commit(&writer.paths)) {
            Ok(written) => {
                writer.checkpoint = Some(written);
                if let Some(set) = parts {
                    PartsFolder::of(&writer.paths).remove_checkpoints(Some(set.id));
                }
            }
            // The checkpoint's folder is being deleted, and the run file is about to follow.
            Err(error) if error.kind() == ErrorKind::NotFound => {
                writer.removed_name.get_or_insert(name);
            }
            Err(error) => return Err(write_failure(&name, &system_words(&error))),
        }
        Ok(())
    }

    /// Begins a checkpoint and writes its rows. A checkpoint vouches for all that the run file holds
    /// up to its step, so the run file is synced first. The outer error is a failure of the run file,
    /// and the inner error a failure of the checkpoint.
    fn begin_checkpoint(
        &mut self,
        step: u64,
        first_extinction: Option<u64>,
        parts: Option<PartSet>,
        description: &Description,
    ) -> Result<io::Result<NewCheckpoint>> {
        if !self.check_name() {
            self.relocate()?;
        }
        let (paths, header) = (&self.paths, self.header.clone());
        let earlier =
            self.checkpoint.take().filter(|old| old.should_append(paths, header.format_version));
        let covered = earlier.as_ref().map(|old| (old.rows, old.snapshots));
        let (first_rows, first_snapshot) = covered.unwrap_or_default();
        let snapshot_steps = self.attempt(|file| {
            file.flush()?;
            file.disk.sync()?;
            file.snapshot_steps(first_snapshot)
        })?;
        let added =
            Series::ALL.map(|series| first_rows[series as usize]..self.file.row_count(series));
        let [rows, measured, sampled] = added.each_ref().map(|rows| rows.len());
        let manifest = Manifest {
            header,
            step,
            first_extinction,
            rows,
            measured,
            sampled,
            snapshot_steps,
            parts,
        };
        let mut checkpoint = NewCheckpoint::begin(&self.paths, earlier, manifest, description);
        for (series, rows) in Series::ALL.into_iter().zip(added) {
            for (number, block) in series.blocks(rows).enumerate() {
                let rows = self.attempt(|file| file.rows(series, block))?;
                checkpoint = checkpoint
                    .and_then(|mut begun| begun.store_rows(series, number, &rows).map(|()| begun));
            }
        }
        Ok(checkpoint)
    }

    /// Applies `write` to the run file unless that has been truncated, and words any failure.
    fn attempt<T>(&mut self, write: impl FnOnce(&mut RunFile) -> hdf5::Result<T>) -> Result<T> {
        let name = &self.paths.name;
        if self.file.disk.is_truncated() {
            return Err(Error::failed(format!(
                "another program has cut {name} short during the run; resume rebuilds it if it has \
                 a checkpoint, and otherwise start the run again"
            )));
        }
        write(&mut self.file).map_err(|error| write_failure(name, &cause(&error)))
    }
}

const REMOVED: &str = "was deleted, moved or replaced during the run";

fn not_rescued(name: &str, paths: &RunPaths, error: &io::Error) -> Error {
    let (copy, cause) = (&paths.name, system_words(error));
    let next = match paths.checkpoint().exists() {
        true => format!("make an empty {copy}, and resume rebuilds it without its snapshots"),
        false => "start the run again".to_owned(),
    };
    Error::failed(format!("{name} {REMOVED}, and cannot be copied to {copy}: {cause}; {next}"))
}
