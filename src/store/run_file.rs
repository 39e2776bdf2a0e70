//! A run file being written. What is on disk is whole after each [`RunFile::flush`].

use std::path::{Path, PathBuf};

use hdf5::{Dataset, File};
use ndarray::{ArrayView2, s};

use super::schema::{self, Datasets, Header, set_attribute, text};
use super::{cause, claim, parcel, raw};
use crate::error::{Error, Result};

pub struct RunFile {
    path: PathBuf,
    datasets: Datasets,
    file: File,
    /// Rows that the next flush adds to `step` and `counts`.
    steps: Vec<u64>,
    counts: Vec<u64>,
}

impl RunFile {
    pub fn create(path: &Path, replace: bool, header: &Header) -> Result<Self> {
        let lay_out = |temporary: &Path| -> hdf5::Result<_> {
            // HDF5's lock would keep readers out until the run is over.
            let file = File::with_options()
                .with_fapl(|access| access.file_locking(false))
                .create(temporary)?;
            let datasets = schema::lay_out(&file, header)?;
            file.flush()?;
            Ok((file, datasets))
        };
        let (file, datasets) =
            claim::create(path, replace, |temporary| lay_out(temporary).map_err(|e| cause(&e)))?;
        Ok(Self { path: path.to_owned(), datasets, file, steps: Vec::new(), counts: Vec::new() })
    }

    pub fn push_counts(&mut self, step: u64, counts: &[u64]) {
        self.steps.push(step);
        self.counts.extend_from_slice(counts);
    }

    pub fn begin_snapshot(&mut self) -> Result<()> {
        self.attempt(|| {
            self.datasets.frames.iter().try_for_each(|frames| grow(&frames.dataset, 1).map(drop))
        })
    }

    /// Adds a parcel from [`super::send_snapshot`] to the snapshot that has begun.
    pub fn store_parcel(&mut self, parcel: &[u8]) -> Result<()> {
        let snapshot = self.datasets.snapshot_step.size() as u64;
        self.attempt(|| {
            parcel::unpack(parcel).try_for_each(|(address, bytes)| {
                let dataset = &self.datasets.frames[address.dataset].dataset;
                let [first, second] = address.offset.map(|start| start as u64);
                raw::write_chunk(dataset, &[snapshot, first, second][..dataset.ndim()], bytes)
            })
        })
    }

    /// Lists the snapshot as complete, and flushes.
    pub fn end_snapshot(&mut self, step: u64) -> Result<()> {
        self.flush_with(&[step])
    }

    pub fn note_first_extinction(&mut self, step: u64) -> Result<()> {
        self.attempt(|| set_attribute(&self.file, "first_extinction", &step))
    }

    /// Flushes first, so that no file says that it has ended while its last rows are missing.
    pub fn note_end(&mut self, status: &str, winner: Option<&str>) -> Result<()> {
        self.flush()?;
        self.attempt(|| {
            if let Some(winner) = winner {
                set_attribute(&self.file, "winner", &text(winner)?)?;
            }
            set_attribute(&self.file, "status", &text(status)?)?;
            self.file.flush()
        })
    }

    pub fn flush(&mut self) -> Result<()> {
        self.flush_with(&[])
    }

    /// The writes of one flush reach the disk in no useful order. So the data goes first, and only
    /// then are its steps listed: neither a reader nor a kill finds a listed step without data.
    fn flush_with(&mut self, snapshot_steps: &[u64]) -> Result<()> {
        let (steps, counts) = (std::mem::take(&mut self.steps), std::mem::take(&mut self.counts));
        self.attempt(|| {
            if !steps.is_empty() {
                let rows =
                    ArrayView2::from_shape((steps.len(), counts.len() / steps.len()), &counts)?;
                let first = grow(&self.datasets.counts, steps.len())?;
                self.datasets.counts.write_slice(rows, s![first.., ..])?;
            }
            self.file.flush()?;
            append(&self.datasets.step, &steps)?;
            append(&self.datasets.snapshot_step, snapshot_steps)?;
            self.file.flush()
        })
    }

    pub fn close(self) -> Result<()> {
        let Self { path, datasets, file, .. } = self;
        drop(datasets);
        file.close().map_err(|error| failure(&path, &error))
    }

    /// Leaves the file as it was last flushed. Closing it after a failed write would store an
    /// index that points at data which never arrived.
    pub fn abandon(self) {
        std::mem::forget(self);
    }

    fn attempt(&self, write: impl FnOnce() -> hdf5::Result<()>) -> Result<()> {
        write().map_err(|error| failure(&self.path, &error))
    }
}

fn failure(path: &Path, error: &hdf5::Error) -> Error {
    Error::Failed(format!(
        "cannot write {}: {}; make room, store less with --snapshot-every, or choose another \
         --output",
        path.display(),
        cause(error)
    ))
}

/// Lengthens the first axis, and returns the first new index.
fn grow(dataset: &Dataset, rows: usize) -> hdf5::Result<usize> {
    let mut shape = dataset.shape();
    let first = shape[0];
    shape[0] += rows;
    dataset.resize(shape).map(|()| first)
}

fn append(dataset: &Dataset, values: &[u64]) -> hdf5::Result<()> {
    if values.is_empty() {
        return Ok(());
    }
    let first = grow(dataset, values.len())?;
    dataset.write_slice(values, first..)
}
