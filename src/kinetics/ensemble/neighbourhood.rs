//! The ensemble's kernel for rates that read the cells. It takes one attempt at a time, for all runs:
//!
//! ```text
//! from the planes of the two sites, find the runs in which an event fits them
//! copy the cells within the rates' reach to a patch, with a byte for each run
//! find the indices of both sites in all runs, in vectors           neighbourhood/bytes.rs
//! for each of those runs: draw its number, and look up its change
//! turn the changes back into planes
//! ```
//!
//! Where the tables do not suit vectors, each run is evaluated on the patch by itself. The runs share
//! only their sites here: each draws the whole of its number.

use super::clock::{ADDRESSES, AMONG_OTHERS, CHOICE, EVENT, PLACE, RUN_NUMBERS};
use super::site_sampler::{SiteSampler, scaled};
use super::storage::{GroupCells, RunWord};
use crate::error::{Error, Result};
use crate::geometry::{Boundary, DIRECTIONS, Size};
use crate::kinetics::circuits::decode;
use crate::kinetics::neighbourhood::{
    ByteIndexer, CHUNK, Coordinates, FAULT, Grid, Plan, RuleSet, steps,
};
use crate::simd::mix::PlaceDraws;
use crate::simd::{Vector, Vectorized, members};

/// The lowest bit of each byte.
const LOWEST_BITS: u64 = 0x0101_0101_0101_0101;

/// For up to this many runs, vectors take longer than the runs one by one.
const FEW_RUNS: u32 = 1;

/// The place of a `run`'s byte in a chunk. In this order, a word becomes a chunk by eight shifts.
#[inline(always)]
fn byte_of(run: usize) -> usize {
    run % 8 * 8 + run / 8 % 8
}

/// The two sites of an attempt, and what else the runs share of it.
struct Attempt {
    draws: PlaceDraws<u64>,
    place: [usize; 2],
    /// The numbers of the site and of its neighbour, as [`SiteSampler::pick`] gives them.
    sites: [usize; 2],
    direction: usize,
    /// The runs of the whole group that take it.
    takers: u64,
}

impl Attempt {
    #[inline(always)]
    fn new(sampler: SiteSampler, address: u64, salt: u64, thinning: usize) -> Self {
        let (draws, size) = (PlaceDraws::new(address, salt), sampler.lattice.size);
        let (place, word) = (draws.word(PLACE), draws.word(EVENT));
        let place = [scaled(place, size.width) as usize, scaled(place >> 32, size.height) as usize];
        let among_others = || scaled(draws.word(AMONG_OTHERS), size.cells() - 1) as usize;
        let coins = (0..thinning.ilog2() as usize).map(|coin| draws.word(CHOICE + coin));
        Self {
            draws,
            place,
            sites: sampler.pick(place, word, among_others),
            direction: word as usize & sampler.neighbours.map_or(0, |count| count - 1),
            takers: coins.fold(!0, |takers, coin| takers & coin),
        }
    }
}

/// One cell of a patch.
#[derive(Clone, Copy)]
struct PatchCell {
    /// Its column and its row, from the site that acts.
    offset: [isize; 2],
    /// The step from that site's number to its own, unless an edge of the lattice lies between.
    step: isize,
    /// Where its chunk begins.
    start: usize,
}

/// The cells around an attempt, in a square of chunks with the site that acts in the middle.
#[derive(Clone)]
pub struct Patch {
    indexer: ByteIndexer,
    steps: [isize; 8],
    /// For each direction, the cells that the rates read: the site, its neighbour, and then the
    /// others by their distance from those.
    cells: Vec<Vec<PatchCell>>,
    /// For each distance, how many of the `cells` are within it.
    within: Vec<Vec<usize>>,
}

