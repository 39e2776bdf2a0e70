//! The exact schedule as a [`Model`]: a generation is cut into epochs, and an epoch into slices.

use super::blocks::Blocks;
use super::deferred::Tick;
use super::outcomes::OutcomeTable;
use super::packed::Packed;
use super::reference;
use super::saved::SavedBlocks;
use super::ticks::Slice;
use super::tile::{BeforeChange, Law, Tile};
use super::window::{Frame, Window};
use crate::error::Error;
use crate::geometry::Region;
use crate::kinetics::System;
use crate::kinetics::epochs::Epochs;
use crate::kinetics::long_steps::LongSteps;
use crate::kinetics::plans::Plans;
use crate::parallel::Comm;
use crate::random::{Purpose, Stream};
use crate::simd::Kernel;
use crate::world::{Cells, Model, Piece, Snapshot};

/// The most ticks that a site has in a slice, on average. Deferral spreads inwards from a block's
/// rim as the slice goes on, so a longer slice defers more. A shorter one copies and talks more.
const TICKS_IN_SLICE: f64 = 1.0;

/// Deferral spreads much faster where ticks read further. So a slice's length is divided by their
/// reach, and by this factor.
const SHORTER_FOR_REACH: f64 = 2.0;

/// A rim takes more of a cube than of a square, so a cubic lattice's slices are this many times shorter.
const SHORTER_FOR_CUBES: f64 = 2.0;
/// A deferred tick that reads its neighbours marks them all. So with more than this many, a slice is
/// shorter in proportion.
const USUAL_NEIGHBOURS: f64 = 8.0;
/// A world of one block defers nothing, so its slices may have this many ticks in all.
const TICKS_IN_LONE_BLOCK: f64 = 1e6;

/// Signals are heard only between slices. So where ticks are slow, a block's slice takes no longer than
/// this many ticks of pair rules. Like the constants above, this decides the slices, and so the bits.
const COSTLIEST_SLICE: f64 = 5e7;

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

/// Where the outcomes of the ticks come from, as time goes on.
#[derive(Clone)]
enum Laws {
    Pairs(Box<Epochs<OutcomeTable>>),
    Neighbourhoods(Plans),
}

/// The most ticks that a site has in a slice, on average.
fn longest_slice(Blocks { geometry, count, reach, .. }: Blocks) -> f64 {
    if count.cells() == 1 {
        return TICKS_IN_SLICE.max(TICKS_IN_LONE_BLOCK / geometry.cells() as f64);
    }
    let for_neighbours = (geometry.directions() as f64 / USUAL_NEIGHBOURS).max(1.0);
    let for_cubes = if geometry.lattice.size.is_cubic() { SHORTER_FOR_CUBES } else { 1.0 };
    TICKS_IN_SLICE / (SHORTER_FOR_REACH * reach as f64 * for_neighbours).max(1.0) / for_cubes
}

#[derive(Clone)]
pub struct ExactModel {
    seed: u64,
    comm: Comm,
    /// The number of states, including the empty one.
    states: usize,
    laws: Laws,
    pub(super) tile: Tile,
    long_steps: LongSteps,
    /// The invalid rate for which the last step was undone.
    fault: Option<Error>,
}

impl ExactModel {
    /// An empty world. `depth` is that of the halo for pair rules, and must be at least 2.
    pub fn new(system: &System, depth: usize, seed: u64, comm: &Comm) -> Self {
        let System { process, geometry, .. } = system;
        let adjacency = system.adjacency(seed);
        let plans = Plans::on(process, &adjacency);
        let cost = plans.as_ref().map_or(1.0, |plans| plans.latest.cost);
        let attempts =
            process.attempts().max(plans.as_ref().map_or(0.0, |plans| plans.latest.rate));
        let ticks = cost * geometry.cells() as f64 * attempts / comm.size() as f64;
        let pairs = || Laws::Pairs(Box::new(Epochs::new(process)));
        Self {
            seed,
            comm: comm.clone(),
            states: process.names.len() + 1,
            laws: plans.map_or_else(pairs, Laws::Neighbourhoods),
            tile: Tile::new(system, adjacency, Blocks::of(system).halo(depth), comm),
            fault: None,
            long_steps: LongSteps::of(process, ticks / TICKS_A_SECOND),
        }
    }

