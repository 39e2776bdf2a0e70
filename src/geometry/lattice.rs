//! A lattice: its sites, and which of them are neighbours.

use super::graph::Degrees;
use super::neighbours::{Neighbours, Offset};
use super::shapes::{Boundary, Size};
use crate::error::{Result, refuse};
use crate::text;

/// The size and the boundary of a whole lattice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lattice {
    pub size: Size,
    pub boundary: Boundary,
}

impl Lattice {
    /// The cell one step of (`dx`, `dy`) from (`x`, `y`), unless that is behind a wall.
    #[inline]
    pub fn neighbour(self, x: usize, y: usize, (dx, dy): (isize, isize)) -> Option<(usize, usize)> {
        let step = |at: usize, by: isize, side: usize| match at.wrapping_add_signed(by) {
            inside if inside < side => Some(inside),
            _ if self.boundary == Boundary::Walls => None,
            _ => Some(if by < 0 { side - 1 } else { 0 }),
        };
        Some((step(x, dx, self.size.width)?, step(y, dy, self.size.height)?))
    }

    /// The cell at an `offset` of any length from a `place`, unless that is behind a wall.
    #[inline]
    pub fn moved(self, mut place: [usize; 3], offset: Offset) -> Option<[usize; 3]> {
        for ((at, by), side) in place.iter_mut().zip(offset).zip(self.size.sides()) {
            *at = match at.wrapping_add_signed(by) {
                inside if inside < side => inside,
                _ if self.boundary == Boundary::Walls => return None,
                outside => (outside as isize).rem_euclid(side as isize) as usize,
            };
        }
        Some(place)
    }
}

impl Geometry {
    /// Refuses `counts` that exceed the sites, or that are all 0. `noun` is what the message calls
    /// an occupied site.
    pub fn check_counts(self, counts: &[u64], noun: &str) -> Result<()> {
        let (size, total) =
            (self.lattice.size, counts.iter().copied().map(u128::from).sum::<u128>());
        let sites = |noun| text::counted(self.sites() as u64, noun);
        let (room, or_more) = match self.graph {
            Some(_) => (format!("the {} of `graph`", sites("node")), ""),
            None if self.gaps > 0 => (format!("the {} with data in `habitat`", sites("cell")), ""),
            None => (format!("{} at `size` {size}", sites("cell")), " or raise `size`"),
        };
        if total > self.sites() as u128 {
            refuse!("{total} {noun}s do not fit in {room}; lower `counts`{or_more}");
        }
        if total == 0 {
            refuse!(
                "there are no {noun}s in {room}; ask for at least one with `counts` or a \
                 higher `density`"
            );
        }
        Ok(())
    }
}

/// Where a process happens: the sites, and the neighbours of each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Geometry {
    pub lattice: Lattice,
    pub neighbours: Neighbours,
    /// A site's neighbours are all sites within this many steps to the nearest ones.
    pub radius: usize,
    /// The number of cells with no data. They are no sites, and act like walls.
    pub gaps: usize,
    /// The degrees, if the sites are the nodes of a graph. The lattice is then one row, and says
    /// nothing of neighbours.
    pub graph: Option<Degrees>,
}

impl Geometry {
    /// A `lattice` that has a site in every cell, with `neighbours` at radius 1.
    pub fn new(lattice: Lattice, neighbours: Neighbours) -> Self {
        Self { lattice, neighbours, radius: 1, gaps: 0, graph: None }
    }

    pub fn of_graph(nodes: usize, degrees: Degrees) -> Self {
        let lattice = Lattice { size: Size::new(nodes, 1), boundary: Boundary::Walls };
        Self { graph: Some(degrees), ..Self::new(lattice, Neighbours::Two) }
    }

    /// The number of cells, with or without data.
    #[inline(always)]
    pub fn cells(self) -> usize {
        self.lattice.size.cells()
    }

    pub fn sites(self) -> usize {
        self.cells() - self.gaps
    }

    pub fn is_well_mixed(self) -> bool {
        self.neighbours == Neighbours::All
    }

    /// Whether a site's neighbours are the first 2, 4 or 8 of [`DIRECTIONS`](super::DIRECTIONS).
    /// Kernels have faster forms for these.
    pub fn is_square(self) -> bool {
        matches!(self.neighbours, Neighbours::Two | Neighbours::Four | Neighbours::Eight)
            && self.radius == 1
            && self.graph.is_none()
    }

    pub fn is_triangular(self) -> bool {
        self.neighbours == Neighbours::Six && !self.lattice.size.is_cubic()
    }

    /// The number of places that a site picks from, counting those behind walls. On a graph it is
    /// the highest degree, and in a well-mixed world it is 0.
    pub fn directions(self) -> usize {
        let on_lattice = || self.neighbours.count_within(self.radius, self.lattice.size.is_cubic());
        self.graph.map(|degrees| degrees.most).or_else(on_lattice).unwrap_or(0)
    }

