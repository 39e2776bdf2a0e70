//! The ticks of a well-mixed world, in which a site picks any other. The world is one block of any
//! size, so each place of a batch serves one tick, with a whole word for each field.

use super::outcomes::OutcomeTable;
use super::packed::Packed;
use super::ticks::{PLACES, Slice, Words, batches, below};
use crate::simd::{Vector, Vectorized};

/// The work of one slice.
pub struct WellMixedKernel<'a> {
    pub slice: Slice<&'a OutcomeTable>,
    pub cells: &'a mut [u8],
    /// The class of each cell, or nothing if there is one class.
    pub habitat: &'a Packed,
    pub words: &'a mut Words,
}

impl Vectorized for WellMixedKernel<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { slice, cells, habitat, words } = self;
        let (sites, outcomes) = (cells.len(), slice.outcomes.lookup());
        for (salt, count) in batches(&mut slice.draws(0), slice.ticks * sites as f64, PLACES) {
            words.draw::<V>(salt);
            let [actors, others, events, _] = &words.0;
            for ((&actor, &other), &word) in actors.iter().zip(others).zip(events).take(count) {
                let (site, other) = (below(actor, sites), below(other, sites - 1));
                let other = other + usize::from(other >= site);
                let class = if habitat.is_empty() { 0 } else { habitat.get(site) };
                let before = [cells[site], cells[other]];
                [cells[site], cells[other]] =
                    outcomes.of(class, before, (word >> 56) as u8, || word);
            }
        }
    }
}
