//! The parallel schedule on one rank's tile, with a deep halo.
//!
//! A rank updates its ghost cells too, with the random bits that their owner uses. Errors then
//! creep in from the edges of its window, and it exchanges the halo before they reach too far.
//! The batch of passes that follows an exchange of rows begins on the interior, while the rows travel.

use super::multispin::MultispinKernel;
use super::pass::Pass;
use super::reference;
use super::scheme::Scheme;
use super::stale_halo::StaleHaloDepth;
use crate::geometry::Geometry;
use crate::kinetics::System;
use crate::kinetics::circuits::planes;
use crate::kinetics::epochs::Epochs;
use crate::kinetics::long_steps::LongSteps;
use crate::lattice::{Decomposition, GhostCost, HALO, Halo, PAIR_SPAN, Stage, Tile, Window};
use crate::parallel::{Comm, Progress};
use crate::random::{Purpose, Stream};
use crate::simd::{Isa, Kernel};
use crate::world::{Model, Piece, Snapshot};

/// What ghost cells cost, for the choice of a decomposition. Ghost columns take a whole word, but
/// the kernel wraps a whole row without any. Ghost rows are updated until they are stale, which on
/// average is half of them.
const GHOST_COST: GhostCost = GhostCost {
    columns: PAIR_SPAN + 2 * SENDING,
    wrapped_columns: 0,
    rows: Window::SENT_ROWS / 2 + SENDING,
};

/// On a network, sending an edge costs about as much as updating this many more rows or columns.
const SENDING: usize = 16;

/// The rough number of cells that a core takes through a pass in a second.
const CELLS_A_SECOND: f64 = 3e10;

/// A pass costs at least as much as one over this many cells.
const FEWEST_CELLS: f64 = 4096.0;

/// The rough number of passes of reactions in a generation, at the default rates and accuracy.
const USUAL_PASSES: f64 = 20.0;

/// Passes that wait to be applied together.
#[derive(Clone, Default)]
struct Batch {
    /// Whether the ghost rows must be refreshed before the first pass.
    needs_rows: bool,
    /// Each pass, with the number of ghost rows that are stale before it.
    passes: Vec<(Pass, usize)>,
}

#[derive(Clone)]
pub struct TiledModel {
    seed: u64,
    comm: Comm,
    schemes: Epochs<Scheme>,
    neighbours: usize,
    accuracy: u64,
    tile: Tile<2>,
    /// The habitat classes, from 0, if any rate depends on them.
    habitat: Option<Tile<2>>,
    halo: Halo,
    /// How far the halo is out of date, or None until the ghosts are first filled. It decides when
    /// ranks talk, and affects no result.
    stale: Option<StaleHaloDepth>,
    batch: Batch,
    /// The vector kernel, or None where the reference implementation is used.
    multispin: Option<MultispinKernel>,
    long_steps: LongSteps,
    /// The number of passes in about a twentieth of a second.
    passes_between_polls: u64,
}

/// Cuts the lattice into tiles. Rings need no ghost rows, so a cut between rows costs them nothing.
pub fn decomposition(geometry: Geometry, ranks: usize) -> Decomposition {
    let rows = if geometry.has_columns() { GHOST_COST.rows } else { 0 };
    Decomposition::new(geometry.lattice, ranks, GhostCost { rows, ..GHOST_COST })
}

/// A rank's window and halo, and the numbers of planes for its states and for its habitat classes.
fn share_of(system: &System, rank: usize, ranks: usize) -> (Window<2>, Halo, [usize; 2]) {
    let (System { process, geometry, .. }, tiles) = (system, decomposition(system.geometry, ranks));
    let window = Window::of_words(geometry.lattice, tiles.region(rank));
    let window = if geometry.has_columns() { window } else { window.without_ghost_rows() };
    let halo = Halo::new(&tiles, rank, &window);
    (window, halo, [process.names.len(), process.classes - 1].map(planes))
}

impl TiledModel {
    pub fn new(system: &System, seed: u64, comm: &Comm) -> Self {
        let System { ref process, geometry, accuracy, kernel, .. } = *system;
        let neighbours = geometry.neighbours.count().expect("the solver supports no other");
        let (window, halo, planes) = share_of(system, comm.rank(), comm.size());
        let cells = (geometry.sites() as f64 / comm.size() as f64).max(FEWEST_CELLS);
        let (pass_seconds, passes) =
            (cells / CELLS_A_SECOND, USUAL_PASSES * accuracy as f64 + process.attempts());
        Self {
            long_steps: LongSteps::of(process, passes * pass_seconds),
            passes_between_polls: (0.05 / pass_seconds).ceil() as u64,
            seed,
            comm: comm.clone(),
            tile: Tile::empty(window, planes[0]),
            habitat: (planes[1] > 0).then(|| Tile::empty(window, planes[1])),
            halo,
            stale: None,
            batch: Batch::default(),
            multispin: match kernel {
                Kernel::Reference => None,
                Kernel::Vector(isa) => Some(MultispinKernel::new(&window, planes, isa)),
            },
            schemes: Epochs::new(process),
            neighbours,
            accuracy,
        }
    }

