//! The parallel schedule on one rank's tile: exchange the halo, then play a part of a round.

use super::multispin::{MultispinKernel, WIDEST_JOINED};
use super::plan::Plan;
use super::{Grid, reference};
use crate::lattice::{Decomposition, GhostCost, HALO, Halo, Tile, WORD_SPAN, Window};
use crate::models::Kernel;
use crate::parallel::Comm;
use crate::simd::Isa;
use crate::world::{Lattice, Model, Piece, Snapshot};

const SPECIES_PLANES: usize = 2;

/// Ghost columns take a whole word, but a narrow torus needs none. Of the ghost rows, a round plays about half.
pub fn ghost_cost(lattice: Lattice) -> GhostCost {
    let wrapped_columns = if lattice.size.width > WIDEST_JOINED { WORD_SPAN } else { 0 };
    GhostCost { columns: WORD_SPAN, wrapped_columns, rows: HALO / 2 }
}

fn window_and_halo(lattice: Lattice, rank: usize, ranks: usize) -> (Window, Halo) {
    let decomposition = Decomposition::new(lattice, ranks, ghost_cost(lattice));
    let window = Window::new(lattice, decomposition.region(rank));
    let is_joined =
        window.owned.size.width == lattice.size.width && lattice.size.width <= WIDEST_JOINED;
    (
        if is_joined { window.without_ghost_columns() } else { window },
        Halo::new(&decomposition, rank),
    )
}

#[derive(Clone)]
pub struct TiledGrid {
    seed: u64,
    /// Of a round.
    parts: u64,
    stream_version: u64,
    comm: Comm,
    tile: Tile,
    halo: Halo,
    /// Marks the cells that a gesture has moved into in this round.
    arrived: Tile,
    /// Without it, the reference plays.
    multispin: Option<MultispinKernel>,
}

impl TiledGrid {
    pub fn new(grid: &Grid, seed: u64, comm: &Comm) -> Self {
        let (Grid { lattice, accuracy, kernel, .. }, stream_version) =
            (*grid, grid.version_played());
        let (window, halo) = window_and_halo(lattice, comm.rank(), comm.size());
        Self {
            seed,
            parts: if stream_version == 1 { 1 } else { accuracy },
            stream_version,
            comm: comm.clone(),
            tile: Tile::empty(window, SPECIES_PLANES),
            halo,
            arrived: Tile::empty(window, 1),
            multispin: match kernel {
                Kernel::Reference => None,
                Kernel::Vector(isa) => Some(MultispinKernel::new(window, stream_version, isa)),
            },
        }
    }

    pub fn bytes(lattice: Lattice, rank: usize, ranks: usize) -> u64 {
        let (window, halo) = window_and_halo(lattice, rank, ranks);
        (SPECIES_PLANES as u64 + 1) * window.layout().plane_bytes()
            + MultispinKernel::bytes(&window)
            + halo.bytes(&window, SPECIES_PLANES)
    }
}

impl Model for TiledGrid {
    fn advance(&mut self, round: u64) {
        let layout = self.arrived.layout;
        for sublattice in layout.sublattices() {
            self.arrived.planes[0][layout.words(sublattice, 0..layout.rows)].fill(0);
        }
        for part in 0..self.parts {
            let plan = match self.stream_version {
                1 => Plan::of_version_1(self.seed, round),
                _ => Plan::new(self.seed, round, part, self.parts),
            };
            let [above, below] = plan.reaches()[0];
            self.halo.exchange(&mut self.tile, above.max(below), &self.comm);
            if part > 0 {
                self.halo.exchange(&mut self.arrived, above.max(below), &self.comm);
            }
            match &mut self.multispin {
                Some(kernel) => kernel.play(&mut self.tile, &mut self.arrived, &plan),
                None => reference::play(&mut self.tile, &mut self.arrived, &plan),
            }
        }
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
    }
}
