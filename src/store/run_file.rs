//! A run file being written. What is on disk is whole after each [`RunFile::flush`].

use std::fs;
use std::io;
use std::mem::ManuallyDrop;
use std::path::Path;

use hdf5::{Dataset, File, Result};
use ndarray::{ArrayView2, s};
use rustix::fs::{FallocateFlags, fallocate};
use rustix::io::Errno;

use super::frames::{Address, Frame};
use super::schema::{self, Datasets, RUNNING, set_attribute, text};
use super::series::{self, Rows};
use super::{Header, raw, words};
use crate::models::Description;

/// Unless it is closed, it is left as it was last flushed. Closing it after a failed write would
/// store an index that points at data which never arrived.
pub struct RunFile {
    open: ManuallyDrop<Open>,
    /// The same file, for what HDF5 has no call for.
    plain: fs::File,
    /// How much of it is known to have room on the disk.
    reserved: u64,
    /// The rows that the next flush adds.
    pending: Rows,
}

struct Open {
    datasets: Datasets,
    file: File,
}

impl RunFile {
    pub fn create(path: &Path, header: &Header, description: &Description) -> Result<Self> {
        let file = schema::create(path)?;
        let datasets = schema::lay_out(&file, header, description)?;
        file.flush()?;
        Self::new(path, Open { datasets, file })
    }

    pub fn reopen(path: &Path, description: &Description) -> Result<Self> {
        let file = schema::options().open_rw(path)?;
        let datasets = Datasets::open(&file, &Frame::all_of(description.world))?;
        Self::new(path, Open { datasets, file })
    }

    fn new(path: &Path, open: Open) -> Result<Self> {
        let plain = fs::File::options().write(true).open(path).map_err(|error| words(&error))?;
        let reserved = open.file.size();
        Ok(Self { open: ManuallyDrop::new(open), plain, reserved, pending: Rows::default() })
    }

    /// Makes it a running one under `header` again, with only so many of its rows and snapshots.
    pub fn rewind(&mut self, header: &Header, rows: usize, snapshots: usize) -> Result<()> {
        let Open { datasets, file } = &*self.open;
        // The status goes first, since a finished run is trusted to be whole.
        self.set_texts(&[("status", RUNNING), ("config", &header.config)])?;
        set_attribute(file, "config_checksum", &header.checksum())?;
        let _ = file.delete_attr("winner");
        self.reserved = self.commit()?;
        set_length(&datasets.step, rows)?;
        set_length(&datasets.snapshot_step, snapshots)?;
        self.reserved = self.commit()?;
        set_length(&datasets.counts, rows)?;
        datasets.frames.iter().try_for_each(|frames| set_length(frames, snapshots))?;
        self.reserved = self.commit()?;
        Ok(())
    }

    pub fn push_counts(&mut self, step: u64, counts: &[u64]) {
        self.pending.steps.push(step);
        self.pending.counts.extend_from_slice(counts);
    }

    /// Adds `rows`, and flushes.
    pub fn append_rows(&mut self, rows: &Rows) -> Result<()> {
        self.pending.steps.extend(&rows.steps);
        self.pending.counts.extend(&rows.counts);
        self.flush()
    }

    /// How many rows have been flushed, and those rows.
    pub fn rows(&self) -> (usize, impl Iterator<Item = Result<Rows>>) {
        let Datasets { step, counts, .. } = &self.open.datasets;
        (step.size(), series::blocks(step.size()).map(|rows| Rows::read(step, counts, rows)))
    }

    /// Those of the last row that has been flushed, and the last snapshot.
    pub fn last_steps(&self) -> Result<[Option<u64>; 2]> {
        let last = |list: &Dataset| -> Result<Option<u64>> {
            let index = list.size().checked_sub(1);
            index.map(|index| Ok(list.read_slice_1d(index..)?[0])).transpose()
        };
        Ok([last(&self.open.datasets.step)?, last(&self.open.datasets.snapshot_step)?])
    }

    pub fn snapshot_steps(&self) -> Result<Vec<u64>> {
        self.open.datasets.snapshot_step.read_raw()
    }

    pub fn begin_snapshot(&mut self) -> Result<()> {
        self.open.datasets.frames.iter().try_for_each(|frames| grow(frames, 1).map(drop))
    }

