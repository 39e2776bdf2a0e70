//! Appending to a run file. What is on the disk is consistent after each [`RunFile::flush`].

use std::fs;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::path::Path;

use hdf5::{Dataset, File, Result};

use super::datasets::Datasets;
use super::disk::Disk;
use super::filters::Filters;
use super::growing::{self, set_length};
use super::{access, attributes, raw, spectrum};
use crate::models::Description;
use crate::schema::attributes::{FIRST_EXTINCTION, RUNNING, STATUS, WINNER, of_settings};
use crate::schema::{BySeries, Series};
use crate::settings::Header;
use crate::store::chunks::ChunkAddress;
use crate::store::rows::{LastSteps, Rows};
use crate::store::system_failure;
use crate::world::World;

/// A run file that is open for writing.
///
/// If it is dropped without [`RunFile::close`], the file is left as it was last flushed. Closing it
/// after a failed write would store an index that points at data which never arrived.
pub struct RunFile {
    handles: ManuallyDrop<Handles>,
    pub disk: Disk,
    /// The rows that the next flush adds.
    pending: BySeries<Rows>,
    filters: Filters,
    /// The number of sites or bots.
    places: usize,
}

/// HDF5's handles. Dropping them would flush and close the file.
struct Handles {
    datasets: Datasets,
    file: File,
}

impl RunFile {
    pub fn reopen(path: &Path, header: &Header, description: &Description) -> Result<Self> {
        let file = access::options().open_rw(path)?;
        let datasets = Datasets::open(&file, header, description)?;
        // A read that the system failed may have hidden that the snapshots lie in parts.
        system_failure::check().map_err(|failure| failure.cause)?;
        Self::new(path, header, description.world, file, datasets)
    }

    pub fn new(
        path: &Path,
        header: &Header,
        world: World,
        file: File,
        datasets: Datasets,
    ) -> Result<Self> {
        let disk = Disk::under(&file, path)?;
        let handles = ManuallyDrop::new(Handles { datasets, file });
        let filters = Filters::of_format(header.format_version);
        Ok(Self { handles, disk, pending: Default::default(), filters, places: world.places() })
    }

    /// Marks the file as running with the settings in `header`, and truncates it to the given numbers
    /// of `rows` and `snapshots`.
    pub fn rewind(
        &mut self,
        header: &Header,
        rows: BySeries<usize>,
        snapshots: usize,
    ) -> Result<()> {
        let Handles { datasets, file } = &*self.handles;
        // The status goes first, since a finished run is trusted to be whole.
        attributes::set_text(file, STATUS, RUNNING)?;
        attributes::set_all(file, of_settings(header))?;
        self.flush_texts()?;
        let _ = file.delete_attr(WINNER);
        self.disk.commit(file)?;
        // The lists shrink before the values do, so that no listed step ever lacks its values.
        set_length(&datasets.snapshot_steps, snapshots)?;
        for (series, rows) in datasets.series.iter().zip(rows) {
            set_length(&series.steps, rows)?;
        }
        self.disk.commit(file)?;
        for (series, rows) in datasets.series.iter().zip(rows) {
            series.values.iter().try_for_each(|dataset| set_length(dataset, rows))?;
        }
        datasets.snapshots.iter().try_for_each(|dataset| set_length(dataset, snapshots))?;
        self.disk.commit(file)
    }

    /// Keeps a row for the next flush. The `words` are counts, or the bits of measured values.
    pub fn push_row(&mut self, series: Series, step: u64, words: &[u64]) {
        let pending = &mut self.pending[series as usize];
        pending.steps.push(step);
        pending.words.extend_from_slice(words);
    }

    /// Adds `rows` to a `series`, and flushes.
    pub fn append_rows(&mut self, series: Series, rows: &Rows) -> Result<()> {
        let pending = &mut self.pending[series as usize];
        pending.steps.extend(&rows.steps);
        pending.words.extend(&rows.words);
        self.flush()
    }

    /// The number of rows that have been flushed.
    pub fn row_count(&self, series: Series) -> usize {
        self.handles.datasets.series.get(series as usize).map_or(0, |series| series.steps.size())
    }

    pub fn rows(&self, series: Series, rows: Range<usize>) -> Result<Rows> {
        self.handles.datasets.rows(series, rows)
    }

