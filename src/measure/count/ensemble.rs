//! Counting all the runs of an ensemble at once, by positional population counts.
//!
//! A site has a word in each bit plane, and bit i of that word belongs to run i. Pairs at one
//! distance are ranges of sites beside the same ranges shifted, so they are gathered in blocks and
//! counted by the kernels of `bits.rs`. Only clusters are counted one run at a time.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::bits::{AddCells, AddPairs, PositionalCounter, Scratch};
use super::{Counts, Needs, TileCounter, UnlikePairs, length};
use crate::geometry::{Adjacency, Boundary, Geometry, Graph, Region, Size};
use crate::kinetics::Ensemble;
use crate::parallel::Comm;
use crate::simd::{Isa, Vector, Vectorized};
use crate::world::{BitPairs, Cells, NO_DATA, PAIR_WORDS, Snapshot};

/// The cells of one `run` of an `ensemble` on a lattice of this `size`.
pub struct RunCells<'a> {
    pub ensemble: &'a dyn Ensemble,
    pub run: usize,
    pub size: Size,
}

impl RunCells<'_> {
    /// The class of the habitat at a `place`, from 0.
    pub fn class_at(&self, place: [usize; 3]) -> u8 {
        self.ensemble.habitat().get(self.size.number(place)).copied().unwrap_or(0)
    }
}

impl Cells for RunCells<'_> {
    fn region(&self) -> Region {
        Region::whole(self.size)
    }

    fn cell(&self, place: [usize; 3]) -> u8 {
        let mut state = [0];
        self.read_with_gaps(Region::at(place, Size::new(1, 1)), &mut state);
        state[0]
    }

    fn read_sites(&self, region: Region, states: &mut [u8]) {
        for (sites, row) in region.site_ranges(self.size).zip(states.chunks_mut(region.size.width))
        {
            self.ensemble.read_run(self.run, sites.start, row);
        }
    }

    fn read_with_gaps(&self, region: Region, states: &mut [u8]) {
        self.read_sites(region, states);
        for (sites, row) in region.site_ranges(self.size).zip(states.chunks_mut(region.size.width))
        {
            let classes = self.ensemble.habitat().get(sites).unwrap_or_default();
            let gaps = row.iter_mut().zip(classes).filter(|&(_, &class)| class == NO_DATA);
            gaps.for_each(|(state, _)| *state = NO_DATA);
        }
    }
}

pub struct EnsembleCounter {
    /// The two parts of [`Needs::split`].
    needs: Needs,
    bond_needs: Option<Needs>,
    geometry: Geometry,
    graph: Option<Arc<Graph>>,
    /// A counter for each species, then those of the `bond_needs`, and then those of the pairs along
    /// the axes, distance after distance.
    counters: Vec<PositionalCounter>,
    /// The total of each counter, by run.
    sums: Vec<[u64; 64]>,
    /// The occupied and the unlike pairs at the distances that any run's length has needed, by run.
    distant: HashMap<usize, [[u64; 64]; 2]>,
    /// Counts the clusters of one run at a time. It is made when it is first needed.
    clusters: Option<TileCounter>,
    /// The counts of the run that was last asked for.
    counts: Counts,
    pairs: Box<BitPairs>,
    scratch: Box<Scratch>,
}

impl EnsembleCounter {
    pub fn new(
        needs: Needs,
        geometry: Geometry,
        graph: Option<Arc<Graph>>,
        species: usize,
    ) -> Self {
        let (needs, bond_needs) = needs.split(geometry);
        let at_distance = |distance| needs.counters_at(distance, species + 1);
        let of_bonds = bond_needs.map_or(0, |needs| needs.counters_at(1, species + 1));
        let counters = species + of_bonds + needs.distances().map(at_distance).sum::<usize>();
        let sites = geometry.sites();
        let bonds = graph
            .as_ref()
            .map_or(sites * geometry.measured().directions() / 2, |graph| graph.edge_count());
        Self {
            needs,
            bond_needs,
            geometry,
            graph,
            counters: vec![
                PositionalCounter::new(bonds.max(geometry.axes().count().max(1) * sites));
                counters
            ],
            sums: vec![[0; 64]; counters],
            distant: HashMap::new(),
            clusters: None,
            counts: Counts {
                places: sites as u64,
                populations: vec![0; species],
                ..Counts::default()
            },
            pairs: Box::new(BitPairs::new((species.ilog2() + 1) as usize)),
            scratch: Box::new([[[0; PAIR_WORDS]; 16]; 2]),
        }
    }

