//! One writer's part of the snapshots: an HDF5 file with the whole world's datasets, of which it fills
//! only its own chunks.

use std::mem::ManuallyDrop;
use std::path::Path;

use hdf5::{Dataset, File, Result};

use super::disk::Disk;
use super::filters::Filters;
use super::{attributes, raw, schema, series};
use crate::store::chunks::{Address, Frame};
use crate::store::header::FORMAT_VERSION;
use crate::store::parts::PartSet;

/// The attributes that say which part it is. They are numbers, which HDF5's checksums cover.
pub const SET: &str = "set_id";
pub const NUMBER: &str = "part";

/// Like a [`RunFile`](super::RunFile), it is left as it was last flushed unless it is closed.
pub struct PartFile {
    open: ManuallyDrop<(Vec<Dataset>, File)>,
    pub disk: Disk,
    /// That are whole.
    snapshots: usize,
}

impl PartFile {
    /// Creates it, unless it is `kept` from an earlier job.
    pub fn open(
        path: &Path,
        (set, part): (&PartSet, usize),
        frames: &[Frame],
        is_kept: bool,
    ) -> Result<Self> {
        let file = if is_kept {
            schema::options().open_rw(path)?
        } else {
            schema::options().create_excl(path)?
        };
        let mut open = ManuallyDrop::new((Vec::new(), file));
        let (datasets, file) = &mut *open;
        for frame in frames {
            let create = || series::create_frames(file, frame, Filters::of_format(FORMAT_VERSION));
            datasets.push(if is_kept { file.dataset(frame.name) } else { create() }?);
        }
        if !is_kept {
            attributes::set(file, SET, &set.id)?;
            attributes::set(file, NUMBER, &(part as u64))?;
            file.flush()?;
        }
        let disk = Disk::under(file, path)?;
        Ok(Self { snapshots: datasets[0].shape()[0], open, disk })
    }

    pub fn begin_snapshot(&mut self) -> Result<()> {
        self.open.0.iter().try_for_each(|frames| series::grow(frames, 1).map(drop))
    }

    pub fn store_chunk(&mut self, address: Address, bytes: &[u8]) -> Result<()> {
        raw::write_chunk(&self.open.0[address.frame], self.snapshots, address.offset, bytes)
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
