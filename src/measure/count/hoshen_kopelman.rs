//! Clusters by the algorithm of Hoshen and Kopelman (Phys. Rev. B 14, 3438), on any number of ranks.
//!
//! Each rank labels its tile and the margins at the tile's far ends, which hold every bond whose lowest
//! corner is in the tile. Only the tile's own cells add to the sizes.
//!
//! 1. Cut the next row into stretches of like cells, and give each stretch a new label.
//! 2. In a union-find forest, join each label to those of the like stretches that it touches.
//! 3. Note a *link* for each cell that is also in another rank's margin or tile, or across the seam of
//!    a torus in this rank's own.
//! 4. Now and then, count and drop the clusters that have no link and cannot reach the next row.
//!
//! The ranks then merge their forests along a binomial tree. Links to the same cell join their labels,
//! and are dropped once all copies of the cell have met. So a rank holds the surface of a group of tiles.

use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;

use super::Tiling;
use super::forest::{Clusters, Forest};
use crate::geometry::{Geometry, Graph, Region, Size};
use crate::kinetics::{Frame, Window};
use crate::parallel::Comm;
use crate::world::{EMPTY, NO_DATA};

/// The forest may have this many labels beyond twice the open ones before it drops any.
const SPARE_LABELS: usize = 4096;

/// The like cells of one species in a row, from the column `start` up to `end`.
#[derive(Clone, Copy)]
struct Stretch {
    start: isize,
    end: isize,
    label: usize,
    state: u8,
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Link {
    /// The number of the cell in the whole lattice.
    cell: usize,
    label: usize,
    /// How often the cell is labelled in all, and how many of those labels this link stands for.
    copies: u64,
    met: u64,
}

/// The offsets from a cell to its neighbours in one earlier row, or earlier in its own.
struct RowOffsets {
    dy: isize,
    dz: isize,
    dx: RangeInclusive<isize>,
}

pub struct ClusterCounter {
    /// The size of the whole lattice.
    size: Size,
    offsets: Vec<RowOffsets>,
    /// The cells that are labelled, in the lattice's coordinates. On a torus they may go beyond its end.
    labelled: Region,
    /// For each axis, [`Tiling::copies`] of the labelled coordinates.
    copies: [Vec<u64>; 3],
}

impl ClusterCounter {
    /// A counter for windows of this `frame`, whose margins hold the neighbours of the tile.
    pub fn new(geometry: Geometry, tiling: &Tiling, frame: Frame) -> Self {
        let mut ranges = BTreeMap::new();
        // In one row, cells that are next to each other are in one stretch.
        let is_earlier = |&[dx, dy, dz]: &[isize; 3]| [dz, dy, dx] < [0, 0, -1];
        for [dx, dy, dz] in geometry.measured().offsets().into_iter().filter(is_earlier) {
            let [low, high] = ranges.entry([dy, dz]).or_insert([dx; 2]);
            (*low, *high) = (dx.min(*low), dx.max(*high));
        }
        let offsets = |([dy, dz], [low, high]): ([isize; 2], [isize; 2])| RowOffsets {
            dy,
            dz,
            dx: low..=high,
        };
        let ends = std::array::from_fn(|axis| frame.owned.ends()[axis] + frame.margins[axis]);
        let labelled = Region::between(frame.owned.corner(), ends);
        Self {
            size: geometry.lattice.size,
            offsets: ranges.into_iter().map(offsets).collect(),
            labelled,
            copies: std::array::from_fn(|axis| {
                tiling.copies(axis, labelled.range(axis), frame.margins[axis])
            }),
        }
    }

    /// The clusters of each of the `species` in the whole world.
    ///
    /// # Collective
    pub fn count(&self, window: &Window, species: usize, comm: &Comm) -> Vec<Clusters> {
        let mut forest = Forest::new(species);
        let mut links = self.label(window, &mut forest);
        let mut stride = 1;
        loop {
            join_links(&mut links, &mut forest);
            let (peer, mut incoming) = (comm.rank() ^ stride, [Vec::new()]);
            if stride >= comm.size() {
                break;
            } else if peer < comm.rank() {
                let message =
                    [&[links.len() as u64], bytemuck::cast_slice(&links), &forest.words()].concat();
                comm.exchange_with_neighbours(&[peer], &[message], &mut incoming, |_| {});
                forest = Forest::new(species);
                break;
            } else if peer < comm.size() {
                comm.exchange_with_neighbours(&[peer], &[vec![0]], &mut incoming, |_| {});
                let [incoming] = incoming;
                let (more, words) =
                    incoming[1..].split_at(incoming[0] as usize * size_of::<Link>() / 8);
                let shift = forest.take_in(words);
                let shifted = |&link: &Link| Link { label: link.label + shift, ..link };
                links.extend(bytemuck::cast_slice(more).iter().map(shifted));
            }
            stride *= 2;
        }
        // Only the root has anything left, so the sum is its result.
        comm.all_reduce(bytemuck::cast_slice_mut(&mut forest.complete));
        forest.complete
    }

