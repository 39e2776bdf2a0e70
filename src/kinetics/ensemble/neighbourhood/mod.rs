//! The ensemble's kernel for rates that read the cells. It takes one attempt at a time, for all runs:
//!
//! ```text
//! from the planes of the two sites, find the runs in which an event fits them
//! copy the cells within the rates' reach to a patch, with a byte for each run   patch.rs
//! find the indices of both sites in all runs, in vectors           neighbourhood/bytes.rs
//! for each of those runs: look up its change, by its own number    attempts.rs
//! turn the changes back into planes
//! ```
//!
//! Where the tables do not suit vectors, each run is evaluated by itself. The runs share
//! only their sites here: each draws the whole of its number.

mod attempts;
mod patch;

use self::attempts::{Attempt, Attempts};
pub use self::patch::Patch;
use self::patch::{byte_of, word_of};
use super::site_sampler::SiteSampler;
use super::storage::{GroupCells, RunWord};
use crate::error::Result;
use crate::kinetics::circuits::decode;
use crate::kinetics::neighbourhood::{
    CHUNK, Change, FAULT, Numbered, Plan, Sites, UNDECIDED, WALL_KIND,
};
use crate::simd::{Vector, Vectorized, members};

/// For up to this many runs, vectors take longer than the runs one by one.
const FEW_RUNS: u32 = 1;

/// In place of a neighbour's state, this stands for any, and for a wall.
const ANY: usize = 16;

