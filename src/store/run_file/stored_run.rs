//! Reading a run file, whether finished, running or killed, a bounded amount at a time.
//!
//! It asks no more than the documented format does, so a file may have been repacked or made by hand.

use std::cell::RefCell;
use std::ops::{Range, RangeInclusive};

use hdf5::Dataset;
use ndarray::{Array2, ArrayView2, s};

use super::filters::Filters;
use super::measures::MeasureDatasets;
use super::metadata::Metadata;
use super::parts_reader::{MISSING, PartsReader, Place};
use super::shapes::{checked, world_of, world_of_parts};
use super::{chunk_index, filters, habitat, raw, schema, series};
use crate::error::{Error, Result, refuse};
use crate::geometry::{Extent, Region, Size};
use crate::measure::Layout;
use crate::settings::values;
use crate::store::fault::{Fault, cause};
use crate::store::files::RunPaths;
use crate::store::rows::{Rows, Series, pieces};
use crate::store::{chunks, system_failure};
use crate::world::{BotState, Species, World, species};

const CELLS_AT_A_TIME: usize = 1 << 26;
const BOTS_AT_A_TIME: usize = 1 << 16;

const UNREADABLE_SERIES: &str = "its series cannot be read";
const UNREADABLE_MEASURES: &str = "its measures cannot be read";
const UNREADABLE_LIST: &str = "its list of snapshots cannot be read";

/// Called with the number of cells, bots or rows about to be read. An error stops the reading.
type ProgressCallback = Box<dyn FnMut(u64) -> Result<()>>;

pub struct StoredRun {
    pub paths: RunPaths,
    pub metadata: Metadata,
    pub species: Vec<Species>,
    pub world: World,
    pub rows: usize,
    pub snapshot_steps: Vec<u64>,
    pub bytes: u64,
    step: Dataset,
    counts: Dataset,
    /// `cells`, or `position`, `heading` and `bot_species`.
    frames: Vec<Dataset>,
    /// In their stead.
    parts: Option<PartsReader>,
    /// The measures and then any samples, each with its number of rows.
    measures: Vec<(MeasureDatasets, usize)>,
    on_progress: RefCell<ProgressCallback>,
}

impl StoredRun {
    pub fn open(name: &str) -> Result<Self> {
        let paths = RunPaths::of(name);
        let metadata = Metadata::read_guarded(&paths.file).map_err(|fault| fault.refusal(name))?;
        // Files of format 1 have always been read as they are.
        let is_altered = metadata.is_altered && metadata.header.format_version >= 2;
        let checks = [(is_altered, "config"), (metadata.has_altered_species, "species")];
        if let Some((_, text)) = checks.iter().find(|(has_failed, _)| *has_failed) {
            refuse!(
                "{name} is damaged or was changed by hand: the checksum of its {text} fails; restore \
                 it from a copy, or if the change was meant, delete its attribute {text}_checksum"
            );
        }
        // Only the settings know the extent of the bots' world.
        let size = metadata.header.settings().remove("size");
        let extent = size.and_then(|size| values::extent(size).ok());
        let stored = Self::with_metadata(&paths, &metadata, extent);
        system_failure::check().map_err(|failure| failure.refusal(name))?;
        stored.map_err(|error| damage(&paths, &metadata, &error))
    }

