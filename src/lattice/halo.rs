//! Refreshing a tile's ghost cells from their owners.
//!
//! Columns go first and then whole rows, ghost columns included, so corners need no message.

use super::{Class, Decomposition, HALO, Layout, PERIOD, Tile};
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
    rows: Buffers<u64>,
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
        Self { left, right, above, below, columns: Buffers::default(), rows: Buffers::default() }
    }

    /// The most that the buffers for a tile of this layout take.
    pub fn bytes(&self, layout: &Layout, planes: usize) -> u64 {
        let columns = self.left.or(self.right).map_or(0, |_| layout.rows);
        let rows = self.above.or(self.below).map_or(0, |_| 8 * DEPTH * layout.pitch);
        (2 * planes * Class::COUNT * (columns + rows)) as u64
    }

    /// # Collective
    pub fn exchange(&mut self, tile: &mut Tile, team: &Team) {
        let interior = tile.window.interior();
        let across = Span { start: interior.x / PERIOD, length: interior.size.width / PERIOD };
        let down = Span { start: interior.y / PERIOD, length: interior.size.height / PERIOD };
        let [forwards, backwards] = across.transfers(self.left, self.right);
        self.pass_columns(tile, team, forwards);
        self.pass_columns(tile, team, backwards);
        let [forwards, backwards] = down.transfers(self.above, self.below);
        self.pass_rows(tile, team, forwards);
        self.pass_rows(tile, team, backwards);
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
                    outgoing.extend(rows.map(|row| read_byte(row, &transfer.sent)));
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

    fn pass_rows(&mut self, tile: &mut Tile, team: &Team, transfer: Transfer) {
        let Buffers { outgoing, incoming } = &mut self.rows;
        let layout = tile.layout;
        outgoing.clear();
        if transfer.to.is_some() {
            for plane in &tile.planes {
                for class in Class::all() {
                    for row in transfer.sent {
                        outgoing.extend_from_slice(&plane[layout.words(class, row..row + 1)]);
                    }
                }
            }
        }
        let strip = DEPTH * layout.pitch;
        incoming.resize(transfer.from.map_or(0, |_| tile.planes.len() * Class::COUNT * strip), 0);
        team.shift((transfer.to, outgoing), (transfer.from, incoming));
        for (plane, strips) in tile.planes.iter_mut().zip(incoming.chunks(Class::COUNT * strip)) {
            for (class, strip) in Class::all().into_iter().zip(strips.chunks(strip)) {
                let ghosts = layout.words(class, transfer.ghosts..transfer.ghosts + DEPTH);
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
    sent: [usize; DEPTH],
    from: Option<usize>,
    /// The first of the ghosts that are received.
    ghosts: usize,
}

impl Span {
    fn transfers(self, before: Option<usize>, after: Option<usize>) -> [Transfer; 2] {
        // A torus thinner than the halo is its own neighbour, and repeats in it.
        let edge = |first: isize| {
            let length = self.length.max(1) as isize;
            std::array::from_fn(|i| self.start + (first + i as isize).rem_euclid(length) as usize)
        };
        let (first_ghost, end) = (self.start.saturating_sub(DEPTH), self.start + self.length);
        [
            Transfer {
                to: after,
                sent: edge(-(DEPTH as isize)),
                from: before,
                ghosts: first_ghost,
            },
            Transfer { to: before, sent: edge(0), from: after, ghosts: end },
        ]
    }
}

#[inline]
fn read_byte(row: &[u64], bits: &[usize; DEPTH]) -> u8 {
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
    use crate::lattice::{Lattice, Window};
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
                Halo::new(&decomposition, team.rank()).exchange(&mut tile, &team);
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
