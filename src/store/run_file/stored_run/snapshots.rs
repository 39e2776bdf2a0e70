//! Reading the snapshots of a stored run, a bounded amount at a time.

use super::StoredRun;
use crate::error::{Error, Result, refuse};
use crate::geometry::{Region, Size};
use crate::schema::BOTS_PER_CHUNK;
use crate::store::chunks::{BotChunks, Coordinates, address_of, along_first_axis};
use crate::store::rows::pieces;
use crate::store::run_file::{growing, habitat};
use crate::world::{BotState, World};

const CELLS_AT_A_TIME: usize = 1 << 26;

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
    /// A cell with no data has the state [`NO_DATA`](crate::world::NO_DATA).
    pub fn read_cells(
        &self,
        snapshot: usize,
        region: Region,
        mut visit: impl FnMut(Region, &[u8]),
    ) -> Result<()> {
        let World::Lattice { chunk, .. } = self.world else {
            unreachable!("only a lattice has cells")
        };
        let mut plain = vec![0; chunk.cells()];
        for piece in region.extended_to_start_of(chunk).pieces(chunk) {
            let (wanted, address) = (piece.intersection(region), address_of(self.world, piece));
            let states = self.attempt(wanted.size.cells(), || {
                let is_read = self.snapshots.chunk(snapshot, address, &mut plain).is_ok();
                let mut states = wanted.cut_from(Region { size: chunk, ..piece }, &plain);
                let highest =
                    usize::from(states.iter().fold(0, |highest, &state| state.max(highest)));
                self.check(is_read && highest <= self.species.len(), snapshot, address.offset)?;
                self.gaps.iter().try_for_each(|gaps| {
                    habitat::mark_gaps(gaps, self.world, wanted, &mut states)
                })?;
                Ok(states)
            })?;
            visit(wanted, &states);
        }
        Ok(())
    }

    /// The states of a whole `region`, as [`StoredRun::read_cells`] gives them.
    pub fn read_region(&self, snapshot: usize, region: Region) -> Result<Vec<u8>> {
        let mut states = vec![0; region.size.cells()];
        self.read_cells(snapshot, region, |piece, part| piece.paste(part, region, &mut states))?;
        Ok(states)
    }

    /// Visits each whole row of a lattice's snapshot, in the order of the sites.
    pub fn read_lines<E: From<Error>>(
        &self,
        snapshot: usize,
        mut visit: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let World::Lattice { size, chunk, .. } = self.world else {
            unreachable!("only a lattice has rows")
        };
        let band = match CELLS_AT_A_TIME / (size.width * size.height) {
            layers @ 1.. if size.is_cubic() => Size { depth: chunk.depth.min(layers), ..size },
            _ => Size::new(size.width, chunk.height.min(CELLS_AT_A_TIME / size.width).max(1)),
        };
        for band in Region::whole(size).pieces(band) {
            self.read_region(snapshot, band)?.chunks(size.width).try_for_each(&mut visit)?;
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