    /// Counts the species of every run, for [`EnsembleCounter::species_of`].
    pub fn count_species(&mut self, ensemble: &dyn Ensemble) {
        let Self { geometry, pairs, scratch, sums, .. } = self;
        let (isa, states) = (Isa::widest(), self.counts.populations.len() + 1);
        let counters = &mut self.counters[..states - 1];
        in_blocks(
            ensemble,
            |add| add((0..geometry.cells(), None)),
            pairs,
            |pairs| isa.run(AddCells(AddPairs { pairs, states, counters, scratch })),
        );
        isa.run(TakeSums { counters, sums, matrix_side: 0 });
    }

    /// The populations of a `run` at the last count.
    pub fn species_of(&mut self, run: usize) -> &[u64] {
        self.counts
            .populations
            .iter_mut()
            .zip(&self.sums)
            .for_each(|(count, sums)| *count = sums[run]);
        &self.counts.populations
    }

    /// Counts all that is needed of every run, for [`EnsembleCounter::of_run`].
    pub fn count(&mut self, ensemble: &dyn Ensemble) {
        self.count_species(ensemble);
        self.distant.clear();
        let Self { needs, bond_needs, geometry, graph, pairs, scratch, .. } = self;
        let (isa, states) = (Isa::widest(), self.counts.populations.len() + 1);
        let (mut rest, mut sums) = (&mut self.counters[states - 1..], &mut self.sums[states - 1..]);
        let mut count = |counters: usize, spans: &dyn Fn(AddSpan)| {
            let (counters, sums) = rest
                .split_off_mut(..counters)
                .zip(sums.split_off_mut(..counters))
                .expect("they were made");
            in_blocks(ensemble, spans, pairs, |pairs| {
                isa.run(AddPairs { pairs, states, counters, scratch })
            });
            isa.run(TakeSums {
                matrix_side: if counters.len() > 2 { states } else { 0 },
                counters,
                sums,
            });
        };
        if let Some(needs) = bond_needs {
            let adjacency = graph
                .clone()
                .map_or_else(|| Adjacency::of_lattice(geometry.measured()), Adjacency::of_graph);
            count(needs.counters_at(1, states), &|add| bond_spans(&adjacency, add));
        }
        for distance in needs.distances() {
            count(needs.counters_at(distance, states), &|add| {
                spans(*geometry, geometry.axes(), distance).for_each(add)
            });
        }
    }

    /// The counts of a `run`. The `ensemble` must not have changed since [`EnsembleCounter::count`].
    pub fn of_run(&mut self, ensemble: &dyn Ensemble, run: usize) -> &Counts {
        let species = self.species_of(run).len();
        let mut totals = self.sums[species..].iter().map(|sums| sums[run]);
        if let Some(needs) = self.bond_needs {
            needs.fill(totals.by_ref().take(needs.counters_at(1, species + 1)), &mut self.counts);
        }
        self.needs.fill(totals, &mut self.counts);
        if self.needs.length {
            let Self { geometry, distant, pairs, scratch, .. } = self;
            let length = length::search(&self.counts, *geometry, |distance| {
                let count = || count_at(ensemble, *geometry, distance, pairs, scratch);
                let [occupied, unlike] = distant.entry(distance).or_insert_with(count);
                UnlikePairs { occupied: occupied[run], unlike: unlike[run] }
            });
            self.counts.length = Some(length);
        }
        if self.needs.clusters {
            let cells = RunCells { ensemble, run, size: self.geometry.lattice.size };
            let (snapshot, Counts { places, populations, clusters, .. }) =
                (Snapshot::Lattice(&cells), &mut self.counts);
            let counter = self.clusters.get_or_insert_with(|| {
                let (needs, graph) =
                    (Needs { clusters: true, ..Needs::default() }, self.graph.clone());
                TileCounter::new(
                    needs,
                    Some(self.geometry),
                    graph,
                    *places,
                    snapshot,
                    &Comm::single(),
                )
            });
            clusters.clone_from(&counter.count(snapshot, populations).clusters);
        }
        &self.counts
    }
}

