//! The ensemble's kernel: multi-spin coding across replicas, with one attempt in each lane of a
//! vector.
//!
//! In plain form (`reference.rs`), the attempts are applied one after another. Attempts that share
//! no site commute, so a vector takes as many consecutive attempts as are disjoint, which nearly
//! always fills it:
//!
//! ```text
//! for each batch of attempts:
//!     draw its sites, and for each event the mask of the runs that have chosen it     batch.rs
//!     for each vector of disjoint attempts:
//!         gather the planes of both sites, apply the circuit, and scatter them back
//! ```
//!
//! A lane holds one plane of one site, with a bit for each run.

use super::batch::AttemptBatch;
use super::circuit::{ANY, Circuit, Term};
use super::clock::BATCH;
use super::site_sampler::SiteSampler;
use super::storage::{GroupCells, RunWord, gather, scatter};

use crate::kinetics::circuits::decode;
use crate::simd::{MAX_LANES, Vector, Vectorized};

/// Calls a method whose constant parameters are the number of planes and the number of states that
/// they can hold.
macro_rules! with_planes {
    ($planes:expr, $work:ident.$method:ident($($argument:expr),*)) => {
        match $planes {
            1 => $work.$method::<V, 1, 2>($($argument),*),
            2 => $work.$method::<V, 2, 4>($($argument),*),
            3 => $work.$method::<V, 3, 8>($($argument),*),
            _ => $work.$method::<V, 4, 16>($($argument),*),
        }
    };
}

/// The work of one epoch.
pub struct EpochKernel<'a, W, B> {
    pub storage: &'a mut GroupCells<W>,
    pub batch: &'a mut AttemptBatch,
    pub sampler: &'a SiteSampler,
    pub circuit: &'a Circuit,

    /// The bit that run 0 has in the group's draws.
    pub first_bit: usize,
    /// The runs that must come out right.
    pub wanted: u64,
    /// The salt and the number of attempts of each batch.
    pub batches: B,
}

impl<W: RunWord, B: Iterator<Item = (u64, usize)>> Vectorized for EpochKernel<'_, W, B> {
    #[inline(always)]
    fn run<V: Vector>(mut self) {
        let Self { sampler, circuit, .. } = self;
        let (sites, planes) = (self.storage.sites, self.storage.planes);
        let wall = sampler.adjacency.geometry.has_walls().then_some(sites as u64);
        let first_bit = if W::RUNS < 64 { self.first_bit as i32 } else { 0 };
        // `partners` has the mask of each state of the neighbours, then that of `ANY`, and then
        // that of `NOBODY`.
        let (mut partners, mut is_sparse) = ([V::splat(0); 32], !circuit.has_empty_actors);
        partners[usize::from(ANY)] = V::splat(!0);
        while let Some(draws @ (_, mut count)) = self.batches.next() {
            let cells = bytemuck::cast_slice(&self.storage.words);
            self.batch.pick::<V>(sampler, draws, cells, planes * size_of::<W>());
            self.batch.thin::<V>(first_bit, count);
            // Skipping pays where most sites are empty, as in a group's last few runs. It goes on
            // for as long as it removes enough of each batch.
            if is_sparse {
                let (batch, words, runs) = (&mut self.batch, &self.storage.words, self.wanted);
                count = match planes {
                    1 => batch.skip_empty::<W, 1>(words, runs, count),
                    2 => batch.skip_empty::<W, 2>(words, runs, count),
                    3 => batch.skip_empty::<W, 3>(words, runs, count),
                    _ => batch.skip_empty::<W, 4>(words, runs, count),
                };
                is_sparse = count < BATCH * 5 / 8;
            }
            self.batch.find_clashes::<V>(count);
            self.batch.compare::<V>(&circuit.bounds, first_bit, count);
            self.batch.mask::<V>(&circuit.masks, &sampler.habitat, wall, count);
            with_planes!(planes, self.apply(count, &mut partners));
        }
    }
}

