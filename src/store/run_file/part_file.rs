//! One writer's part of the snapshots: an HDF5 file whose datasets have the shape of the whole world,
//! but hold only that writer's chunks.

use std::mem::ManuallyDrop;
use std::path::Path;

use hdf5::{Dataset, File, Result};

use super::disk::Disk;
use super::filters::Filters;
use super::{access, attributes, growing, raw};
use crate::schema::Variable;
use crate::settings::header::FORMAT_VERSION;
use crate::store::chunks::ChunkAddress;
use crate::store::parts::PartSet;

/// The attributes that say which part a file is. They are numbers, which HDF5's checksums cover.
pub const SET_ID: &str = "set_id";
pub const NUMBER: &str = "part";

/// Like a [`RunFile`](super::RunFile), it is left as it was last flushed unless it is closed.
pub struct PartFile {
    open: ManuallyDrop<(Vec<Dataset>, File)>,
    pub disk: Disk,
    /// The number of complete snapshots.
    snapshots: usize,
}

impl PartFile {
    /// Creates the file of a `part` of a `set`, or reopens it if it `is_kept` from an earlier job.
    pub fn open(
        path: &Path,
        (set, part): (&PartSet, usize),
        variables: &[Variable],
        is_kept: bool,
    ) -> Result<Self> {
        let file = if is_kept {
            access::options().open_rw(path)?
        } else {
            access::options().create_excl(path)?
        };
        let mut open = ManuallyDrop::new((Vec::new(), file));
        let (datasets, file) = &mut *open;
        for variable in variables {
            let create =
                || growing::create_snapshots(file, variable, Filters::of_format(FORMAT_VERSION));
            datasets.push(if is_kept { file.dataset(&variable.name) } else { create() }?);
        }
        if !is_kept {
            attributes::set(file, SET_ID, &set.id)?;
            attributes::set(file, NUMBER, &(part as u64))?;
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
