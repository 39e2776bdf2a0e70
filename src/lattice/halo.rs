//! Refreshing a tile's ghost cells from their owners.
//!
//! Columns go first and then whole rows, ghost columns included, so corners need no message.

use std::ops::Range;

use super::{Class, Decomposition, HALO, PAIR_SPAN, PERIOD, Tile, Window};
use crate::parallel::Team;

/// The halo's depth in cells of one class. Across, that is one byte.
const DEPTH: usize = HALO / PERIOD;
const _: () = assert!(DEPTH == u8::BITS as usize);

pub struct Halo {
    left: Option<usize>,
    right: Option<usize>,
    above: Option<usize>,
    below: Option<usize>,
    columns: Buffers<u8>,
    words: Buffers<u64>,
}

#[derive(Default)]
struct Buffers<T> {
    outgoing: Vec<T>,
    incoming: Vec<T>,
}

impl Halo {
    pub fn new(decomposition: &Decomposition, tile: usize) -> Self {
        let [left, right, above, below] =
            [(-1, 0), (1, 0), (0, -1), (0, 1)].map(|side| decomposition.neighbour(tile, side));
        Self { left, right, above, below, columns: Buffers::default(), words: Buffers::default() }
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
    pub fn exchange(&mut self, tile: &mut Tile, reach: usize, team: &Team) {
        let interior = tile.window.interior();
        let across = Span { start: interior.x / PERIOD, length: interior.size.width / PERIOD };
        for transfer in across.transfers(self.left, self.right, DEPTH) {
            self.pass_columns(tile, team, transfer);
        }
        self.exchange_rows(tile, reach, team);
    }

    /// The same for a window [`Window::of_words`].
    ///
    /// # Collective
    pub fn exchange_words(&mut self, tile: &mut Tile<2>, team: &Team) {
        let Window { lattice, owned, left, .. } = tile.window;
        if owned.size.width < lattice.size.width {
            let (first, end) = (left / PAIR_SPAN, (left + owned.size.width).div_ceil(PAIR_SPAN));
            let wanted = Window::words_before(lattice, owned.right());
            let last = end.saturating_sub(wanted)..end;
            self.pass_words(tile, team, (self.right, last), (self.left, 0..first));
            self.pass_words(tile, team, (self.left, first..first + 1), (self.right, end..end + 1));
        }
        self.exchange_rows(tile, HALO, team);
    }

    fn exchange_rows<const P: usize>(&mut self, tile: &mut Tile<P>, reach: usize, team: &Team) {
        let depth = reach.min(tile.window.depth()).div_ceil(P);
        let interior = tile.window.interior();
        let down = Span { start: interior.y / P, length: interior.size.height / P };
        for transfer in down.transfers(self.above, self.below, depth) {
            self.pass_rows(tile, team, transfer);
        }
    }

    /// Sends and receives the given words of every row.
    fn pass_words(
        &mut self,
        tile: &mut Tile<2>,
        team: &Team,
        (to, sent): (Option<usize>, Range<usize>),
        (from, ghosts): (Option<usize>, Range<usize>),
    ) {
        let (Buffers { outgoing, incoming }, layout) = (&mut self.words, tile.layout);
        let words = |columns: Range<usize>| {
            let classes = layout.classes().map(move |class| layout.words(class, 0..layout.rows));
            let rows = classes.flat_map(move |words| words.step_by(layout.pitch));
            rows.flat_map(move |row| row + columns.start..row + columns.end)
        };
        outgoing.clear();
        for plane in tile.planes.iter().filter(|_| to.is_some()) {
            words(sent.clone()).for_each(|word| outgoing.push(plane[word]));
        }
        let a_plane = 4 * layout.rows * ghosts.len();
        incoming.resize(from.map_or(0, |_| tile.planes.len() * a_plane), 0);
        team.shift((to, outgoing), (from, incoming));
        for (plane, received) in tile.planes.iter_mut().zip(incoming.chunks(a_plane.max(1))) {
            words(ghosts.clone()).zip(received).for_each(|(word, &bits)| plane[word] = bits);
        }
    }

    fn pass_columns(&mut self, tile: &mut Tile, team: &Team, transfer: Transfer) {
        let Buffers { outgoing, incoming } = &mut self.columns;
        let (layout, interior) = (tile.layout, tile.window.interior());
        let rows = interior.y / PERIOD..interior.bottom().div_ceil(PERIOD);
        let classes = Class::all().map(|class| layout.words(class, rows.clone()));
        outgoing.clear();
        if transfer.to.is_some() {
            for plane in &tile.planes {
                for words in classes.clone() {
                    let rows = plane[words].chunks_exact(layout.pitch);
                    outgoing.extend(rows.map(|row| read_byte(row, &transfer.sent[..DEPTH])));
                }
            }
        }
        incoming
            .resize(transfer.from.map_or(0, |_| tile.planes.len() * Class::COUNT * rows.len()), 0);
        team.shift((transfer.to, outgoing), (transfer.from, incoming));
        if transfer.from.is_some() {
            let mut received = incoming.iter();
            for plane in &mut tile.planes {
                for words in classes.clone() {
                    for (row, &byte) in
                        plane[words].chunks_exact_mut(layout.pitch).zip(&mut received)
                    {
                        write_byte(row, transfer.ghosts, byte);
                    }
                }
            }
        }
    }

    fn pass_rows<const P: usize>(&mut self, tile: &mut Tile<P>, team: &Team, transfer: Transfer) {
        let Buffers { outgoing, incoming } = &mut self.words;
        let (layout, depth) = (tile.layout, transfer.depth);
        outgoing.clear();
        if transfer.to.is_some() {
            for plane in &tile.planes {
                for class in layout.classes() {
                    for &row in &transfer.sent[..depth] {
                        outgoing.extend_from_slice(&plane[layout.words(class, row..row + 1)]);
                    }
                }
            }
        }
        let strip = (depth * layout.pitch).max(1);
        incoming.resize(transfer.from.map_or(0, |_| tile.planes.len() * P * P * strip), 0);
        team.shift((transfer.to, outgoing), (transfer.from, incoming));
        for (plane, strips) in tile.planes.iter_mut().zip(incoming.chunks(P * P * strip)) {
            for (class, strip) in layout.classes().zip(strips.chunks(strip)) {
                let ghosts = layout.words(class, transfer.ghosts..transfer.ghosts + depth);
                plane[ghosts].copy_from_slice(strip);
            }
        }
    }
}

/// The owned cells of a class along one axis of the window.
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
        let transfers = move || {
            [
                Transfer {
                    to: after,
                    depth,
                    sent: edge(-(depth as isize)),
                    from: before,
                    ghosts: first_ghost,
                },
                Transfer { to: before, depth, sent: edge(0), from: after, ghosts: end },
            ]
        };
        before.or(after).map(|_| transfers()).into_iter().flatten()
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
    use crate::geometry::{Boundary, Size};
    use crate::lattice::Lattice;
    use crate::testing::{assert_passes_on_ranks, random_cells};

    #[test]
    fn every_ghost_shows_the_cell_it_stands_for() {
        assert_passes_on_ranks(&[1, 2, 3, 6], |world| {
            let walls = [(770, 131), (401, 97)].map(|size| (size, Boundary::Walls));
            let tori = [(4, 4), (12, 100), (776, 20), (500, 128), (756, 132)];
            for ((width, height), boundary) in
                walls.into_iter().chain(tori.map(|size| (size, Boundary::Periodic)))
            {
                let size = Size::new(width, height);
                let decomposition = Decomposition::new(Lattice { size, boundary }, world.size());
                let Some(team) = world.first(decomposition.tiles()) else { continue };
                let window = Window::new(&decomposition, team.rank());
                let (cells, owned) = (random_cells(size, 7, &[1; 4]), window.owned);
                let mut tile = Tile::empty(window, 2);
                let own = cells.slice(s![owned.y..owned.bottom(), owned.x..owned.right()]);
                tile.write(owned.x, owned.y, own);
                Halo::new(&decomposition, team.rank()).exchange(&mut tile, HALO, &team);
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
