//! The cells of a window as bit planes, and their conversion from and to a byte for each cell.

use ndarray::ArrayView2;

use super::plane::{PERIOD, Plane, PlaneLayout, WORD_SPAN};
use super::window::Window;
use crate::geometry::Region;
use crate::world::{BitPlanes, Cells};

/// The lowest bit of each of four bytes.
const BYTE_BITS: u32 = 0x0101_0101;

/// The cells that one rank holds, ghost cells included.
#[derive(Clone)]
pub struct Tile<const P: usize = PERIOD> {
    pub window: Window<P>,
    pub layout: PlaneLayout<P>,
    /// Plane `n` holds bit `n` of each cell.
    pub planes: Vec<Plane>,
}

impl<const P: usize> Tile<P> {
    pub fn empty(window: Window<P>, planes: usize) -> Self {
        let layout = window.layout();
        Self { window, layout, planes: (0..planes).map(|_| Plane::new(&layout)).collect() }
    }

    /// The state of the cell at (`x`, `y`) in the window's coordinates.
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

    /// Stores `cells` from column `x` and row `y` of the lattice on. Column `x` must begin a word.
    /// The rest of each row's last word is emptied.
    pub fn write(&mut self, x: usize, y: usize, cells: ArrayView2<u8>) {
        for (row, line) in cells.rows().into_iter().enumerate() {
            let line = line.to_slice().expect("rows are contiguous");
            for (span, bytes) in line.chunks(64 * P).enumerate() {
                let mut padded = [0; WORD_SPAN];
                padded[..bytes.len()].copy_from_slice(bytes);
                let words = self.words_at(x + span * 64 * P, y + row);
                for (n, plane) in self.planes.iter_mut().enumerate() {
                    for (word, bits) in words.into_iter().zip(gather_bit::<P>(&padded, n)) {
                        plane[word] = bits;
                    }
                }
            }
        }
    }

    /// The words that begin at the lattice's cell (`x`, `y`): one for each of the `P` sublattices
    /// in that row.
    fn words_at(&self, x: usize, y: usize) -> [usize; P] {
        let (x, y) = self.to_window(x, y);
        assert_eq!(x % (64 * P), 0);
        std::array::from_fn(|sublattice| self.layout.locate(x + sublattice, y).0)
    }

    /// Converts the lattice's coordinates of an owned cell to the window's.
    fn to_window(&self, x: usize, y: usize) -> (usize, usize) {
        let Window { owned, top, .. } = self.window;
        (x - owned.x, y - owned.y + top)
    }
}

impl<const P: usize> Cells for Tile<P> {
    fn region(&self) -> Region {
        self.window.owned
    }

    fn planes(&self) -> Option<&dyn BitPlanes> {
        Some(self)
    }

    fn cell(&self, [x, y, _]: [usize; 3]) -> u8 {
        let (x, y) = self.to_window(x, y);
        self.get(x, y)
    }

    fn read_sites(&self, Region { x, y, size, .. }: Region, states: &mut [u8]) {
        for (row, line) in states.chunks_mut(size.width).enumerate() {
            for (span, bytes) in line.chunks_mut(64 * P).enumerate() {
                let words = self.words_at(x + span * 64 * P, y + row);
                let mut quads = [0; 64];
                for (n, plane) in self.planes.iter().enumerate() {
                    scatter_bit(words.map(|word| plane[word]), n, &mut quads);
                }
                let groups: [[u8; P]; 64] =
                    quads.map(|quad| std::array::from_fn(|i| quad.to_le_bytes()[i]));
                bytes.copy_from_slice(&groups.as_flattened()[..bytes.len()]);
            }
        }
    }
}

/// Collects bit `n` of `64 P` cells in a row, as one word for each of the row's sublattices. `P`
/// adjacent cells, one of each sublattice, are handled together as the bytes of a `u32`, a *quad*.
fn gather_bit<const P: usize>(cells: &[u8; WORD_SPAN], n: usize) -> [u64; P] {
    let mut words = [[0; 8]; P];
    for (byte, quads) in cells.as_chunks::<P>().0[..64].chunks_exact(8).enumerate() {
        let mut bits = 0;
        for (bit, quad) in quads.iter().enumerate() {
            bits |= (as_quad(*quad) >> n & BYTE_BITS) << bit;
        }
        for (word, bits) in words.iter_mut().zip(bits.to_le_bytes()) {
            word[byte] = bits;
        }
    }
    words.map(u64::from_le_bytes)
}

fn as_quad<const P: usize>(bytes: [u8; P]) -> u32 {
    u32::from_le_bytes(std::array::from_fn(|i| if i < P { bytes[i] } else { 0 }))
}

/// The inverse of [`gather_bit`]: sets bit `n` of each cell in `quads`.
fn scatter_bit<const P: usize>(words: [u64; P], n: usize, quads: &mut [u32; 64]) {
    for (byte, quads) in quads.chunks_exact_mut(8).enumerate() {
        let bits = as_quad(words.map(|word| word.to_le_bytes()[byte]));
        for (bit, quad) in quads.iter_mut().enumerate() {
            *quad |= (bits >> bit & BYTE_BITS) << n;
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::geometry::{Boundary, Lattice, Size};
    use crate::lattice::dense::DenseLattice;
    use crate::simd::Isa;
    use crate::testing::random_cells;

    fn assert_survives<const P: usize>(window: Window<P>, planes: usize) {
        let cells = random_cells(window.lattice.size, 1, &vec![1; 1 << planes]);
        let mut tile = Tile::empty(window, planes);
        tile.write(0, 0, cells.view());
        assert!(cells.indexed_iter().all(|((y, x), &cell)| tile.cell([x, y, 0]) == cell));
        let mut copy = Array2::zeros(cells.dim());
        tile.read_sites(tile.region(), copy.as_slice_mut().unwrap());
        assert_eq!(copy, cells);

        let (mut counts, mut expected) = (vec![0; (1 << planes) - 1], vec![0; (1 << planes) - 1]);
        tile.count(Isa::widest(), &mut counts);
        DenseLattice::of(&cells).count(&mut expected);
        assert_eq!(counts, expected);
    }

    #[test]
    fn bytes_survive_the_planes_and_are_counted() {
        for (boundary, planes) in
            [(Boundary::Walls, 2), (Boundary::Walls, 3), (Boundary::Periodic, 4)]
        {
            let lattice = Lattice { size: Size::new(300, 8), boundary };
            assert_survives(Window::new(lattice, Region::whole(lattice.size)), planes);
            assert_survives(Window::of_words(lattice, Region::whole(lattice.size)), planes);
        }
    }
}
