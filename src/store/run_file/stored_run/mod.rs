//! Reading a run file, whether its run is finished, going on or killed, a bounded amount at a time.
//!
//! This asks no more of a file than the documented format does, so the file may have been repacked
//! or made by hand.

mod snapshots;

use std::cell::RefCell;
use std::ops::{Range, RangeInclusive};

use hdf5::Dataset;

use super::datasets::SeriesDatasets;
use super::growing::{length, read_steps};
use super::metadata::Metadata;
use super::parts_reader::MISSING;
use super::snapshot_reader::SnapshotReader;
use super::{access, graph, habitat, shapes};
use crate::error::{Error, Result, refuse};
use crate::geometry::Graph;
use crate::measure::RowLayout;
use crate::schema::attributes::StoredSettings;
use crate::schema::{self, SNAPSHOT_STEP, Series, Variable};
use crate::store::fault::{Fault, cause};
use crate::store::files::RunPaths;
use crate::store::rows::Rows;
use crate::store::system_failure;
use crate::world::{Species, World, species};

const UNREADABLE_LIST: &str = "its list of snapshots cannot be read";

/// Is called with the number of cells, bots or rows that are about to be read. If it returns an
/// error, the reading stops.
type ProgressCallback = Box<dyn FnMut(u64) -> Result<()>>;

/// A run file that is open for reading.
pub struct StoredRun {
    pub paths: RunPaths,
    pub metadata: Metadata,
    pub species: Vec<Species>,
    pub world: World,
    /// The number of complete rows of counts.
    pub rows: usize,
    /// The steps of the complete snapshots.
    pub snapshot_steps: Vec<u64>,
    /// The size of the file and of its parts.
    pub bytes: u64,
    /// The series in the order of [`Series::ALL`], each with its number of complete rows.
    series: Vec<(SeriesDatasets, usize)>,
    snapshots: SnapshotReader,
    /// The habitat, if it has cells with no data.
    gaps: Option<Dataset>,
    on_progress: RefCell<ProgressCallback>,
}

impl StoredRun {
    pub fn open(name: &str) -> Result<Self> {
        let paths = RunPaths::of(name);
        let metadata = Metadata::read_guarded(&paths.file).map_err(|fault| fault.refusal(name))?;
        // A file of format 1 is read even if its config fails the checksum, as its own release did.
        let is_altered = metadata.is_altered && metadata.header.format_version >= 2;
        let checks = [(is_altered, "config"), (metadata.has_altered_species, "species")];
        if let Some((_, text)) = checks.iter().find(|(has_failed, _)| *has_failed) {
            refuse!(
                "{name} is damaged or was changed by hand: the checksum of its {text} fails; restore \
                 it from a copy, or if the change was meant, delete its attribute {text}_checksum"
            );
        }
        let stored = Self::open_datasets(&paths, &metadata);
        system_failure::check().map_err(|failure| failure.refusal(name))?;
        stored.map_err(|error| read_error(&paths, &metadata, &error))
    }

