//! The blocks' random bits for a band of a window, whose ghosts may lie beyond a torus's seam.

use std::ops::Range;

use crate::geometry::Boundary;
use crate::lattice::{BAND, Layout, PERIOD, Plane, WORD_SPAN, Window};
use crate::models::war_game::draws::{BITS, PhaseDraws, address};
use crate::simd::{MAX_LANES, Vector};

/// Words are drawn and played in multiples of this number, so that vectors of any width are full.
pub const WORD_UNIT: usize = 2 * MAX_LANES;

/// Plane `n` holds bit `n` of each block in a band.
#[derive(Clone)]
#[repr(align(64))]
pub struct RandomPlanes(pub [[u64; BAND]; BITS]);

/// Ghost cells beyond a torus's seam whose bits lie elsewhere than their word's position says.
#[derive(Clone)]
struct Patch {
    /// The word in a row of the window, and its bits.
    column: usize,
    mask: u64,
    /// A column of the lattice that the right word serves, and how far its bits must rotate.
    source: usize,
    rotation: u32,
}

#[derive(Clone)]
pub struct RandomBits {
    pitch: usize,
    /// One for each word of a sublattice.
    addresses: Plane,
    /// Each with an address for each row.
    patches: Vec<(Patch, Vec<u64>)>,
    patch_bits: Box<RandomPlanes>,
}

impl RandomBits {
    pub fn new(window: Window) -> Self {
        let Layout { pitch, rows, .. } = window.layout();
        let at = |x, row| address(x, window.global_y(row * PERIOD));
        let word = |word| at(window.global_x(word % pitch * WORD_SPAN), word / pitch);
        let with_addresses = |patch: Patch| {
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
        let Layout { pitch, rows, .. } = window.layout();
        (8 * rows * (pitch + seam_patches(window).len())) as u64
    }

    /// Fills `planes` for the given `words` of a sublattice: whole batches, and at most a band.
    #[inline(always)]
    pub fn fill<V: Vector>(
        &mut self,
        draws: PhaseDraws,
        words: Range<usize>,
        planes: &mut RandomPlanes,
    ) {
        draws.fill::<V, BAND>(&self.addresses[words.start..], words.len(), &mut planes.0);
        for (Patch { column, mask, rotation, .. }, addresses) in &self.patches {
            let [first, end] =
                [words.start, words.end].map(|word| (word + self.pitch - 1 - column) / self.pitch);
            draws.fill::<V, BAND>(&addresses[first..], end - first, &mut self.patch_bits.0);
            for (plane, bits) in planes.0.iter_mut().zip(&self.patch_bits.0) {
                for (row, bits) in (first..end).zip(bits) {
                    let word = &mut plane[row * self.pitch + column - words.start];
                    *word = mask.select(bits.rotate_left(*rotation), *word);
                }
            }
        }
    }
}

fn seam_patches(window: &Window) -> Vec<Patch> {
    let mut patches: Vec<Patch> = Vec::new();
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
            _ => patches.push(Patch { column, mask: 1 << bit, source, rotation }),
        }
    }
    patches
}
