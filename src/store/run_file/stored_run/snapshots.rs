//! Reading the snapshots of a stored run, a bounded amount at a time.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, AxisDescription, IxDyn, Slice, s};

use super::StoredRun;
use crate::error::{Error, Result, refuse};
use crate::geometry::{Region, Size};
use crate::schema::{self, BOTS_PER_CHUNK};
use crate::store::chunks::{self, Coordinates};
use crate::store::rows::pieces;
use crate::store::run_file::chunk_index;
use crate::store::run_file::filters::{self, Filters};
use crate::store::run_file::growing::{self, Storage};
use crate::store::run_file::parts_reader::ChunkLocation;
use crate::world::{BotState, World};

const CELLS_AT_A_TIME: usize = 1 << 26;
const BOTS_AT_A_TIME: usize = 1 << 16;

// SHIM: move these to geometry/shapes.rs
impl Region {
    /// The smallest region that contains this one and begins at a multiple of `unit` on every axis.
    fn extended_to_start_of(self, unit: Size) -> Region {
        let (x, y) = (self.x - self.x % unit.width, self.y - self.y % unit.height);
        Region { x, y, size: Size::new(self.right() - x, self.bottom() - y) }
    }

    /// The sites that both regions have. They must overlap.
    fn intersection(self, other: Region) -> Region {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let (right, bottom) = (self.right().min(other.right()), self.bottom().min(other.bottom()));
        Region { x, y, size: Size::new(right - x, bottom - y) }
    }
}

/// For ndarray's `slice_each_axis`: selects the `inner` region in an array of the `outer` one.
fn within(inner: Region, outer: Region) -> impl Fn(AxisDescription) -> Slice {
    let (inner, outer) = (inner.ranges(), outer.ranges());
    move |along| {
        let (Range { start, end }, origin) = (&inner[along.axis.0], outer[along.axis.0].start);
        (start - origin..end - origin).into()
    }
}

impl StoredRun {
    /// The length of the snapshots' datasets. They may have room for one that is not listed yet.
    pub fn frames_held(&self) -> usize {
        self.snapshots.first().map_or(self.snapshot_steps.len(), growing::length)
    }

    /// The index of the snapshot of a `step`, or without a step, the index of the last snapshot.
    pub fn snapshot_at(&self, step: Option<u64>) -> Result<usize> {
        let (name, nearest) = (&self.paths.name, self.nearest_snapshot(step.unwrap_or(u64::MAX))?);
        if let Some(step) = step.filter(|&step| step != nearest) {
            refuse!("{name} has no snapshot of step {step}; the nearest is of step {nearest}");
        }
        Ok(self.snapshot_steps.partition_point(|&step| step < nearest))
    }

    /// The step of the snapshot that is nearest to the `wanted` step.
    pub fn nearest_snapshot(&self, wanted: u64) -> Result<u64> {
        let Some(&step) = self.snapshot_steps.iter().min_by_key(|step| step.abs_diff(wanted))
        else {
            refuse!("{} has no snapshot yet; wait for its job, or resume it", self.paths.name)
        };
        Ok(step)
    }

    /// Visits a `region` of a lattice's snapshot in pieces, one for each chunk, in row-major order.
    pub fn read_cells(
        &self,
        snapshot: usize,
        region: Region,
        mut visit: impl FnMut(Region, ArrayView2<u8>),
    ) -> Result<()> {
        let World::Lattice { chunk, .. } = self.world else {
            unreachable!("only a lattice has cells")
        };
        // Inflating a chunk here is three times as fast as in HDF5, and notices a missing chunk. It
        // needs chunks as a run writes them, which those of a part always are.
        let variable = &schema::snapshots(self.world).variables[0];
        let storage = Storage::of_snapshots(self.filters());
        let is_as_written =
            self.snapshots.first().is_none_or(|cells| storage.is_used_by(cells, variable));
        let mut plain = vec![0; chunk.cells()];
        for piece in region.extended_to_start_of(chunk).pieces(chunk) {
            let (wanted, offset) = (piece.intersection(region), chunks::address_of(piece).offset);
            self.attempt(wanted.size.cells(), || {
                let found = self.locate(snapshot, offset)?;
                let cells = &found.datasets[0];
                let read = if is_as_written {
                    self.filters().read(cells, found.snapshot, offset, &mut plain)
                } else {
                    let slab = growing::slab(snapshot, wanted.ranges());
                    cells.read_slice::<u8, _, IxDyn>(slab).map(|states| {
                        let mut whole = chunk.view_mut(&mut plain);
                        whole.slice_each_axis_mut(within(wanted, piece)).assign(&states)
                    })
                };
                let whole = chunk.view(&plain);
                let states = whole.slice_each_axis(within(wanted, piece));
                let highest = states.fold(0, |highest, &state| state.max(highest));
                let is_good = read.is_ok() && usize::from(highest) <= self.species.len();
                self.check(is_good, snapshot, &found)
            })?;
            visit(wanted, chunk.view(&plain).slice_each_axis(within(wanted, piece)));
        }
        Ok(())
    }