    /// Simulates a `generation`. After each pass, `continues` is given the number of passes so far.
    /// If it says no, this returns false and leaves the generation unfinished.
    ///
    /// # Collective
    fn simulate(&mut self, generation: u64, continues: &mut dyn FnMut(u64) -> bool) -> bool {
        let Self { tile, habitat, batch, schemes, multispin, halo, comm, stale, .. } = self;
        let stale = stale.get_or_insert_with(|| {
            for tile in [Some(&mut *tile), habitat.as_mut()].into_iter().flatten() {
                halo.fill_columns(tile, comm);
                halo.exchange_rows(tile, HALO, comm);
            }
            StaleHaloDepth::default()
        });
        let habitat = habitat.as_ref();
        let longest = MultispinKernel::longest_batch(&tile.layout);
        let mut apply =
            |tile: &mut Tile<2>, halo: &mut Halo, scheme: &Scheme, batch: &mut Batch| {
                let passes = &batch.passes;
                let update = |tile: &mut Tile<2>, stage, progress: Progress| match multispin {
                    Some(kernel) => kernel.apply((tile, habitat), scheme, passes, stage, progress),
                    None if stage == Stage::Interior => {}
                    None => passes
                        .iter()
                        .for_each(|(pass, _)| reference::apply(tile, habitat, scheme, pass)),
                };
                let reach = if std::mem::take(&mut batch.needs_rows) { HALO } else { 0 };
                halo.exchange_rows_and_update(tile, reach, comm, update);
                batch.passes.clear();
            };
        let mut draws = Stream::new(self.seed, Purpose::EcologySalts, generation).draws();
        let (mut passes, mut turn) = (0, generation);
        let compile = |epoch: &_| Scheme::new(epoch, self.neighbours, self.accuracy);
        let is_whole = schemes.for_each(generation, compile, |scheme| {
            let mut is_whole = true;
            scheme.for_each_pass(&mut draws, turn, &mut |pass| {
                let after = stale.after(pass.pairing, &tile.window);
                let needs_columns = after.columns > Window::<2>::OVERLAP / 2;
                let needs_rows = after.rows > tile.window.depth();
                if needs_columns || needs_rows || batch.passes.len() == longest {
                    apply(tile, halo, scheme, batch);
                }
                if needs_columns {
                    halo.exchange_columns(tile, [std::mem::take(&mut stale.columns), HALO], comm);
                }
                if needs_rows {
                    (batch.needs_rows, stale.rows) = (true, 0);
                }
                batch.passes.push((pass, stale.rows));
                *stale = stale.after(pass.pairing, &tile.window);
                passes += 1;
                is_whole = continues(passes);
                is_whole
            });
            apply(tile, halo, scheme, batch);
            turn += 1;
            is_whole
        });
        // Some of the stale columns belong to the tile itself, so they must be mended before it is
        // read.
        halo.exchange_columns(tile, [std::mem::take(&mut stale.columns), HALO], comm);
        is_whole
    }
}

/// The memory that `rank` needs: its planes, its kernel and its halo.
pub fn bytes(system: &System, rank: usize, ranks: usize) -> u64 {
    let (window, halo, [state_planes, class_planes]) = share_of(system, rank, ranks);
    let kernel = match system.kernel {
        Kernel::Reference => reference::bytes(&window),
        Kernel::Vector(_) => MultispinKernel::bytes(&window, state_planes + class_planes),
    };
    (state_planes + class_planes) as u64 * window.layout().plane_bytes()
        + kernel
        + halo.bytes(&window, state_planes.max(class_planes))
}

impl Model for TiledModel {
    fn advance(&mut self, generation: u64) {
        self.simulate(generation, &mut |_| true);
    }

    fn advance_unless(&mut self, generation: u64, must_stop: &mut dyn FnMut() -> bool) -> bool {
        let bytes = self.tile.planes.len() as u64 * self.tile.layout.plane_bytes();
        let Some(before) = self.long_steps.wants_copy(bytes, &self.comm).then(|| self.tile.clone())
        else {
            return self.simulate(generation, &mut |_| true);
        };
        let interval = self.passes_between_polls;
        let is_whole =
            self.simulate(generation, &mut |passes| passes % interval > 0 || !must_stop());
        if !is_whole {
            (self.tile, self.stale) = (before, None);
        }
        is_whole
    }

    fn count(&self, counts: &mut [u64]) {
        self.tile
            .count(self.multispin.as_ref().map_or_else(Isa::widest, |kernel| kernel.isa), counts);
    }

    fn snapshot(&self) -> Snapshot<'_> {
        Snapshot::Lattice(&self.tile)
    }

    fn place(&mut self, piece: Piece) {
        let (x, y, cells) = piece.cells();
        self.tile.write(x, y, cells);
        self.stale = None;
    }

    fn class_at(&self, place: [usize; 3]) -> u8 {
        self.habitat.as_ref().map_or(0, |classes| crate::world::Cells::cell(classes, place))
    }

    fn place_habitat(&mut self, region: crate::geometry::Region, classes: &[u8]) {
        if let Some(habitat) = &mut self.habitat {
            habitat.write(
                region.x,
                region.y,
                region.size.view(classes).mapv(|class| class - 1).view(),
            );
        }
    }
}