impl<W: RunWord, B> EpochKernel<'_, W, B> {
    #[inline(always)]
    fn apply<V: Vector, const N: usize, const STATES: usize>(
        &mut self,
        count: usize,
        partners: &mut [V; 32],
    ) {
        let (circuit, batch, cells) =
            (self.circuit, &*self.batch, self.storage.words.as_chunks_mut::<N>().0);
        let (mut at, count) = (0, count.min(BATCH));
        while at < count {
            let mut sites = [[0; MAX_LANES]; 2];
            sites[0][..V::LANES].copy_from_slice(&batch.sites[0][at..][..V::LANES]);
            sites[1][..V::LANES].copy_from_slice(&batch.sites[1][at..][..V::LANES]);
            let before = [
                gather(cells, |lane| sites[0][lane] as usize),
                gather(cells, |lane| sites[1][lane] as usize),
            ];
            let after = react::<V, N, STATES>(circuit, batch, at, &before, partners);
            let lanes = batch.disjoint::<V>(at).min(count - at);
            // With a constant length, the usual case needs no loop.
            if lanes == V::LANES {
                scatter(after[0], cells, &sites[0], 0..V::LANES);
                scatter(after[1], cells, &sites[1], 0..V::LANES);
                at += V::LANES;
            } else {
                scatter(after[0], cells, &batch.sites[0][at..], 0..lanes);
                scatter(after[1], cells, &batch.sites[1][at..], 0..lanes);
                at += lanes;
            }
        }
    }
}

/// The cells after one vector of attempts, which begins at number `at` of the `batch`.
#[inline(always)]
fn react<V: Vector, const N: usize, const STATES: usize>(
    circuit: &Circuit,
    batch: &AttemptBatch,
    at: usize,
    before: &[[V; N]; 2],
    partners: &mut [V; 32],
) -> [[V; N]; 2] {
    let (mut after, mut actors) = (*before, [V::splat(0); STATES]);
    if circuit.has_exchange {
        let swaps = V::load(&batch.masks[0][at..]);
        for n in 0..N {
            let difference = (before[0][n] ^ before[1][n]) & swaps;
            (after[0][n], after[1][n]) = (before[0][n] ^ difference, before[1][n] ^ difference);
        }
    }
    decode(&before[0], V::splat(!0), &mut actors);
    decode(&before[1], V::splat(!0), partners);
    for term @ Term { mask, members, change, .. } in &circuit.terms {
        let mut chosen = V::splat(0);
        // A few actors stay in registers, and need no loop.
        if STATES <= term.partners.len() {
            for (&actor, partner) in actors.iter().zip(term.partners) {
                chosen = chosen | (actor & partners[usize::from(partner) % 32]);
            }
        } else {
            for &[actor, partner] in members {
                chosen = chosen
                    | (actors[usize::from(actor) % STATES] & partners[usize::from(partner) % 32]);
            }
        }
        change.apply(chosen & V::load(&batch.masks[*mask][at..]), before, &mut after);
    }
    after
}

/// Finds, for each state, the runs that have at least one site in it and the runs that have at
/// least two.
pub struct StateCounter<'a, W> {
    pub storage: &'a GroupCells<W>,
    pub found: &'a mut [[u64; 2]; 16],
}

impl<W: RunWord> Vectorized for StateCounter<'_, W> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        with_planes!(self.storage.planes, self.count())
    }
}

/// Adds one site for each lane to the runs in which each state has been `seen` once and twice.
#[inline(always)]
fn tally<V: Vector, const N: usize, const STATES: usize>(
    planes: [V; N],
    seen: &mut [[V; 2]; STATES],
) {
    let mut states = [V::splat(0); STATES];
    decode(&planes, V::splat(!0), &mut states);
    for ([once, twice], state) in seen.iter_mut().zip(states) {
        (*once, *twice) = (*once | state, *twice | (*once & state));
    }
}

impl<W: RunWord> StateCounter<'_, W> {
    #[inline(always)]
    fn count<V: Vector, const N: usize, const STATES: usize>(self) {
        let vectors =
            self.storage.words.as_chunks::<N>().0[..self.storage.sites].chunks_exact(V::LANES);
        let (mut lanes, mut seen) = ([[V::splat(0); 2]; STATES], [[0; 2]; STATES]);
        vectors.remainder().iter().for_each(|cell| tally(cell.map(W::into), &mut seen));
        for cells in vectors {
            tally(gather::<V, W, N>(cells, |lane| lane), &mut lanes);
        }
        for ((found, [mut once, mut twice]), vectors) in self.found.iter_mut().zip(seen).zip(lanes)
        {
            let mut words = [[0; MAX_LANES]; 2];
            vectors[0].store(&mut words[0]);
            vectors[1].store(&mut words[1]);
            for (one, two) in words[0].into_iter().zip(words[1]) {
                (once, twice) = (once | one, twice | two | (once & one));
            }
            *found = [once, twice];
        }
    }
}