    /// Puts this rank's cells into the `forest`, and returns their links.
    fn label(&self, window: &Window, forest: &mut Forest) -> Vec<Link> {
        let (owned, Size { width, height, .. }) = (window.frame.owned.size, self.labelled.size);
        let back = |offsets: &RowOffsets| (-offsets.dz * height as isize - offsets.dy) as usize;
        let rows_kept = self.offsets.iter().map(back).fold(0, usize::max);
        // The latest row comes first.
        let mut rows = VecDeque::from(vec![Vec::<Stretch>::new(); rows_kept + 1]);
        let (mut links, mut most_labels) = (Vec::new(), SPARE_LABELS);
        let (mut starts, mut all_columns) = (vec![0; width + 1], None);
        let shared_columns = Vec::from_iter((0..width).filter(|&x| self.copies[0][x] > 1));
        for (number, indices) in window.frame.rows(window.frame.local(self.labelled)).enumerate() {
            let (y, z, cells) = (number % height, number / height, &window.cells[indices]);
            let own_columns = if y < owned.height && z < owned.depth { owned.width } else { 0 };
            rows.rotate_right(1);
            cut(cells, own_columns, &mut starts, forest, &mut rows[0]);
            for offsets in &self.offsets {
                if y.checked_add_signed(offsets.dy).is_some_and(|y| y < height) {
                    join_rows(&rows[0], &rows[back(offsets)], &offsets.dx, forest);
                }
            }
            let columns = match self.copies[1][y] * self.copies[2][z] {
                1 => &shared_columns,
                _ => all_columns.get_or_insert_with(|| Vec::from_iter(0..width)),
            };
            for &x in columns.iter().filter(|&&x| is_species(cells[x])) {
                let stretch = rows[0].partition_point(|stretch| stretch.end <= x as isize);
                links.push(self.link([x, y, z], rows[0][stretch].label));
            }
            if forest.labels() > most_labels {
                most_labels =
                    2 * (links.len() + rows.iter().map(Vec::len).sum::<usize>()) + SPARE_LABELS;
                let of_rows = rows.iter_mut().flatten().map(|stretch| &mut stretch.label);
                forest.close(of_rows.chain(links.iter_mut().map(|link| &mut link.label)));
            }
        }
        links
    }

    /// The link of the cell at an `offset` from the corner of the tile.
    fn link(&self, offset: [usize; 3], label: usize) -> Link {
        let along =
            |axis: usize| (self.labelled.corner()[axis] + offset[axis]) % self.size.sides()[axis];
        let copies = (0..3).map(|axis| self.copies[axis][offset[axis]]).product();
        Link { cell: self.size.number(std::array::from_fn(along)), label, copies, met: 1 }
    }
}

fn is_species(state: u8) -> bool {
    state != EMPTY && state != NO_DATA
}

/// Cuts a row of `cells` into `stretches` with new labels. The tile owns the first `own_columns`.
fn cut(
    cells: &[u8],
    own_columns: usize,
    starts: &mut [usize],
    forest: &mut Forest,
    stretches: &mut Vec<Stretch>,
) {
    // This loop has no branch, since no processor could predict where a stretch ends.
    let mut count = 1;
    for (x, pair) in (1..).zip(cells.windows(2)) {
        starts[count] = x;
        count += usize::from(pair[0] != pair[1]);
    }
    starts[count] = cells.len();
    stretches.clear();
    for (&start, &end) in starts.iter().zip(&starts[1..=count]) {
        let state = cells[start];
        if is_species(state) {
            let label = forest.add(state, end.min(own_columns).saturating_sub(start) as u64);
            stretches.push(Stretch { start: start as isize, end: end as isize, label, state });
        }
    }
}

/// Joins each stretch of a `row` to the like ones of an `earlier` row that lie at the offsets `dx`.
fn join_rows(
    row: &[Stretch],
    mut earlier: &[Stretch],
    dx: &RangeInclusive<isize>,
    forest: &mut Forest,
) {
    for stretch in row {
        while earlier.first().is_some_and(|other| other.end <= stretch.start + dx.start()) {
            earlier = &earlier[1..];
        }
        for other in earlier.iter().take_while(|other| other.start < stretch.end + dx.end()) {
            if other.state == stretch.state {
                forest.join(stretch.label, other.label);
            }
        }
    }
}

/// Joins the labels of the `links` to each cell, and completes the clusters that then have no link left.
fn join_links(links: &mut Vec<Link>, forest: &mut Forest) {
    links.sort_unstable_by_key(|link| link.cell);
    links.dedup_by(|link, kept| {
        if link.cell == kept.cell {
            forest.join(link.label, kept.label);
            kept.met += link.met;
        }
        link.cell == kept.cell
    });
    links.retain(|link| link.met < link.copies);
    forest.close(links.iter_mut().map(|link| &mut link.label));
}

/// The clusters of each of the `species` on a `graph` whose nodes are in these `states`.
pub fn of_graph(graph: &Graph, states: &[u8], species: usize) -> Vec<Clusters> {
    let mut forest = Forest::new(species);
    // An empty node gets a part too, which has no sites, so that the labels are the nodes' numbers.
    for &state in states {
        forest.add(state.max(1), is_species(state).into());
    }
    for [a, b] in graph.edges().map(|edge| edge.map(|node| node as usize)) {
        if states[a] == states[b] {
            forest.join(a, b);
        }
    }
    forest.close(std::iter::empty());
    forest.complete
}