    /// Visits each whole row of a lattice's snapshot, from the top.
    pub fn read_lines<E: From<Error>>(
        &self,
        snapshot: usize,
        mut visit: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let World::Lattice { size, chunk } = self.world else {
            unreachable!("only a lattice has rows")
        };
        let rows_at_a_time = chunk.height.min(CELLS_AT_A_TIME / size.width).max(1);
        let mut states = Vec::new();
        for band in Region::whole(size).pieces(Size::new(size.width, rows_at_a_time)) {
            states.resize(band.size.cells(), 0);
            let mut whole = band.size.view_mut(&mut states);
            self.read_cells(snapshot, band, |piece, cells| {
                whole.slice_each_axis_mut(within(piece, band)).assign(&cells)
            })?;
            states.chunks(size.width).try_for_each(&mut visit)?;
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
            unreachable!("only the bots' world has bots")
        };
        let is_valid = |bot: &BotState| {
            (1..=self.species.len()).contains(&bot.species.into())
                && bot.position.iter().all(|coordinate| coordinate.is_finite())
        };
        // The next chunk may lie in another part.
        let at_a_time = if self.parts.is_some() { BOTS_PER_CHUNK } else { BOTS_AT_A_TIME };
        for ids in pieces(0..count, at_a_time) {
            let bots = self.attempt(ids.len(), || {
                let found = self.locate(snapshot, chunks::along_first_axis(ids.start))?;
                let bots = self.bots_at(&found, ids.clone()).unwrap_or_default();
                let is_good = !bots.is_empty() && bots.iter().all(is_valid);
                self.check(is_good, snapshot, &found).map(|()| bots)
            })?;
            bots.into_iter().try_for_each(&mut visit)?;
        }
        Ok(())
    }

    fn bots_at(&self, found: &ChunkLocation, ids: Range<usize>) -> hdf5::Result<Vec<BotState>> {
        let (datasets, snapshot) = (&found.datasets[..], found.snapshot);
        let [position, heading, species] = datasets else {
            unreachable!("a snapshot of bots has three datasets")
        };
        let compressed = self.filters().compressed();
        for dataset in datasets.iter().filter(|dataset| filters::are_those_of(dataset, &compressed))
        {
            chunk_index::check(dataset, snapshot..snapshot + 1, ids.clone())?;
        }
        let position: Array2<f64> = position.read_slice_2d(s![snapshot, ids.clone(), ..])?;
        let heading = heading.read_slice_1d(s![snapshot, ids.clone()])?;
        let species = species.read_slice_1d(s![snapshot, ids.clone()])?;
        let bot = |index| BotState {
            position: [position[[index, 0]], position[[index, 1]]],
            heading: heading[index],
            species: species[index],
        };
        Ok((0..ids.len()).map(bot).collect())
    }

    /// Finds the chunk at this `offset` of a `snapshot`.
    fn locate(&self, snapshot: usize, offset: Coordinates) -> hdf5::Result<ChunkLocation> {
        match &self.parts {
            Some(parts) => parts.locate(snapshot, offset),
            None => Ok(ChunkLocation { datasets: self.snapshots.clone(), snapshot, part: None }),
        }
    }

    fn filters(&self) -> Filters {
        Filters::of_format(self.metadata.header.format_version)
    }

    /// Unless what was read `is_good`, fails with the step of the snapshot and the name of any part.
    fn check(&self, is_good: bool, snapshot: usize, found: &ChunkLocation) -> hdf5::Result<()> {
        if is_good {
            return Ok(());
        }
        let step = self.snapshot_steps[snapshot];
        Err(format!("the snapshot of step {step} cannot be read{}", found.in_words()).into())
    }
}
