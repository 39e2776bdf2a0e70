//! The parallel schedule on one rank's tile: play passes until the halo is stale, then exchange it.

use super::multispin::MultispinKernel;
use super::pass::{Pass, Scheme};
use super::stale_halo::StaleHaloDepth;
use super::{Ecology, reference};
use crate::lattice::{Decomposition, GhostCost, HALO, Halo, PAIR_SPAN, Tile, Window};
use crate::models::Kernel;
use crate::parallel::Comm;
use crate::simd::Isa;
use crate::world::{Lattice, Model, Piece, Snapshot};

/// Ghost columns take a whole word, but the kernel wraps a whole row without any. Ghost rows are
/// played until they are stale, which on average is half of them.
pub const GHOST_COST: GhostCost =
    GhostCost { columns: PAIR_SPAN, wrapped_columns: 0, rows: HALO / 2 };

#[derive(Clone)]
pub struct TiledEcology<S: Scheme> {
    seed: u64,
    comm: Comm,
    scheme: S,
    tile: Tile<2>,
    halo: Halo,
    /// It decides when ranks talk, and no result.
    stale: StaleHaloDepth,
    /// Passes that are played together, each with the ghost rows that are stale before it.
    batch: Vec<(Pass<S::Action>, usize)>,
    /// Without it, the reference plays.
    multispin: Option<MultispinKernel>,
}

fn planes(species: usize) -> usize {
    species.ilog2() as usize + 1
}

impl<S: Scheme> TiledEcology<S> {
    pub fn new(
        lattice: Lattice,
        species: usize,
        kernel: Kernel,
        scheme: S,
        seed: u64,
        comm: &Comm,
    ) -> Self {
        let decomposition = Decomposition::new(lattice, comm.size(), GHOST_COST);
        let window = Window::of_words(lattice, decomposition.region(comm.rank()));
        Self {
            seed,
            comm: comm.clone(),
            tile: Tile::empty(window, planes(species)),
            halo: Halo::new(&decomposition, comm.rank()),
            stale: StaleHaloDepth::TOTAL,
            batch: Vec::new(),
            multispin: match kernel {
                Kernel::Reference => None,
                Kernel::Vector(isa) => Some(MultispinKernel::new::<S>(&window, isa)),
            },
            scheme,
        }
    }
}

pub fn bytes(ecology: &Ecology, rank: usize, ranks: usize) -> u64 {
    let decomposition = &Decomposition::new(ecology.lattice, ranks, GHOST_COST);
    let window = Window::of_words(ecology.lattice, decomposition.region(rank));
    let planes = planes(ecology.rates.species());
    let kernel = match ecology.kernel {
        Kernel::Reference => reference::bytes(&window),
        Kernel::Vector(_) => MultispinKernel::bytes(&window),
    };
    planes as u64 * window.layout().plane_bytes()
        + kernel
        + Halo::new(decomposition, rank).bytes(&window, planes)
}

impl<S: Scheme> Model for TiledEcology<S> {
    fn advance(&mut self, generation: u64) {
        let Self { tile, batch, scheme, multispin, .. } = self;
        let longest = MultispinKernel::longest_batch(&tile.layout);
        let mut play = |tile: &mut Tile<2>, batch: &mut Vec<(Pass<S::Action>, usize)>| {
            match multispin {
                Some(kernel) => kernel.play(tile, scheme, batch),
                None => batch.iter().for_each(|(pass, _)| reference::play(tile, scheme, pass)),
            }
            batch.clear();
        };
        scheme.for_each_pass(self.seed, generation, &mut |pass| {
            let mut after = self.stale.after(pass.pairing, &tile.window);
            if after.is_none() || batch.len() == longest {
                play(tile, batch);
            }
            if after.is_none() {
                self.halo.exchange_words(tile, &self.comm);
                self.stale = StaleHaloDepth::default();
                after = self.stale.after(pass.pairing, &tile.window);
            }
            batch.push((pass, self.stale.rows));
            self.stale = after.expect("fresh ghosts last a pass");
        });
        play(tile, batch);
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
        self.stale = StaleHaloDepth::TOTAL;
    }
}