    /// The memory that `rank` needs.
    pub fn bytes(system: &System, depth: usize, rank: usize, ranks: usize) -> u64 {
        let (blocks, classes) = (Blocks::of(system), system.process.classes);
        let owned = blocks.decomposition(ranks).region(rank);
        let cells = Frame { owned, margins: blocks.margins(blocks.halo(depth)) }.size().cells();
        let faces = (0..3).filter(|&axis| blocks.has_seams(axis));
        let surface: usize =
            faces.map(|axis| 2 * owned.size.cells() / owned.size.sides()[axis]).sum();
        let for_ticks = match system.kernel {
            Kernel::Reference => {
                (owned.size.cells() as f64).max(TICKS_IN_LONE_BLOCK) as usize
                    * reference::BYTES_A_SITE
            }
            _ => {
                let rim = (surface * blocks.rim()).min(cells) as f64;
                // Deferral spreads with the ticks of a slice and with their reach.
                (rim * (longest_slice(blocks) * (1 + blocks.reach) as f64).min(1.0)) as usize
                    * BYTES_A_RIM_CELL
            }
        };
        let for_habitat = match Plans::of(&system.process) {
            _ if classes == 1 => 0,
            Some(_) => cells,
            None => Packed::bytes(cells + cells / 16, classes),
        };
        let may_fail = Plans::of(&system.process).is_some_and(|plans| plans.may_fail());
        let for_undoing =
            usize::from(may_fail) * Packed::bytes(cells, system.process.names.len() + 1);
        (cells
            + for_habitat
            + for_undoing
            + for_ticks
            + blocks.span(owned).size.cells() * BYTES_A_BLOCK) as u64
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
        let (sites, longest) = (blocks.geometry.cells() as f64, longest_slice(blocks));
        let mut keys = Stream::new(self.seed, Purpose::SliceKeys, generation).draws();
        let has_even_bonds = self.tile.adjacency.geometry.has_even_bonds();
        let (tile, mut unpolled) = (&mut self.tile, 0.0);
        // A site has `ticks` ticks in the epoch, each at this `cost`.
        let mut simulate_epoch = |outcomes: Law, ticks: f64, cost: f64| {
            unpolled += TICKS_FOR_TABLE * cost;
            let affordable = COSTLIEST_SLICE / (cost * sites.min(blocks.size.cells() as f64));
            let slices = (ticks / longest.min(affordable)).ceil();
            (0..slices as u64).all(|_| {
                if unpolled > TICKS_BETWEEN_POLLS {
                    unpolled = 0.0;
                    if !continues() {
                        return false;
                    }
                }
                let slice = Slice { outcomes, ticks: ticks / slices, key: keys.word() };
                tile.simulate(slice, before_change);
                unpolled += cost * slice.ticks * sites / ranks;
                true
            })
        };
        let plans = match &mut self.laws {
            Laws::Neighbourhoods(plans) => plans,
            Laws::Pairs(epochs) => {
                let uses = if epochs.depends_on_time { sites / ranks } else { f64::INFINITY };
                let compile = |epoch: &_| OutcomeTable::new(epoch, uses, has_even_bonds);
                return epochs.for_each(generation, compile, |table| {
                    simulate_epoch(Law::Pairs(table), table.rate, 1.0)
                });
            }
        };
        let mut result = plans.for_each(generation, |plan, duration| {
            simulate_epoch(Law::Neighbourhoods(plan), plan.rate * duration, plan.cost)
        });
        if plans.may_fail() {
            result = self.comm.agree(self.tile.fault.take().map_or(result, Err));
        }
        self.fault = result.clone().err();
        result == Ok(true)
    }

    /// Whether a step may meet an invalid rate.
    fn may_fail(&self) -> bool {
        matches!(&self.laws, Laws::Neighbourhoods(plans) if plans.may_fail())
    }

    /// Like [`ExactModel::simulate`], but it undoes a generation that it leaves unfinished.
    ///
    /// # Collective
    fn simulate_or_undo(&mut self, generation: u64, continues: &mut dyn FnMut() -> bool) -> bool {
        let mut before = SavedBlocks::new(&self.tile, self.states);
        let save = &mut |window: &Window, cells| before.add(window, cells);
        let is_whole = self.simulate(generation, save, continues);
        if !is_whole {
            before.restore(&mut self.tile);
        }
        is_whole
    }
}

impl Model for ExactModel {
    fn advance(&mut self, generation: u64) {
        match self.may_fail() {
            true => self.simulate_or_undo(generation, &mut || true),
            false => self.simulate(generation, &mut |_, _| {}, &mut || true),
        };
    }

    fn advance_unless(&mut self, generation: u64, must_stop: &mut dyn FnMut() -> bool) -> bool {
        let bytes = Packed::bytes(self.tile.window.region().size.cells(), self.states)
            + self.tile.span.size.cells() * size_of::<Option<usize>>();
        if self.may_fail() || self.long_steps.wants_copy(bytes as u64, &self.comm) {
            return self.simulate_or_undo(generation, &mut || !must_stop());
        }
        self.advance(generation);
        true
    }

    fn fault(&self) -> Option<&Error> {
        self.fault.as_ref()
    }

    fn count(&self, counts: &mut [u64]) {
        self.tile.count(counts);
    }

    fn snapshot(&self) -> Snapshot<'_> {
        Snapshot::Lattice(&self.tile.window)
    }

    fn place(&mut self, piece: Piece) {
        let (region, states) = piece.sites();
        self.tile.write(region, states);
    }

    fn place_habitat(&mut self, region: Region, classes: &[u8]) {
        self.tile.write_habitat(region, classes);
    }

    fn class_at(&self, place: [usize; 3]) -> u8 {
        self.tile.classes.at(place).unwrap_or_else(|| self.tile.class_at(place))
    }

    /// Rates that change in time have no other schedule to go to.
    fn useful_share(&self) -> Option<f64> {
        match &self.laws {
            Laws::Neighbourhoods(Plans { latest, .. }) => (!latest.rules.depends_on_time)
                .then(|| self.tile.useful_share(Law::Neighbourhoods(latest))),
            Laws::Pairs(epochs) => {
                let has_even_bonds = self.tile.adjacency.geometry.has_even_bonds();
                let table = OutcomeTable::new(&epochs.constant()?, 0.0, has_even_bonds);
                Some(self.tile.useful_share(Law::Pairs(&table)))
            }
        }
    }
}
