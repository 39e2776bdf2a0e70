//! The halo exchange: refreshes the edges of a tile's window from the ranks that have them up to
//! date.
//!
//! # The algorithm
//!
//! In a *shift*, every rank sends a strip of its window in one direction, and receives a strip from
//! the opposite one. The two shifts along an axis travel at the same time.
//!
//! - **Rows.** A tile sends its last owned rows down and its first owned rows up, into its
//!   neighbours' ghost rows. Rows are sent whole, ghost columns included, so corners need no
//!   message.
//! - **Columns.** A window has ghost columns on its right only, which overlap the first columns of
//!   the next tile. After an update, the left tile has the left half of that overlap up to date,
//!   and the right tile the right half. Each sends its half to the other.
//!
//! # Overlap
//!
//! While the rows travel, a kernel updates the tile's *interior*: all that does not depend on the
//! ghost rows. That part shrinks with each pass, as a trapezoid in space and time. Once the rows have
//! come, the kernel finishes the *rim* above and below. No cell is updated twice. Ghost columns, which
//! only a world that is cut across has, are waited for.
//!
//! # The layout of a message
//!
//! Cells travel as bits, by plane and then by sublattice. A strip of rows is whole words, copied as
//! they are stored. A strip of columns is narrower than a word, so it is packed as a byte for each
//! 8 cells of a sublattice's row, one column of bytes after the other.

use std::ops::Range;

use super::decomposition::Decomposition;
use crate::lattice::{Tile, Window};
use crate::parallel::{Comm, Progress};

/// The part of an update that a kernel is to make.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Whole,
    /// Any part that does not depend on the ghost rows, or none.
    Interior,
    /// All that the interior has left.
    Rim,
}

/// The ranks next to one tile, where there are any, and the buffers of its messages.
#[derive(Clone)]
pub struct Halo {
    left: Option<usize>,
    right: Option<usize>,
    above: Option<usize>,
    below: Option<usize>,
    /// A message for each of the two shifts along an axis.
    outgoing: [Vec<u64>; 2],
    incoming: [Vec<u64>; 2],
}

/// One end of a shift: the other rank, if there is one, and the strip's first row or column in the window.
type Edge = (Option<usize>, usize);

/// The strip that is sent, and the strip that is overwritten.
type Shift = (Edge, Edge);

impl Halo {
    pub fn new<const P: usize>(cut: &Decomposition, tile: usize, window: &Window<P>) -> Self {
        let [left, right] = [-1, 1].map(|dx| cut.neighbour(tile, (dx, 0)));
        let [left, right] = if window.joins_row_ends() { [None; 2] } else { [left, right] };
        let [above, below] = [-1, 1].map(|dy| cut.neighbour(tile, (0, dy)));
        Self {
            left,
            right,
            above,
            below,
            outgoing: Default::default(),
            incoming: Default::default(),
        }
    }

    /// The most memory that the buffers take, for this window with this number of `planes`.
    pub fn bytes<const P: usize>(&self, window: &Window<P>, planes: usize) -> u64 {
        let (layout, bytes_per_row) = (window.layout(), Window::<P>::OVERLAP / P / 8);
        let columns = self.left.or(self.right).map_or(0, |_| bytes_per_row * layout.rows);
        (4 * planes * P * P * (columns + 8 * window.depth() / P * layout.pitch)) as u64
    }

    /// Fills the ghost columns beside the owned rows, before a tile is first updated.
    ///
    /// # Collective
    pub fn fill_columns<const P: usize>(&mut self, tile: &mut Tile<P>, comm: &Comm) {
        let size = [Window::<P>::OVERLAP, 0];
        let ghosts = tile.window.size.width.saturating_sub(size[0]);
        let shifts = [((self.left, 0), (self.right, ghosts)), ((None, 0), (None, 0))];
        self.shift_columns(tile, shifts, size, comm);
    }

    /// Refreshes `stale` columns at each end of the window, which may be up to half of its ghost
    /// columns. It covers the owned rows, and the ghost rows within `reach` of them.
    ///
    /// # Collective
    pub fn exchange_columns<const P: usize>(
        &mut self,
        tile: &mut Tile<P>,
        [stale, reach]: [usize; 2],
        comm: &Comm,
    ) {
        let (width, overlap) = (stale.next_multiple_of(8 * P), Window::<P>::OVERLAP);
        let (ghosts, last) = (tile.window.size.width.saturating_sub(overlap), overlap - width);
        let Self { left, right, .. } = *self;
        let shifts = [((right, ghosts), (left, 0)), ((left, last), (right, ghosts + last))];
        self.shift_columns(tile, shifts, [width, reach], comm);
    }

