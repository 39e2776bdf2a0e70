//! Counting all the runs of an ensemble at once: each has its own place in a word.

use std::collections::HashMap;
use std::ops::Range;

use super::bits::{AddCells, AddPairs, PositionalCounter, Scratch};
use super::{UnlikePairs, hoshen_kopelman, length};
use crate::geometry::{Boundary, Geometry, Size};
use crate::kinetics::Ensemble;
use crate::measure::{Counts, Needs};
use crate::simd::{Isa, Vector, Vectorized};
use crate::world::{BitPairs, PAIR_WORDS};

pub struct EnsembleCounter {
    needs: Needs,
    bonds: Geometry,
    /// One for each species, and then those of the pairs, distance after distance.
    counters: Vec<PositionalCounter>,
    /// What each has counted, by run.
    sums: Vec<[u64; 64]>,
    /// The occupied and the unlike pairs at the distances that any run's length has needed, by run.
    distant: HashMap<usize, [[u64; 64]; 2]>,
    counts: Counts,
    pairs: Box<BitPairs>,
    scratch: Box<Scratch>,
}

impl EnsembleCounter {
    pub fn new(needs: Needs, bonds: Geometry, species: usize) -> Self {
        let of_pairs: usize = needs.distances().map(|own| needs.numbers(own, species + 1)).sum();
        let cells = bonds.lattice.size.cells();
        Self {
            needs,
            bonds,
            counters: vec![PositionalCounter::new(2 * cells); species + of_pairs],
            sums: vec![[0; 64]; species + of_pairs],
            distant: HashMap::new(),
            counts: Counts { places: cells as u64, species: vec![0; species], ..Counts::default() },
            pairs: Box::new(BitPairs::new((species.ilog2() + 1) as usize)),
            scratch: Box::new([[[0; PAIR_WORDS]; 16]; 2]),
        }
    }

    /// Counts the species of every run, for [`EnsembleCounter::species_of`].
    pub fn count_species(&mut self, ensemble: &dyn Ensemble) {
        let Self { bonds, pairs, scratch, sums, .. } = self;
        let (isa, states) = (Isa::widest(), self.counts.species.len() + 1);
        let counters = &mut self.counters[..states - 1];
        let all = [(0..bonds.lattice.size.cells(), None)].into_iter();
        in_blocks(ensemble, all, pairs, |pairs| {
            isa.run(AddCells(AddPairs { pairs, states, counters, scratch }))
        });
        isa.run(Take { counters, sums, by_states: 0..0, states });
    }

    pub fn species_of(&mut self, run: usize) -> &[u64] {
        self.counts.species.iter_mut().zip(&self.sums).for_each(|(count, sums)| *count = sums[run]);
        &self.counts.species
    }

    /// Counts all that is needed of every run, for [`EnsembleCounter::of_run`].
    pub fn count(&mut self, ensemble: &dyn Ensemble) {
        self.count_species(ensemble);
        self.distant.clear();
        let Self { needs, bonds, pairs, scratch, .. } = self;
        let (isa, states) = (Isa::widest(), self.counts.species.len() + 1);
        let mut rest = &mut self.counters[states - 1..];
        for distance in needs.distances() {
            let counters =
                rest.split_off_mut(..needs.numbers(distance, states)).expect("it has them");
            in_blocks(ensemble, spans(*bonds, bonds.axes(), distance), pairs, |pairs| {
                isa.run(AddPairs { pairs, states, counters, scratch })
            });
        }
        let by_states = if needs.pairs { 0..states * states } else { 0..0 };
        let (counters, sums) = (&mut self.counters[states - 1..], &mut self.sums[states - 1..]);
        isa.run(Take { counters, sums, by_states, states });
    }

