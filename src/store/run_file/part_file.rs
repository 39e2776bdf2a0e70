//! One writer's part of the snapshots: an HDF5 file whose datasets have the shape of the whole world,
//! but hold only that writer's chunks.

use std::mem::ManuallyDrop;
use std::path::Path;

use hdf5::{Dataset, File, Result};

use super::disk::Disk;
use super::{access, attributes, growing, raw};
use crate::schema;
use crate::settings::header::FORMAT_VERSION;
use crate::store::chunks::ChunkAddress;
use crate::world::World;

/// The attributes that say which part a file is: the id of its set, and its number in the set. They
/// are numbers, which HDF5's checksums cover.
pub const IDENTITY: [&str; 2] = ["set_id", "part"];

/// Like a [`RunFile`](super::RunFile), it is left as it was last flushed unless it is closed.
pub struct PartFile {
    open: ManuallyDrop<(Vec<Dataset>, File)>,
    pub disk: Disk,
    /// The number of complete snapshots.
    snapshots: usize,
}

impl PartFile {
    /// Creates the part with this [`IDENTITY`], or reopens it if it `is_kept` from an earlier job.
    pub fn open(path: &Path, id: [u64; 2], world: World, is_kept: bool) -> Result<Self> {
        let options = access::options();
        let file = if is_kept { options.open_rw(path) } else { options.create_excl(path) }?;
        let mut open = ManuallyDrop::new((Vec::new(), file));
        let (datasets, file) = &mut *open;
        let storage = growing::Storage::of_snapshots(FORMAT_VERSION);
        for variable in &schema::snapshots(world).variables {
            let create = || storage.create(file, variable);
            datasets.push(if is_kept { file.dataset(&variable.name) } else { create() }?);
        }
        if !is_kept {
            attributes::set(file, IDENTITY[0], &id[0])?;
            attributes::set(file, IDENTITY[1], &id[1])?;
            file.flush()?;
        }
        let disk = Disk::under(file, path)?;
        Ok(Self { snapshots: datasets[0].shape()[0], open, disk })
    }

    pub fn begin_snapshot(&mut self) -> Result<()> {
        self.open.0.iter().try_for_each(|dataset| growing::grow(dataset, 1).map(drop))
    }

    pub fn store_chunk(&mut self, address: ChunkAddress, bytes: &[u8]) -> Result<()> {
        raw::write_chunk(&self.open.0[address.variable], self.snapshots, address.offset, bytes)
    }

    pub fn end_snapshot(&mut self) -> Result<()> {
        self.snapshots += 1;
        self.disk.commit(&self.open.1)
    }

    pub fn close(self) -> Result<()> {
        let (datasets, file) = ManuallyDrop::into_inner(self.open);
        drop(datasets);
        file.close()
    }
}
