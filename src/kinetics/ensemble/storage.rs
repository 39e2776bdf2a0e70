//! The cells of a group's runs.

use std::ops::Range;

use bytemuck::Pod;

use crate::simd::{MAX_LANES, Vector};
use crate::world::PlaneWords;

/// A word with a bit for each run: `u64` for a whole group, and `u8` for an eighth of a group.
pub trait RunWord: Pod + Into<u64> + Send {
    const RUNS: usize = 8 * size_of::<Self>();
    /// The set of all its runs.
    const ALL: u64 = !0 >> (64 - Self::RUNS);

    fn truncated(bits: u64) -> Self;
}

impl RunWord for u64 {
    #[inline(always)]
    fn truncated(bits: u64) -> Self {
        bits
    }
}

impl RunWord for u8 {
    #[inline(always)]
    fn truncated(bits: u64) -> Self {
        bits as u8
    }
}

/// The cells, site after site, with a word for each plane. One extra site at the end stands for
/// every place behind a wall.
#[derive(Clone)]
pub struct GroupCells<W> {
    pub words: Vec<W>,
    pub planes: usize,
    pub sites: usize,
}

impl<W: RunWord> GroupCells<W> {
    pub fn empty(sites: usize, planes: usize) -> Self {
        Self { words: vec![W::zeroed(); (sites + 1) * planes], planes, sites }
    }

    pub fn get(&self, site: usize, run: usize) -> u8 {
        let words = self.words[site * self.planes..][..self.planes].iter().rev();
        words.fold(0, |state, &word| state << 1 | (word.into() >> run & 1) as u8)
    }

    pub fn set(&mut self, site: usize, run: usize, state: u8) {
        for (n, word) in self.words[site * self.planes..][..self.planes].iter_mut().enumerate() {
            *word = W::truncated((*word).into() & !(1 << run) | u64::from(state >> n & 1) << run);
        }
    }

    /// [`Ensemble::read_planes`](crate::kinetics::Ensemble::read_planes) for cells of `N` planes.
    pub fn read_planes<const N: usize>(
        &self,
        first: usize,
        planes: &mut PlaneWords,
        places: Range<usize>,
    ) {
        let cells = &self.words.as_chunks::<N>().0[first..];
        for (n, plane) in planes[..N].iter_mut().enumerate() {
            plane[places.clone()]
                .iter_mut()
                .zip(cells)
                .for_each(|(word, cell)| *word = cell[n].into());
        }
    }

    /// For each state, how many sites each run has in it.
    pub fn counts(&self, states: usize) -> Vec<[u64; 64]> {
        // Bit-sliced counters: word k has binary digit k of every run's count.
        let mut counters = vec![[0; u64::BITS as usize]; states];
        for cell in self.words.chunks_exact(self.planes).take(self.sites) {
            for (state, digits) in counters.iter_mut().enumerate() {
                let is_alike =
                    |(n, &word): (usize, &W)| word.into() ^ (state as u64 >> n & 1).wrapping_sub(1);
                let (mut carry, mut place) =
                    (cell.iter().enumerate().map(is_alike).fold(!0, |a, b| a & b), 0);
                while place < 6 || carry != 0 {
                    (digits[place], carry) = (digits[place] ^ carry, digits[place] & carry);
                    place += 1;
                }
            }
        }
        let used = (usize::BITS - self.sites.leading_zeros()) as usize;
        let count = |digits: &[u64], run| {
            digits[..used].iter().rev().fold(0, |sum, word| sum << 1 | word >> run & 1)
        };
        counters.iter().map(|digits| std::array::from_fn(|run| count(digits, run))).collect()
    }
}

/// Loads the `N` planes of one site into each lane. `site` gives the site of a lane.
#[inline(always)]
pub fn gather<V: Vector, W: RunWord, const N: usize>(
    cells: &[[W; N]],
    site: impl Fn(usize) -> usize,
) -> [V; N] {
    let (mut words, mut planes) = ([[0; MAX_LANES]; N], [V::splat(0); N]);
    for lane in 0..V::LANES {
        for (words, word) in words.iter_mut().zip(cells[site(lane)]) {
            words[lane] = word.into();
        }
    }
    for n in 0..N {
        planes[n] = V::load(&words[n]);
    }
    planes
}

/// The inverse of [`gather`], for some of the `lanes`.
#[inline(always)]
pub fn scatter<V: Vector, W: RunWord, const N: usize>(
    planes: [V; N],
    cells: &mut [[W; N]],
    sites: &[u64],
    lanes: Range<usize>,
) {
    let mut words = [[0; MAX_LANES]; N];
    for n in 0..N {
        planes[n].store(&mut words[n]);
    }
    for lane in lanes {
        cells[sites[lane] as usize] = std::array::from_fn(|n| W::truncated(words[n][lane]));
    }
}
