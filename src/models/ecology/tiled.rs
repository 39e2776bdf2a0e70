//! The parallel schedule on one rank's tile: play passes until the halo is stale, then exchange it.

use ndarray::ArrayView2;

use super::multispin::MultispinKernel;
use super::pass::{Pass, Scheme};
use super::stale_halo::StaleHaloDepth;
use super::{Ecology, reference};
use crate::geometry::Neighbours;
use crate::kinetics::long_steps::LongSteps;
use crate::lattice::{Decomposition, GhostCost, HALO, Halo, PAIR_SPAN, Tile, Window};
use crate::parallel::Comm;
use crate::simd::{Isa, Kernel};
use crate::world::{Model, Piece, Snapshot};

/// Ghost columns take a whole word, but the kernel wraps a whole row without any. Ghost rows are
/// played until they are stale, which on average is half of them.
const GHOST_COST: GhostCost = GhostCost {
    columns: PAIR_SPAN + 2 * SENDING,
    wrapped_columns: 0,
    rows: Window::SENT_ROWS / 2 + SENDING,
};

/// On a network, sending an edge costs about as much as playing so many more rows or columns.
const SENDING: usize = 16;

/// Roughly, the cells that a core takes through a pass in a second, and those that a pass costs at least.
const CELLS_A_SECOND: f64 = 3e10;
const FEWEST_CELLS: f64 = 4096.0;

#[derive(Clone)]
pub struct TiledEcology<S: Scheme> {
    seed: u64,
    comm: Comm,
    scheme: S,
    tile: Tile<2>,
    /// The classes, from 0, if any rate depends on them.
    habitat: Option<Tile<2>>,
    halo: Halo,
    /// It decides when ranks talk, and no result. There is none until the ghosts are filled.
    stale: Option<StaleHaloDepth>,
    /// Passes that are played together, each with the ghost rows that are stale before it.
    batch: Vec<(Pass<S::Action>, usize)>,
    /// Without it, the reference plays.
    multispin: Option<MultispinKernel>,
    long_steps: LongSteps,
    /// About a twentieth of a second's.
    passes_between_polls: u64,
}

/// For the values from 0 to the `highest`.
pub fn planes(highest: usize) -> usize {
    (usize::BITS - highest.leading_zeros()) as usize
}

impl Ecology {
    pub(super) fn ghost_cost(&self) -> GhostCost {
        if self.neighbours == Neighbours::Two {
            GhostCost { rows: 0, ..GHOST_COST }
        } else {
            GHOST_COST
        }
    }

    /// A rank's window and halo, and the planes of its cells and of its habitat.
    fn tile(&self, rank: usize, ranks: usize) -> (Window<2>, Halo, [usize; 2]) {
        let decomposition = Decomposition::new(self.lattice, ranks, self.ghost_cost());
        let window = Window::of_words(self.lattice, decomposition.region(rank));
        let window =
            if self.neighbours == Neighbours::Two { window.without_ghost_rows() } else { window };
        (
            window,
            Halo::new(&decomposition, rank, &window),
            [self.names.len(), self.classes - 1].map(planes),
        )
    }
}

impl<S: Scheme> TiledEcology<S> {
    pub fn new(ecology: &Ecology, scheme: S, seed: u64, comm: &Comm) -> Self {
        let (window, halo, planes) = ecology.tile(comm.rank(), comm.size());
        let cells = (ecology.lattice.size.cells() as f64 / comm.size() as f64).max(FEWEST_CELLS);
        let (pass, passes) =
            (cells / CELLS_A_SECOND, 20.0 * ecology.accuracy as f64 + ecology.attempts());
        Self {
            long_steps: LongSteps::new(passes * pass),
            passes_between_polls: (0.05 / pass).ceil() as u64,
            seed,
            comm: comm.clone(),
            tile: Tile::empty(window, planes[0]),
            habitat: (planes[1] > 0).then(|| Tile::empty(window, planes[1])),
            halo,
            stale: None,
            batch: Vec::new(),
            multispin: match ecology.kernel {
                Kernel::Reference => None,
                Kernel::Vector(isa) => Some(MultispinKernel::new::<S>(&window, planes, isa)),
            },
            scheme,
        }
    }

