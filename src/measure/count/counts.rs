//! What the measures ask to have counted, and what they get.

use super::UnlikePairs;
use crate::geometry::Geometry;

/// What must be counted beside the populations. Bots have nothing else to count.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Needs {
    /// Whether [`Counts::pairs`] is needed.
    pub pairs: bool,
    /// Whether [`Counts::bonds`] is needed.
    pub bonds: bool,
    /// The longest distance at which [`Counts::unlike`] is needed.
    pub unlike_up_to: usize,
    /// Whether [`Counts::length`] is needed, which takes a `unlike_up_to` of at least 1.
    pub length: bool,
    /// Whether [`Counts::clusters`] is needed, which takes the whole lattice on one rank.
    pub clusters: bool,
}

/// The counts of a whole world at one step. What was not needed is empty.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Counts {
    /// The number of sites. For bots, it is their number.
    pub places: u64,
    /// The population of each species. Empty sites are not listed.
    pub populations: Vec<u64>,
    /// The number of neighbouring pairs in the states a <= b, at `a * states + b`. Each pair counts
    /// once, and the entries with a > b are 0. State 0 is empty and the species follow, so `states` is
    /// one more than their number.
    pub pairs: Vec<u64>,
    /// The occupied and the unlike pairs of neighbours.
    pub bonds: UnlikePairs,
    /// The occupied and the unlike pairs at each distance along the axes, from 1.
    pub unlike: Vec<UnlikePairs>,
    /// The correlation length, or why there is none.
    pub length: Option<Result<CorrelationLength, &'static str>>,
    /// For each species, the number of its clusters and the size of the largest.
    pub clusters: Vec<[u64; 2]>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CorrelationLength {
    pub cells: f64,
    /// Whether C(r) was still above its threshold at the longest distance that the world can show.
    pub is_lower_bound: bool,
}

impl Needs {
    /// Splits them into what can be counted along the axes of a `geometry`, which is fastest, and
    /// what must be counted bond by bond, if anything must. Along the axes, a cell with no data
    /// would pass for an empty site.
    pub(super) fn split(self, geometry: Geometry) -> (Self, Option<Self>) {
        let Self { pairs, bonds, .. } = self;
        match ((pairs || bonds) && !geometry.has_axial_bonds()) || (pairs && geometry.gaps > 0) {
            true => (
                Self { pairs: false, bonds: false, ..self },
                Some(Self { pairs, bonds, ..Self::default() }),
            ),
            false => (self, None),
        }
    }

    /// The distances at which pairs are counted.
    pub(super) fn distances(self) -> impl Iterator<Item = usize> {
        1..=self.unlike_up_to.max((self.pairs || self.bonds).into())
    }

    /// The number of counters at a `distance`: one for each combination of `states` where
    /// [`Counts::pairs`] is counted, and otherwise two, for the occupied and the unlike pairs.
    pub(super) fn counters_at(self, distance: usize, states: usize) -> usize {
        if self.pairs && distance == 1 { states * states } else { 2 }
    }

    /// Copies the `totals` of the counters of [`Needs::counters_at`], distance after distance, into the `counts`.
    pub(super) fn fill(self, mut totals: impl Iterator<Item = u64>, counts: &mut Counts) {
        let states = counts.populations.len() + 1;
        counts.unlike.clear();
        if self.pairs {
            counts.pairs.clear();
            counts.pairs.extend(totals.by_ref().take(states * states));
            // The unlike neighbours follow from the pairs by states.
            let occupied = counts.pairs[states..].iter().sum();
            let like: u64 = (1..states).map(|state| counts.pairs[state * states + state]).sum();
            counts.unlike.push(UnlikePairs { occupied, unlike: occupied - like });
        }
        while let Some((occupied, unlike)) = totals.next().zip(totals.next()) {
            counts.unlike.push(UnlikePairs { occupied, unlike });
        }
        if self.bonds {
            counts.bonds = counts.unlike[0];
        }
    }
}
