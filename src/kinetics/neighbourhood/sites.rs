//! Views of the cells, through which a rate reads a site and its neighbours.
//!
//! All that a rate can read of one cell is its *kind*, a number below 256. It is 0 behind a wall,
//! and else the cell's state plus 1, plus the number of states plus 1 for each habitat class below
//! its own.

use crate::geometry::Adjacency;

pub const WALL_KIND: usize = 0;

/// Only sites with at most this many neighbours have tables. A fold over so few takes its values in
/// ascending order, as the tables do.
pub const MOST_TABULATED: usize = 8;

/// Cells that are known by a number, whose meaning is the view's own.
pub trait Sites {
    /// The number of a site's directions, or on a graph the highest.
    fn directions(&self) -> usize;
    fn kind(&self, site: usize) -> usize;
    /// The place next to a `site`, which may be behind a wall.
    fn neighbour(&self, site: usize, direction: usize) -> usize;

    /// The sum of a `term` over the places in all directions from a `site`, with those behind walls.
    #[inline(always)]
    fn sum_around(&self, site: usize, term: impl Fn(usize) -> usize) -> usize {
        (0..self.directions()).map(|direction| term(self.neighbour(site, direction))).sum()
    }

    /// Visits the neighbours of a `site` that are not behind a wall, each with its kind.
    #[inline(always)]
    fn for_each_neighbour(&self, site: usize, mut visit: impl FnMut(usize, usize)) {
        for place in (0..self.directions()).map(|direction| self.neighbour(site, direction)) {
            let kind = self.kind(place);
            if kind != WALL_KIND {
                visit(place, kind);
            }
        }
    }

    /// The number of a `site`'s neighbours that are in a `state`, or in any, if the view knows that
    /// without looking at them.
    #[inline(always)]
    fn known_count(&self, _site: usize, _state: Option<u8>) -> Option<usize> {
        None
    }
}

/// Sites that are indices in an array, whose margins hold all that a rate can reach. `KNOWN` is the
/// number of directions if the compiler is to unroll them, and else 0.
pub struct Grid<'a, F, const KNOWN: usize = 0> {
    pub kind: F,
    /// The step in the array for each direction.
    pub steps: &'a [isize],
}

impl<F: Fn(usize) -> usize, const KNOWN: usize> Sites for Grid<'_, F, KNOWN> {
    #[inline(always)]
    fn directions(&self) -> usize {
        if KNOWN > 0 { KNOWN } else { self.steps.len() }
    }

    #[inline(always)]
    fn kind(&self, site: usize) -> usize {
        (self.kind)(site)
    }

    #[inline(always)]
    fn neighbour(&self, site: usize, direction: usize) -> usize {
        site.wrapping_add_signed(self.steps[..self.directions()][direction])
    }
}

/// The sites of a whole world, by their numbers. `kind` must know the wall's number too.
pub struct Numbered<'a, F> {
    pub adjacency: &'a Adjacency,
    pub kind: F,
}

impl<F: Fn(usize) -> usize> Sites for Numbered<'_, F> {
    #[inline(always)]
    fn directions(&self) -> usize {
        self.adjacency.most_directions()
    }

    #[inline(always)]
    fn kind(&self, site: usize) -> usize {
        (self.kind)(site)
    }

    #[inline(always)]
    fn neighbour(&self, site: usize, direction: usize) -> usize {
        self.adjacency.neighbour(site, direction)
    }

    #[inline(always)]
    fn sum_around(&self, site: usize, term: impl Fn(usize) -> usize) -> usize {
        match self.adjacency.listed(site) {
            Some(places) => places.iter().map(|&place| term(place as usize)).sum(),
            None => {
                (0..self.directions()).map(|direction| term(self.neighbour(site, direction))).sum()
            }
        }
    }

    #[inline(always)]
    fn for_each_neighbour(&self, site: usize, mut visit: impl FnMut(usize, usize)) {
        self.adjacency.for_each_neighbour(site, |place| match self.kind(place) {
            WALL_KIND => {}
            kind => visit(place, kind),
        });
    }

    #[inline(always)]
    fn known_count(&self, site: usize, state: Option<u8>) -> Option<usize> {
        (state.is_none() && self.adjacency.graph().is_some())
            .then(|| self.adjacency.directions(site))
    }
}

/// The sites of a well-mixed world, each of which is no more than its kind.
pub struct Kinds;

impl Sites for Kinds {
    fn directions(&self) -> usize {
        0
    }

    fn kind(&self, site: usize) -> usize {
        site
    }

    fn neighbour(&self, _: usize, _: usize) -> usize {
        unreachable!("a well-mixed world has no directions")
    }
}