    fn with_metadata(
        paths: &RunPaths,
        metadata: &Metadata,
        extent: Option<Extent>,
    ) -> hdf5::Result<Self> {
        let file = schema::options().open(&paths.file)?;
        let names =
            metadata.species.clone().filter(|names| (1..=species::MOST).contains(&names.len()));
        let names = names.ok_or("the names of its species cannot be read")?;
        species::check_names(&names)?;
        // The lists come first, since a running job adds to them last.
        let (step, listed) =
            (checked(&file, "step", 1, 0)?, checked(&file, "snapshot_step", 1, 0)?);
        let counts = checked(&file, "counts", 2, 0)?;
        let (world, frames) = match metadata.parts {
            Some(_) => (world_of_parts(&file, extent)?, Vec::new()),
            None => world_of(&file, listed.size(), extent)?,
        };
        let length = |dataset: &Dataset| dataset.shape()[0];
        if counts.shape()[1] != names.len() || frames.iter().any(|own| length(own) < listed.size())
        {
            return Err("the shapes of its datasets do not fit together".into());
        }
        let (mut rows, mut snapshots) = (step.size().min(length(&counts)), listed.size());
        if metadata.is_unclosed() {
            rows = written(&step, 0..rows).map_err(|_| UNREADABLE_SERIES)?;
            let last = snapshots.saturating_sub(1)..snapshots;
            snapshots = written(&listed, last).map_err(|_| UNREADABLE_LIST)?;
        }
        let snapshot_steps =
            series::read_steps(&listed, 0..snapshots).map_err(|_| UNREADABLE_LIST)?;
        if !snapshot_steps.is_sorted_by(|a, b| a < b)
            || (rows < step.size() && !metadata.is_unclosed())
        {
            return Err("its lists of steps are out of order".into());
        }
        let parts = metadata
            .parts
            .as_ref()
            .map(|own| PartsReader::new(&paths.file, own, chunks::frames(world)));
        let in_parts = parts.as_ref().map_or(Ok(0), |own| own.check(snapshots))?;
        let measures = MeasureDatasets::open_all(&file, metadata.header.measures(names.len()))?;
        let with_rows = |datasets: MeasureDatasets| {
            let mut rows = datasets.all().map(length).min().unwrap_or(0);
            if metadata.is_unclosed() {
                rows = written(&datasets.step, 0..rows).map_err(|_| UNREADABLE_MEASURES)?;
            }
            Ok((datasets, rows))
        };
        Ok(Self {
            measures: measures.into_iter().map(with_rows).collect::<hdf5::Result<_>>()?,
            paths: paths.clone(),
            metadata: metadata.clone(),
            species: species::named(names),
            world,
            rows,
            snapshot_steps,
            bytes: file.size() + in_parts,
            parts,
            step,
            counts,
            frames,
            on_progress: RefCell::new(Box::new(|_| Ok(()))),
        })
    }

    pub fn set_progress_callback(&self, on_progress: impl FnMut(u64) -> Result<()> + 'static) {
        *self.on_progress.borrow_mut() = Box::new(on_progress);
    }

    pub(in crate::store) fn attempt<T>(
        &self,
        items: usize,
        read: impl FnOnce() -> hdf5::Result<T>,
    ) -> Result<T> {
        self.on_progress.borrow_mut()(items as u64)?;
        read().map_err(|error| damage(&self.paths, &self.metadata, &error))
    }

    /// The first axis of the snapshots' datasets, which may be longer than their list.
    pub fn frames_held(&self) -> usize {
        self.frames.first().map_or(self.snapshot_steps.len(), |own| own.shape()[0])
    }

    /// Of the chunk of a `snapshot` that has this `offset` in it.
    fn locate(&self, snapshot: usize, offset: [usize; 2]) -> hdf5::Result<Place> {
        match &self.parts {
            Some(parts) => parts.locate(snapshot, offset),
            None => Ok(Place { frames: self.frames.clone(), snapshot, path: None }),
        }
    }

    /// The index of the snapshot of a `step`, or else of the last.
    pub fn snapshot_at(&self, step: Option<u64>) -> Result<usize> {
        let (name, nearest) = (&self.paths.name, self.nearest_snapshot(step.unwrap_or(u64::MAX))?);
        if let Some(step) = step.filter(|&step| step != nearest) {
            refuse!("{name} has no snapshot of step {step}; the nearest is of step {nearest}");
        }
        Ok(self.snapshot_steps.partition_point(|&step| step < nearest))
    }

    /// The step of the snapshot nearest to the `wanted` one.
    pub fn nearest_snapshot(&self, wanted: u64) -> Result<u64> {
        let Some(&step) = self.snapshot_steps.iter().min_by_key(|step| step.abs_diff(wanted))
        else {
            refuse!("{} has no snapshot yet; wait for its job, or resume it", self.paths.name)
        };
        Ok(step)
    }

    /// The rows of the series that have these steps.
    pub fn rows_of(&self, steps: &RangeInclusive<u64>) -> Result<Range<usize>> {
        self.attempt(0, || {
            let step = |row: usize| -> hdf5::Result<u64> {
                Ok(series::read_steps(&self.step, row..row + 1).map_err(|_| UNREADABLE_SERIES)?[0])
            };
            let start = partition_point(0..self.rows, |row| Ok(step(row)? < *steps.start()))?;
            Ok(start..partition_point(start..self.rows, |row| Ok(step(row)? <= *steps.end()))?)
        })
    }

    /// Visits each row's step and counts.
    pub fn read_rows(
        &self,
        rows: Range<usize>,
        mut visit: impl FnMut(u64, &[u64]) -> Result<()>,
    ) -> Result<()> {
        let mut last = None;
        for block in Series::Counts.blocks(rows) {
            let Rows { steps, counts } = self.attempt(block.len(), || {
                let read =
                    Rows::read(&self.step, &self.counts, block).map_err(|_| UNREADABLE_SERIES)?;
                let is_in_order = last.iter().chain(&read.steps).is_sorted_by(|a, b| a < b);
                if is_in_order { Ok(read) } else { Err("its series is out of order".into()) }
            })?;
            last = steps.last().copied();
            let mut rows = steps.into_iter().zip(counts.chunks(self.species.len()));
            rows.try_for_each(|(step, counts)| visit(step, counts))?;
        }
        Ok(())
    }

