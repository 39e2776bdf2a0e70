//! The neighbours of each site of a whole world, by the sites' numbers.
//!
//! The number after that of the last cell stands for every place behind a wall. Cells with no data
//! count as sites here, since only a model knows where they are.

use std::sync::Arc;

use super::graph::Graph;
use super::lattice::Geometry;
use super::neighbours::Offset;
use super::shapes::Boundary;

/// A lattice gets a table of all neighbours if that has at most this many entries, and so fits a cache.
const LARGEST_TABLE: usize = 1 << 17;

#[derive(Debug, Clone)]
pub struct Adjacency {
    /// On a graph, it has that graph's own degrees.
    pub geometry: Geometry,
    /// The offset of each direction of a lattice, and what it adds to a site's number.
    offsets: Arc<[(Offset, isize)]>,
    /// The neighbours of each cell of a small lattice and of its wall, or nothing.
    table: Arc<[u32]>,
    graph: Option<Arc<Graph>>,
}

/// Maps a random `word` to a number below `bound`.
#[inline(always)]
pub fn below(word: u64, bound: usize) -> usize {
    ((u128::from(word) * bound as u128) >> 64) as usize
}

impl Adjacency {
    pub fn of_lattice(geometry: Geometry) -> Self {
        let with_step = |offset| (offset, geometry.lattice.size.step(offset));
        let offsets = geometry.offsets().into_iter().map(with_step).collect();
        Self { geometry, offsets, table: Arc::default(), graph: None }
    }

    /// Lists all neighbours of a small lattice, which pays if they are asked for many times.
    pub fn with_table(self) -> Self {
        let (cells, directions) = (self.geometry.cells(), self.offsets.len());
        if cells.saturating_mul(directions) > LARGEST_TABLE {
            return self;
        }
        let entry = |place: usize| self.neighbour(place / directions, place % directions) as u32;
        Self { table: (0..(cells + 1) * directions).map(entry).collect(), ..self }
    }

    pub fn of_graph(graph: Arc<Graph>) -> Self {
        let geometry = Geometry::of_graph(graph.nodes(), graph.degrees);
        Self { geometry, offsets: Arc::default(), table: Arc::default(), graph: Some(graph) }
    }

    pub fn graph(&self) -> Option<&Arc<Graph>> {
        self.graph.as_ref()
    }

    /// The number that stands for a place behind a wall.
    #[inline(always)]
    pub fn wall(&self) -> usize {
        self.geometry.cells()
    }

    /// The number of places that a `site` picks from, unless the world is well mixed.
    #[inline(always)]
    pub fn directions(&self, site: usize) -> usize {
        self.graph.as_ref().map_or(self.offsets.len(), |graph| graph.neighbours(site).len())
    }

    /// The highest of any site's [`Adjacency::directions`].
    #[inline(always)]
    pub fn most_directions(&self) -> usize {
        self.geometry.graph.map_or(self.offsets.len(), |degrees| degrees.most)
    }

    /// The place in a `direction` from a `site`. A node has walls in the directions that it lacks.
    #[inline(always)]
    pub fn neighbour(&self, site: usize, direction: usize) -> usize {
        match &self.graph {
            Some(graph) => {
                graph.neighbours(site).get(direction).map_or(self.wall(), |&node| node as usize)
            }
            None if !self.table.is_empty() => {
                self.table[site * self.offsets.len() + direction] as usize
            }
            None if site == self.wall() => site,
            None => self.beside(self.geometry.lattice.size.place(site), direction),
        }
    }

    /// The neighbour in a `direction` from a `place` in a lattice.
    #[inline(always)]
    fn beside(&self, mut place: [usize; 3], direction: usize) -> usize {
        let (lattice, (offset, _)) = (self.geometry.lattice, self.offsets[direction]);
        let mut has_crossed = false;
        // A torus is never thinner than the radius, so an offset crosses its edge at most once.
        for ((at, by), side) in place.iter_mut().zip(offset).zip(lattice.size.sides()) {
            let to = at.wrapping_add_signed(by);
            let around = if by < 0 { to.wrapping_add(side) } else { to.wrapping_sub(side) };
            has_crossed |= to >= side;
            *at = std::hint::select_unpredictable(to < side, to, around);
        }
        match lattice.boundary {
            Boundary::Walls if has_crossed => self.wall(),
            _ => lattice.size.number(place),
        }
    }