    /// Returns false if it was left half played, since `goes_on` said no after so many passes.
    fn play(&mut self, generation: u64, goes_on: &mut dyn FnMut(u64) -> bool) -> bool {
        self.scheme.begin(generation);
        let Self { tile, habitat, batch, scheme, multispin, halo, comm, stale, .. } = self;
        let stale = stale.get_or_insert_with(|| {
            for tile in [Some(&mut *tile), habitat.as_mut()].into_iter().flatten() {
                halo.fill_columns(tile, comm);
                halo.exchange_rows(tile, HALO, comm);
            }
            StaleHaloDepth::default()
        });
        let habitat = habitat.as_ref();
        let longest = MultispinKernel::longest_batch(&tile.layout);
        let mut play = |tile: &mut Tile<2>, batch: &mut Vec<(Pass<S::Action>, usize)>| {
            match multispin {
                Some(kernel) => kernel.play(tile, habitat, scheme, batch),
                None => {
                    batch.iter().for_each(|(pass, _)| reference::play(tile, habitat, scheme, pass))
                }
            }
            batch.clear();
        };
        let (mut passes, mut is_whole) = (0, true);
        scheme.for_each_pass(self.seed, generation, &mut |pass| {
            let after = stale.after(pass.pairing, &tile.window);
            let needs_columns = after.columns > Window::<2>::OVERLAP / 2;
            let needs_rows = after.rows > tile.window.depth();
            if needs_columns || needs_rows || batch.len() == longest {
                play(tile, batch);
            }
            if needs_columns {
                halo.exchange_columns(tile, [std::mem::take(&mut stale.columns), HALO], comm);
            }
            if needs_rows {
                halo.exchange_rows(tile, HALO, comm);
                stale.rows = 0;
            }
            batch.push((pass, stale.rows));
            *stale = stale.after(pass.pairing, &tile.window);
            passes += 1;
            is_whole = goes_on(passes);
            is_whole
        });
        play(tile, batch);
        // Some of the stale columns are the tile's own.
        halo.exchange_columns(tile, [std::mem::take(&mut stale.columns), HALO], comm);
        is_whole
    }
}

pub fn bytes(ecology: &Ecology, rank: usize, ranks: usize) -> u64 {
    let (window, halo, [own, of_habitat]) = ecology.tile(rank, ranks);
    let kernel = match ecology.kernel {
        Kernel::Reference => reference::bytes(&window),
        Kernel::Vector(_) => MultispinKernel::bytes(&window, own + of_habitat),
    };
    (own + of_habitat) as u64 * window.layout().plane_bytes()
        + kernel
        + halo.bytes(&window, own.max(of_habitat))
}

impl<S: Scheme> Model for TiledEcology<S> {
    fn advance(&mut self, generation: u64) {
        self.play(generation, &mut |_| true);
    }

    fn advance_unless(&mut self, generation: u64, must_stop: &mut dyn FnMut() -> bool) -> bool {
        let bytes = self.tile.planes.len() as u64 * self.tile.layout.plane_bytes();
        let Some(before) = self.long_steps.wants_copy(bytes, &self.comm).then(|| self.tile.clone())
        else {
            return self.play(generation, &mut |_| true);
        };
        let interval = self.passes_between_polls;
        let is_whole = self.play(generation, &mut |passes| passes % interval > 0 || !must_stop());
        if !is_whole {
            (self.tile, self.stale) = (before, None);
        }
        is_whole
    }

    fn count(&self, counts: &mut [u64]) {
        self.tile.count(self.multispin.as_ref().map_or_else(Isa::widest, |own| own.isa), counts);
    }

    fn snapshot(&self) -> Snapshot<'_> {
        Snapshot::Lattice(&self.tile)
    }

    fn place(&mut self, piece: Piece) {
        let (x, y, cells) = piece.cells();
        self.tile.write(x, y, cells);
        self.stale = None;
    }

    fn place_habitat(&mut self, x: usize, y: usize, classes: ArrayView2<u8>) {
        if let Some(habitat) = &mut self.habitat {
            habitat.write(x, y, classes.mapv(|class| class - 1).view());
        }
    }
}
