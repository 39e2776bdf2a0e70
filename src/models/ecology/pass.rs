//! A pass of the parallel schedule: every cell is paired with one neighbour, and all pairs act at once.

use crate::lattice::PAIR_SPAN;
use crate::simd::Vector;

/// The states of two neighbours: 0 for empty, or a species from 1.
pub type Pair = [u8; 2];

/// Every cell whose x (or y, if `dx` is 0) has the `parity`, with its neighbour at (`dx`, `dy`).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pairing {
    pub parity: usize,
    pub dx: usize,
    pub dy: isize,
}

impl Pairing {
    /// The directions are across, down, and then the two diagonals.
    pub fn new(direction: usize, parity: usize) -> Self {
        let (dx, dy) = [(1, 0), (0, 1), (1, 1), (1, -1)][direction];
        Self { parity, dx, dy }
    }

    /// The pairs begin on two sublattices. This is the one of the pair that begins at (`x`, `y`).
    pub fn half(self, x: usize, y: usize) -> usize {
        if self.dx == 0 { x % 2 } else { y % 2 }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Pass<A> {
    pub pairing: Pairing,
    pub action: A,
}

/// Where a pair finds its random bits.
#[derive(Clone, Copy)]
pub struct Site {
    /// The [`Scheme::address`] of its first cell's word.
    pub address: u64,
    pub half: usize,
    pub bit: usize,
}

/// The number of the word that holds the lattice's cell (`x`, `y`), in any sublattice.
pub fn word_number(x: usize, y: usize) -> u64 {
    ((x / PAIR_SPAN) as u64) << 32 | (y / 2) as u64
}

/// A run of whole vectors of pairs, whose first cells are all in one sublattice.
pub struct Pairs<'a> {
    /// So many of `first` and `second` are in use.
    pub planes: usize,
    pub first: [&'a mut [u64]; 4],
    pub second: [&'a mut [u64]; 4],
    /// The bits that are a pair.
    pub paired: &'a [u64],
    pub addresses: &'a [u64],
    pub half: usize,
}

impl Pairs<'_> {
    /// The `N` planes of the first cells and of the second.
    #[inline(always)]
    pub fn runs<const N: usize>(&mut self) -> [[&mut [u64]; N]; 2] {
        let mut runs: [[&mut [u64]; N]; 2] = [(); 2].map(|()| [(); N].map(|()| Default::default()));
        for (runs, planes) in runs.iter_mut().zip([&mut self.first, &mut self.second]) {
            for (run, plane) in runs.iter_mut().zip(planes) {
                // Cut to one length, so that a loop over them needs one bounds check.
                *run = &mut plane[..self.paired.len()];
            }
        }
        runs
    }
}

/// Which passes a generation has, and what a pair does in each. A stream version has its own.
pub trait Scheme: Clone + Send + 'static {
    type Action: Copy + Send;

    fn for_each_pass(&self, seed: u64, generation: u64, play: &mut dyn FnMut(Pass<Self::Action>));

    /// What the random bits of a [`word_number`] are drawn from.
    fn address(word_number: u64) -> u64;

    /// The definition that [`Scheme::play_pairs`] is tested against.
    fn play_pair(&self, action: &Self::Action, site: Site, pair: Pair) -> Pair;

    fn play_pairs<V: Vector>(&self, action: &Self::Action, pairs: Pairs);
}