impl Patch {
    pub fn new(rules: &RuleSet) -> Self {
        let (middle, ways) = (rules.reach as isize + 1, &DIRECTIONS[..rules.directions()]);
        let (side, width) = (2 * middle + 1, rules.geometry.lattice.size.width as isize);
        let (mut cells, mut within) = (Vec::new(), Vec::new());
        for &(dx, dy) in &DIRECTIONS[..ways.len().max(1)] {
            let mut offsets =
                Vec::from_iter([[0, 0]].into_iter().chain(rules.has_pairs.then_some([dx, dy])));
            let mut counts = vec![offsets.len()];
            for _ in 0..rules.reach {
                for [x, y] in offsets.clone() {
                    let around = ways.iter().map(|(dx, dy)| [x + dx, y + dy]);
                    offsets.extend(Vec::from_iter(around.filter(|new| !offsets.contains(new))));
                }
                counts.push(offsets.len());
            }
            let cell = |offset @ [x, y]: [isize; 2]| {
                let start = ((y + middle) * side + x + middle) as usize * CHUNK;
                PatchCell { offset, step: y * width + x, start }
            };
            cells.push(offsets.into_iter().map(cell).collect());
            within.push(counts);
        }
        let (indexer, steps) =
            (ByteIndexer::new((side * side) as usize * CHUNK), steps(CHUNK, side as usize * CHUNK));
        Self { indexer, steps, cells, within }
    }
}

/// The work of one epoch.
pub struct NeighbourhoodKernel<'a, W, B> {
    pub storage: &'a mut GroupCells<W>,
    pub patch: &'a mut Patch,
    pub sampler: SiteSampler,
    pub plan: &'a Plan,
    /// The class of each site, from 0. It is empty if there is only one.
    pub habitat: &'a [u8],
    /// The bit that run 0 has in the group's draws.
    pub first_bit: usize,
    /// The runs that must come out right.
    pub wanted: u64,
    pub thinning: usize,
    /// The salt and the number of attempts of each batch.
    pub batches: B,
}

impl<W: RunWord, B: Iterator<Item = (u64, usize)>> Vectorized<Result<()>>
    for NeighbourhoodKernel<'_, W, B>
{
    #[inline(always)]
    fn run<V: Vector>(self) -> Result<()> {
        match self.storage.planes {
            1 => self.simulate::<V, 1>(),
            2 => self.simulate::<V, 2>(),
            3 => self.simulate::<V, 3>(),
            _ => self.simulate::<V, 4>(),
        }
    }
}

