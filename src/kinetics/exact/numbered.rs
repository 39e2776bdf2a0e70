//! The ticks of a world of one block whose sites are known by their numbers: a graph, a well-mixed
//! world, or a small lattice that is not square. The block may be of any size, so each place of a
//! batch serves one tick, with a whole word for each field.

use super::neighbourhood::Neighbourhoods;
use super::outcomes::OutcomeTable;
use super::packed::Packed;
use super::ticks::{PLACES, Slice, Words, batches};
use super::window::{Window, flipped};
use crate::geometry::Adjacency;
use crate::kinetics::neighbourhood::{NO_CHANGE, Numbered};
use crate::simd::{Vector, Vectorized};

/// The ticks of one batch: the numbers of their two sites, and the words that pick their events.
type Ticks<'a> = (&'a [[usize; 2]], &'a [u64]);

/// What tells the outcome of a tick.
pub enum NumberedLaw<'a> {
    /// A table, and the class of each cell, or nothing if there is one class.
    Pairs(&'a OutcomeTable, &'a Packed),
    /// Rates that read the cells, and the number of sites of each kind if they need that.
    Neighbourhoods(Neighbourhoods<'a>, Vec<u64>),
}

/// The work of one slice.
pub struct NumberedKernel<'a> {
    pub slice: Slice<()>,
    pub law: NumberedLaw<'a>,
    pub adjacency: &'a Adjacency,
    pub window: &'a mut Window,
    pub words: &'a mut Words,
}

impl Vectorized for NumberedKernel<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { slice, mut law, adjacency, window: Window { cells, .. }, words } = self;
        let (mean, mut pairs) = (slice.ticks * adjacency.wall() as f64, [[0; 2]; PLACES]);
        for (salt, count) in batches(&mut slice.draws(0), mean, PLACES) {
            words.draw::<V>(salt);
            let [actors, others, events, ..] = &words.0;
            // In a loop of their own, the reads of a large graph's edges overlap.
            adjacency.pick_all([actors, others], &mut pairs[..count]);
            let ticks = (&pairs[..count], &events[..count]);
            match &mut law {
                NumberedLaw::Pairs(outcomes, habitat) if habitat.is_empty() => {
                    apply_pairs(outcomes, |_| 0, ticks, cells)
                }
                NumberedLaw::Pairs(outcomes, habitat) => {
                    apply_pairs(outcomes, |site| habitat.get(site), ticks, cells)
                }
                NumberedLaw::Neighbourhoods(rates, tally) => {
                    apply_formulas(rates, adjacency, tally, ticks, cells)
                }
            }
        }
    }
}

#[inline(never)]
fn apply_pairs(
    outcomes: &OutcomeTable,
    class: impl Fn(usize) -> u8,
    (pairs, words): Ticks,
    cells: &mut [u8],
) {
    let outcomes = outcomes.lookup();
    for (&[site, other], &word) in pairs.iter().zip(words) {
        let before = [cells[site], cells[other]];
        [cells[site], cells[other]] = outcomes.of(class(site), before, (word >> 56) as u8, || word);
    }
}

#[inline(never)]
fn apply_formulas(
    rates: &mut Neighbourhoods,
    adjacency: &Adjacency,
    tally: &mut [u64],
    (pairs, words): Ticks,
    cells: &mut [u8],
) {
    for (&pair, &word) in pairs.iter().zip(words) {
        if !rates.may_act(pair.map(|site| cells[site])) {
            continue;
        }
        let classes = rates.classes;
        let kind = |cells: &[u8], site: usize| {
            usize::from(cells[site] / 2 + classes.get(site).unwrap_or(&0))
        };
        let sites = Numbered { adjacency, kind: |site| kind(cells, site) };
        let change = rates.change_on(&sites, pair, tally, (word >> 56) as u8, || word);
        for (site, bits) in pair.into_iter().zip(change).filter(|_| change != NO_CHANGE) {
            let before = kind(cells, site);
            cells[site] = flipped(cells[site], bits);
            if bits != 0 && !tally.is_empty() {
                tally[before] -= 1;
                tally[kind(cells, site)] += 1;
            }
        }
    }
}