    fn open_datasets(paths: &RunPaths, metadata: &Metadata) -> hdf5::Result<Self> {
        let file = access::options().open(&paths.file)?;
        let names =
            metadata.species.clone().filter(|names| (1..=species::MOST).contains(&names.len()));
        let names = names.ok_or("the names of its species cannot be read")?;
        species::check_names(&names)?;
        // A list of steps is opened before its values, since a running job adds to the list last.
        let list = shapes::checked(&file, SNAPSHOT_STEP, 1, 0)?;
        let series = SeriesDatasets::open_all(&file, &metadata.header, &names)?;
        let in_parts = metadata.parts.is_some();
        let world =
            shapes::world_of(&file, in_parts, list.size(), &StoredSettings::of(&metadata.header))?;
        let variables = if in_parts { Vec::new() } else { schema::snapshots(world).variables };
        let open = |variable: &Variable| shapes::open_variable(&file, variable, list.size());
        let snapshots = variables.iter().map(open).collect::<hdf5::Result<Vec<_>>>()?;
        if snapshots.iter().any(|dataset| length(dataset) < list.size()) {
            return Err("the shapes of its datasets do not fit together".into());
        }

        let with_row_count = |datasets: SeriesDatasets| {
            let mut rows = datasets.all().map(length).min().unwrap_or(0);
            if metadata.is_unclosed() {
                let written = written_length(&datasets.steps, 0..rows);
                rows = written.map_err(|_| unreadable(datasets.series))?;
            }
            Ok((datasets, rows))
        };
        let series = series.into_iter().map(with_row_count).collect::<hdf5::Result<Vec<_>>>()?;
        let (counts, rows) = &series[Series::Counts as usize];
        let mut listed = list.size();
        if metadata.is_unclosed() {
            let last = listed.saturating_sub(1)..listed;
            listed = written_length(&list, last).map_err(|_| UNREADABLE_LIST)?;
        }
        let snapshot_steps = read_steps(&list, 0..listed).map_err(|_| UNREADABLE_LIST)?;
        if !snapshot_steps.is_sorted_by(|earlier, later| earlier < later)
            || (*rows < counts.steps.size() && !metadata.is_unclosed())
        {
            return Err("its lists of steps are out of order".into());
        }
        let snapshots = SnapshotReader::new(&paths.file, metadata, world, snapshots);
        let bytes_in_parts = snapshots.parts.as_ref().map_or(Ok(0), |parts| parts.check(listed))?;
        Ok(Self {
            paths: paths.clone(),
            metadata: metadata.clone(),
            species: species::named(names),
            world,
            rows: *rows,
            snapshot_steps,
            bytes: file.size() + bytes_in_parts,
            series,
            snapshots,
            gaps: world.has_gaps().then(|| file.dataset(schema::HABITAT)).transpose()?,
            on_progress: RefCell::new(Box::new(|_| Ok(()))),
        })
    }

    pub fn set_progress_callback(&self, on_progress: impl FnMut(u64) -> Result<()> + 'static) {
        *self.on_progress.borrow_mut() = Box::new(on_progress);
    }

    /// Reports that a `read` of this number of `items` begins, and words its failure for the user.
    pub(in crate::store) fn attempt<T>(
        &self,
        items: usize,
        read: impl FnOnce() -> hdf5::Result<T>,
    ) -> Result<T> {
        self.on_progress.borrow_mut()(items as u64)?;
        read().map_err(|error| read_error(&self.paths, &self.metadata, &error))
    }

    fn counts(&self) -> &SeriesDatasets {
        &self.series[Series::Counts as usize].0
    }

    /// The rows of counts whose steps lie in this range.
    pub fn rows_of(&self, steps: &RangeInclusive<u64>) -> Result<Range<usize>> {
        self.attempt(0, || {
            let step = |row: usize| -> hdf5::Result<u64> {
                let read = read_steps(&self.counts().steps, row..row + 1);
                Ok(read.map_err(|_| unreadable(Series::Counts))?[0])
            };
            let start = partition_point(0..self.rows, |row| Ok(step(row)? < *steps.start()))?;
            Ok(start..partition_point(start..self.rows, |row| Ok(step(row)? <= *steps.end()))?)
        })
    }

    /// Visits the step and the counts of each of these `rows`.
    pub fn read_rows(
        &self,
        rows: Range<usize>,
        mut visit: impl FnMut(u64, &[u64]) -> Result<()>,
    ) -> Result<()> {
        let mut last_step = None;
        for block in Series::Counts.blocks(rows) {
            let Rows { steps, words } = self.attempt(block.len(), || {
                let read = self.counts().read(block).map_err(|_| unreadable(Series::Counts))?;
                let steps = last_step.iter().chain(&read.steps);
                let is_in_order = steps.is_sorted_by(|earlier, later| earlier < later);
                if is_in_order { Ok(read) } else { Err("its series is out of order".into()) }
            })?;
            last_step = steps.last().copied();
            let mut rows = steps.into_iter().zip(words.chunks(self.species.len()));
            rows.try_for_each(|(step, counts)| visit(step, counts))?;
        }
        Ok(())
    }

    /// The step and the counts of the last row.
    pub fn last_row(&self) -> Result<Option<(u64, Vec<u64>)>> {
        let mut last = None;
        self.read_rows(self.rows.saturating_sub(1)..self.rows, |step, counts| {
            last = Some((step, counts.to_vec()));
            Ok(())
        })?;
        Ok(last)
    }

