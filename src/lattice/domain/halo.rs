//! The halo exchange: refreshing a tile's ghost cells from the ranks that own them.
//!
//! Columns go first and then whole rows, ghost columns included, so corners need no message.

use std::ops::Range;

use super::decomposition::Decomposition;
use crate::lattice::{HALO, PAIR_SPAN, PERIOD, Sublattice, Tile, Window};
use crate::parallel::Comm;

/// The halo's depth in cells of one sublattice. Across, that is one byte.
const DEPTH: usize = HALO / PERIOD;
const _: () = assert!(DEPTH == u8::BITS as usize);

#[derive(Clone)]
pub struct Halo {
    left: Option<usize>,
    right: Option<usize>,
    above: Option<usize>,
    below: Option<usize>,
    outgoing: Vec<u64>,
    incoming: Vec<u64>,
}

impl Halo {
    pub fn new(decomposition: &Decomposition, tile: usize) -> Self {
        let [left, right, above, below] =
            [(-1, 0), (1, 0), (0, -1), (0, 1)].map(|side| decomposition.neighbour(tile, side));
        Self { left, right, above, below, outgoing: Vec::new(), incoming: Vec::new() }
    }

    /// The most that the buffers for this window take.
    pub fn bytes<const P: usize>(&self, window: &Window<P>, planes: usize) -> u64 {
        let (layout, column_bytes) = (window.layout(), if P == PERIOD { 1 } else { 16 });
        let columns = self.left.or(self.right).map_or(0, |_| column_bytes * layout.rows);
        (2 * planes * P * P * (columns + 8 * window.depth() / P * layout.pitch)) as u64
    }

    /// Of the ghost rows, refreshes only those within `reach`.
    ///
    /// # Collective
    pub fn exchange(&mut self, tile: &mut Tile, reach: usize, comm: &Comm) {
        let interior = tile.window.interior();
        let across = Span { start: interior.x / PERIOD, length: interior.size.width / PERIOD };
        if !tile.window.joins_row_ends() {
            for transfer in across.transfers(self.left, self.right, DEPTH) {
                self.transfer_columns(tile, comm, transfer);
            }
        }
        self.exchange_rows(tile, reach, comm);
    }

    /// The same for a window [`Window::of_words`].
    ///
    /// # Collective
    pub fn exchange_words(&mut self, tile: &mut Tile<2>, comm: &Comm) {
        let Window { lattice, owned, left, .. } = tile.window;
        if owned.size.width < lattice.size.width {
            let (first, end) = (left / PAIR_SPAN, (left + owned.size.width).div_ceil(PAIR_SPAN));
            let wanted = Window::words_before(lattice, owned.right());
            let last = end.saturating_sub(wanted)..end;
            self.transfer_words(tile, comm, (self.right, last), (self.left, 0..first));
            let (sent, ghosts) = (first..first + 1, end..end + 1);
            self.transfer_words(tile, comm, (self.left, sent), (self.right, ghosts));
        }
        if tile.window.depth() > 0 {
            self.exchange_rows(tile, HALO, comm);
        }
    }

    fn exchange_rows<const P: usize>(&mut self, tile: &mut Tile<P>, reach: usize, comm: &Comm) {
        let depth = reach.min(tile.window.depth()).div_ceil(P);
        let interior = tile.window.interior();
        let down = Span { start: interior.y / P, length: interior.size.height / P };
        for transfer in down.transfers(self.above, self.below, depth) {
            self.transfer_rows(tile, comm, transfer);
        }
    }

    /// Sends and receives the given words of every row.
    fn transfer_words(
        &mut self,
        tile: &mut Tile<2>,
        comm: &Comm,
        (to, sent): (Option<usize>, Range<usize>),
        (from, ghosts): (Option<usize>, Range<usize>),
    ) {
        let (Self { outgoing, incoming, .. }, layout) = (self, tile.layout);
        let words = |columns: Range<usize>| {
            let words_of = move |sublattice| layout.words(sublattice, 0..layout.rows);
            let rows =
                layout.sublattices().flat_map(move |own| words_of(own).step_by(layout.pitch));
            rows.flat_map(move |row| row + columns.start..row + columns.end)
        };
        outgoing.clear();
        for plane in tile.planes.iter().filter(|_| to.is_some()) {
            words(sent.clone()).for_each(|word| outgoing.push(plane[word]));
        }
        let a_plane = 4 * layout.rows * ghosts.len();
        incoming.resize(from.map_or(0, |_| tile.planes.len() * a_plane), 0);
        comm.send_receive((to, outgoing), (from, incoming));
        for (plane, received) in tile.planes.iter_mut().zip(incoming.chunks(a_plane.max(1))) {
            words(ghosts.clone()).zip(received).for_each(|(word, &bits)| plane[word] = bits);
        }
    }

