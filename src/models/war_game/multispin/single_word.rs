//! A table so small that a whole sublattice of its cells fits one word, as the classic one does.
//!
//! Vectors would be nearly empty there, so it is played on 16 plain words for each plane.

use super::pick::Offsets;
use super::random_bits::{RandomPlanes, WORD_UNIT};
use super::turn::{OpenSides, Turn, unrolled};
use crate::geometry::Size;
use crate::lattice::{Layout, PERIOD, Sublattice, Window};
use crate::models::war_game::draws::{BITS, address};
use crate::models::war_game::plan::Plan;
use crate::simd::Vector;

/// By plane, and by the row and the column of the sublattice.
type Words = [[[u64; PERIOD]; PERIOD]; 3];

#[derive(Clone)]
pub struct SingleWordKernel {
    /// Of a sublattice. Its rows follow each other in the word.
    size: Size,
    /// The blocks for which the table has a cell so many columns along, or rows down, from -1 to 4.
    has_column: [u64; PERIOD + 2],
    has_row: [u64; PERIOD + 2],
    /// One for each row of blocks.
    addresses: Vec<u64>,
}

impl SingleWordKernel {
    /// There is none for a part of a table, or one with ghosts, whose cells would not be at their own addresses.
    pub fn new(window: &Window) -> Option<Self> {
        let table = Some(window.size)
            .filter(|&size| [window.owned.size, window.lattice.size] == [size; 2])?;
        let size =
            Some(table.in_units_of(Size::new(PERIOD, PERIOD))).filter(|own| own.cells() <= 64)?;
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

    #[inline(always)]
    pub fn play<V: Vector>(
        &self,
        planes: [&mut [u64]; 3],
        layout: &Layout,
        plan: &Plan,
        random: &mut RandomPlanes,
    ) {
        let (mut words, Size { width, height }) = (Words::default(), self.size);
        for (words, plane) in words.iter_mut().zip(&planes) {
            for own in Sublattice::all() {
                words[own.y][own.x] = self.packed(&plane[layout.start(own)..]);
            }
        }
        for phase in &plan.phases {
            phase.draws.fill::<V, _>(&self.addresses, height, &mut random.0);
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
            for own in Sublattice::all() {
                for (row, bits) in plane[layout.start(own)..][..height].iter_mut().enumerate() {
                    *bits = words[own.y][own.x] >> (row * width) & !0 >> (64 - width);
                }
            }
        }
    }

    /// A sublattice's word, from a word for each of its rows.
    #[inline(always)]
    fn packed(&self, rows: &[u64]) -> u64 {
        let (Size { width, height }, mut word) = (self.size, 0u64);
        for bits in rows[..height].iter().rev() {
            word = word.rotate_left(width as u32) | bits & !0 >> (64 - width);
        }
        word
    }

    /// For the quadrant whose corner is so far from the block's.
    fn play_phase<const LEFT: usize, const TOP: usize>(
        &self,
        bits: &[u64; BITS],
        offsets: &Offsets,
        words: &mut Words,
    ) {
        // A cell of the region: its sublattice, and how far its bit lies to the left of the block's.
        let locate = |row: usize, column: usize| {
            let (x, y) = (LEFT + column + PERIOD - 1, TOP + row + PERIOD - 1);
            let shift = (x / PERIOD + y / PERIOD * self.size.width + 127 - self.size.width) % 64;
            (x % PERIOD, y % PERIOD, shift as u32)
        };
        let mut regions = Words::default();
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