    /// The last step of the series, and its counts.
    pub fn last_row(&self) -> Result<Option<(u64, Vec<u64>)>> {
        let mut last = None;
        self.read_rows(self.rows.saturating_sub(1)..self.rows, |step, counts| {
            last = Some((step, counts.to_vec()));
            Ok(())
        })?;
        Ok(last)
    }

    pub fn measures(&self) -> Option<Layout> {
        self.measures.first().map(|(datasets, _)| datasets.layout)
    }

    fn measured(&self, series: Series) -> Option<&(MeasureDatasets, usize)> {
        self.measures.iter().find(|(datasets, _)| datasets.series == series)
    }

    pub fn row_count(&self, series: Series) -> usize {
        match series {
            Series::Counts => self.rows,
            _ => self.measured(series).map_or(0, |(_, rows)| *rows),
        }
    }

    /// Visits each step of the measures or of the samples, and its row of values.
    pub fn read_measures(
        &self,
        series: Series,
        mut visit: impl FnMut(u64, &[f64]) -> Result<()>,
    ) -> Result<()> {
        let Some((measures, rows)) = self.measured(series) else { return Ok(()) };
        for block in series.blocks(0..*rows) {
            let read = || Ok(measures.read(block).map_err(|_| UNREADABLE_MEASURES)?);
            let Rows { steps, counts } = self.attempt(0, read)?;
            let rows = bytemuck::cast_slice(&counts).chunks(measures.width());
            steps.into_iter().zip(rows).try_for_each(|(step, values)| visit(step, values))?;
        }
        Ok(())
    }

    /// Visits a `region` of a lattice's snapshot in rectangles, row by row.
    pub fn read_cells(
        &self,
        snapshot: usize,
        region: Region,
        mut visit: impl FnMut(Region, ArrayView2<u8>),
    ) -> Result<()> {
        let World::Lattice { chunk, .. } = self.world else {
            unreachable!("only a lattice has cells")
        };
        // Our own inflating is three times as fast as HDF5's, and notices a missing chunk.
        let is_ours = self.frames.first().is_none_or(|cells| {
            self.has_our_filters(cells)
                && cells.chunk() == Some(vec![1, chunk.height, chunk.width])
                && cells.dtype().is_ok_and(|own| own.is::<u8>())
        });
        let (x, y) = (region.x - region.x % chunk.width, region.y - region.y % chunk.height);
        let covering = Region { x, y, size: Size::new(region.right() - x, region.bottom() - y) };
        let mut plain = Array2::zeros((chunk.height, chunk.width));
        for piece in covering.pieces(chunk) {
            let (left, top) = (region.x.saturating_sub(piece.x), region.y.saturating_sub(piece.y));
            let wanted = s![top..piece.size.height, left..piece.size.width];
            let size = Size::new(piece.size.width - left, piece.size.height - top);
            let part = Region { x: piece.x + left, y: piece.y + top, size };
            self.attempt(size.cells(), || {
                let bytes = plain.as_slice_mut().expect("a fresh array is contiguous");
                let most = 2 * bytes.len() + 1024;
                let place = self.locate(snapshot, [piece.y, piece.x])?;
                let cells = &place.frames[0];
                let is_good = if is_ours {
                    let stored = raw::read_chunk(cells, place.snapshot, [piece.y, piece.x], most);
                    stored.is_ok_and(|stored| self.filters().decode(&stored, bytes))
                } else {
                    let (rows, columns) = (part.y..part.bottom(), part.x..part.right());
                    let read = cells.read_slice_2d(s![snapshot, rows, columns]);
                    read.map(|read| plain.slice_mut(wanted).assign(&read)).is_ok()
                };
                let highest = plain.slice(wanted).fold(0, |highest, &cell| cell.max(highest));
                self.check(is_good && usize::from(highest) <= self.species.len(), snapshot, &place)
            })?;
            visit(part, plain.slice(wanted));
        }
        Ok(())
    }