    /// The last steps that have been flushed.
    pub fn last_steps(&self) -> Result<LastSteps> {
        let last = |list: &Dataset| -> Result<Option<u64>> {
            let index = list.size().checked_sub(1);
            index.map(|index| Ok(list.read_slice_1d(index..)?[0])).transpose()
        };
        let Datasets { series, snapshot_steps, .. } = &self.handles.datasets;
        let mut rows = BySeries::default();
        for (series, step) in series.iter().zip(&mut rows) {
            *step = last(&series.steps)?;
        }
        Ok(LastSteps { rows, snapshot: last(snapshot_steps)? })
    }

    /// The steps of the snapshots from index `first` on.
    pub fn snapshot_steps(&self, first: usize) -> Result<Vec<u64>> {
        let list = &self.handles.datasets.snapshot_steps;
        growing::read_steps(list, first..list.size())
    }

    pub fn begin_snapshot(&mut self) -> Result<()> {
        let datasets = &self.handles.datasets.snapshots;
        datasets.iter().try_for_each(|dataset| growing::grow(dataset, 1).map(drop))
    }

    /// Adds an encoded chunk to the snapshot that has begun.
    pub fn store_chunk(&mut self, address: ChunkAddress, encoded: &[u8]) -> Result<()> {
        let Datasets { snapshots, snapshot_steps, .. } = &self.handles.datasets;
        let (dataset, stored) = (&snapshots[address.variable], self.filters.stored(encoded));
        raw::write_chunk(dataset, snapshot_steps.size(), address.offset, stored)
    }

    /// Lists the snapshot as complete, and flushes.
    pub fn end_snapshot(&mut self, step: u64) -> Result<()> {
        self.flush_and_list(&[step])
    }

    /// Sets the attribute, or removes it if no species has died out.
    pub fn note_first_extinction(&mut self, step: Option<u64>) -> Result<()> {
        let file = &self.handles.file;
        match step {
            Some(step) => attributes::set(file, FIRST_EXTINCTION, &step),
            None if file.attr(FIRST_EXTINCTION).is_err() => Ok(()),
            None => file.delete_attr(FIRST_EXTINCTION),
        }
    }

    /// Makes the spectrum of the run with this `header` from all its rows, if it has one.
    pub fn update_spectrum(&mut self, header: &Header, is_absorbed: bool) -> Result<()> {
        self.flush()?;
        let Handles { datasets, file } = &*self.handles;
        spectrum::update(
            file,
            header,
            &datasets.series[Series::Counts as usize],
            self.places,
            is_absorbed,
        )
    }

    /// Records why the run stopped. It flushes first, so that no file says that its run has ended
    /// while its last rows or its spectrum are missing.
    pub fn note_end(&mut self, status: &str, winner: Option<&str>) -> Result<()> {
        self.flush()?;
        if let Some(winner) = winner {
            attributes::set_text(&self.handles.file, WINNER, winner)?;
        }
        attributes::set_text(&self.handles.file, STATUS, status)?;
        self.flush_texts()?;
        self.disk.commit(&self.handles.file)
    }

    /// Writes the heap in which HDF5 keeps texts. A flush of the file would write it after the
    /// attributes that point into it, but a flush of any one dataset writes the heap without them.
    fn flush_texts(&self) -> Result<()> {
        self.disk.reserve(&self.handles.file)?;
        self.handles.datasets.series[0].steps.flush()
    }

    pub fn flush(&mut self) -> Result<()> {
        self.flush_and_list(&[])
    }

    /// The writes of one flush reach the disk in no useful order. So the values are flushed first,
    /// and only then are their steps listed: neither a reader nor a kill finds a listed step that
    /// has no values.
    fn flush_and_list(&mut self, snapshot_steps: &[u64]) -> Result<()> {
        let pending = std::mem::take(&mut self.pending);
        let Handles { datasets, file } = &*self.handles;
        let series = || datasets.series.iter().zip(&pending);
        series().try_for_each(|(series, rows)| series.append_values(rows))?;
        self.disk.commit(file)?;
        series()
            .try_for_each(|(series, rows)| growing::append_steps(&series.steps, &rows.steps))?;
        growing::append_steps(&datasets.snapshot_steps, snapshot_steps)?;
        self.disk.commit(file)
    }

    /// Closes the file. Returns a plain handle, through which it can be read even if it has been
    /// deleted or renamed.
    pub fn close(self) -> Result<fs::File> {
        let Handles { datasets, file } = ManuallyDrop::into_inner(self.handles);
        drop(datasets);
        file.close().map(|()| self.disk.plain)
    }
}