    /// Refreshes the ghost rows within `reach` of the owned rows.
    ///
    /// # Collective
    pub fn exchange_rows<const P: usize>(&mut self, tile: &mut Tile<P>, reach: usize, comm: &Comm) {
        self.exchange_rows_and_update(tile, reach, comm, |_, _, _| {});
    }

    /// Gives the result of [`Halo::exchange_rows`] and then a whole `update`. But if the rows come from
    /// other ranks, the interior is updated while they travel.
    ///
    /// # Collective
    pub fn exchange_rows_and_update<const P: usize>(
        &mut self,
        tile: &mut Tile<P>,
        reach: usize,
        comm: &Comm,
        mut update: impl FnMut(&mut Tile<P>, Stage, Progress),
    ) {
        let depth = reach.min(tile.window.depth()).next_multiple_of(P);
        if depth == 0 {
            return update(tile, Stage::Whole, &mut || comm.progress());
        }
        let (layout, owned, &mut Self { above, below, .. }) =
            (tile.layout, tile.window.interior(), &mut *self);
        let last = owned.y + depth.next_multiple_of(owned.size.height) - depth;
        let first_ghost = owned.y.saturating_sub(depth);
        let shifts =
            [((below, last), (above, first_ghost)), ((above, owned.y), (below, owned.bottom()))];

        for (((to, sent), _), outgoing) in shifts.into_iter().zip(&mut self.outgoing) {
            outgoing.clear();
            for plane in tile.planes.iter().filter(|_| to.is_some()) {
                for sublattice in layout.sublattices() {
                    for rows in wrapped_rows(owned.y / P..owned.bottom() / P, sent / P, depth / P) {
                        outgoing.extend_from_slice(&plane[layout.words(sublattice, rows)]);
                    }
                }
            }
        }
        let (strip, is_remote) = (depth / P * layout.pitch, above.or(below) != Some(comm.rank()));
        self.shift_while(shifts, tile.planes.len() * P * P * strip, comm, |progress| {
            if is_remote {
                update(tile, Stage::Interior, progress);
            }
        });
        for ((_, (_, ghosts)), incoming) in shifts.into_iter().zip(&self.incoming) {
            for (plane, strips) in tile.planes.iter_mut().zip(incoming.chunks(P * P * strip)) {
                for (sublattice, strip) in layout.sublattices().zip(strips.chunks(strip)) {
                    let rows = ghosts / P..(ghosts + depth) / P;
                    plane[layout.words(sublattice, rows)].copy_from_slice(strip);
                }
            }
        }
        update(tile, if is_remote { Stage::Rim } else { Stage::Whole }, &mut || comm.progress());
    }

    /// Makes `shifts` of `width` columns. Each row of each sublattice takes a byte for every `8 P` columns.
    ///
    /// # Collective
    fn shift_columns<const P: usize>(
        &mut self,
        tile: &mut Tile<P>,
        shifts: [Shift; 2],
        [width, reach]: [usize; 2],
        comm: &Comm,
    ) {
        if self.left.or(self.right).is_none() || width == 0 {
            return;
        }
        let (layout, owned) = (tile.layout, tile.window.interior());
        let rows = owned.y.saturating_sub(reach) / P
            ..(owned.bottom() + reach).div_ceil(P).min(layout.rows);
        let strips = |first: usize| {
            let (rows, bits) = (rows.clone(), (first / P..(first + width) / P).step_by(8));
            let words =
                layout.sublattices().map(move |sublattice| layout.words(sublattice, rows.clone()));
            words.flat_map(move |words| bits.clone().map(move |bit| (words.clone(), bit)))
        };
        let bytes_per_plane = P * width / 8 * rows.len();
        let length = (tile.planes.len() * bytes_per_plane).div_ceil(8);
        for (((to, sent), _), outgoing) in shifts.into_iter().zip(&mut self.outgoing) {
            outgoing.resize(to.map_or(0, |_| length), 0);
            let packed =
                bytemuck::cast_slice_mut::<_, u8>(outgoing).chunks_exact_mut(bytes_per_plane);
            for (plane, bytes) in tile.planes.iter().zip(packed) {
                for ((words, bit), bytes) in strips(sent).zip(bytes.chunks_exact_mut(rows.len())) {
                    for (row, byte) in plane[words].chunks_exact(layout.pitch).zip(bytes) {
                        *byte = read_byte(row, bit);
                    }
                }
            }
        }
        self.shift_while(shifts, length, comm, |_| {});
        for ((_, (_, stale)), incoming) in shifts.into_iter().zip(&self.incoming) {
            let packed = bytemuck::cast_slice::<_, u8>(incoming).chunks_exact(bytes_per_plane);
            for (plane, bytes) in tile.planes.iter_mut().zip(packed) {
                for ((words, bit), bytes) in strips(stale).zip(bytes.chunks_exact(rows.len())) {
                    for (row, &byte) in plane[words].chunks_exact_mut(layout.pitch).zip(bytes) {
                        write_byte(row, bit, byte);
                    }
                }
            }
        }
    }