    /// Like [`Geometry::directions`], but the mean degree on a graph. It tells what a rate costs.
    pub fn usual_directions(self) -> usize {
        self.graph.map_or(self.directions(), |degrees| degrees.mean)
    }

    /// The offset of each direction of a lattice. Each is followed by its opposite.
    pub fn offsets(self) -> Vec<Offset> {
        self.offsets_within(usize::from(self.graph.is_none()))
    }

    /// The offsets of the other sites that this number of `steps` to neighbours can reach.
    pub fn offsets_within(self, steps: usize) -> Vec<Offset> {
        self.neighbours.offsets(steps * self.radius, self.lattice.size.is_cubic())
    }

    /// Bounds on the number of a site's neighbours. On a graph that is yet to be drawn or read,
    /// they hold for a typical one, and [`Geometry::possible_degrees`] for all.
    pub fn degrees(self) -> [usize; 2] {
        match (self.graph, self.lattice.boundary) {
            (Some(degrees), _) => [degrees.least, degrees.most],
            _ if self.is_well_mixed() => [self.sites() - 1; 2],
            _ if self.gaps > 0 => [0, self.directions()],
            (_, Boundary::Periodic) => [self.directions(); 2],
            (_, Boundary::Walls) => [self.axes().count(), self.directions()],
        }
    }

    pub fn possible_degrees(self) -> [usize; 2] {
        match self.graph {
            Some(Degrees { are_known: false, .. }) => [0, self.sites() - 1],
            _ => self.degrees(),
        }
    }

    /// Whether some of a site's [`Geometry::directions`] may lead to no site.
    pub fn has_walls(self) -> bool {
        match self.graph {
            Some(degrees) => degrees.least < degrees.most || degrees.least == 0,
            None => self.lattice.boundary == Boundary::Walls || self.gaps > 0,
        }
    }

    /// Whether the two sites of every bond pick each other equally often, so that they can share
    /// the bond's events.
    pub fn has_even_bonds(self) -> bool {
        self.graph.is_none_or(|degrees| degrees.least == degrees.most)
    }

    /// Whether the bonds that the measures count are those along the axes. On a square lattice
    /// they are, even with 8 neighbours.
    pub fn has_axial_bonds(self) -> bool {
        let is_simple_cubic = self.neighbours == Neighbours::Six && self.lattice.size.is_cubic();
        self.is_square() || self.is_well_mixed() || (is_simple_cubic && self.radius == 1)
    }

    /// The geometry in which two sites are neighbours if the measures count them as a bond.
    pub fn measured(self) -> Self {
        let neighbours = match self.neighbours {
            Neighbours::All if self.lattice.size.is_cubic() => Neighbours::Six,
            Neighbours::All | Neighbours::Eight if self.radius == 1 => Neighbours::Four,
            same => same,
        };
        Self { neighbours, ..self }
    }

    /// The exchange rate that stands for a mobility of 1. A mobility is a diffusion constant
    /// whose unit of length is the side of a square or a cube. A graph has no lengths.
    pub fn exchange_for_mobility(self) -> Option<f64> {
        let cells = self.cells() as f64;
        let factor = if self.lattice.size.is_cubic() {
            3.0 * libm::cbrt(cells).powi(2)
        } else {
            2.0 * cells
        };
        self.graph.is_none().then_some(factor)
    }

    /// Whether sites above each other are neighbours. If not, each row is a world of its own.
    pub fn has_columns(self) -> bool {
        self.neighbours != Neighbours::Two
    }

    /// The axes along which sites have neighbours. An axis of length 1 is left out, so that no site
    /// of a thin torus is paired with itself.
    pub fn axes(self) -> impl Iterator<Item = usize> {
        (0..3).filter(move |&axis| self.side(axis) > 1 && (axis == 0 || self.has_columns()))
    }

    /// The axes along which two sites can be a `distance` apart. Beyond half the side of a torus,
    /// they would be nearer the other way round.
    pub fn axes_at(self, distance: usize) -> impl Iterator<Item = usize> {
        let has_walls = self.lattice.boundary == Boundary::Walls;
        self.axes().filter(move |&axis| has_walls || 2 * distance <= self.side(axis))
    }

    /// The greatest distance at which pairs are measured: half the longest side among
    /// [`Geometry::axes`].
    pub fn farthest(self) -> usize {
        self.axes().map(|axis| self.side(axis) / 2).max().unwrap_or(0)
    }

    /// The number of sites along an `axis` of [`Geometry::axes`].
    pub fn side(self, axis: usize) -> usize {
        self.lattice.size.sides()[axis]
    }
}