    pub fn of_run(&mut self, ensemble: &dyn Ensemble, run: usize) -> &Counts {
        let species = self.species_of(run).len();
        self.needs.fill(self.sums[species..].iter().map(|sums| sums[run]), &mut self.counts);
        if self.needs.length {
            let Self { bonds, distant, pairs, scratch, .. } = self;
            let length = length::search(&self.counts, *bonds, |distance| {
                let count = || count_at(ensemble, *bonds, distance, pairs, scratch);
                let [occupied, unlike] = distant.entry(distance).or_insert_with(count);
                UnlikePairs { occupied: occupied[run], unlike: unlike[run] }
            });
            self.counts.length = Some(length);
        }
        if self.needs.clusters {
            let read = |y, row: &mut [u8]| ensemble.read_run(run, y * row.len(), row);
            self.counts.clusters =
                hoshen_kopelman::clusters(self.bonds, self.counts.species.len(), read);
        }
        &self.counts
    }
}

/// The occupied and the unlike pairs of each run at one `distance`, for the correlation length.
fn count_at(
    ensemble: &dyn Ensemble,
    bonds: Geometry,
    distance: usize,
    pairs: &mut BitPairs,
    scratch: &mut Scratch,
) -> [[u64; 64]; 2] {
    let counters = &mut vec![PositionalCounter::new(2 * bonds.lattice.size.cells()); 2];
    // Unlike pairs are counted without regard to their states.
    let (isa, states, mut sums) = (Isa::widest(), 0, [[0; 64]; 2]);
    in_blocks(ensemble, spans(bonds, bonds.axes_at(distance), distance), pairs, |pairs| {
        isa.run(AddPairs { pairs, states, counters, scratch })
    });
    isa.run(Take { counters, sums: &mut sums, by_states: 0..0, states });
    sums
}

struct Take<'a> {
    counters: &'a mut [PositionalCounter],
    sums: &'a mut [[u64; 64]],
    /// The counters that form a matrix, of which only the upper triangle is used.
    by_states: Range<usize>,
    states: usize,
}

impl Vectorized for Take<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        for (index, (counter, sums)) in self.counters.iter_mut().zip(self.sums).enumerate() {
            let place = index.wrapping_sub(self.by_states.start);
            if !self.by_states.contains(&index) || place / self.states <= place % self.states {
                counter.take::<V>(sums);
            }
        }
    }
}

/// Sites in a row, and the first of as many that they are paired with.
type Span = (Range<usize>, Option<usize>);

/// All the pairs that are a `distance` apart along these `axes`.
fn spans(
    bonds: Geometry,
    axes: impl Iterator<Item = usize>,
    distance: usize,
) -> impl Iterator<Item = Span> {
    let (Size { width, height }, is_torus) =
        (bonds.lattice.size, bonds.lattice.boundary == Boundary::Periodic);
    axes.flat_map(move |axis| {
        // Along the columns, all the sites are one line.
        let (lines, line, offset) =
            [(height, width, distance), (1, width * height, distance * width)][axis];
        let offset = if is_torus { offset % line } else { offset.min(line) };
        (0..lines).map(move |own| own * line).flat_map(move |start| {
            let seam = start + line - offset;
            let across = is_torus.then_some((seam..start + line, Some(start)));
            [(start..seam, Some(start + offset))].into_iter().chain(across)
        })
    })
}

/// Gathers the sites of the `spans` into `pairs`, as many at a time as that holds.
fn in_blocks(
    ensemble: &dyn Ensemble,
    spans: impl Iterator<Item = Span>,
    pairs: &mut BitPairs,
    mut visit: impl FnMut(&BitPairs),
) {
    let mut filled = 0;
    pairs.mask = [!0; PAIR_WORDS];
    for (sites, partner) in spans {
        let mut done = 0;
        while done < sites.len() {
            let places = filled..PAIR_WORDS.min(filled + sites.len() - done);
            ensemble.read_planes(sites.start + done, &mut pairs.first, places.clone());
            if let Some(partner) = partner {
                ensemble.read_planes(partner + done, &mut pairs.second, places.clone());
            }
            (done, filled) = (done + places.len(), places.end % PAIR_WORDS);
            if filled == 0 {
                visit(pairs);
            }
        }
    }
    if filled > 0 {
        pairs.mask[filled..].fill(0);
        visit(pairs);
    }
}