/// The work of one epoch.
pub struct NeighbourhoodKernel<'a, W, B> {
    pub storage: &'a mut GroupCells<W>,
    pub patch: Option<&'a mut Patch>,
    pub sampler: &'a SiteSampler,
    pub plan: &'a Plan,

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
    #[inline(always)]
    fn kind(&self, site: usize, run: usize) -> usize {
        let class = self.sampler.class(site);
        class.map_or(WALL_KIND, |class| self.plan.rules.kind(class, self.storage.get(site, run)))
    }

    /// The cells of one `run`.
    #[inline(always)]
    fn sites(&self, run: usize) -> impl Sites {
        Numbered { adjacency: &self.sampler.adjacency, kind: move |site| self.kind(site, run) }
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

    /// The runs that are still needed and that take an `attempt`.
    #[inline(always)]
    fn takers(&self, attempt: &Attempt) -> u64 {
        attempt.takers >> self.first_bit & self.wanted & W::ALL
    }

    /// The reference implementation: one attempt of one run at a time, with no table and no patch.
    pub fn simulate_plainly(mut self) -> Result<()> {
        let (mut tallies, mut attempts) = (self.tallies(), Attempts::ZEROS);
        while let Some(batch @ (_, count)) = self.batches.next() {
            attempts.draw::<u64>(batch);
            for number in 0..count {
                let attempt = attempts.get(number, self.sampler, self.thinning);

                for run in members(self.takers(&attempt)) {
                    let word = attempt.word(self.first_bit + run);
                    let change = self.plan.plain_change(
                        &self.sites(run),
                        attempt.sites,
                        &tallies[run],
                        word,
                    )?;
                    self.flip(attempt.sites, run, change, &mut tallies[run]);
                }
            }
        }
        Ok(())
    }

    /// The states of a site and of its neighbour that any event fits.
    fn fitting_states(&self) -> Vec<[usize; 2]> {
        let of_state = |(state, &codes): (usize, &u32)| {
            // The events that fit a wall are those of a single site, which fit any neighbour.
            let partners = if codes & 1 == 1 { 1 << ANY } else { codes >> 1 };
            members(partners.into()).map(move |partner| [state, partner])
        };
        self.plan.partners[1..].iter().enumerate().flat_map(of_state).collect()
    }

    #[inline(always)]
    fn simulate<V: Vector, const N: usize>(mut self) -> Result<()> {
        let (plan, fitting, mut tallies) = (self.plan, self.fitting_states(), self.tallies());
        // For both sites of an attempt, the runs in which it has each state.
        let (mut attempts, mut states) = (Attempts::ZEROS, [[0; 32]; 2]);
        states[1][ANY] = !0;
        while let Some(batch @ (_, count)) = self.batches.next() {
            attempts.draw::<V>(batch);
            for number in 0..count {
                let attempt = attempts.get(number, self.sampler, self.thinning);
                let words = self.storage.words.as_chunks::<N>().0;
                for (states, site) in states.iter_mut().zip(attempt.sites) {
                    let planes: [u64; N] = std::array::from_fn(|n| words[site][n].into());
                    decode(
                        &planes,
                        u64::from(self.sampler.class(site).is_some()).wrapping_neg(),
                        states,
                    );
                }
                let fits =
                    |&[site, other]: &[usize; 2]| states[0][site % 32] & states[1][other % 32];
                let mut runs =
                    self.takers(&attempt) & fitting.iter().fold(0, |all, pair| all | fits(pair));
                if runs != 0 && plan.quiet_states() != 0 {
                    let quiet = members(plan.quiet_states().into())
                        .fold(0, |all, state| all | states[0][state]);
                    runs &= !quiet | self.unlike_a_neighbour(words, attempt.sites[0]);
                }
                if runs == 0 {
                    continue;
                }
                if let Some(patch) = &mut self.patch {
                    patch.fill::<V, W, N>(&plan.rules, words, self.sampler, &attempt);
                    if let Some(levels) =
                        plan.byte_levels.as_ref().filter(|_| runs.count_ones() > FEW_RUNS)
                    {
                        patch.find_indices::<V>(levels, &attempt);
                        runs = self.apply_to_all::<V, N>(&attempt, runs);
                    }
                }
                if runs != 0 {
                    self.apply_to_each(&attempt, runs, &mut tallies)?;
                }
            }
        }
        Ok(())
    }

    /// The runs in which a `site` has a neighbour in another state. `words` has the planes of each site.
    #[inline(always)]
    fn unlike_a_neighbour<const N: usize>(&self, words: &[[W; N]], site: usize) -> u64 {
        let mut runs = 0;
        self.sampler.adjacency.for_each_neighbour(site, |other| {
            (0..N).for_each(|n| runs |= words[site][n].into() ^ words[other][n].into());
        });
        runs
    }

    /// Applies an `attempt` to some `runs`, from the indices in the patch. Returns the runs for
    /// which the highest byte of their word does not tell.
    #[inline(always)]
    fn apply_to_all<V: Vector, const N: usize>(&mut self, attempt: &Attempt, runs: u64) -> u64 {
        let (Some(outcomes), Some(patch)) = (self.plan.outcomes(), &self.patch) else {
            return runs;
        };
        let ([sites, others], indexer) = (patch.starts(attempt), &patch.indexer);
        let (sites, others) = (indexer.chunk_of_indices(sites), indexer.chunk_of_indices(others));
        let (mut changes, first_bit) =
            ([0u8; CHUNK], if W::RUNS < 64 { self.first_bit } else { 0 });
        for run in members(runs) {
            let byte = byte_of(run);
            let indices = [sites[byte].into(), others[byte].into()];
            changes[byte] = outcomes.guided_change(indices, attempt.bucket(first_bit + run));
        }
        // For each bit of a change, the runs in which it is set.
        let (changes, mut planes): ([u64; 8], _) = (bytemuck::cast(changes), [0u64; 8]);
        let mut undecided = !0;
        for (bit, plane) in planes.iter_mut().enumerate() {
            // The highest bit tells an undecided change from any of a few states.
            if bit % 4 < N || bit == 7 {
                *plane = word_of::<V>(&changes, bit);
                undecided &= if UNDECIDED >> bit & 1 == 1 { *plane } else { !*plane };
            }
        }
        for (site, planes) in attempt.sites.into_iter().zip(planes.as_chunks::<4>().0) {
            for (word, flips) in
                self.storage.words.as_chunks_mut::<N>().0[site].iter_mut().zip(planes)
            {
                *word = W::truncated((*word).into() ^ (flips & !undecided));
            }
        }
        undecided
    }

    /// Applies an `attempt` to some `runs`, from the kinds in the patch if there is one.
    #[inline(never)]
    fn apply_to_each(
        &mut self,
        attempt: &Attempt,
        runs: u64,
        tallies: &mut [Vec<u64>],
    ) -> Result<()> {
        for run in members(runs) {
            let tally = &mut tallies[run];
            let change = match &self.patch {
                Some(patch) => {
                    let cells = patch.starts(attempt).map(|start| start + byte_of(run));
                    self.change(&patch.sites(), cells, tally, attempt, run)?
                }
                None => self.change(&self.sites(run), attempt.sites, tally, attempt, run)?,
            };
            self.flip(attempt.sites, run, change, tally);
        }
        Ok(())
    }

    /// The change that an `attempt` makes in one `run`, whose `sites` have these two `cells`.
    #[inline(always)]
    fn change(
        &self,
        sites: &impl Sites,
        cells: [usize; 2],
        tally: &[u64],
        attempt: &Attempt,
        run: usize,
    ) -> Result<Change> {
        let bit = self.first_bit + run;
        match self.plan.change(sites, cells, tally, attempt.bucket(bit), || attempt.word(bit)) {
            FAULT => self.plan.plain_change(sites, cells, tally, attempt.word(bit)),
            change => Ok(change),
        }
    }
}
