//! Clusters by the algorithm of Hoshen and Kopelman (Phys. Rev. B 14, 3438), which holds only a few rows.
//!
//! 1. Cut the next row into stretches of like cells, and give each stretch a new label.
//! 2. In a union-find forest, join each label to the labels of the like stretches above it.
//! 3. Count and drop the clusters that this row does not touch. On a torus, keep those that touch
//!    the top row, since the last row may still join them.
//!
//! The forest is renumbered after each row, so memory is in proportion to the width of the lattice.
//! That takes a square lattice. In any other world each site has a label, and each bond joins two.

use std::sync::Arc;

use crate::geometry::{Adjacency, Boundary, Geometry, Graph, Region, Size};
use crate::world::EMPTY;

/// A stretch of like cells: the column at which it ends, and its label.
type Stretch = (usize, usize);

#[derive(Clone, Copy)]
struct Label {
    parent: usize,
    /// The size of the cluster, if this label is its root.
    cells: u64,
    state: u8,
}

#[derive(Default)]
struct Forest(Vec<Label>);

impl Forest {
    fn root(&mut self, mut label: usize) -> usize {
        while self.0[label].parent != label {
            self.0[label].parent = self.0[self.0[label].parent].parent;
            label = self.0[label].parent;
        }
        label
    }

    fn join_if_alike(&mut self, a: usize, b: usize) {
        if self.0[a].state == self.0[b].state && self.0[a].state != EMPTY {
            let (a, b) = (self.root(a), self.root(b));
            if a != b {
                self.0[a].cells += self.0[b].cells;
                self.0[b].parent = a;
            }
        }
    }

    /// Joins the like stretches that touch in two adjacent rows.
    fn join_rows(&mut self, mut upper: &[Stretch], mut lower: &[Stretch]) {
        while let (Some(&(a_end, a)), Some(&(b_end, b))) = (upper.first(), lower.first()) {
            self.join_if_alike(a, b);
            (upper, lower) = (&upper[(a_end <= b_end).into()..], &lower[(b_end <= a_end).into()..]);
        }
    }

    /// Keeps the clusters that the `open` stretches are in, and adds the others to what was `found`.
    fn close<'a>(&mut self, open: impl Iterator<Item = &'a mut Stretch>, found: &mut [[u64; 2]]) {
        let (mut kept, mut moved) = (Vec::new(), vec![None; self.0.len()]);
        for (_, label) in open {
            let root = self.root(*label);
            *label = *moved[root].get_or_insert_with(|| {
                kept.push(Label { parent: kept.len(), ..self.0[root] });
                kept.len() - 1
            });
        }
        for (index, label) in self.0.iter().enumerate() {
            if label.parent == index && moved[index].is_none() && label.state != EMPTY {
                let [clusters, largest] = &mut found[usize::from(label.state) - 1];
                (*clusters, *largest) = (*clusters + 1, label.cells.max(*largest));
            }
        }
        self.0 = kept;
    }
}

/// For each species, the number of its clusters and the size of the largest. `read` fills in the
/// states of whole rows.
pub fn clusters(
    geometry: Geometry,
    graph: Option<&Arc<Graph>>,
    species: usize,
    read: impl Fn(Region, &mut [u8]),
) -> Vec<[u64; 2]> {
    let (geometry, size) = (geometry.measured(), geometry.lattice.size);
    if geometry.is_square() {
        return row_by_row(geometry, species, |y, row| {
            read(Region::flat(0, y, Size::new(size.width, 1)), row)
        });
    }
    let (mut states, mut found) = (vec![0; size.cells()], vec![[0; 2]; species]);
    read(Region::whole(size), &mut states);
    // A root holds minus the size of its cluster, and any other site holds its parent.
    let mut parents = vec![-1_isize; size.cells()];
    let root = |parents: &mut [isize], mut site: usize| {
        while let Ok(parent) = usize::try_from(parents[site]) {
            parents[site] = if parents[parent] < 0 { parents[site] } else { parents[parent] };
            site = parent;
        }
        site
    };
    let adjacency =
        graph.cloned().map_or_else(|| Adjacency::of_lattice(geometry), Adjacency::of_graph);
    adjacency.for_each_bond(|a, b| {
        if states[a] == states[b] && states[a] != EMPTY {
            let mut roots = [root(&mut parents, a), root(&mut parents, b)];
            roots.sort_by_key(|&root| parents[root]);
            if roots[0] != roots[1] {
                parents[roots[0]] += std::mem::replace(&mut parents[roots[1]], roots[0] as isize);
            }
        }
    });
    for (parent, state) in
        parents.into_iter().zip(states).filter(|&(parent, state)| parent < 0 && state != EMPTY)
    {
        let [clusters, largest] = &mut found[usize::from(state) - 1];
        (*clusters, *largest) = (*clusters + 1, (-parent as u64).max(*largest));
    }
    found
}

/// [`clusters`] on a square lattice. `read` fills a row of cells, given its number.
fn row_by_row(
    geometry: Geometry,
    species: usize,
    read: impl Fn(usize, &mut [u8]),
) -> Vec<[u64; 2]> {
    let is_torus = geometry.lattice.boundary == Boundary::Periodic;
    let (mut forest, mut found, mut row) =
        (Forest::default(), vec![[0; 2]; species], vec![0; geometry.side(0)]);
    let (mut top, mut above): (Vec<Stretch>, Vec<Stretch>) = Default::default();
    for y in 0..geometry.side(1) {
        read(y, &mut row);
        let (mut stretches, mut end) = (Vec::with_capacity(above.len()), 0);
        for alike in row.chunk_by(|a, b| a == b) {
            end += alike.len();
            let label = forest.0.len();
            stretches.push((end, label));
            forest.0.push(Label { parent: label, cells: alike.len() as u64, state: alike[0] });
        }
        if is_torus {
            forest.join_if_alike(stretches[0].1, stretches[stretches.len() - 1].1);
        }
        if geometry.has_columns() {
            forest.join_rows(&above, &stretches);
            if is_torus && y == 0 {
                top.clone_from(&stretches);
            }
            above = stretches;
        }
        forest.close(top.iter_mut().chain(&mut above), &mut found);
    }
    forest.join_rows(&above, &top);
    forest.close(std::iter::empty(), &mut found);
    found
}