    /// Adds a compressed chunk to the snapshot that has begun.
    pub fn store_chunk(&mut self, address: Address, bytes: &[u8]) -> Result<()> {
        let Datasets { frames, snapshot_step, .. } = &self.open.datasets;
        raw::write_chunk(&frames[address.frame], snapshot_step.size(), address.offset, bytes)
    }

    /// Lists the snapshot as complete, and flushes.
    pub fn end_snapshot(&mut self, step: u64) -> Result<()> {
        self.flush_with(&[step])
    }

    pub fn note_first_extinction(&mut self, step: Option<u64>) -> Result<()> {
        match step {
            Some(step) => set_attribute(&self.open.file, "first_extinction", &step),
            None if self.open.file.attr("first_extinction").is_err() => Ok(()),
            None => self.open.file.delete_attr("first_extinction"),
        }
    }

    /// Flushes first, so that no file says that it has ended while its last rows are missing.
    pub fn note_end(&mut self, status: &str, winner: Option<&str>) -> Result<()> {
        self.flush()?;
        let winner = winner.map(|name| ("winner", name));
        self.set_texts(&Vec::from_iter(winner.into_iter().chain([("status", status)])))?;
        self.reserved = self.commit()?;
        Ok(())
    }

    /// Texts live in a heap, which a flush would write after the attributes that point into it.
    /// Flushing any dataset writes that heap alone.
    fn set_texts(&self, attributes: &[(&str, &str)]) -> Result<()> {
        for (name, value) in attributes {
            set_attribute(&self.open.file, name, &text(value)?)?;
        }
        self.reserve()?;
        self.open.datasets.step.flush()
    }

    pub fn flush(&mut self) -> Result<()> {
        self.flush_with(&[])
    }

    /// The writes of one flush reach the disk in no useful order. So the data goes first, and only
    /// then are its steps listed: neither a reader nor a kill finds a listed step without data.
    fn flush_with(&mut self, snapshot_steps: &[u64]) -> Result<()> {
        let Rows { steps, counts } = std::mem::take(&mut self.pending);
        let datasets = &self.open.datasets;
        if !steps.is_empty() {
            let rows = ArrayView2::from_shape((steps.len(), counts.len() / steps.len()), &counts)?;
            let first = grow(&datasets.counts, steps.len())?;
            datasets.counts.write_slice(rows, s![first.., ..])?;
        }
        self.reserved = self.commit()?;
        append(&datasets.step, &steps)?;
        append(&datasets.snapshot_step, snapshot_steps)?;
        self.reserved = self.commit()?;
        Ok(())
    }

    /// Has HDF5 write all that it holds, and returns the file's size.
    fn commit(&self) -> Result<u64> {
        self.reserve()?;
        self.open.file.flush()?;
        Ok(self.open.file.size())
    }

    /// A disk that fills up in the middle of a flush would tear the index of the earlier snapshots.
    /// So the room is claimed first, where the file system allows that.
    fn reserve(&self) -> Result<()> {
        let more = self.open.file.size().saturating_sub(self.reserved);
        match fallocate(&self.plain, FallocateFlags::empty(), self.reserved, more) {
            Err(lack @ (Errno::NOSPC | Errno::DQUOT | Errno::FBIG)) => {
                Err(words(&io::Error::from(lack)).into())
            }
            _ => Ok(()),
        }
    }

    /// Makes what has been flushed outlast the node.
    pub fn sync(&self) -> Result<()> {
        self.plain.sync_all().map_err(|error| words(&error).into())
    }

    pub fn close(self) -> Result<()> {
        let Open { datasets, file } = ManuallyDrop::into_inner(self.open);
        drop(datasets);
        file.close()
    }
}

fn set_length(dataset: &Dataset, length: usize) -> Result<()> {
    let mut shape = dataset.shape();
    shape[0] = length;
    dataset.resize(shape)
}

/// Lengthens the first axis, and returns the first new index.
fn grow(dataset: &Dataset, rows: usize) -> Result<usize> {
    let first = dataset.shape()[0];
    set_length(dataset, first + rows).map(|()| first)
}

fn append(dataset: &Dataset, values: &[u64]) -> Result<()> {
    if values.is_empty() {
        return Ok(());
    }
    let first = grow(dataset, values.len())?;
    dataset.write_slice(values, first..)
}
