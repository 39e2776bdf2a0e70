//! A tile of bytes as bit planes, on which pairs by states are counted dozens of times as fast.
//!
//! Each row begins a word. Beside the planes of the states, one more marks the cells that are sites.

use crate::geometry::Size;
use crate::world::{BitPairs, PAIR_WORDS};

pub struct PackedTile {
    size: Size,
    /// The number of words in a row.
    pitch: usize,
    planes: Vec<Vec<u64>>,
    sites: Vec<u64>,
}

/// Bit `n` of each of up to 64 `cells`, as one word.
fn plane_of(cells: &[u8], n: usize) -> u64 {
    let mut padded = [0; 64];
    padded[..cells.len()].copy_from_slice(cells);
    // The product moves the lowest bit of each of eight bytes to the highest byte.
    let gather = |bytes: &[u8; 8]| {
        (u64::from_le_bytes(*bytes) >> n & 0x0101_0101_0101_0101)
            .wrapping_mul(0x0102_0408_1020_4080)
            >> 56
    };
    padded.as_chunks().0.iter().rfold(0, |word, bytes| word << 8 | gather(bytes))
}

impl PackedTile {
    /// Whether a tile of this `size` fills enough of its words for packing to pay.
    pub fn suits(size: Size) -> bool {
        size.width >= 32 && size.cells() >= 1024
    }

    /// Packs the `cells` of a tile, which are `NO_DATA` or below the number of `states`.
    pub fn new(cells: &[u8], size: Size, states: usize) -> Self {
        let words = || cells.chunks(size.width).flat_map(|row| row.chunks(64));
        let plane = |n| words().map(|cells| plane_of(cells, n as usize)).collect();
        // Only `NO_DATA` has the highest bit.
        let sites = words().map(|cells| !plane_of(cells, 7) & !0 >> (64 - cells.len())).collect();
        let planes = (0..=(states - 1).ilog2()).map(plane).collect();
        Self { size, pitch: size.width.div_ceil(64), planes, sites }
    }

    /// Visits all pairs of sites that are a `distance` apart along an `axis`. The distance is less than
    /// the tile's side.
    pub fn pairs(&self, axis: usize, distance: usize, mut visit: impl FnMut(&BitPairs)) {
        let Self { size, pitch, .. } = *self;
        let (offset, shift) = match axis {
            0 => (distance / 64, distance % 64),
            1 => (distance * pitch, 0),
            _ => (distance * pitch * size.height, 0),
        };
        // Along a row, the partners of the last cells would lie in the next row.
        let width = if axis == 0 { size.width - distance } else { size.width };
        let inside = |word: usize| {
            (!0u64).unbounded_shr((64 * (word % pitch + 1)).saturating_sub(width) as u32)
        };
        let masks = Vec::from_iter((0..pitch + PAIR_WORDS).map(inside));
        // No pair along the columns leads from one layer to the next.
        let span = if axis == 1 { pitch * size.height } else { self.sites.len() };
        let (mut pairs, mut partners) = (BitPairs::new(self.planes.len()), [0; PAIR_WORDS]);
        for start in (0..self.sites.len()).step_by(span) {
            let end = start + span - offset;
            for first in (start..end).step_by(PAIR_WORDS) {
                let count = PAIR_WORDS.min(end - first);
                let shifted = |plane: &[u64], words: &mut [u64]| {
                    let (low, words) = (&plane[first + offset..], &mut words[..count]);
                    words.iter_mut().zip(low).for_each(|(word, low)| *word = low >> shift);
                    let high = words.iter_mut().zip(&low[1..]);
                    high.for_each(|(word, high)| *word |= high << 1 << (63 - shift));
                };
                for (n, plane) in self.planes.iter().enumerate() {
                    pairs.first[n][..count].copy_from_slice(&plane[first..][..count]);
                    shifted(plane, &mut pairs.second[n]);
                }
                shifted(&self.sites, &mut partners);
                let sites = self.sites[first..][..count].iter().zip(&partners);
                for ((mask, (site, partner)), inside) in
                    pairs.mask.iter_mut().zip(sites).zip(&masks[first % pitch..])
                {
                    *mask = site & partner & inside;
                }
                pairs.mask[count..].fill(0);
                visit(&pairs);
            }
        }
    }
}