impl<W: RunWord, B: Iterator<Item = (u64, usize)>> NeighbourhoodKernel<'_, W, B> {
    fn kind(&self, site: usize, run: usize) -> usize {
        self.plan
            .rules
            .kind(self.habitat.get(site).copied().unwrap_or(0), self.storage.get(site, run))
    }

    /// For each run, the number of sites of each kind, if the rules need that.
    fn tallies(&self) -> Vec<Vec<u64>> {
        let (rules, mut tallies) = (&self.plan.rules, vec![Vec::new(); W::RUNS]);
        for run in (0..W::RUNS).filter(|run| rules.needs_tally && self.wanted >> run & 1 == 1) {
            tallies[run].resize(rules.kinds(), 0);
            (0..self.storage.sites).for_each(|site| tallies[run][self.kind(site, run)] += 1);
        }
        tallies
    }

    /// Flips some bits of the states of two `sites` in one `run`, and keeps its `tally` current.
    fn flip(&mut self, sites: [usize; 2], run: usize, change: [u8; 2], tally: &mut [u64]) {
        for (site, bits) in sites.into_iter().zip(change).filter(|&(_, bits)| bits != 0) {
            let before = self.kind(site, run);
            self.storage.set(site, run, self.storage.get(site, run) ^ bits);
            if !tally.is_empty() {
                tally[before] -= 1;
                tally[self.kind(site, run)] += 1;
            }
        }
    }

    /// The reference implementation: one attempt of one run at a time, with no table and no patch.
    pub fn simulate_plainly(mut self) -> Result<()> {
        let (geometry, mut tallies) = (self.plan.rules.geometry, self.tallies());
        let (width, sites) = (geometry.lattice.size.width, self.storage.sites);
        while let Some((salt, count)) = self.batches.next() {
            for &address in &ADDRESSES[..count] {
                let attempt = Attempt::new(self.sampler, address, salt, self.thinning);
                let cells =
                    attempt.sites.map(|site| (site < sites).then(|| (site % width, site / width)));
                for run in members(attempt.takers >> self.first_bit & self.wanted & W::ALL) {
                    let lattice =
                        Coordinates { geometry, kind: |x, y| self.kind(y * width + x, run) };
                    let word = attempt.draws.word(RUN_NUMBERS + self.first_bit + run);
                    let change = self.plan.plain_change(&lattice, cells, &tallies[run], word)?;
                    self.flip(attempt.sites, run, change, &mut tallies[run]);
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn simulate<V: Vector, const N: usize>(mut self) -> Result<()> {
        let (plan, addresses, mut tallies) = (self.plan, &*ADDRESSES, self.tallies());
        while let Some((salt, count)) = self.batches.next() {
            for &address in &addresses[..count] {
                let attempt = Attempt::new(self.sampler, address, salt, self.thinning);
                let takers = attempt.takers >> self.first_bit & self.wanted & W::ALL;
                let runs = takers & self.runs_with_events::<N>(attempt.sites);
                if runs == 0 {
                    continue;
                }
                self.fill_patch::<V, N>(&attempt);
                let Patch { indexer, steps, cells, within } = &mut *self.patch;
                let (cells, within) = (&cells[attempt.direction], &within[attempt.direction]);
                let starts = [cells[0].start, cells[usize::from(plan.rules.has_pairs)].start];
                let chunks =
                    |distance: usize| cells[..within[distance]].iter().map(|cell| cell.start);
                let is_found = runs.count_ones() > FEW_RUNS
                    && indexer.find::<V, _>(plan, &steps[..plan.rules.directions()], chunks);
                if !(is_found && self.apply_to_all::<N>(&attempt, runs, starts)) {
                    self.apply_to_each(&attempt, runs, starts, &mut tallies)?;
                }
            }
        }
        Ok(())
    }

    /// The runs in which any event fits the states of two `sites`.
    #[inline(always)]
    fn runs_with_events<const N: usize>(&self, [site, other]: [usize; 2]) -> u64 {
        let (cells, mut states) = (self.storage.words.as_chunks::<N>().0, [[0; 16]; 2]);
        for (states, site) in states.iter_mut().zip([site, other]) {
            decode(&std::array::from_fn::<u64, N, _>(|n| cells[site][n].into()), !0, states);
        }
        let mut runs = 0;
        for (actors, partners) in states[0][..1 << N].iter().zip(&self.plan.partners[1..]) {
            // The events that fit a wall are those of a single site, which fit any neighbour.
            let mut fitting = u64::from(partners & 1).wrapping_neg();
            let partners = if other < self.storage.sites { partners >> 1 } else { 0 };
            for (state, others) in states[1][..1 << N].iter().enumerate() {
                fitting |= others & u64::from(partners >> state & 1).wrapping_neg();
            }
            runs |= actors & fitting;
        }
        runs
    }

    /// Writes the kinds of the cells that an `attempt` reads to the patch.
    #[inline(always)]
    fn fill_patch<V: Vector, const N: usize>(&mut self, attempt: &Attempt) {
        let (rules, lattice, [x, y]) = (&self.plan.rules, self.sampler.lattice, attempt.place);
        let (words, Size { width, height }) = (self.storage.words.as_chunks::<N>().0, lattice.size);
        let is_inside = |at: usize, side: usize| at > rules.reach && at + rules.reach + 1 < side;
        let is_far_from_edges = is_inside(x, width)
            && (is_inside(y, height) || !rules.geometry.has_columns())
            && self.sampler.neighbours.is_some();
        let moved = |at: usize, by: isize, side: usize| match at.wrapping_add_signed(by) {
            inside if inside < side => Some(inside),
            _ if lattice.boundary == Boundary::Walls => None,
            _ => Some((at as isize + by).rem_euclid(side as isize) as usize),
        };
        let kinds = &mut self.patch.indexer.kinds[..];
        for (number, cell) in self.patch.cells[attempt.direction].iter().enumerate() {
            let site = match cell.offset {
                _ if is_far_from_edges => Some(attempt.sites[0].wrapping_add_signed(cell.step)),
                _ if self.sampler.neighbours.is_none() => Some(attempt.sites[number % 2]),
                [dx, dy] => {
                    moved(x, dx, width).zip(moved(y, dy, height)).map(|(x, y)| y * width + x)
                }
            };
            let mut chunk = [0; CHUNK / 8];
            if let Some(site) = site {
                let lowest_kind = rules.kind(self.habitat.get(site).copied().unwrap_or(0), 0);
                for at in (0..8 / V::LANES).map(|vector| vector * V::LANES) {
                    let shifts = V::load(&[0, 1, 2, 3, 4, 5, 6, 7][at..]);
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

    /// Applies an `attempt` to some `runs`, from the indices of the two chunks with these `starts`.
    /// If any of them has a fault, it changes nothing and returns false.
    #[inline(always)]
    fn apply_to_all<const N: usize>(
        &mut self,
        attempt: &Attempt,
        runs: u64,
        starts: [usize; 2],
    ) -> bool {
        let (plan, indexer) = (self.plan, &self.patch.indexer);
        let Some(outcomes) = plan.outcomes() else { return false };
        let mut changes = [[0u8; CHUNK]; 2];
        for run in members(runs) {
            let byte = byte_of(run);
            let number = plan.number(attempt.draws.word(RUN_NUMBERS + (self.first_bit + run) % 64));
            let indices = [indexer.index(starts[0] + byte), indexer.index(starts[1] + byte)];
            [changes[0][byte], changes[1][byte]] = outcomes.change(indices, number);
        }
        let changes: [[u64; 8]; 2] = bytemuck::cast(changes);
        if changes[0].iter().fold(0, |all, word| all | word) & (LOWEST_BITS * u64::from(FAULT[0]))
            != 0
        {
            return false;
        }
        for (site, changes) in attempt.sites.into_iter().zip(changes) {
            for (n, word) in self.storage.words.as_chunks_mut::<N>().0[site].iter_mut().enumerate()
            {
                let mut flips = 0;
                (0..8).for_each(|lane| flips |= (changes[lane] >> n & LOWEST_BITS) << lane);
                *word = W::truncated((*word).into() ^ flips);
            }
        }
        true
    }

    /// Like [`NeighbourhoodKernel::apply_to_all`], from the kinds in the patch.
    #[inline(never)]
    fn apply_to_each(
        &mut self,
        attempt: &Attempt,
        runs: u64,
        starts: [usize; 2],
        tallies: &mut [Vec<u64>],
    ) -> Result<(), Error> {
        for run in members(runs) {
            let (kinds, directions) = (&self.patch.indexer.kinds, self.plan.rules.directions());
            let kind = |index: usize| usize::from(kinds[index]);
            let sites: Grid<_> = Grid { kind, steps: self.patch.steps, directions };
            let cells = [starts[0] + byte_of(run), starts[1] + byte_of(run)];
            let word = attempt.draws.word(RUN_NUMBERS + self.first_bit + run);
            let change = match self.plan.change(&sites, cells, &tallies[run], word) {
                FAULT => self.plan.plain_change(&sites, cells, &tallies[run], word)?,
                change => change,
            };
            self.flip(attempt.sites, run, change, &mut tallies[run]);
        }
        Ok(())
    }
}
