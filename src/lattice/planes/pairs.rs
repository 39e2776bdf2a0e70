//! Lists the pairs of a tile's owned cells at a given offset, as words of bit planes.
//!
//! The partners of one sublattice's cells all lie in one other sublattice, so their words are that
//! sublattice's words, shifted.

use super::plane::Sublattice;
use super::tile::Tile;
use crate::world::{BitPairs, BitPlanes, PAIR_WORDS};

impl<const P: usize> BitPlanes for Tile<P> {
    fn pairs(&self, [dx, dy]: [usize; 2], visit: &mut dyn FnMut(&BitPairs)) {
        let (layout, interior) = (self.layout, self.window.interior());
        let mut pairs = BitPairs::new(self.planes.len());
        for sublattice in layout.sublattices() {
            let rows = layout.rows_within(sublattice, interior.y..interior.bottom() - dy);
            let words = layout.words(sublattice, rows);
            let (x, y) = (sublattice.x + dx, sublattice.y + dy);
            let partners = words.start - layout.start(sublattice)
                + layout.start(Sublattice { x: x % P, y: y % P })
                + (y / P * layout.pitch + x / P / 64);
            // The bits of a row's `word` whose cells lie to the left of `column`.
            let left_of = |column: usize, word: usize| {
                let bits = ((column + P - 1 - sublattice.x) / P).saturating_sub(64 * word);
                if bits >= 64 { !0 } else { (1u64 << bits) - 1 }
            };
            let mask = |word| left_of(interior.right() - dx, word);
            let masks = Vec::from_iter(
                (0..layout.pitch + PAIR_WORDS).map(|word| mask(word % layout.pitch)),
            );
            for done in (0..words.len()).step_by(PAIR_WORDS) {
                let (count, shift) = (PAIR_WORDS.min(words.len() - done), x / P % 64);
                pairs.mask[..count].copy_from_slice(&masks[done % layout.pitch..][..count]);
                pairs.mask[count..].fill(0);
                for (n, plane) in self.planes.iter().enumerate() {
                    pairs.first[n][..count].copy_from_slice(&plane[words.start + done..][..count]);
                    let low = &plane[partners + done..][..count + 1];
                    for ((word, low), high) in pairs.second[n].iter_mut().zip(low).zip(&low[1..]) {
                        *word = low >> shift | high << 1 << (63 - shift);
                    }
                }
                visit(&pairs);
            }
        }
    }
}
