//! A slice whose two rounds of messages overlap with work.
//!
//! The tile is a *core*, and *slabs* of blocks along its open sides. The last pass needs only the slabs:
//!
//! ```text
//! resolve the slabs that face other ranks, and send the halo
//!     meanwhile: resolve the other slabs, and half of the core
//! make the last pass on the slabs, with the cells around the core marked, and reduce its losses
//!     meanwhile: resolve the rest of the core
//! apply the ticks that wait along the core's edge
//! ```
//!
//! Every tick still comes after all earlier ticks that touch its cells, so the bits are the same.

use std::mem::{swap, take};

use super::last_pass::Losses;
use super::{BeforeChange, Law, Tile};
use crate::geometry::Region;
use crate::kinetics::exact::deferred::Scope;
use crate::kinetics::exact::ticks::Slice;

/// A tick that waits for the unknown has its site within this many rims of the tile's edge, or follows
/// one that has. Further in, a tick may wait for the core.
const RIMS_AT_EDGE: usize = 3;

/// A larger tile does without the overlap. It works so long that its messages do not matter, and the
/// ticks that wait along the core's edge would cost memory.
const MOST_CELLS: usize = 1 << 25;

/// The spans into which a tile is cut.
pub struct Zones {
    /// The slabs that other ranks need, and those that face the tile's own images.
    sent: Vec<Region>,
    kept: Vec<Region>,
    core: Region,
}

impl Tile {
    /// The zones, unless the tile has no other rank to wait for, is huge, or is too small to have a
    /// core. A tile with sleeping blocks has none either, since only a last pass over all of it checks those.
    pub(super) fn zones(&self) -> Option<Zones> {
        let is_huge = self.window.frame.owned.size.cells() > MOST_CELLS;
        if self.comm.size() == 1 || self.sleep.sleepers > 0 || is_huge {
            return None;
        }
        let (blocks, frame) = (self.blocks, self.window.frame);
        let is_cut = |axis: &usize| frame.owned.range(*axis).len() < blocks.geometry.side(*axis);
        let mut zones = Zones { sent: Vec::new(), kept: Vec::new(), core: self.span };
        // The slabs that are sent come first, and so have the corners.
        for axis in (0..3).filter(is_cut).chain((0..3).filter(|axis| !is_cut(axis))) {
            let (cells, core) = (frame.owned.range(axis), zones.core.range(axis));
            let depth = frame.margins[axis].max(2 * RIMS_AT_EDGE * blocks.rim()).min(cells.len());
            let blocks_of = |cells| blocks.span(frame.owned.with_range(axis, cells)).range(axis);
            let [has_first, has_last] = blocks.open_sides(frame.owned)[axis];
            let start = if has_first {
                blocks_of(cells.start..cells.start + depth).end
            } else {
                core.start
            };
            let end =
                if has_last { blocks_of(cells.end - depth..cells.end).start } else { core.end };
            if start >= end {
                return None;
            }
            let slabs =
                [core.start..start, end..core.end].into_iter().filter(|slab| !slab.is_empty());
            let slabs = slabs.map(|slab| zones.core.with_range(axis, slab));
            if is_cut(&axis) {
                zones.sent.extend(slabs)
            } else {
                zones.kept.extend(slabs)
            }
            zones.core = zones.core.with_range(axis, start..end);
        }
        Some(zones)
    }

    /// Simulates a slice. If there are losses, it leaves the tile as an undone last pass does.
    ///
    /// # Collective
    pub(super) fn simulate_with_overlap(
        &mut self,
        Zones { sent, kept, core }: &Zones,
        slice: Slice<Law>,
        before_change: BeforeChange,
    ) -> Losses {
        #[cfg(test)]
        (self.overlaps += 1);
        let (comm, mut halo) = (self.comm.clone(), take(&mut self.halo));
        let mut resolve = |tile: &mut Self, spans: &[Region], meanwhile: &mut dyn FnMut()| {
            for &span in spans {
                tile.resolve_span(span, slice, &mut |window, cells| {
                    meanwhile();
                    before_change(window, cells);
                });
            }
        };
        let halves = self.blocks.halves(*core).map_or(vec![*core], Vec::from);
        let (early, late) = halves.split_at(halves.len() - 1);
        // The deferred ticks of the slabs or of the core: whichever are not in the tile's list.
        let mut set_aside = Vec::new();

        resolve(self, sent, &mut || comm.progress());
        halo.pack_for_peers(&self.window, &self.deferred);
        halo.transfer_while(&comm, |progress| {
            resolve(self, kept, progress);
            let of_slabs = self.deferred.len();
            resolve(self, early, progress);
            set_aside = self.deferred.split_off(of_slabs);
        });
        self.halo = halo;

        let (frame, rim, of_core) = (self.window.frame, self.blocks.rim(), self.scope_of(*core));
        let around_core = (of_core.grown(rim as isize), of_core.open);
        let may_wait = self.scope_of(self.span).grown(-((RIMS_AT_EDGE * rim) as isize));
        frame.mark_rim(&mut self.window.cells, around_core, rim, true);
        let mut pass = self.begin_last_pass(slice, Some(may_wait));
        frame.mark_rim(&mut self.window.cells, around_core, rim, false);

        swap(&mut self.deferred, &mut set_aside);
        let middle = self.deferred.len();
        resolve(self, late, &mut || comm.progress());
        self.join(of_core, [0, middle], slice);

        let (waiting, middle) = (take(&mut pass.waiting), self.deferred.len());
        let losses = self.end_last_pass(pass);
        if losses == Losses::NONE {
            self.deferred.extend(waiting);
            self.join(
                Scope { open: Default::default(), ..self.scope_of(self.span) },
                [0, middle],
                slice,
            );
        } else {
            self.deferred.extend(set_aside);
        }
        losses
    }
}
