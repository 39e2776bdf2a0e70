//! A rank's role when there are several writers. Each writes the chunks of its own group of ranks.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::models::Description;
use crate::parallel::Comm;
use crate::random;
use crate::store::checkpoint::Encoder;
use crate::store::chunks::{self, batch};
use crate::store::fault::{cause, failure};
use crate::store::files::RunPaths;
use crate::store::parts::{Cut, PartSet, PartsFolder};
use crate::store::run_file::{ChunkEncoder, PartFile};
use crate::text::system_words;
use crate::world::Snapshot;

/// All its methods are collective, and fail on all ranks or on none.
pub struct Band {
    cut: Cut,
    paths: RunPaths,
    path: PathBuf,
    /// A writer's alone, until it is closed or has failed.
    file: Option<PartFile>,
    has_several_nodes: bool,
}

impl Band {
    /// The root's writer has chosen the `set`, which may be `kept` from an earlier job.
    pub fn open(
        cut: Cut,
        paths: &RunPaths,
        (set, is_kept): (PartSet, bool),
        description: &Description,
        comm: &Comm,
    ) -> Result<Self> {
        let (path, frames) = (set.path(cut.part, &paths.file), chunks::frames(description.world));
        let file = cut.group.is_root().then(|| {
            // The root has only just made the folder, which this host may remember as absent.
            paths.refresh_folder();
            PartFile::open(&path, (&set, cut.part), &frames, is_kept)
        });
        let file =
            file.transpose().map_err(|error| failure(&path.to_string_lossy(), &cause(&error)));
        let file = comm.agree(file)?;
        if file.is_some() {
            share_permissions(paths, &path);
        }
        Ok(Self {
            cut,
            paths: paths.clone(),
            path,
            file,
            has_several_nodes: comm.has_several_nodes(),
        })
    }

    /// On a writer. It lets go of a file that fails.
    fn attempt(&mut self, write: impl FnOnce(&mut PartFile) -> hdf5::Result<()>) -> Result<()> {
        let written = self.file.as_mut().map_or(Ok(()), write);
        written
            .map_err(|error| failure(&self.path.to_string_lossy(), &cause(&error)))
            .inspect_err(|_| self.file = None)
    }

    /// What is written to a part that has lost its name or its end would be lost too.
    fn check_place(&mut self) -> Result<()> {
        let is_harmed =
            |own: &mut PartFile| !own.disk.has_name(&self.path) || own.disk.is_truncated();
        self.file.take_if(is_harmed).map_or(Ok(()), |_| {
            Err(Error::failed(format!(
                "{} was deleted, moved or cut short during the run; put it back, or let resume carry \
                 the run on from its checkpoint without those snapshots",
                self.path.display()
            )))
        })
    }

    pub fn store_snapshot(
        &mut self,
        snapshot: Snapshot,
        description: &Description,
        comm: &Comm,
    ) -> Result<()> {
        let (world, group) = (description.world, self.cut.group.clone());
        let mut stored = self.check_place().and_then(|()| self.attempt(PartFile::begin_snapshot));
        let mut encoder = ChunkEncoder::new(&chunks::frames(world));
        chunks::send(world, snapshot, [comm, &group], &mut encoder, |batch| {
            let store = |file: &mut PartFile| {
                batch::unpack(batch).try_for_each(|(at, bytes)| file.store_chunk(at, bytes))
            };
            stored = stored.clone().and(self.attempt(store));
        });
        stored = stored.and(self.attempt(PartFile::end_snapshot));
        // The root lists the snapshot next. Until a sync, NFS may keep it in this host's memory, where
        // no other host sees it and a crash of this one loses it.
        if self.has_several_nodes {
            stored = stored.and(self.attempt(|file| file.disk.sync()));
        }
        comm.agree(stored)
    }

    /// The files for the state of the next checkpoint.
    pub fn next_checkpoint(&self, comm: &Comm) -> PartSet {
        PartsFolder::of(&self.paths)
            .for_checkpoint(comm.on_root(random::fresh_seed), &self.cut.bands)
    }

    /// Returns once all of those are on the disk, and the snapshots that the checkpoint will vouch for.
    pub fn store_state(
        &mut self,
        set: &PartSet,
        snapshot: Snapshot,
        description: &Description,
        comm: &Comm,
    ) -> Result<()> {
        let synced = self.check_place().and_then(|()| self.attempt(|file| file.disk.sync()));
        let (Cut { group, part, .. }, layout) = (&self.cut, Encoder::of_parts(description, set));
        let path = set.path(*part, &self.paths.file);
        let mut file = group.is_root().then(|| File::create_new(&path)).transpose();
        let store = |file: &File, batch: &[u8]| -> io::Result<()> {
            batch::unpack(batch).try_for_each(|(address, record)| {
                let index =
                    set.index_in(*part, layout.chunk_at(address)).expect("it is of this band");
                file.write_all_at(record, layout.place_in_part(address, index))
            })
        };
        chunks::send(
            description.world,
            snapshot,
            [comm, group],
            &mut Encoder::of_parts(description, set),
            |batch| {
                if let Ok(Some(own)) = &file
                    && let Err(error) = store(own, batch)
                {
                    file = Err(error);
                }
            },
        );
        let sync = |file: &File| file.sync_all().and_then(|()| PartsFolder::of(&self.paths).sync());
        let written = file.and_then(|file| file.iter().try_for_each(sync));
        let written =
            comm.agree(synced.and(
                written.map_err(|error| failure(&path.to_string_lossy(), &system_words(&error))),
            ));
        if group.is_root() {
            match written {
                Ok(()) => share_permissions(&self.paths, &path),
                Err(_) => drop(fs::remove_file(&path)),
            }
        }
        comm.agree(written)
    }

    pub fn close(mut self, comm: &Comm) -> Result<()> {
        let synced = self.check_place().and_then(|()| self.attempt(|file| file.disk.sync()));
        let closed = self.file.map_or(Ok(()), PartFile::close);
        comm.agree(
            synced
                .and(closed.map_err(|error| failure(&self.path.to_string_lossy(), &cause(&error)))),
        )
    }
}

/// A part holds the run file's data. Some file systems have no permissions to carry over.
fn share_permissions(run: &RunPaths, part: &Path) {
    let _ = run.file.metadata().and_then(|own| fs::set_permissions(part, own.permissions()));
}
