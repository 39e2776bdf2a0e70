//! What the measures ask to have counted, and what they get.

use super::{Clusters, UnlikePairs};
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
    /// The longest distance at which [`Counts::distant_pairs`] is needed.
    pub pairs_up_to: usize,
    /// Whether [`Counts::length`] is needed, which takes a `unlike_up_to` of at least 1.
    pub length: bool,
    /// Whether [`Counts::clusters`] is needed.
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
    /// A matrix like `pairs` for each distance along the axes, from 1.
    pub distant_pairs: Vec<u64>,
    /// The occupied and the unlike pairs of neighbours.
    pub bonds: UnlikePairs,
    /// The occupied and the unlike pairs at each distance along the axes, from 1.
    pub unlike: Vec<UnlikePairs>,
    /// The correlation length, or why there is none.
    pub length: Option<Result<CorrelationLength, &'static str>>,
    /// The clusters of each species.
    pub clusters: Vec<Clusters>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CorrelationLength {
    pub cells: f64,
    /// Whether C(r) was still above its threshold at the longest distance that the world can show.
    pub is_lower_bound: bool,
}

impl Needs {
    /// Splits them into what can be counted along the axes of a `geometry`, which is fastest, and
    /// what must be counted bond by bond, if anything must.
    pub(super) fn split(self, geometry: Geometry) -> (Self, Option<Self>) {
        let Self { pairs, bonds, .. } = self;
        match (pairs || bonds) && !geometry.has_axial_bonds() {
            true => (
                Self { pairs: false, bonds: false, ..self },
                Some(Self { pairs, bonds, ..Self::default() }),
            ),
            false => (self, None),
        }
    }

    /// The distances at which pairs are counted.
    pub(super) fn distances(self) -> impl Iterator<Item = usize> {
        1..=self.unlike_up_to.max(self.by_states()).max(self.bonds.into())
    }

    /// The longest distance at which pairs are counted by their states.
    fn by_states(self) -> usize {
        self.pairs_up_to.max(self.pairs.into())
    }

    /// The number of counters at a `distance`: one for each combination of `states` where
    /// pairs are counted by those, and otherwise two, for the occupied and the unlike pairs.
    pub(super) fn counters_at(self, distance: usize, states: usize) -> usize {
        if distance <= self.by_states() { states * states } else { 2 }
    }

    /// Copies the `totals` of the counters of [`Needs::counters_at`], distance after distance, into the `counts`.
    pub(super) fn fill(self, mut totals: impl Iterator<Item = u64>, counts: &mut Counts) {
        let states = counts.populations.len() + 1;
        counts.unlike.clear();
        counts.distant_pairs.clear();
        counts.distant_pairs.extend(totals.by_ref().take(self.by_states() * states * states));
        // The unlike pairs follow from the pairs by states.
        for matrix in counts.distant_pairs.chunks(states * states) {
            let occupied = matrix[states..].iter().sum();
            let like: u64 = (1..states).map(|state| matrix[state * states + state]).sum();
            counts.unlike.push(UnlikePairs { occupied, unlike: occupied - like });
        }
        if self.pairs {
            counts.distant_pairs[..states * states].clone_into(&mut counts.pairs);
        }
        counts.distant_pairs.truncate(self.pairs_up_to * states * states);
        while let Some((occupied, unlike)) = totals.next().zip(totals.next()) {
            counts.unlike.push(UnlikePairs { occupied, unlike });
        }
        if self.bonds {
            counts.bonds = counts.unlike[0];
        }
    }
}
