//! The reference implementation of the ensemble: one attempt of one run at a time.

use std::ops::Range;

use super::chances::{RUN_DIGITS, SHARED_DIGITS};
use super::clock::{ADDRESSES, CHOICE, DIGITS, EVENT};
use super::site_sampler::SiteSampler;
use super::storage::{GroupCells, RunWord};
use crate::kinetics::Transition;
use crate::simd::mix::PlaceDraws;

pub struct ReferenceKernel<'a> {
    pub sampler: &'a SiteSampler,
    /// The events of each habitat class, each with the range of numbers that choose it.
    pub events: Vec<Vec<(Transition, Range<u64>)>>,

    pub exchange: Range<u64>,
    pub thinning: usize,
}

impl ReferenceKernel<'_> {
    /// Applies a batch for one `run` of the `storage`, which has this `bit` of the group's draws.
    pub fn apply<W: RunWord>(
        &self,
        storage: &mut GroupCells<W>,
        run: usize,
        bit: usize,
        (salt, count): (u64, usize),
    ) {
        let size = self.sampler.lattice.size;
        for &address in &ADDRESSES[..count] {
            let draws = PlaceDraws::new(address, salt);
            let mut coins = (0..self.thinning.ilog2() as usize).map(|n| draws.word(CHOICE + n));
            if coins.any(|word| word >> bit & 1 == 0) {
                continue;
            }
            let ([site, other], word) = (self.sampler.sites(draws), draws.word(EVENT));
            let Some(class) = self.sampler.class(site) else { continue };
            let run_digits: u64 = (0..RUN_DIGITS)
                .map(|place| (!draws.word(DIGITS + place) >> bit & 1) << place)
                .sum();
            let number = run_digits << SHARED_DIGITS | word >> (64 - SHARED_DIGITS);
            let pair =
                (other < size.cells()).then(|| [site, other].map(|place| storage.get(place, run)));
            let state = storage.get(site, run);
            let swap = pair.map(|[a, b]| {
                (Transition::Pair { from: [a, b], to: [b, a] }, self.exchange.clone())
            });
            let fits = |transition: &Transition| match *transition {
                Transition::Site { from, .. } => from == state,
                Transition::Pair { from, .. } => Some(from) == pair,
            };
            let mut events = swap.iter().chain(&self.events[usize::from(class)]);
            match events.find(|(event, numbers)| numbers.contains(&number) && fits(event)) {
                Some(&(Transition::Site { to, .. }, _)) => storage.set(site, run, to),
                Some(&(Transition::Pair { to, .. }, _)) => {
                    storage.set(site, run, to[0]);
                    storage.set(other, run, to[1]);
                }
                None => {}
            }
        }
    }
}
