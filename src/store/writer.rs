//! The root's hold on a run: its open file, its checkpoint and its lock.

use super::checkpoint::{Manifest, NewCheckpoint};
use super::deflate::Deflate;
use super::frames;
use super::home::remove_if_present;
use super::lock::Lock;
use super::run_file::RunFile;
use super::{Header, Home, cause, checkpoint, parcel, words};
use crate::error::{Error, Result};
use crate::models::Description;
use crate::parallel::Team;
use crate::snapshot::Snapshot;

/// After any failure it must be dropped, which leaves the run as it was last flushed.
pub struct Writer {
    home: Home,
    header: Header,
    file: RunFile,
    lock: Lock,
}

impl Writer {
    pub(super) fn new(home: &Home, header: &Header, file: RunFile, lock: Lock) -> Self {
        Self { home: home.clone(), header: header.clone(), file, lock }
    }

    pub fn keeps_other_jobs_out(&self) -> bool {
        self.lock.is_enforced
    }

    /// Those of the last row and the last snapshot.
    pub fn last_steps(&mut self) -> Result<[Option<u64>; 2]> {
        self.attempt(|file| file.last_steps())
    }

    pub fn push_counts(&mut self, step: u64, counts: &[u64]) {
        self.file.push_counts(step, counts);
    }

    pub fn note_first_extinction(&mut self, step: u64) -> Result<()> {
        self.attempt(|file| file.note_first_extinction(Some(step)))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.attempt(RunFile::flush)
    }

    /// Ends a run that is to be resumed, or else a finished one, whose checkpoint is removed.
    pub fn close(mut self, status: &str, winner: Option<&str>, is_finished: bool) -> Result<()> {
        self.attempt(|file| file.note_end(status, winner))?;
        let checkpoint = self.home.checkpoint();
        if is_finished && checkpoint.exists() {
            self.attempt(|file| file.sync())?;
            // One that stays does no harm, and a resume removes it.
            let _ = remove_if_present(&checkpoint);
        }
        self.file.close().map_err(|error| failure(&self.home.name, &cause(&error)))
    }

    /// Adds the snapshot of `step` to the run file. Only the root has a `writer`, until it fails.
    ///
    /// # Collective
    pub fn store_snapshot(
        mut writer: Option<&mut Self>,
        step: u64,
        snapshot: Snapshot,
        description: &Description,
        team: &Team,
    ) -> Result<()> {
        let mut attempt = |write: &dyn Fn(&mut RunFile) -> hdf5::Result<()>| {
            writer.as_mut().map_or(Ok(()), |writer| writer.attempt(write))
        };
        let mut stored = attempt(&RunFile::begin_snapshot);
        // After a failure the root still takes the other ranks' parcels, or they would hang.
        frames::send(description.world, snapshot, team, &mut Deflate::new(), |parcel| {
            if stored.is_ok() {
                stored = attempt(&|file| {
                    parcel::unpack(parcel).try_for_each(|(at, bytes)| file.store_chunk(at, bytes))
                });
            }
        });
        stored.and_then(|()| attempt(&|file| file.end_snapshot(step)))
    }

    /// Replaces the checkpoint by one of `step`, or else leaves the old one as it is.
    ///
    /// # Collective
    pub fn store_checkpoint(
        writer: Option<&mut Self>,
        (step, first_extinction): (u64, Option<u64>),
        snapshot: Snapshot,
        description: &Description,
        team: &Team,
    ) -> Result<()> {
        let begin =
            |writer: &mut Self| writer.begin_checkpoint(step, first_extinction, description);
        let mut draft = writer.map(begin).transpose();
        let mut encoder = checkpoint::Encoder::new(description, step);
        frames::send(description.world, snapshot, team, &mut encoder, |parcel| {
            if let Ok(Some((checkpoint, home))) = &mut draft
                && let Err(error) = checkpoint.store_parcel(parcel)
            {
                draft = Err(checkpoint_failure(home, &error));
            }
        });
        let Some((checkpoint, home)) = draft? else { return Ok(()) };
        checkpoint.put_in_place(&home).map_err(|error| checkpoint_failure(&home, &error))
    }

    /// A checkpoint vouches for all that the run file holds up to its step, so that is synced first.
    fn begin_checkpoint(
        &mut self,
        step: u64,
        first_extinction: Option<u64>,
        description: &Description,
    ) -> Result<(NewCheckpoint, Home)> {
        let snapshot_steps = self.attempt(|file| {
            file.flush()?;
            file.sync()?;
            file.snapshot_steps()
        })?;
        let (rows, blocks) = self.file.rows();
        let header = self.header.clone();
        let manifest = Manifest { header, step, first_extinction, rows, snapshot_steps };
        let unwritable = |error| checkpoint_failure(&self.home, &error);
        let checkpoint = NewCheckpoint::begin(&self.home, &manifest, description);
        let mut checkpoint = checkpoint.map_err(unwritable)?;
        for (number, rows) in blocks.enumerate() {
            let rows = rows.map_err(|error| failure(&self.home.name, &cause(&error)))?;
            checkpoint.store_rows(number, &rows).map_err(unwritable)?;
        }
        Ok((checkpoint, self.home.clone()))
    }

    fn attempt<T>(&mut self, write: impl FnOnce(&mut RunFile) -> hdf5::Result<T>) -> Result<T> {
        write(&mut self.file).map_err(|error| failure(&self.home.name, &cause(&error)))
    }
}

fn checkpoint_failure(home: &Home, error: &std::io::Error) -> Error {
    failure(&home.checkpoint().to_string_lossy(), &words(error))
}

pub(super) fn failure(name: &str, cause: &str) -> Error {
    Error::Failed(format!(
        "cannot write {name}: {cause}; once the disk has room and can be written, \
         resume carries the run on"
    ))
}
