//! Pair correlations of a stored lattice, in which no pair crosses the seam of a torus.

use ndarray::{ArrayView2, s};

use crate::measure::correlation::{self, unlike_by_chance};
use crate::measure::{Estimate, UnlikePairs};

/// Adds the pairs that are `gap` apart in a row or a column.
pub fn add_within(pairs: &mut UnlikePairs, cells: ArrayView2<u8>, gap: usize) {
    let row = |y: usize| cells.slice(s![y, ..]).to_slice().expect("rows are contiguous");
    for y in 0..cells.nrows() {
        pairs.add(row(y), row(y).get(gap..).unwrap_or_default());
        if y + gap < cells.nrows() {
            pairs.add(row(y), row(y + gap));
        }
    }
}

fn by_distance(cells: ArrayView2<u8>) -> impl Iterator<Item = UnlikePairs> {
    (1..).map(move |gap| {
        let mut pairs = UnlikePairs::default();
        add_within(&mut pairs, cells, gap);
        pairs
    })
}

/// The population of each species, without the empty cells.
pub fn species_counts(cells: impl Iterator<Item = u8>) -> [u64; 15] {
    let mut counts = [0; 16];
    cells.for_each(|cell| counts[usize::from(cell)] += 1);
    *counts.last_chunk().expect("there is one fewer")
}

pub fn correlation_length(cells: ArrayView2<u8>) -> Estimate {
    let by_chance = unlike_by_chance(&species_counts(cells.iter().copied()))?;
    correlation::length(by_distance(cells).take(cells.nrows().max(cells.ncols()) / 3), by_chance)
}

/// C(r), from 1 up to the `range`.
pub fn correlation(cells: ArrayView2<u8>, range: usize) -> Vec<Estimate> {
    let by_chance = unlike_by_chance(&species_counts(cells.iter().copied()));
    by_distance(cells).take(range).map(|pairs| correlation::of(pairs, by_chance?)).collect()
}
