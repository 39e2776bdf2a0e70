//! The cells around an attempt, with a byte for each run.

use super::super::site_sampler::SiteSampler;
use super::super::storage::RunWord;
use super::attempts::Attempt;
use crate::geometry::{Offset, Size};
use crate::kinetics::neighbourhood::{
    ByteIndexer, ByteLevels, CHUNK, Grid, MOST_TABULATED, RuleSet, Sites,
};
use crate::simd::Vector;

/// The lowest bit of each byte.
const LOWEST_BITS: u64 = 0x0101_0101_0101_0101;

/// For each word of a chunk, the first of its runs.
const SHIFTS: [u64; 8] = [0, 1, 2, 3, 4, 5, 6, 7];

/// The place of a `run`'s byte in a chunk. In this order, a word becomes a chunk by eight shifts.
#[inline(always)]
pub fn byte_of(run: usize) -> usize {
    run % 8 * 8 + run / 8 % 8
}

/// The set of the runs whose byte in a `chunk` has this `bit`.
#[inline(always)]
pub fn word_of<V: Vector>(chunk: &[u64; 8], bit: usize) -> u64 {
    let (mut runs, mut words) = (V::splat(0), [0; 8]);
    for at in (0..8 / V::LANES).map(|vector| vector * V::LANES) {
        let bits = V::load(&chunk[at..]).shift_right(bit as i32) & V::splat(LOWEST_BITS);
        runs = runs | bits.shift_each_left(V::load(&SHIFTS[at..]));
    }
    runs.store(&mut words);
    words[..V::LANES].iter().fold(0, |all, word| all | word)
}

/// One cell of a patch.
#[derive(Clone, Copy)]
struct PatchCell {
    /// Its offset from the site that acts.
    offset: Offset,
    /// The step from that site's number to its own, unless an edge of the lattice lies between.
    step: isize,
    /// Where its chunk begins.
    start: usize,
}

/// A square or a cube of chunks, with the site that acts in the middle.
#[derive(Clone)]
pub struct Patch {
    pub indexer: ByteIndexer,
    steps: Vec<isize>,
    /// For each direction, the cells that the rates read: the site, its neighbour, and then the
    /// others by their distance from those.
    cells: Vec<Vec<PatchCell>>,
    /// For each distance, how many of the `cells` are within it.
    within: Vec<Vec<usize>>,
}

impl Patch {
    /// The patch for some `rules`, unless their sites have too many neighbours, or not all the same.
    pub fn new(rules: &RuleSet) -> Option<Self> {
        let (geometry, lattice) = (rules.geometry, rules.geometry.lattice.size);
        if geometry.graph.is_some() || geometry.directions() > MOST_TABULATED {
            return None;
        }
        let (middle, ways) = (geometry.radius * (rules.reach + 1), geometry.offsets());
        let sides = [true, geometry.has_columns(), lattice.is_cubic()]
            .map(|is_used| if is_used { 2 * middle + 1 } else { 1 });
        let size = Size::of_sides(sides);
        let cell = |offset| {
            let start = (size.cells() / 2).wrapping_add_signed(size.step(offset)) * CHUNK;
            PatchCell { offset, step: lattice.step(offset), start }
        };
        let (mut cells, mut within) = (Vec::new(), Vec::new());
        // In a well-mixed world, the neighbour is put beside the site.
        for &way in if ways.is_empty() { &[[1, 0, 0]] } else { &ways[..] } {
            let mut offsets =
                Vec::from_iter([[0; 3]].into_iter().chain(rules.has_pairs.then_some(way)));
            let mut counts = vec![offsets.len()];
            for _ in 0..rules.reach {
                for [x, y, z] in offsets.clone() {
                    let around = ways.iter().map(|[dx, dy, dz]| [x + dx, y + dy, z + dz]);
                    offsets.extend(Vec::from_iter(around.filter(|new| !offsets.contains(new))));
                }
                counts.push(offsets.len());
            }
            cells.push(offsets.into_iter().map(cell).collect());
            within.push(counts);
        }
        let steps = ways.iter().map(|&way| size.step(way) * CHUNK as isize).collect();
        Some(Self { indexer: ByteIndexer::new(size.cells() * CHUNK), steps, cells, within })
    }

    /// Writes the kinds of the cells that an `attempt` reads. `words` has the planes of each site.
    #[inline(always)]
    pub fn fill<V: Vector, W: RunWord, const N: usize>(
        &mut self,
        rules: &RuleSet,
        words: &[[W; N]],
        sampler: &SiteSampler,
        attempt: &Attempt,
    ) {
        let (lattice, is_mixed) = (sampler.lattice, self.steps.is_empty());
        let (place, margin) =
            (lattice.size.place(attempt.sites[0]), rules.geometry.radius * (rules.reach + 1));
        let is_inside = |axis: usize| {
            place[axis] >= margin && place[axis] + margin < lattice.size.sides()[axis]
        };
        let is_far_from_edges = is_inside(0)
            && (is_inside(1) || !rules.geometry.has_columns())
            && (is_inside(2) || !lattice.size.is_cubic())
            && !is_mixed;
        let kinds = &mut self.indexer.kinds[..];
        for (number, cell) in self.cells[attempt.direction].iter().enumerate() {
            let site = match is_far_from_edges {
                true => attempt.sites[0].wrapping_add_signed(cell.step),
                false if is_mixed => attempt.sites[number % 2],
                false => lattice
                    .moved(place, cell.offset)
                    .map_or(sampler.adjacency.wall(), |place| lattice.size.number(place)),
            };
            let mut chunk = [0; CHUNK / 8];
            if let Some(class) = sampler.class(site) {
                let lowest_kind = rules.kind(class, 0);
                for at in (0..8 / V::LANES).map(|vector| vector * V::LANES) {
                    let shifts = V::load(&SHIFTS[at..]);
                    let mut bytes = V::splat(lowest_kind as u64 * LOWEST_BITS);
                    for (n, &word) in words[site].iter().enumerate() {
                        let bits =
                            V::splat(word.into()).shift_each_right(shifts) & V::splat(LOWEST_BITS);
                        bytes = bytes.add_halves(bits.shift_left(n as i32));
                    }
                    bytes.store(&mut chunk[at..]);
                }
            }
            kinds[cell.start..][..CHUNK].copy_from_slice(bytemuck::bytes_of(&chunk));
        }
    }

    /// Where the chunks of an `attempt`'s site and of its neighbour begin. If no event involves the
    /// neighbour, the site stands in for it.
    #[inline(always)]
    pub fn starts(&self, attempt: &Attempt) -> [usize; 2] {
        let cells = &self.cells[attempt.direction];
        [cells[0].start, cells[self.within[attempt.direction][0] - 1].start]
    }

    /// Finds the indices of both sites of an `attempt`, in a patch that has been filled.
    #[inline(always)]
    pub fn find_indices<V: Vector>(&mut self, levels: &ByteLevels, attempt: &Attempt) {
        let (cells, within) = (&self.cells[attempt.direction], &self.within[attempt.direction]);
        let chunks = |distance: usize| cells[..within[distance]].iter().map(|cell| cell.start);
        self.indexer.find::<V, _>(levels, &self.steps, chunks);
    }

    /// The bytes of the patch as sites, so that one run can be evaluated by itself.
    pub fn sites(&self) -> impl Sites {
        let kind = |index: usize| usize::from(self.indexer.kinds[index]);
        Grid::<_, 0> { kind, steps: &self.steps }
    }
}