    fn transfer_columns(&mut self, tile: &mut Tile, comm: &Comm, transfer: Transfer) {
        let Self { outgoing, incoming, .. } = self;
        let (layout, interior) = (tile.layout, tile.window.interior());
        let rows = interior.y / PERIOD..interior.bottom().div_ceil(PERIOD);
        let sublattices =
            Sublattice::all().map(|sublattice| layout.words(sublattice, rows.clone()));
        // A byte for each row of each sublattice.
        let length = tile.planes.len() * Sublattice::COUNT * rows.len() / 8;
        outgoing.resize(transfer.to.map_or(0, |_| length), 0);
        if transfer.to.is_some() {
            let mut sent = bytemuck::cast_slice_mut::<_, u8>(outgoing).iter_mut();
            for plane in &tile.planes {
                for words in sublattices.clone() {
                    for (row, byte) in plane[words].chunks_exact(layout.pitch).zip(&mut sent) {
                        *byte = read_byte(row, &transfer.sent[..DEPTH]);
                    }
                }
            }
        }
        incoming.resize(transfer.from.map_or(0, |_| length), 0);
        comm.send_receive((transfer.to, outgoing), (transfer.from, incoming));
        if transfer.from.is_some() {
            let mut received = bytemuck::cast_slice::<_, u8>(incoming).iter();
            for plane in &mut tile.planes {
                for words in sublattices.clone() {
                    for (row, &byte) in
                        plane[words].chunks_exact_mut(layout.pitch).zip(&mut received)
                    {
                        write_byte(row, transfer.ghosts, byte);
                    }
                }
            }
        }
    }

    fn transfer_rows<const P: usize>(
        &mut self,
        tile: &mut Tile<P>,
        comm: &Comm,
        transfer: Transfer,
    ) {
        let Self { outgoing, incoming, .. } = self;
        let (layout, depth) = (tile.layout, transfer.depth);
        outgoing.clear();
        if transfer.to.is_some() {
            for plane in &tile.planes {
                for sublattice in layout.sublattices() {
                    for &row in &transfer.sent[..depth] {
                        outgoing.extend_from_slice(&plane[layout.words(sublattice, row..row + 1)]);
                    }
                }
            }
        }
        let strip = (depth * layout.pitch).max(1);
        incoming.resize(transfer.from.map_or(0, |_| tile.planes.len() * P * P * strip), 0);
        comm.send_receive((transfer.to, outgoing), (transfer.from, incoming));
        for (plane, strips) in tile.planes.iter_mut().zip(incoming.chunks(P * P * strip)) {
            for (sublattice, strip) in layout.sublattices().zip(strips.chunks(strip)) {
                let ghosts = layout.words(sublattice, transfer.ghosts..transfer.ghosts + depth);
                plane[ghosts].copy_from_slice(strip);
            }
        }
    }
}

/// The owned cells of a sublattice along one axis of the window.
#[derive(Clone, Copy)]
struct Span {
    start: usize,
    length: usize,
}

/// One message out and one in, both travelling the same way.
#[derive(Clone, Copy)]
struct Transfer {
    to: Option<usize>,
    depth: usize,
    /// Only the first `depth` count.
    sent: [usize; HALO / 2],
    from: Option<usize>,
    /// The first of the ghosts that are received.
    ghosts: usize,
}

impl Span {
    fn transfers(
        self,
        before: Option<usize>,
        after: Option<usize>,
        depth: usize,
    ) -> impl Iterator<Item = Transfer> {
        // A torus thinner than the halo is its own neighbour, and repeats in it.
        let edge = move |first: isize| {
            let length = self.length.max(1);
            let mut cells =
                (first.rem_euclid(length as isize) as usize..length).chain((0..length).cycle());
            std::array::from_fn(|_| self.start + cells.next().unwrap_or(0))
        };
        let (first_ghost, end) = (self.start.saturating_sub(depth), self.start + self.length);
        let transfer =
            move |to, first, from, ghosts| Transfer { to, depth, sent: edge(first), from, ghosts };
        let forth = move || transfer(after, -(depth as isize), before, first_ghost);
        before.or(after).map(|_| [forth(), transfer(before, 0, after, end)]).into_iter().flatten()
    }
}

#[inline]
fn read_byte(row: &[u64], bits: &[usize]) -> u8 {
    let (first, last) = (bits[0], bits[DEPTH - 1]);
    if last == first + DEPTH - 1 {
        let pair = u128::from(row[last / 64]) << 64 | u128::from(row[first / 64]);
        return (pair >> (first % 64)) as u8;
    }
    bits.iter().rev().fold(0, |byte, bit| byte << 1 | (row[bit / 64] >> (bit % 64) & 1) as u8)
}

#[inline]
fn write_byte(row: &mut [u64], first: usize, byte: u8) {
    let (word, bit) = (first / 64, first % 64);
    row[word] = row[word] & !(0xff << bit) | u64::from(byte) << bit;
    if bit + DEPTH > 64 {
        row[word + 1] = row[word + 1] & !(0xff >> (64 - bit)) | u64::from(byte) >> (64 - bit);
    }
}

#[cfg(test)]
mod tests {
    use ndarray::s;

    use super::*;
    use crate::testing::{GHOST_COST, assert_passes_on_ranks, random_cells};
    use crate::world::{Boundary, Lattice, Size};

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
                let (cells, owned) = (random_cells(size, 7, &[1; 4]), window.owned);
                let mut tile = Tile::empty(window, 2);
                let own = cells.slice(s![owned.y..owned.bottom(), owned.x..owned.right()]);
                tile.write(owned.x, owned.y, own);
                Halo::new(&decomposition, comm.rank()).exchange(&mut tile, HALO, &comm);
                for y in 0..window.size.height {
                    for x in window.left.saturating_sub(HALO)..window.size.width {
                        let expected = cells[[window.global_y(y), window.global_x(x)]];
                        assert_eq!(tile.get(x, y), expected, "({x}, {y}) of {window:?}");
                    }
                }
            }
        });
    }
}
