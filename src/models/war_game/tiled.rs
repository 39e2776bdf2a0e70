//! The sublattice update on one rank's tile, with its halo exchange.
//!
//! For each part of a round, a rank posts its rows, plays the 16 phases on its interior while they
//! travel, and finishes the rim. It then refreshes the columns at the window's two ends.

use super::multispin::{MultispinKernel, WIDEST_JOINED};
use super::plan::PhasePlan;
use super::reference;
use crate::geometry::Lattice;
use crate::kinetics::long_steps::LongSteps;
use crate::lattice::{Decomposition, GhostCost, HALO, Halo, Stage, Tile, WORD_SPAN, Window};
use crate::parallel::Comm;
use crate::simd::{Isa, Kernel};
use crate::world::{Model, Piece, Snapshot};

/// A cell is empty or holds one of three species, which takes two bits.
const SPECIES_PLANES: usize = 2;

/// Roughly how many cells a core takes through one part of a round in a second.
const CELLS_A_SECOND: f64 = 2e9;

/// Cuts the table into tiles, taking into account the extra work that ghost cells cause.
///
/// Ghost columns take a whole word, but a narrow torus needs none. A round plays about half of the
/// ghost rows. Sending a cell is counted as equal to playing it.
pub fn decomposition(lattice: Lattice, ranks: usize) -> Decomposition {
    let columns = WORD_SPAN + 2 * HALO;
    let wrapped_columns = if lattice.size.width > WIDEST_JOINED { columns } else { 0 };
    let cost = GhostCost { columns, wrapped_columns, rows: HALO / 2 + HALO };
    Decomposition::new(lattice, ranks, cost)
}

fn window_and_halo(lattice: Lattice, rank: usize, ranks: usize) -> (Window, Halo) {
    let decomposition = decomposition(lattice, ranks);
    let window = Window::new(lattice, decomposition.region(rank));
    let is_joined =
        window.owned.size.width == lattice.size.width && lattice.size.width <= WIDEST_JOINED;
    let window = if is_joined { window.without_ghost_columns() } else { window };
    (window, Halo::new(&decomposition, rank, &window))
}

/// One rank's tile of a table, stored as bit planes.
#[derive(Clone)]
pub struct TiledGrid {
    seed: u64,
    /// The number of parts in a round.
    parts: u64,
    comm: Comm,
    tile: Tile,
    halo: Halo,
    /// Whether the ghost columns have been filled since cells were last placed.
    has_ghost_columns: bool,
    /// Marks the cells that a gesture has moved into in this round.
    arrived: Tile,
    /// The vector kernel, or `None` if the reference implementation plays.
    multispin: Option<MultispinKernel>,
    long_steps: LongSteps,
}

impl TiledGrid {
    pub fn new(lattice: Lattice, parts: u64, kernel: Kernel, seed: u64, comm: &Comm) -> Self {
        let (window, halo) = window_and_halo(lattice, comm.rank(), comm.size());
        // A round can be interrupted only between its parts.
        let cells = (parts - 1) as f64 * lattice.size.cells() as f64 / comm.size() as f64;
        Self {
            long_steps: LongSteps::new(cells / CELLS_A_SECOND),
            seed,
            parts,
            comm: comm.clone(),
            tile: Tile::empty(window, SPECIES_PLANES),
            halo,
            has_ghost_columns: false,
            arrived: Tile::empty(window, 1),
            multispin: match kernel {
                Kernel::Reference => None,
                Kernel::Vector(isa) => Some(MultispinKernel::new(window, isa)),
            },
        }
    }

    /// The memory that `rank` of `ranks` needs.
    pub fn bytes(lattice: Lattice, rank: usize, ranks: usize) -> u64 {
        let (window, halo) = window_and_halo(lattice, rank, ranks);
        (SPECIES_PLANES as u64 + 1) * window.layout().plane_bytes()
            + MultispinKernel::bytes(&window)
            + halo.bytes(&window, SPECIES_PLANES)
    }
}

impl Model for TiledGrid {
    fn advance_unless(&mut self, round: u64, must_stop: &mut dyn FnMut() -> bool) -> bool {
        if !std::mem::replace(&mut self.has_ghost_columns, true) {
            self.halo.fill_columns(&mut self.tile, &self.comm);
        }
        let layout = self.arrived.layout;
        for sublattice in layout.sublattices() {
            self.arrived.planes[0][layout.words(sublattice, 0..layout.rows)].fill(0);
        }
        let bytes = SPECIES_PLANES as u64 * layout.plane_bytes();
        let mut before = self.long_steps.wants_copy(bytes, &self.comm).then(|| self.tile.clone());
        for part in 0..self.parts {
            if let Some(before) = before.take_if(|_| must_stop()) {
                self.tile = before;
                return false;
            }
            let plan = PhasePlan::new(self.seed, round, part, self.parts);
            let [above, below] = plan.reaches()[0];

            if part > 0 {
                self.halo.exchange_columns(&mut self.arrived, [HALO, 0], &self.comm);
                self.halo.exchange_rows(&mut self.arrived, above.max(below), &self.comm);
            }
            let Self { halo, tile, arrived, multispin, comm, .. } = self;
            halo.exchange_rows_and_update(tile, above.max(below), comm, |tile, stage, progress| {
                match multispin {
                    Some(kernel) => kernel.play([tile, arrived], &plan, stage, progress),
                    None if stage == Stage::Interior => {}
                    None => reference::play(tile, arrived, &plan),
                }
            });
            self.halo.exchange_columns(&mut self.tile, [HALO, 0], &self.comm);
        }
        true
    }

    fn count(&self, counts: &mut [u64]) {
        let isa = self.multispin.as_ref().map_or_else(Isa::widest, |kernel| kernel.isa);
        self.tile.count(isa, counts);
    }

    fn snapshot(&self) -> Snapshot<'_> {
        Snapshot::Lattice(&self.tile)
    }

    fn place(&mut self, piece: Piece) {
        let (x, y, cells) = piece.cells();
        self.tile.write(x, y, cells);
        self.has_ghost_columns = false;
    }
}