    /// What a row of measures holds, if the run is measured.
    pub fn measures(&self) -> Option<RowLayout> {
        self.metadata.header.measures(self.species.len())
    }

    /// The number of complete rows. It is 0 for a series that the run does not have.
    pub fn row_count(&self, series: Series) -> usize {
        self.series.get(series as usize).map_or(0, |(_, rows)| *rows)
    }

    /// Visits the step and the values of each row of the measures, or of the samples.
    pub fn read_measures(
        &self,
        series: Series,
        mut visit: impl FnMut(u64, &[f64]) -> Result<()>,
    ) -> Result<()> {
        let Some((datasets, rows)) = self.series.get(series as usize) else { return Ok(()) };
        for block in series.blocks(0..*rows) {
            let read = || Ok(datasets.read(block).map_err(|_| unreadable(series))?);
            let Rows { steps, words } = self.attempt(0, read)?;
            let rows = bytemuck::cast_slice(&words).chunks(datasets.timeline.width());
            steps.into_iter().zip(rows).try_for_each(|(step, values)| visit(step, values))?;
        }
        Ok(())
    }
}

fn unreadable(series: Series) -> &'static str {
    match series {
        Series::Counts => "its series cannot be read",
        _ => "its measures cannot be read",
    }
}

/// Visits each row of the habitat in the run file `name`, even if the rest of the file is torn.
/// Returns its number of layers, if the file has a habitat.
pub fn read_habitat(name: &str, visit: &mut dyn FnMut(&[u8])) -> Result<Option<usize>> {
    read_alone(name, "habitat", |file| habitat::read(file, visit))
}

/// The graph in the run file `name`, if it has one, even if the rest of the file is torn.
pub fn read_graph(name: &str) -> Result<Option<Graph>> {
    read_alone(name, "graph", graph::read)
}

/// Opens the run file `name` to `read` just one `thing`.
fn read_alone<T>(
    name: &str,
    thing: &str,
    read: impl FnOnce(&hdf5::File) -> hdf5::Result<T>,
) -> Result<T> {
    let read = access::options().open(RunPaths::of(name).file).and_then(|file| read(&file));
    system_failure::check().map_err(|failure| failure.refusal(name))?;
    read.map_err(|error| {
        Error::input(format!("{name}: its {thing} cannot be read ({}); use a copy", cause(&error)))
    })
}

/// The number of steps that have really been written to a `list`, whose end lies among `rows`. A step
/// that was being listed when the job died, or is being listed at this moment, still reads as 0.
fn written_length(list: &Dataset, rows: Range<usize>) -> hdf5::Result<usize> {
    partition_point(rows, |row| match row {
        // The first step may really be 0. It has been written if its chunk exists.
        0 => Ok(list.num_chunks() != Some(0) || !list.is_chunked()),
        _ => Ok(list.read_slice_1d::<u64, _>(row..=row)?[0] > 0),
    })
}

/// A binary search for the first of `indices` for which `is_before` is false. The test may fail.
fn partition_point(
    mut indices: Range<usize>,
    is_before: impl Fn(usize) -> hdf5::Result<bool>,
) -> hdf5::Result<usize> {
    while !indices.is_empty() {
        let middle = indices.start.midpoint(indices.end);
        indices = if is_before(middle)? { middle + 1..indices.end } else { indices.start..middle };
    }
    Ok(indices.start)
}

/// Explains a failed read to the user. The file is called damaged only if nothing else accounts for
/// the failure: the system, a filter that HDF5 lacks, a missing part, or an unfinished run.
fn read_error(paths: &RunPaths, metadata: &Metadata, error: &hdf5::Error) -> Error {
    let (name, cause) = (&paths.name, cause(error));
    if let Err(failure) = system_failure::check() {
        return failure.refusal(name);
    }
    if let Err(refusal) = metadata.repacking.check_readable(name) {
        return refusal;
    }
    if cause.ends_with(MISSING) {
        return Error::input(format!(
            "{name}: {cause}; put it back, or copy the run together with its folder of parts"
        ));
    }
    match metadata.is_unclosed() || paths.checkpoint().exists() {
        true => Error::input(format!(
            "{name} is unfinished, and {cause}; if a job is writing it, try again, and otherwise \
             let resume repair it"
        )),
        false => Fault::Damaged(cause).refusal(name),
    }
}
