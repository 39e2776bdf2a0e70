//! Copies of the bots that are near rivals, sorted by species and place, and distances among them.

use std::ops::Range;

use super::bins::{Bins, Spot};
use super::rule::Metric;
use crate::buckets::Buckets;
use crate::herd::Herd;

/// Distances that are measured at once.
const BLOCK: usize = 8;

/// Members without a place, which follow each species so that a block can start at any member.
const GAP: usize = BLOCK;

#[derive(Default)]
pub struct Front {
    /// By species, then by group of slots.
    buckets: Buckets,
    /// Each member's index in the herd, and its spot.
    origin: Vec<(u32, Spot)>,
    x: Vec<f64>,
    y: Vec<f64>,
}

#[inline(always)]
fn bucket(bins: Bins, species: u8, slot: usize) -> usize {
    (usize::from(species) - 1) * bins.groups() + Bins::group(slot)
}

/// A range of places in the buckets as one of members.
#[inline(always)]
fn past_gaps(places: Range<usize>, species: u8) -> Range<usize> {
    let gaps = (usize::from(species) - 1) * GAP;
    places.start + gaps..places.end + gaps
}

impl Front {
    #[inline(always)]
    pub fn fill(&mut self, bins: Bins, herd: &Herd, chosen: &[(u32, Spot)]) {
        let length = chosen.len() + 3 * GAP;
        self.origin.resize(length, (0, Spot::default()));
        self.x.resize(length, 0.0);
        self.y.resize(length, 0.0);
        let (origin, x, y) = (&mut self.origin[..], &mut self.x[..], &mut self.y[..]);
        let (species, xs, ys) = (&herd.species[..], &herd.x[..], &herd.y[..]);
        self.buckets.sort(
            chosen.iter().copied(),
            3 * bins.groups(),
            #[inline(always)]
            |(index, spot)| bucket(bins, species[index as usize], bins.own(spot)),
            #[inline(always)]
            |bot, place| {
                let index = bot.0 as usize;
                let member = past_gaps(place..place, species[index]).start;
                (origin[member], x[member], y[member]) = (bot, xs[index], ys[index]);
            },
        );
        for species in 1..=3 {
            let end = self.members(bins, species).end;
            self.x[end..end + GAP].fill(f64::NAN);
        }
    }

    #[inline(always)]
    pub fn members(&self, bins: Bins, species: u8) -> Range<usize> {
        self.members_in(bins, species, 0..bins.slots())
    }

    /// Members of `species` that include all those in the `slots`.
    #[inline(always)]
    fn members_in(&self, bins: Bins, species: u8, slots: Range<usize>) -> Range<usize> {
        let buckets = bucket(bins, species, slots.start)..bucket(bins, species, slots.end - 1) + 1;
        past_gaps(self.buckets.places(buckets), species)
    }

    #[inline(always)]
    pub fn index(&self, member: usize) -> usize {
        self.origin[member].0 as usize
    }

    #[inline(always)]
    pub fn spot(&self, member: usize) -> Spot {
        self.origin[member].1
    }

    /// Runs of members of `species` that cover the square of `member`: its two rows, and a third
    /// that is empty unless one of those wraps around the table.
    #[inline(always)]
    fn around(&self, bins: Bins, member: usize, species: u8) -> [Range<usize>; 3] {
        let [upper, lower] = bins.rows(self.spot(member));
        let last = bins.slots() - 1;
        [
            self.members_in(bins, species, upper..last.min(upper + 1) + 1),
            self.members_in(bins, species, lower..last.min(lower + 1) + 1),
            if upper.max(lower) == last { self.members_in(bins, species, 0..1) } else { 0..0 },
        ]
    }

    #[inline(always)]
    pub fn has_in_range(&self, bins: Bins, metric: Metric, member: usize, species: u8) -> bool {
        let position = [self.x[member], self.y[member]];
        let [upper, lower, wrapped] = self.around(bins, member, species);
        // A block may overrun its run, since any bot of that species in range is a true answer.
        // So the usual case takes no branch that depends on where the bots are.
        let mut found = self.block_has_in_range(metric, position, upper.start)
            | self.block_has_in_range(metric, position, lower.start);
        if upper.len().max(lower.len()) > BLOCK || !wrapped.is_empty() {
            for mut run in [upper.start + BLOCK..upper.end, lower.start + BLOCK..lower.end, wrapped]
            {
                while !found && !run.is_empty() {
                    found = self.block_has_in_range(metric, position, run.start);
                    run.start += BLOCK;
                }
            }
        }
        found
    }

    #[inline(always)]
    fn block_has_in_range(&self, metric: Metric, position: [f64; 2], first: usize) -> bool {
        let (x, y) = (&self.x[first..first + BLOCK], &self.y[first..first + BLOCK]);
        let mut found = false;
        for lane in 0..BLOCK {
            found |= metric.distance_squared(position, [x[lane], y[lane]]) <= metric.range_squared;
        }
        found
    }

    /// The squared distance and the id of the closest of `species`, if that is in range.
    /// Otherwise some greater distance.
    #[inline(always)]
    pub fn closest(
        &self,
        bins: Bins,
        metric: Metric,
        ids: &[u32],
        member: usize,
        species: u8,
    ) -> (f64, u32) {
        let position = [self.x[member], self.y[member]];
        let mut best = (f64::INFINITY, u32::MAX);
        for run in self.around(bins, member, species) {
            for other in run {
                let distance = metric.distance_squared(position, [self.x[other], self.y[other]]);
                if distance <= best.0 && (distance, ids[self.index(other)]) < best {
                    best = (distance, ids[self.index(other)]);
                }
            }
        }
        best
    }
}
