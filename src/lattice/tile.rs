//! The cells of a window as bit planes, and their conversion from and to one byte a cell.

use ndarray::{ArrayView2, ArrayViewMut2};

use super::plane::WORD_SPAN;
use super::{Layout, PERIOD, Plane, Window};
use crate::geometry::Region;
use crate::snapshot::Cells;

/// The lowest bit of each of four bytes.
const BYTE_BITS: u32 = 0x0101_0101;

pub struct Tile {
    pub window: Window,
    pub layout: Layout,
    /// Plane `n` holds bit `n` of each cell.
    pub planes: Vec<Plane>,
}

impl Tile {
    pub fn empty(window: Window, planes: usize) -> Self {
        let layout = window.layout();
        Self { window, layout, planes: (0..planes).map(|_| Plane::new(&layout)).collect() }
    }

    /// The cell at the window's coordinates.
    pub fn get(&self, x: usize, y: usize) -> u8 {
        let (word, bit) = self.layout.locate(x, y);
        self.planes.iter().rev().fold(0, |cell, plane| cell << 1 | (plane[word] >> bit & 1) as u8)
    }

    pub fn set(&mut self, x: usize, y: usize, cell: u8) {
        let (word, bit) = self.layout.locate(x, y);
        for (n, plane) in self.planes.iter_mut().enumerate() {
            plane[word] = plane[word] & !(1 << bit) | u64::from(cell >> n & 1) << bit;
        }
    }

    /// Stores `cells` from the lattice's column `x`, which begins a word, and row `y` on.
    /// The rest of a row's last word is emptied.
    pub fn write(&mut self, x: usize, y: usize, cells: ArrayView2<u8>) {
        for (row, line) in cells.rows().into_iter().enumerate() {
            let line = line.to_slice().expect("rows are contiguous");
            for (span, bytes) in line.chunks(WORD_SPAN).enumerate() {
                let mut padded = [0; WORD_SPAN];
                padded[..bytes.len()].copy_from_slice(bytes);
                let words = self.words_at(x + span * WORD_SPAN, y + row);
                for (n, plane) in self.planes.iter_mut().enumerate() {
                    for (word, bits) in words.into_iter().zip(gather_bit(&padded, n)) {
                        plane[word] = bits;
                    }
                }
            }
        }
    }

    /// The word of each column class that begins at the lattice's (`x`, `y`).
    fn words_at(&self, x: usize, y: usize) -> [usize; PERIOD] {
        let (x, y) = self.to_window(x, y);
        assert_eq!(x % WORD_SPAN, 0);
        std::array::from_fn(|class| self.layout.locate(x + class, y).0)
    }

    fn to_window(&self, x: usize, y: usize) -> (usize, usize) {
        let Window { owned, left, top, .. } = self.window;
        (x - owned.x + left, y - owned.y + top)
    }
}

impl Cells for Tile {
    fn region(&self) -> Region {
        self.window.owned
    }

    fn cell(&self, x: usize, y: usize) -> u8 {
        let (x, y) = self.to_window(x, y);
        self.get(x, y)
    }

    fn read(&self, x: usize, y: usize, mut cells: ArrayViewMut2<u8>) {
        for (row, line) in cells.rows_mut().into_iter().enumerate() {
            let line = line.into_slice().expect("rows are contiguous");
            for (span, bytes) in line.chunks_mut(WORD_SPAN).enumerate() {
                let words = self.words_at(x + span * WORD_SPAN, y + row);
                let mut quads = [0; 64];
                for (n, plane) in self.planes.iter().enumerate() {
                    scatter_bit(words.map(|word| plane[word]), n, &mut quads);
                }
                bytes.copy_from_slice(&quads.map(u32::to_le_bytes).as_flattened()[..bytes.len()]);
            }
        }
    }
}

/// Bit `n` of 256 cells, as one word for each column class. Four adjacent cells, one of each
/// class, are handled together as the bytes of a `u32`.
fn gather_bit(cells: &[u8; WORD_SPAN], n: usize) -> [u64; PERIOD] {
    let mut words = [[0; 8]; PERIOD];
    for (byte, quads) in cells.as_chunks::<PERIOD>().0.chunks_exact(8).enumerate() {
        let mut bits = 0;
        for (bit, quad) in quads.iter().enumerate() {
            bits |= (u32::from_le_bytes(*quad) >> n & BYTE_BITS) << bit;
        }
        for (word, bits) in words.iter_mut().zip(bits.to_le_bytes()) {
            word[byte] = bits;
        }
    }
    words.map(u64::from_le_bytes)
}

/// The inverse of [`gather_bit`].
fn scatter_bit(words: [u64; PERIOD], n: usize, quads: &mut [u32; 64]) {
    for (byte, quads) in quads.chunks_exact_mut(8).enumerate() {
        let bits = u32::from_le_bytes(words.map(|word| word.to_le_bytes()[byte]));
        for (bit, quad) in quads.iter_mut().enumerate() {
            *quad |= (bits >> bit & BYTE_BITS) << n;
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::geometry::{Boundary, Size};
    use crate::lattice::{Decomposition, Lattice};
    use crate::testing::random_cells;

    #[test]
    fn bytes_survive_the_planes() {
        for (boundary, planes) in [(Boundary::Walls, 2), (Boundary::Periodic, 4)] {
            let size = Size::new(300, 8);
            let cells = random_cells(size, 1, &vec![1; 1 << planes]);
            let window = Window::new(&Decomposition::new(Lattice { size, boundary }, 1), 0);
            let mut tile = Tile::empty(window, planes);
            tile.write(0, 0, cells.view());
            assert!(cells.indexed_iter().all(|((y, x), &cell)| tile.cell(x, y) == cell));
            let mut copy = Array2::zeros(cells.dim());
            tile.read(0, 0, copy.view_mut());
            assert_eq!(copy, cells);
        }
    }
}