    /// The places in all the [`Adjacency::most_directions`] from a `site`, if they are in a list.
    #[inline(always)]
    pub fn listed(&self, site: usize) -> Option<&[u32]> {
        match &self.graph {
            Some(graph) => {
                Some(graph.neighbours(site)).filter(|list| list.len() == self.most_directions())
            }
            None => self.table.get(site * self.offsets.len()..(site + 1) * self.offsets.len()),
        }
    }

    /// Visits the neighbours of a `site` that are not behind a wall, in the order of their directions.
    #[inline(always)]
    pub fn for_each_neighbour(&self, site: usize, mut visit: impl FnMut(usize)) {
        let (wall, directions) = (self.wall(), self.offsets.len());
        let listed = match &self.graph {
            Some(graph) => graph.neighbours(site),
            None if !self.table.is_empty() => &self.table[site * directions..][..directions],
            None => return self.for_each_around(site, &mut visit),
        };
        listed.iter().map(|&other| other as usize).filter(|&other| other != wall).for_each(visit);
    }

    /// [`Adjacency::for_each_neighbour`] on a lattice that has no table.
    fn for_each_around(&self, site: usize, visit: &mut impl FnMut(usize)) {
        let (geometry, place) = (self.geometry, self.geometry.lattice.size.place(site));
        let is_inside = |axis: usize| {
            place[axis] >= geometry.radius && place[axis] + geometry.radius < geometry.side(axis)
        };
        let is_flat = !geometry.lattice.size.is_cubic();
        if is_inside(0) && (is_inside(1) || !geometry.has_columns()) && (is_flat || is_inside(2)) {
            return self
                .offsets
                .iter()
                .for_each(|&(_, step)| visit(site.wrapping_add_signed(step)));
        }
        let around = (0..self.offsets.len()).map(|direction| self.beside(place, direction));
        around.filter(|&other| other != self.wall()).for_each(visit);
    }

    /// The site that one random word picks among all cells, and the place that another picks for it.
    #[inline(always)]
    pub fn pick(&self, [for_site, for_other]: [u64; 2]) -> [usize; 2] {
        if self.graph.is_some() || self.offsets.is_empty() || !self.table.is_empty() {
            let site = below(for_site, self.wall());
            return [site, self.picked_by(site, for_other)];
        }
        // These are the digits of the number that the word picks, so no division is needed.
        let (size, mut place, mut rest) = (self.geometry.lattice.size, [0; 3], for_site);
        for (at, side) in place.iter_mut().zip(size.sides()).rev() {
            (*at, rest) = (below(rest, side), rest.wrapping_mul(side as u64));
        }
        [size.number(place), self.beside(place, below(for_other, self.offsets.len()))]
    }

    /// Fills `pairs` with the result of [`Adjacency::pick`] for each two of the `words`.
    #[inline(never)]
    pub fn pick_all(&self, [for_sites, for_others]: [&[u64]; 2], pairs: &mut [[usize; 2]]) {
        let each = pairs.iter_mut().zip(for_sites.iter().zip(for_others));
        // On a graph, a loop of its own keeps the rest of the adjacency out of the registers.
        let Some(graph) = &self.graph else {
            return each.for_each(|(pair, (&for_site, &for_other))| {
                *pair = self.pick([for_site, for_other])
            });
        };
        let nodes = graph.nodes();
        for (pair, (&for_site, &for_other)) in each {
            let site = below(for_site, nodes);
            let around = graph.neighbours(site);
            *pair = [
                site,
                around.get(below(for_other, around.len())).map_or(nodes, |&node| node as usize),
            ];
        }
    }

    /// The place that a `site` picks with a random `word`.
    #[inline(always)]
    pub fn picked_by(&self, site: usize, word: u64) -> usize {
        if self.geometry.is_well_mixed() {
            let other = below(word, self.wall() - 1);
            return other + usize::from(other >= site);
        }
        self.neighbour(site, below(word, self.directions(site)))
    }

    /// Visits the two sites of each bond, once.
    pub fn for_each_bond(&self, mut visit: impl FnMut(usize, usize)) {
        if let Some(graph) = &self.graph {
            return graph.edges().for_each(|[a, b]| visit(a as usize, b as usize));
        }
        for direction in (0..self.offsets.len()).step_by(2) {
            for site in 0..self.wall() {
                let other = self.neighbour(site, direction);
                if other != self.wall() && other != site {
                    visit(site, other);
                }
            }
        }
    }
}
