//! Draws the random bits of a band of blocks.
//!
//! The bits are addressed by a block's place in the whole table, so a ghost block gets the same
//! bits as on the rank that owns it. One address serves a whole word, unless the word has ghost
//! blocks from beyond the seam of a torus. Those blocks are patched afterwards.

use std::ops::Range;

use crate::geometry::Boundary;
use crate::lattice::{BAND, PERIOD, Plane, PlaneLayout, WORD_SPAN, Window};
use crate::models::war_game::draws::{BITS, PhaseDraws, RandomPlanes, address};
use crate::simd::{MAX_LANES, Vector};

/// Words are drawn and played in multiples of this number, so that vectors of any width are full.
pub const WORD_UNIT: usize = 2 * MAX_LANES;

/// A run of ghost blocks from beyond the seam of a torus. Their random bits are in another word, or
/// at other bits, than their position in the window implies.
#[derive(Clone)]
struct SeamPatch {
    /// The index of the blocks' word in a row of the window.
    column: usize,
    /// The blocks' bits in that word.
    mask: u64,
    /// The table's first column of the word that has their random bits.
    source: usize,
    /// How far that word must be rotated to the left.
    rotation: u32,
}

#[derive(Clone)]
pub struct RandomBits {
    pitch: usize,
    /// The address of each word of a sublattice.
    addresses: Plane,
    /// The patches, each with the address of its source word in each row.
    patches: Vec<(SeamPatch, Vec<u64>)>,
    patch_bits: Box<RandomPlanes>,
}

impl RandomBits {
    pub fn new(window: Window) -> Self {
        let PlaneLayout { pitch, rows, .. } = window.layout();
        let at = |x, row| address(x, window.global_y(row * PERIOD));
        let word = |word| at(window.global_x(word % pitch * WORD_SPAN), word / pitch);
        let with_addresses = |patch: SeamPatch| {
            let addresses = (0..rows + 2 * WORD_UNIT).map(|row| at(patch.source, row)).collect();
            (patch, addresses)
        };
        Self {
            pitch,
            addresses: (0..rows * pitch + BAND).map(word).collect(),
            patches: seam_patches(&window).into_iter().map(with_addresses).collect(),
            patch_bits: Box::new(RandomPlanes([[0; BAND]; BITS])),
        }
    }

    pub fn bytes(window: &Window) -> u64 {
        let PlaneLayout { pitch, rows, .. } = window.layout();
        (8 * rows * (pitch + seam_patches(window).len())) as u64
    }

    /// Fills `planes` for the given `words` of a sublattice, which are whole units and at most a
    /// band.
    #[inline(always)]
    pub fn fill<V: Vector>(
        &mut self,
        draws: PhaseDraws,
        words: Range<usize>,
        planes: &mut RandomPlanes,
    ) {
        draws.fill::<V>(&self.addresses[words.start..], words.len(), planes);
        for (SeamPatch { column, mask, rotation, .. }, addresses) in &self.patches {
            let [first, end] =
                [words.start, words.end].map(|word| (word + self.pitch - 1 - column) / self.pitch);
            draws.fill::<V>(&addresses[first..], end - first, &mut self.patch_bits);
            for (plane, bits) in planes.0.iter_mut().zip(&self.patch_bits.0) {
                for (row, bits) in (first..end).zip(bits) {
                    let word = &mut plane[row * self.pitch + column - words.start];
                    *word = mask.select(bits.rotate_left(*rotation), *word);
                }
            }
        }
    }
}

fn seam_patches(window: &Window) -> Vec<SeamPatch> {
    let mut patches: Vec<SeamPatch> = Vec::new();
    if window.lattice.boundary == Boundary::Walls || window.joins_row_ends() {
        return patches;
    }
    for x in (window.owned.size.width..window.size.width).step_by(PERIOD) {
        let (column, bit, global) = (x / WORD_SPAN, x / PERIOD % 64, window.global_x(x));
        let source = global / WORD_SPAN * WORD_SPAN;
        let rotation = ((bit + 64 - global / PERIOD % 64) % 64) as u32;
        if rotation == 0 && source / WORD_SPAN == window.global_x(column * WORD_SPAN) / WORD_SPAN {
            continue;
        }
        match patches.last_mut() {
            Some(last)
                if (last.column, last.source, last.rotation) == (column, source, rotation) =>
            {
                last.mask |= 1 << bit;
            }
            _ => patches.push(SeamPatch { column, mask: 1 << bit, source, rotation }),
        }
    }
    patches
}
