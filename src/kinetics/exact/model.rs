//! The exact schedule as a [`Model`]: a generation is cut into epochs, and an epoch into slices.

use ndarray::ArrayView2;

use super::blocks::Blocks;
use super::deferred::Tick;
use super::outcomes::OutcomeTable;
use super::packed::Packed;
use super::reference;
use super::saved::SavedBlocks;
use super::ticks::Slice;
use super::tile::{BeforeChange, Tile};
use super::window::{Frame, Window};
use crate::geometry::Neighbours;
use crate::kinetics::System;
use crate::kinetics::epochs::Epochs;
use crate::kinetics::long_steps::LongSteps;
use crate::parallel::Comm;
use crate::random::{Purpose, Stream};
use crate::simd::Kernel;
use crate::world::{Cells, Model, Piece, Snapshot};

/// The most ticks that a site has in a slice, on average. Deferral spreads inwards from a block's
/// rim as the slice goes on, so a longer slice defers more. A shorter one copies and talks more.
const TICKS_IN_SLICE: f64 = 1.0;

/// A world of one block defers nothing, so its slices may have this many ticks in all.
const TICKS_IN_LONE_BLOCK: f64 = 1e6;

/// The rough speed of a rank, from which the length of a step is estimated.
const TICKS_A_SECOND: f64 = 2e8;

/// In a long step, the ranks ask whether to stop after about this many ticks each.
const TICKS_BETWEEN_POLLS: f64 = 1e7;

/// Making the table of an epoch may take as long as this many ticks.
const TICKS_FOR_TABLE: f64 = 2e4;

/// The memory for each cell of a tile's perimeter: its deferred ticks, in all their lists.
const BYTES_A_RIM_CELL: usize = 24 * size_of::<Tick>();

/// The memory of the lists that have an entry for each block.
const BYTES_A_BLOCK: usize = 64;

#[derive(Clone)]
pub struct ExactModel {
    seed: u64,
    comm: Comm,
    /// The number of states, including the empty one.
    states: usize,
    outcomes: Epochs<OutcomeTable>,
    pub(super) tile: Tile,
    long_steps: LongSteps,
}

impl ExactModel {
    /// An empty world, whose halo has this `depth`. It must be at least 2.
    pub fn new(system: &System, depth: usize, seed: u64, comm: &Comm) -> Self {
        let System { process, geometry, .. } = system;
        let ticks = geometry.sites() as f64 * process.attempts() / comm.size() as f64;
        Self {
            seed,
            comm: comm.clone(),
            states: process.names.len() + 1,
            outcomes: Epochs::new(process),
            tile: Tile::new(system, depth, comm),
            long_steps: LongSteps::of(process, ticks / TICKS_A_SECOND),
        }
    }

    /// The memory that `rank` needs.
    pub fn bytes(system: &System, depth: usize, rank: usize, ranks: usize) -> u64 {
        let (blocks, classes) = (Blocks::of(system.geometry), system.process.classes);
        let owned = blocks.decomposition(ranks).region(rank);
        let cells = Frame { owned, margins: blocks.margins(depth) }.size().cells();
        let rim = |axis, length: usize| usize::from(blocks.has_seams(axis)) * 2 * length;
        let for_ticks = match system.kernel {
            Kernel::Reference if system.geometry.neighbours != Neighbours::All => {
                (owned.size.cells() as f64).max(TICKS_IN_LONE_BLOCK) as usize
                    * reference::BYTES_A_SITE
            }
            _ => (rim(0, owned.size.height) + rim(1, owned.size.width)) * BYTES_A_RIM_CELL,
        };
        let for_habitat = if classes > 1 { Packed::bytes(cells + cells / 16, classes) } else { 0 };
        (cells + for_habitat + for_ticks + blocks.span(owned).size.cells() * BYTES_A_BLOCK) as u64
    }

    /// Simulates a `generation`. Now and then it asks whether it `continues`. If not, it returns
    /// false and leaves the generation unfinished.
    ///
    /// # Collective
    pub(super) fn simulate(
        &mut self,
        generation: u64,
        before_change: BeforeChange,
        continues: &mut dyn FnMut() -> bool,
    ) -> bool {
        let (blocks, ranks) = (self.tile.blocks, self.comm.size() as f64);
        let sites = blocks.geometry.sites() as f64;
        let longest = match blocks.count.cells() {
            1 => TICKS_IN_SLICE.max(TICKS_IN_LONE_BLOCK / sites),
            _ => TICKS_IN_SLICE,
        };
        let mut keys = Stream::new(self.seed, Purpose::SliceKeys, generation).draws();
        let mut unpolled = 0.0;
        let is_lasting = !self.outcomes.depends_on_time;
        let uses = if is_lasting { f64::INFINITY } else { sites / ranks };
        let compile = |epoch: &_| OutcomeTable::new(epoch, uses);
        self.outcomes.for_each(generation, compile, |outcomes| {
            unpolled += TICKS_FOR_TABLE;
            let slices = (outcomes.rate / longest).ceil();
            (0..slices as u64).all(|_| {
                if unpolled > TICKS_BETWEEN_POLLS {
                    unpolled = 0.0;
                    if !continues() {
                        return false;
                    }
                }
                let slice = Slice { outcomes, ticks: outcomes.rate / slices, key: keys.word() };
                self.tile.simulate(slice, before_change);
                unpolled += slice.ticks * sites / ranks;
                true
            })
        })
    }
}

impl Model for ExactModel {
    fn advance(&mut self, generation: u64) {
        self.simulate(generation, &mut |_, _| {}, &mut || true);
    }

    fn advance_unless(&mut self, generation: u64, must_stop: &mut dyn FnMut() -> bool) -> bool {
        let bytes = Packed::bytes(self.tile.window.region().size.cells(), self.states)
            + self.tile.span.size.cells() * size_of::<Option<usize>>();
        if !self.long_steps.wants_copy(bytes as u64, &self.comm) {
            self.advance(generation);
            return true;
        }
        let mut before = SavedBlocks::new(&self.tile, self.states);
        let save = &mut |window: &Window, cells| before.add(window, cells);
        let is_whole = self.simulate(generation, save, &mut || !must_stop());
        if !is_whole {
            before.restore(&mut self.tile);
        }
        is_whole
    }

    fn count(&self, counts: &mut [u64]) {
        self.tile.count(counts);
    }

    fn snapshot(&self) -> Snapshot<'_> {
        Snapshot::Lattice(&self.tile.window)
    }

    fn place(&mut self, piece: Piece) {
        let (x, y, states) = piece.cells();
        self.tile.write(x, y, states);
    }

    fn place_habitat(&mut self, x: usize, y: usize, classes: ArrayView2<u8>) {
        self.tile.write_habitat(x, y, classes);
    }
}
