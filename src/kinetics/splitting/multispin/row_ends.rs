//! The ends of rows: which bits begin a pair, and moving a sublattice along its rows by one cell.
//!
//! A row is taken as a ring, its last word joined to its first, and any word may be partly used.
//! Where the lattice has no such join, no pair crosses it, so a bit that is moved over it comes
//! back unchanged.

use crate::kinetics::splitting::pass::Pairing;
use crate::lattice::{Plane, Window};
use crate::simd::Vector;

/// Each table has an entry for each word of a band.
#[derive(Clone)]
pub struct RowEnds {
    pitch: usize,
    /// The bits that begin a pair, for three classes of bonds: across from an even column, across
    /// from an odd column, and down from an even column. The first mask also serves for down from
    /// an odd column.
    paired: [Plane; 3],
    /// The number of a word's last used bit.
    last_bit: Plane,
    /// The `last_bit` of the previous word in the ring.
    last_bit_before: Plane,
    /// All ones for a row's last word. Read from `pitch - 1` on, it marks the first words.
    is_last: Plane,
}

impl RowEnds {
    pub fn new(window: &Window<2>, words: usize) -> Self {
        let columns: Vec<_> = window.columns().collect();
        let pitch = columns.len();
        let table = |length: usize, entry: &dyn Fn(usize) -> u64| -> Plane {
            (0..length).map(|word| entry(word % pitch)).collect()
        };
        let lowest = |bits: usize| !u64::MAX.unbounded_shl(bits as u32);
        let odd_pairs = |column: usize| {
            let (shown, next) = (&columns[column], &columns[(column + 1) % pitch]);
            let is_joined =
                window.lattice.neighbour(shown.end - 1, 0, (1, 0)) == Some((next.start, 0));
            lowest((shown.len() - 1 + usize::from(is_joined)) / 2)
        };
        let last_bit = |column: usize| (columns[column].len() as u64 - 1) / 2;
        Self {
            pitch,
            paired: [
                table(words, &|column| lowest(columns[column].len() / 2)),
                table(words, &odd_pairs),
                table(words, &|column| lowest(columns[column].len().div_ceil(2))),
            ],
            last_bit: table(words, &last_bit),
            last_bit_before: table(words, &|column| last_bit((column + pitch - 1) % pitch)),
            is_last: table(words + pitch, &|column| if column + 1 == pitch { !0 } else { 0 }),
        }
    }

    #[inline(always)]
    pub fn paired(&self, pairing: Pairing, half: usize) -> &[u64] {
        &self.paired[if pairing.dx == 0 { 2 - 2 * half } else { pairing.parity }]
    }

    /// Copies whole rows from `plane[start]` on to `shifted[pitch]` on, each cell one place back.
    #[inline(always)]
    pub fn shift<V: Vector>(&self, plane: &[u64], start: usize, shifted: &mut [u64], words: usize) {
        let whole = words.next_multiple_of(V::LANES);
        let (unmoved, after) = (&plane[start..][..whole], &plane[start + 1..][..whole]);
        let (around, shifted) =
            (&plane[start + 1 - self.pitch..][..whole], &mut shifted[self.pitch..][..whole]);
        let (is_last, last_bit) = (&self.is_last[..whole], &self.last_bit[..whole]);
        for word in (0..whole / V::LANES).map(|vector| vector * V::LANES) {
            let next =
                V::load(&is_last[word..]).select(V::load(&around[word..]), V::load(&after[word..]));
            let carried = (next & V::splat(1)).shift_each_left(V::load(&last_bit[word..]));
            (V::load(&unmoved[word..]).shift_right(1) | carried).store(&mut shifted[word..]);
        }
    }

    /// The inverse of [`RowEnds::shift`]: copies `shifted` to `rows`, each cell one place forward.
    #[inline(always)]
    pub fn shift_back<V: Vector>(&self, shifted: &[u64], rows: &mut [u64], words: usize) {
        let whole = words.next_multiple_of(V::LANES);
        let (unmoved, before) =
            (&shifted[self.pitch..][..whole], &shifted[self.pitch - 1..][..whole]);
        let (around, is_first) =
            (&shifted[2 * self.pitch - 1..][..whole], &self.is_last[self.pitch - 1..][..whole]);
        let (used, last_bit) = (&self.paired[2][..whole], &self.last_bit_before[..whole]);
        // The last vector may reach into rows that were not shifted.
        let beyond = V::load(&rows[words..]);
        for word in (0..whole / V::LANES).map(|vector| vector * V::LANES) {
            let previous = V::load(&is_first[word..])
                .select(V::load(&around[word..]), V::load(&before[word..]));
            let moved = V::load(&unmoved[word..]).shift_left(1) & V::load(&used[word..]);
            (moved | previous.shift_each_right(V::load(&last_bit[word..])))
                .store(&mut rows[word..]);
        }
        beyond.store(&mut rows[words..]);
    }
}
