//! Writing a run in parts: each writer stores the chunks of its own group of ranks.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::models::Description;
use crate::parallel::Comm;
use crate::store::checkpoint::StateCodec;
use crate::store::chunks::{self, batch};
use crate::store::fault::{cause, write_failure};
use crate::store::files::{RunPaths, copy_permissions};
use crate::store::parts::{PartSet, PartsFolder, WriterGroups};
use crate::store::run_file::{ChunkEncoder, PartFile};
use crate::text::system_words;
use crate::world::{Snapshot, World};
use crate::{random, schema};

/// Every rank of a run in parts has one. Its public methods fail on all ranks or on none.
pub struct PartWriter {
    groups: WriterGroups,
    paths: RunPaths,
    /// The path of the part that this rank's writer fills with snapshots.
    path: PathBuf,
    /// Only a writer has the file, until it is closed or a write fails.
    file: Option<PartFile>,
    has_several_nodes: bool,
}

impl PartWriter {
    /// Creates or reopens the parts. The root's `Writer` has chosen their `set`, and knows whether it
    /// `is_kept` from an earlier job.
    ///
    /// # Collective
    pub fn open(
        groups: WriterGroups,
        paths: &RunPaths,
        (set, is_kept): (PartSet, bool),
        description: &Description,
        comm: &Comm,
    ) -> Result<Self> {
        let path = set.path(groups.part, &paths.file);
        let file = groups.group.is_root().then(|| {
            // The root has only just made the folder, which this host may remember as absent.
            paths.refresh_folder();
            PartFile::open(&path, [set.id, groups.part as u64], description.world, is_kept)
        });
        let file = comm.agree(file.transpose().map_err(|error| failure_in(&path, &error)))?;
        if file.is_some() {
            copy_permissions(&paths.file, &path);
        }
        let has_several_nodes = comm.has_several_nodes();
        Ok(Self { groups, paths: paths.clone(), path, file, has_several_nodes })
    }

    /// Applies `write` to the file, if this rank has one. After a failure, the file is dropped.
    fn attempt(&mut self, write: impl FnOnce(&mut PartFile) -> hdf5::Result<()>) -> Result<()> {
        let written = self.file.as_mut().map_or(Ok(()), write);
        written.map_err(|error| failure_in(&self.path, &error)).inspect_err(|_| self.file = None)
    }

    /// Like [`Self::attempt`], but it fails if the part has been deleted, moved or truncated, since
    /// further writes would be lost too.
    fn attempt_if_intact(&mut self, write: fn(&mut PartFile) -> hdf5::Result<()>) -> Result<()> {
        let path = &self.path;
        if self.file.take_if(|file| !file.disk.has_name(path) || file.disk.is_truncated()).is_some()
        {
            return Err(Error::failed(format!(
                "{} was deleted, moved or cut short during the run; put it back, or let resume \
                 continue the run from its checkpoint without those snapshots",
                path.display()
            )));
        }
        self.attempt(write)
    }

    /// Adds a snapshot to the parts. The root lists it afterwards.
    ///
    /// # Collective
    pub fn store_snapshot(&mut self, snapshot: Snapshot, world: World, comm: &Comm) -> Result<()> {
        let group = self.groups.group.clone();
        let begun = self.attempt_if_intact(PartFile::begin_snapshot);
        let mut encoder = ChunkEncoder::new(&schema::snapshots(world).variables);
        let sent = chunks::send(world, snapshot, [comm, &group], &mut encoder, |batch| {
            let mut chunks = batch::unpack(batch);
            self.attempt(|file| {
                chunks.try_for_each(|(chunk, bytes)| file.store_chunk(chunk, bytes))
            })
        });
        let mut stored = begun.and(sent).and(self.attempt(PartFile::end_snapshot));
        // The root lists the snapshot next. Until a sync, NFS may keep it in this host's memory, where
        // no other host sees it and a crash of this one loses it.
        if self.has_several_nodes {
            stored = stored.and(self.attempt(|file| file.disk.sync()));
        }
        comm.agree(stored)
    }

    /// Names the files for the state of the next checkpoint.
    ///
    /// # Collective
    pub fn next_checkpoint(&self, comm: &Comm) -> PartSet {
        PartsFolder::of(&self.paths)
            .for_checkpoint(comm.on_root(random::fresh_seed), &self.groups.bands)
    }

    /// Writes a checkpoint's state to the files of a `set`. When it returns, those are on the disk,
    /// and so are the snapshots that the checkpoint will list.
    ///
    /// # Collective
    pub fn store_state(
        &mut self,
        set: &PartSet,
        snapshot: Snapshot,
        description: &Description,
        comm: &Comm,
    ) -> Result<()> {
        let synced = self.attempt_if_intact(|file| file.disk.sync());
        let (WriterGroups { group, part, .. }, world) = (&self.groups, description.world);
        let codec = StateCodec::of_parts(description, set);
        let path = set.path(*part, &self.paths.file);
        let file = group.is_root().then(|| File::create_new(&path)).transpose();
        let sent = chunks::send(world, snapshot, [comm, group], &mut codec.clone(), |batch| {
            let Ok(Some(file)) = &file else { return Ok(()) };
            batch::unpack(batch).try_for_each(|(chunk, record)| {
                let index = set.index_in(*part, codec.chunk_at(chunk)).expect("it is in this band");
                file.write_all_at(record, codec.offset_in_part(chunk, index))
            })
        });
        let sync = |file: &File| file.sync_all().and_then(|()| PartsFolder::of(&self.paths).sync());
        let written = sent.and(file).and_then(|file| file.iter().try_for_each(sync));
        let failure = |error| write_failure(&path.to_string_lossy(), &system_words(&error));
        let written = comm.agree(synced.and(written.map_err(failure)));
        if group.is_root() {
            match written {
                Ok(()) => copy_permissions(&self.paths.file, &path),
                Err(_) => drop(fs::remove_file(&path)),
            }
        }
        comm.agree(written)
    }

    /// Syncs and closes the parts.
    ///
    /// # Collective
    pub fn close(mut self, comm: &Comm) -> Result<()> {
        let synced = self.attempt_if_intact(|file| file.disk.sync());
        let closed = self.file.map_or(Ok(()), PartFile::close);
        comm.agree(synced.and(closed.map_err(|error| failure_in(&self.path, &error))))
    }
}

fn failure_in(part: &Path, error: &hdf5::Error) -> Error {
    write_failure(&part.to_string_lossy(), &cause(error))
}