/// The occupied and the unlike pairs of each run at one `distance`, for the correlation length.
fn count_at(
    ensemble: &dyn Ensemble,
    geometry: Geometry,
    distance: usize,
    pairs: &mut BitPairs,
    scratch: &mut Scratch,
) -> [[u64; 64]; 2] {
    let counters = &mut vec![PositionalCounter::new(3 * geometry.sites()); 2];
    // Unlike pairs are counted without regard to their states.
    let (isa, states, mut sums) = (Isa::widest(), 0, [[0; 64]; 2]);
    in_blocks(
        ensemble,
        |add| spans(geometry, geometry.axes_at(distance), distance).for_each(add),
        pairs,
        |pairs| isa.run(AddPairs { pairs, states, counters, scratch }),
    );
    isa.run(TakeSums { counters, sums: &mut sums, matrix_side: 0 });
    sums
}

/// Moves the totals of the `counters` into the `sums`.
struct TakeSums<'a> {
    counters: &'a mut [PositionalCounter],
    sums: &'a mut [[u64; 64]],
    /// The first counters form a square matrix with this side, whose lower triangle is not used.
    matrix_side: usize,
}

impl Vectorized for TakeSums<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        let Self { counters, sums, matrix_side: side } = self;
        for (index, (counter, sums)) in counters.iter_mut().zip(sums).enumerate() {
            if index >= side * side || index / side <= index % side {
                counter.take::<V>(sums);
            }
        }
    }
}

/// A range of sites, and the first site of the equally long range that is paired with it, if any is.
type Span = (Range<usize>, Option<usize>);

type AddSpan<'a> = &'a mut dyn FnMut(Span);

/// Adds all the bonds.
fn bond_spans(adjacency: &Adjacency, add: AddSpan) {
    let (mut sites, mut partner) = (0..0, 0);
    adjacency.for_each_bond(|a, b| {
        if [a, b] != [sites.end, partner + sites.len()] {
            add((std::mem::replace(&mut sites, a..a), Some(std::mem::replace(&mut partner, b))));
        }
        sites.end += 1;
    });
    add((sites, Some(partner)));
}

/// All the pairs that are a `distance` apart along these `axes`.
fn spans(
    geometry: Geometry,
    axes: impl Iterator<Item = usize>,
    distance: usize,
) -> impl Iterator<Item = Span> {
    let is_torus = geometry.lattice.boundary == Boundary::Periodic;
    axes.flat_map(move |axis| {
        // A step along the axis adds the stride to a site's number, and wraps round within a line.
        let stride: usize = (0..axis).map(|faster| geometry.side(faster)).product();
        let (line, offset) = (stride * geometry.side(axis), stride * distance);
        let offset = if is_torus { offset % line } else { offset.min(line) };
        (0..geometry.cells()).step_by(line).flat_map(move |start| {
            let seam = start + line - offset;
            let across = is_torus.then_some((seam..start + line, Some(start)));
            [(start..seam, Some(start + offset))].into_iter().chain(across)
        })
    })
}

/// Gathers the sites of the `spans` into `pairs`, and calls `visit` on each full block and on the rest.
/// A pair is masked out if either of its cells has no data.
fn in_blocks(
    ensemble: &dyn Ensemble,
    spans: impl FnOnce(AddSpan),
    pairs: &mut BitPairs,
    mut visit: impl FnMut(&BitPairs),
) {
    let (mut filled, habitat) = (0, ensemble.habitat());
    pairs.mask = [!0; PAIR_WORDS];
    spans(&mut |(sites, partner)| {
        let mut done = 0;
        while done < sites.len() {
            let places = filled..PAIR_WORDS.min(filled + sites.len() - done);
            ensemble.read_planes(sites.start + done, &mut pairs.first, places.clone());
            if let Some(partner) = partner {
                ensemble.read_planes(partner + done, &mut pairs.second, places.clone());
                if !habitat.is_empty() {
                    let classes =
                        habitat[sites.start + done..].iter().zip(&habitat[partner + done..]);
                    for (mask, (&a, &b)) in pairs.mask[places.clone()].iter_mut().zip(classes) {
                        *mask = if a.max(b) == NO_DATA { 0 } else { !0 };
                    }
                }
            }
            (done, filled) = (done + places.len(), places.end % PAIR_WORDS);
            if filled == 0 {
                visit(pairs);
            }
        }
    });
    if filled > 0 {
        pairs.mask[filled..].fill(0);
        visit(pairs);
    }
}
