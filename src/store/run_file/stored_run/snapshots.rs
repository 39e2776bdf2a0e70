//! Reading the snapshots of a stored run, a bounded amount at a time.

use std::ops::Range;

use ndarray::{ArrayView2, AxisDescription, Slice};

use super::StoredRun;
use crate::error::{Error, Result, refuse};
use crate::geometry::{Region, Size};
use crate::schema::BOTS_PER_CHUNK;
use crate::store::chunks::{BotChunks, Coordinates, address_of, along_first_axis};
use crate::store::rows::pieces;
use crate::store::run_file::growing;
use crate::world::{BotState, World};

const CELLS_AT_A_TIME: usize = 1 << 26;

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
    pub fn snapshots_held(&self) -> usize {
        self.snapshots.datasets.first().map_or(self.snapshot_steps.len(), growing::length)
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
        let mut plain = vec![0; chunk.cells()];
        for piece in region.extended_to_start_of(chunk).pieces(chunk) {
            let (wanted, address) = (piece.intersection(region), address_of(piece));
            self.attempt(wanted.size.cells(), || {
                let is_read = self.snapshots.chunk(snapshot, address, &mut plain).is_ok();
                let whole = chunk.view(&plain);
                let states = whole.slice_each_axis(within(wanted, piece));
                let highest = usize::from(states.fold(0, |highest, &state| state.max(highest)));
                self.check(is_read && highest <= self.species.len(), snapshot, address.offset)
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
        let is_valid = |bot: BotState| {
            (1..=self.species.len()).contains(&bot.species.into())
                && bot.position.iter().all(|coordinate| coordinate.is_finite())
        };
        let mut chunks = BotChunks::blank(count);
        for ids in pieces(0..count, BOTS_PER_CHUNK) {
            self.attempt(ids.len(), || {
                let read = |(address, plain)| self.snapshots.chunk(snapshot, address, plain);
                let is_read = chunks.bytes(ids.start).try_for_each(read).is_ok();
                let is_good = is_read && chunks.states().take(ids.len()).all(is_valid);
                self.check(is_good, snapshot, along_first_axis(ids.start))
            })?;
            chunks.states().take(ids.len()).try_for_each(&mut visit)?;
        }
        Ok(())
    }

    /// Unless what was read `is_good`, fails with the step of the snapshot and the name of any part.
    fn check(&self, is_good: bool, snapshot: usize, offset: Coordinates) -> hdf5::Result<()> {
        if is_good {
            return Ok(());
        }
        let what = format!("the snapshot of step {}", self.snapshot_steps[snapshot]);
        Err(self.snapshots.unreadable(&what, snapshot, offset)?.into())
    }
}
