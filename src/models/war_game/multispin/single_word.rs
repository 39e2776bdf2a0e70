//! The kernel for a table of at most 64 blocks, such as the classic 15x15.
//!
//! Vectors would be nearly empty there. So all rows of a sublattice are packed into one plain word,
//! with block (`column`, `row`) at bit `row * width + column`, and the circuit of `turn.rs` plays
//! on 16 such words for each plane. A neighbouring block is then a rotation of the word.

use super::pick::Offsets;
use super::random_bits::WORD_UNIT;
use super::turn::{OpenSides, Turn, unrolled};
use crate::geometry::Size;
use crate::lattice::{PERIOD, PlaneLayout, Sublattice, Window};
use crate::models::war_game::draws::{BITS, RandomPlanes, address};
use crate::models::war_game::plan::PhasePlan;
use crate::simd::Vector;

/// The packed words, indexed by plane, and then by the sublattice's y and x.
type PackedPlanes = [[[u64; PERIOD]; PERIOD]; 3];

#[derive(Clone)]
pub struct SingleWordKernel {
    /// The size of the table in blocks, which is the size of a sublattice.
    size: Size,
    /// For each column from -1 to 4 of a block, the blocks in which that column is on the table.
    has_column: [u64; PERIOD + 2],
    /// For each row from -1 to 4 of a block, the blocks in which that row is on the table.
    has_row: [u64; PERIOD + 2],
    /// The address of the random bits of each row of blocks.
    addresses: Vec<u64>,
}

impl SingleWordKernel {
    /// Returns `None` if the table is too large. It does so too if the window is only a part of the
    /// table or has ghost cells, since its cells would then not be at their own addresses.
    pub fn new(window: &Window) -> Option<Self> {
        let table = Some(window.size)
            .filter(|&size| [window.owned.size, window.lattice.size] == [size; 2])?;
        let size = Some(table.in_units_of(Size::new(PERIOD, PERIOD)))
            .filter(|blocks| blocks.cells() <= 64)?;
        let inside = |side: usize, block: &dyn Fn(usize) -> usize| {
            std::array::from_fn(|offset| {
                let is_inside = |&bit: &usize| (1..=side).contains(&(PERIOD * block(bit) + offset));
                (0..size.cells()).filter(is_inside).map(|bit| 1 << bit).sum()
            })
        };
        let rows = 0..size.height.next_multiple_of(WORD_UNIT);
        Some(Self {
            size,
            has_column: inside(table.width, &|bit| bit % size.width),
            has_row: inside(table.height, &|bit| bit / size.width),
            addresses: rows.map(|row| address(0, PERIOD * row)).collect(),
        })
    }

    /// Packs the `planes`, plays all phases, and unpacks them again.
    #[inline(always)]
    pub fn play<V: Vector>(
        &self,
        planes: [&mut [u64]; 3],
        layout: &PlaneLayout,
        plan: &PhasePlan,
        random: &mut RandomPlanes,
    ) {
        let (mut words, Size { width, height, .. }) = (PackedPlanes::default(), self.size);
        for (words, plane) in words.iter_mut().zip(&planes) {
            for sublattice in Sublattice::all() {
                words[sublattice.y][sublattice.x] = self.packed(&plane[layout.start(sublattice)..]);
            }
        }
        for phase in &plan.phases {
            phase.draws.fill::<V>(&self.addresses, height, random);
            let mut bits = [0; BITS];
            for (bits, rows) in bits.iter_mut().zip(&random.0) {
                *bits = self.packed(rows);
            }
            let (offsets, words) = (&Offsets::new(phase.dither), &mut words);
            match (phase.corner.x, phase.corner.y) {
                (0, 0) => self.play_phase::<0, 0>(&bits, offsets, words),
                (_, 0) => self.play_phase::<2, 0>(&bits, offsets, words),
                (0, _) => self.play_phase::<0, 2>(&bits, offsets, words),
                _ => self.play_phase::<2, 2>(&bits, offsets, words),
            }
        }
        for (words, plane) in words.iter().zip(planes) {
            for sublattice in Sublattice::all() {
                for (row, bits) in
                    plane[layout.start(sublattice)..][..height].iter_mut().enumerate()
                {
                    *bits = words[sublattice.y][sublattice.x] >> (row * width) & !0 >> (64 - width);
                }
            }
        }
    }

    /// Packs a sublattice into one word, given a word for each of its `rows`.
    #[inline(always)]
    fn packed(&self, rows: &[u64]) -> u64 {
        let (Size { width, height, .. }, mut word) = (self.size, 0u64);
        for bits in rows[..height].iter().rev() {
            word = word.rotate_left(width as u32) | bits & !0 >> (64 - width);
        }
        word
    }

    /// Plays one phase, whose quadrant begins at (`LEFT`, `TOP`) within the block.
    fn play_phase<const LEFT: usize, const TOP: usize>(
        &self,
        bits: &[u64; BITS],
        offsets: &Offsets,
        words: &mut PackedPlanes,
    ) {
        // For a cell of the region: its sublattice, and the rotation to the right that brings its
        // bit to the place of the playing block's bit.
        let locate = |row: usize, column: usize| {
            let (x, y) = (LEFT + column + PERIOD - 1, TOP + row + PERIOD - 1);
            let shift = (x / PERIOD + y / PERIOD * self.size.width + 127 - self.size.width) % 64;
            (x % PERIOD, y % PERIOD, shift as u32)
        };
        let mut regions = PackedPlanes::default();
        unrolled!(row in [0, 1, 2, 3] {
            unrolled!(column in [0, 1, 2, 3] {
                let (x, y, shift) = locate(row, column);
                unrolled!(n in [0, 1, 2] {
                    regions[n][row][column] = words[n][y][x].rotate_right(shift);
                });
            });
        });
        let ([low, high, marks], (columns, rows)) =
            (regions, (&self.has_column[LEFT..], &self.has_row[TOP..]));
        let open = OpenSides {
            left: [columns[0], columns[1]],
            right: [columns[2], columns[3]],
            above: [rows[0], rows[1]],
            below: [rows[2], rows[3]],
        };
        let arrived = [[marks[1][1], marks[1][2]], [marks[2][1], marks[2][2]]];
        let turn = Turn::new(&[low, high], arrived, &open, bits, offsets);
        unrolled!(row in [0, 1, 2, 3] {
            unrolled!(column in [0, 1, 2, 3] {
                let (x, y, shift) = locate(row, column);
                let cell = turn.apply(row, column, [low[row][column], high[row][column], marks[row][column]]);
                unrolled!(n in [0, 1, 2] {
                    words[n][y][x] = cell[n].rotate_left(shift);
                });
            });
        });
    }
}