    /// Visits each whole row of a lattice's snapshot.
    pub fn read_lines<E: From<Error>>(
        &self,
        snapshot: usize,
        mut visit: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let World::Lattice { size, chunk } = self.world else { unreachable!("only it has rows") };
        let height = chunk.height.min(CELLS_AT_A_TIME / size.width).max(1);
        let mut cells = Array2::zeros((height, size.width));
        for band in Region::whole(size).pieces(Size::new(size.width, height)) {
            self.read_cells(snapshot, band, |part, read| {
                let rows = part.y - band.y..part.bottom() - band.y;
                cells.slice_mut(s![rows, part.x..part.right()]).assign(&read);
            })?;
            let lines = cells.as_slice().expect("a fresh array is contiguous").chunks(size.width);
            lines.take(band.size.height).try_for_each(&mut visit)?;
        }
        Ok(())
    }

    /// Visits the bots of a snapshot in the order of their ids.
    pub fn read_bots(
        &self,
        snapshot: usize,
        mut visit: impl FnMut(BotState) -> Result<()>,
    ) -> Result<()> {
        let World::Bots { count, .. } = self.world else {
            unreachable!("only their world has bots")
        };
        let of_part = self.parts.as_ref().map(|_| chunks::frames(self.world)[0].axes[0].chunk);
        for ids in pieces(0..count, of_part.unwrap_or(BOTS_AT_A_TIME)) {
            let read =
                |&Place { ref frames, snapshot, .. }: &Place| -> hdf5::Result<Vec<BotState>> {
                    let [position, heading, species] = &frames[..] else {
                        unreachable!("bots have three")
                    };
                    for dataset in frames.iter().filter(|own| self.has_our_filters(own)) {
                        chunk_index::check(dataset, snapshot..snapshot + 1, ids.clone())?;
                    }
                    let position: Array2<f64> =
                        position.read_slice_2d(s![snapshot, ids.clone(), ..])?;
                    let heading = heading.read_slice_1d(s![snapshot, ids.clone()])?;
                    let species = species.read_slice_1d(s![snapshot, ids.clone()])?;
                    let bot = |n| BotState {
                        position: [position[[n, 0]], position[[n, 1]]],
                        heading: heading[n],
                        species: species[n],
                    };
                    Ok((0..ids.len()).map(bot).collect())
                };
            let is_good = |bot: &BotState| {
                (1..=self.species.len()).contains(&bot.species.into())
                    && bot.position.iter().all(|own| own.is_finite())
            };
            let bots = self.attempt(ids.len(), || {
                let place = self.locate(snapshot, [ids.start, 0])?;
                let bots = read(&place).unwrap_or_default();
                self.check(!bots.is_empty() && bots.iter().all(is_good), snapshot, &place)
                    .map(|()| bots)
            })?;
            bots.into_iter().try_for_each(&mut visit)?;
        }
        Ok(())
    }

    fn filters(&self) -> Filters {
        Filters::of_format(self.metadata.header.format_version)
    }

    fn has_our_filters(&self, frames: &Dataset) -> bool {
        filters::are_those_of(frames, &self.filters().compressed())
    }

    fn check(&self, is_good: bool, snapshot: usize, place: &Place) -> hdf5::Result<()> {
        let step = self.snapshot_steps[snapshot];
        if is_good {
            Ok(())
        } else {
            Err(format!("the snapshot of step {step} cannot be read{}", place.named()).into())
        }
    }
}

/// Visits the rows of the habitat in the run file `name`, of which the rest may be torn. Returns
/// whether it has one.
pub fn read_habitat(name: &str, visit: &mut dyn FnMut(&[u8])) -> Result<bool> {
    let read = schema::options()
        .open(RunPaths::of(name).file)
        .and_then(|file| habitat::read(&file, visit));
    system_failure::check().map_err(|failure| failure.refusal(name))?;
    read.map_err(|error| {
        Error::input(format!("{name}: its habitat cannot be read ({}); use a copy", cause(&error)))
    })
}

/// Where a list of steps really ends, which is among `rows`. What was being listed as the job died,
/// or as it is read, is still 0.
fn written(list: &Dataset, rows: Range<usize>) -> hdf5::Result<usize> {
    partition_point(rows, |row| match row {
        0 => Ok(list.num_chunks() != Some(0) || !list.is_chunked()),
        _ => Ok(list.read_slice_1d::<u64, _>(row..=row)?[0] > 0),
    })
}

/// The first of `indices` that is not `before`.
fn partition_point(
    mut indices: Range<usize>,
    before: impl Fn(usize) -> hdf5::Result<bool>,
) -> hdf5::Result<usize> {
    while !indices.is_empty() {
        let middle = indices.start.midpoint(indices.end);
        indices = if before(middle)? { middle + 1..indices.end } else { indices.start..middle };
    }
    Ok(indices.start)
}

fn damage(paths: &RunPaths, metadata: &Metadata, error: &hdf5::Error) -> Error {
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
             let resume mend it"
        )),
        false => Fault::Damaged(cause).refusal(name),
    }
}