    /// Sends the outgoing messages, and receives the incoming ones, which have this `length`.
    ///
    /// # Collective
    fn shift_while(
        &mut self,
        shifts: [Shift; 2],
        length: usize,
        comm: &Comm,
        meanwhile: impl FnOnce(Progress),
    ) {
        let mut each = shifts.into_iter().zip(&self.outgoing).zip(&mut self.incoming);
        let shifts = [(); 2].map(|()| {
            let ((((to, _), (from, _)), outgoing), incoming) = each.next().expect("there are two");
            incoming.resize(from.map_or(0, |_| length), 0);
            ((to, &outgoing[..]), (from, &mut incoming[..]))
        });
        comm.shift_while(shifts, meanwhile);
    }
}

/// Lists `count` rows from the `first` on, as ranges. After the last of the `owned` rows it starts
/// again at their beginning, since a torus thinner than the halo repeats within the halo.
fn wrapped_rows(
    owned: Range<usize>,
    mut first: usize,
    mut count: usize,
) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let rows = first..owned.end.min(first + count);
        (first, count) = (owned.start, count - rows.len());
        (!rows.is_empty()).then_some(rows)
    })
}

/// The 8 bits of a `row` from bit `first` on, which may span two words.
#[inline]
fn read_byte(row: &[u64], first: usize) -> u8 {
    let (word, bit) = (first / 64, first % 64);
    let carried = if bit > 56 { row[word + 1] << (64 - bit) } else { 0 };
    (row[word] >> bit | carried) as u8
}

#[inline]
fn write_byte(row: &mut [u64], first: usize, byte: u8) {
    let (word, bit) = (first / 64, first % 64);
    row[word] = row[word] & !(0xff << bit) | u64::from(byte) << bit;
    if bit > 56 {
        row[word + 1] = row[word + 1] & !(0xff >> (64 - bit)) | u64::from(byte) >> (64 - bit);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{Boundary, Lattice, Size};
    use crate::lattice::HALO;
    use crate::testing::{GHOST_COST, assert_passes_on_ranks, part_of, random_cells};

    #[test]
    fn every_ghost_shows_the_cell_it_stands_for() {
        assert_passes_on_ranks(&[1, 2, 3, 6], |world| {
            let walls = [(770, 131), (401, 97)].map(|size| (size, Boundary::Walls));
            let tori = [(4, 4), (12, 100), (776, 20), (500, 128), (756, 132)];
            let tori = tori.map(|size| (size, Boundary::Periodic));
            for ((width, height), boundary) in walls.into_iter().chain(tori) {
                let size = Size::new(width, height);
                let decomposition =
                    Decomposition::new(Lattice { size, boundary }, world.size(), GHOST_COST);
                let Some(comm) = world.first_ranks(decomposition.tiles()) else { continue };
                let window = Window::new(decomposition.lattice, decomposition.region(comm.rank()));
                let window = if width < 128 { window.without_ghost_columns() } else { window };
                let (cells, owned) = (random_cells(size, 7, &[1; 4]), window.owned);
                let mut tile = Tile::empty(window, 2);
                tile.write(owned.x, owned.y, part_of(&cells, size, owned).view());
                let mut halo = Halo::new(&decomposition, comm.rank(), &window);
                halo.fill_columns(&mut tile, &comm);
                halo.exchange_rows(&mut tile, HALO, &comm);
                let Size { width, height, .. } = window.size;
                let cell = |x, y| cells[[window.global_y(y), window.global_x(x)]];
                let places = || (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
                assert!(places().all(|(x, y)| tile.get(x, y) == cell(x, y)), "{window:?}");

                let (has_left, has_right) = (halo.left.is_some(), halo.right.is_some());
                let is_stale = |x| (has_left && x < HALO) || (has_right && x + HALO >= width);
                for (x, y) in places().filter(|&(x, _)| is_stale(x)) {
                    tile.set(x, y, cell(x, y) ^ 3);
                }
                halo.exchange_columns(&mut tile, [HALO, HALO], &comm);
                assert!(places().all(|(x, y)| tile.get(x, y) == cell(x, y)), "{window:?}");
            }
        });
    }
}
