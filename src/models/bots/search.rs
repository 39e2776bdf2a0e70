//! The neighbour search, by linked cell lists, with k-d trees for crowds.
//!
//! # The plain algorithm
//!
//! A bot converts if a predator is at a distance of `range` or less. Under the encounter `closest`,
//! that predator must also be closer than all of the bot's prey. `reference.rs` finds out by
//! comparing every bot with every other. Here a patch takes these steps:
//!
//! 1. Put each bot in the linked list, or *chain*, of its species and its bin.
//! 2. For each bot, read the heads of its predators' chains in the square of 2x2 bins around it.
//!    Two loads tell whether there is any predator.
//! 3. Follow those chains, and compute the distances.
//!
//! No branch in these steps depends on the positions: each list of candidates is filled by always
//! writing the next entry, and counting only the entries that are kept.
//!
//! A crowded bin makes a long chain. Once the chains have cost more than k-d trees would, trees
//! take over the rest of the patch. Both methods find the same bots.
//!
//! # The layout of the data
//!
//! `heads` has a table for each species, with a slot for each bin (`particles/cell_list.rs`). A
//! slot holds the [`Link`] to the first bot of its chain, and `next` holds each bot's link to the
//! following one.

use std::ops::Range;

use super::rule::{BotRule, Encounter};
use crate::particles::cell_list::{CellIndex, CellList};
use crate::particles::domain::Domain;
use crate::particles::kd_tree::KdTree;
use crate::particles::metric::Metric;
use crate::world::{Particles, predator_of, prey_of};

/// The number of bots that are searched at a time, so that their candidates stay in the L1 cache.
const BATCH: usize = 256;

/// The number of links that cost as much to follow as one bot's search in the trees.
const LINKS_A_SEARCH: isize = 32;
/// The number of links that cost as much to follow as adding one bot to a tree.
const LINKS_A_BUILD: isize = 8;

/// The number of links that are followed between two calls of `must_stop`.
const LINKS_A_POLL: isize = 1 << 16;

/// A bot's index plus one. A chain ends in 0.
type Link = u32;

/// The number of links that may still be followed before the trees take over. The loops draw a
/// small budget from it at a time, so one test of that budget also tells them when to call
/// `must_stop`.
struct LinkReserve<'a> {
    links: isize,
    must_stop: &'a mut dyn FnMut() -> bool,
}

impl LinkReserve<'_> {
    /// Tops up a `budget` that is overdrawn. Returns false if the chains must be abandoned.
    #[inline(always)]
    fn covers(&mut self, budget: &mut isize) -> bool {
        if *budget < 0 {
            *budget = self.draw(*budget);
        }
        *budget >= 0
    }

    #[cold]
    fn draw(&mut self, budget: isize) -> isize {
        let left = if (self.must_stop)() { -1 } else { self.links + budget };
        let drawn = left.min(LINKS_A_POLL);
        self.links = left - drawn;
        drawn
    }
}

/// The buffers of the search, which all patches of a rank share.
#[derive(Clone, Default)]
pub struct Search {
    /// For each bot, the slot of `heads` whose chain it is in.
    slots: Vec<u32>,
    /// For each owned bot, the first slot of the square of bins in which it looks for predators.
    corners: Vec<u32>,
    /// A table of slots for each species.
    heads: Vec<Link>,
    /// For each bot, the next link of its chain.
    next: Vec<Link>,
    /// For each owned bot, 1 if it converts and 0 if not.
    converts: Vec<u8>,
    /// The candidate pairs of a batch: a bot's index in the batch, and the next link of one of its
    /// chains.
    pairs: Vec<(u32, Link)>,
}

impl Search {
    /// The most memory that the search takes for each bot of the largest patch.
    pub const BYTES_PER_BOT: usize = 13 + CellList::MOST_BYTES_PER_BOT + KdTree::BYTES_PER_BOT;

    /// Roughly the most time that a bot takes in a crowd.
    pub const SECONDS_A_BOT: f64 = 3e-6;

    /// Converts the first `owned` bots of `particles`, all at once. The other bots are ghosts,
    /// which the patch sees at the positions `images`.
    ///
    /// If `must_stop` returns true, it must keep doing so, and the species are left undefined.
    #[inline(always)]
    pub fn convert(
        &mut self,
        rule: &BotRule,
        domain: &Domain,
        particles: &mut Particles,
        owned: usize,
        images: impl Iterator<Item = [f64; 2]>,
        must_stop: &mut dyn FnMut() -> bool,
    ) {
        let (cell_list, metric) = (CellList::new(domain, particles.len()), rule.metric());
        self.locate(cell_list, particles, owned, images);
        self.chain(cell_list);
        self.converts.clear();
        self.converts.resize(owned, 0);
        let reserve =
            &mut LinkReserve { links: LINKS_A_BUILD * particles.len() as isize, must_stop };
        let mut budget = 0;
        for start in (0..owned).step_by(BATCH) {
            let batch = start..owned.min(start + BATCH);
            reserve.links += LINKS_A_SEARCH * batch.len() as isize;
            budget =
                self.find_predators(cell_list, metric, particles, batch.clone(), budget, reserve);
            if rule.encounter == Encounter::Closest {
                budget = self
                    .keep_if_prey_is_closer(cell_list, metric, particles, batch, budget, reserve);
            }
            if !reserve.covers(&mut budget) {
                self.search_trees(rule, particles, start, reserve.must_stop);
                break;
            }
        }
        for (species, &converts) in particles.species.iter_mut().zip(&self.converts) {
            *species = if *species + converts > 3 { 1 } else { *species + converts };
        }
    }

    /// Fills `slots` and `corners`.
    #[inline(always)]
    fn locate(
        &mut self,
        cell_list: CellList,
        particles: &Particles,
        owned: usize,
        images: impl Iterator<Item = [f64; 2]>,
    ) {
        self.slots.resize(owned, 0);
        self.corners.resize(owned, 0);
        let places = particles.x.iter().zip(&particles.y).zip(&particles.species);
        for ((slot, corner), ((&x, &y), &species)) in
            self.slots.iter_mut().zip(&mut self.corners).zip(places)
        {
            let CellIndex { bin, first } = cell_list.index_of([x, y]);
            (*slot, *corner) =
                (cell_list.table(species) + bin, cell_list.table(predator_of(species)) + first);
        }
        let ghosts = images.zip(&particles.species[owned..]);
        let slot = |(image, &species)| cell_list.table(species) + cell_list.index_of(image).bin;
        self.slots.extend(ghosts.map(slot));
    }

    /// Builds the chains in `heads` and `next`.
    #[inline(always)]
    fn chain(&mut self, cell_list: CellList) {
        self.heads.clear();
        self.heads.resize(cell_list.entries(), 0);
        self.next.resize(self.slots.len(), 0);
        let heads = &mut self.heads[..];
        for ((link, &slot), next) in (1..).zip(&self.slots).zip(&mut self.next) {
            *next = std::mem::replace(&mut heads[slot as usize], link);
        }
        cell_list.wrap_tables(heads);
    }

    /// Marks each of the `bots` that has a predator in range. Returns what is left of the `budget`
    /// of links. If the `reserve` cannot cover that, the marks are incomplete.
    #[inline(always)]
    fn find_predators(
        &mut self,
        cell_list: CellList,
        metric: Metric,
        particles: &Particles,
        bots: Range<usize>,
        mut budget: isize,
        reserve: &mut LinkReserve,
    ) -> isize {
        let (heads, corners) = (&self.heads[..], &self.corners[bots.clone()]);
        let (mut candidates, mut count) = ([0u8; BATCH], 0);
        for (bot, &corner) in corners.iter().enumerate() {
            let [a, b, c, d] = cell_list.square(heads, corner);
            candidates[count % BATCH] = bot as u8;
            count += usize::from(a | b | c | d != 0);
        }
        self.pairs.resize(4 * BATCH, (0, 0));
        let (pairs, candidates, mut count) =
            (&mut self.pairs[..4 * BATCH], &candidates[..count], 0);
        for &bot in candidates {
            for link in cell_list.square(heads, corners[usize::from(bot)]) {
                pairs[count % (4 * BATCH)] = (bot.into(), link);
                count += usize::from(link != 0);
            }
        }
        let (converts, next) = (&mut self.converts[bots.clone()], &self.next[..]);
        let (xs, ys) = (&particles.x[..next.len()], &particles.y[..next.len()]);
        while count > 0 && reserve.covers(&mut budget) {
            budget -= count as isize;
            for pair in 0..std::mem::take(&mut count).min(4 * BATCH) {
                let (bot, link) = pairs[pair];
                let (index, other) = (bots.start + bot as usize, link as usize - 1);
                let distance =
                    metric.distance_squared([xs[index], ys[index]], [xs[other], ys[other]]);
                let is_converted =
                    converts[bot as usize] | u8::from(distance <= metric.range_squared);
                converts[bot as usize] = is_converted;
                pairs[count % (4 * BATCH)] = (bot, next[other]);
                count += usize::from((next[other] != 0) & (is_converted == 0));
            }
        }
        budget
    }

    /// Unmarks each of the `bots` that has prey closer than any predator. It uses the `budget` as
    /// `find_predators` does.
    #[inline(always)]
    fn keep_if_prey_is_closer(
        &mut self,
        cell_list: CellList,
        metric: Metric,
        particles: &Particles,
        bots: Range<usize>,
        mut budget: isize,
        reserve: &mut LinkReserve,
    ) -> isize {
        let (heads, next) = (&self.heads[..], &self.next[..]);
        let (xs, ys) = (&particles.x[..next.len()], &particles.y[..next.len()]);
        for (bot, converts) in
            bots.clone().zip(&mut self.converts[bots]).filter(|(_, mark)| **mark == 1)
        {
            if !reserve.covers(&mut budget) {
                break;
            }
            let (species, position) = (particles.species[bot], particles.position(bot));
            let first = self.corners[bot] - cell_list.table(predator_of(species));
            let mut closest = |species| {
                let mut best = (f64::INFINITY, u32::MAX);
                for mut link in cell_list.square(heads, cell_list.table(species) + first) {
                    while let Some(other) = (link as usize).checked_sub(1) {
                        let distance = metric.distance_squared(position, [xs[other], ys[other]]);
                        if distance <= best.0 && (distance, particles.id[other]) < best {
                            best = (distance, particles.id[other]);
                        }
                        link = next[other];
                        budget -= 1;
                    }
                }
                best
            };
            *converts = u8::from(closest(predator_of(species)) < closest(prey_of(species)));
        }
        budget
    }

    /// Searches with k-d trees for the bots from the `first` on, and overwrites their marks.
    #[inline(never)]
    fn search_trees(
        &mut self,
        rule: &BotRule,
        particles: &Particles,
        first: usize,
        must_stop: &mut dyn FnMut() -> bool,
    ) {
        let trees = (1..=3).map(|species| KdTree::new(particles, species, must_stop));
        let Some(trees) = trees.collect::<Option<Vec<_>>>() else { return };
        let metric = rule.metric();
        // No bot has this id, so a bot exactly at the range compares as closer than this limit.
        let range = (metric.range_squared, u32::MAX);
        for (bot, converts) in self.converts.iter_mut().enumerate().skip(first) {
            if bot.is_multiple_of(BATCH) && must_stop() {
                return;
            }
            let (species, from) = (particles.species[bot], particles.position(bot));
            let [predators, prey] = [predator_of(species), prey_of(species)]
                .map(|species| &trees[usize::from(species) - 1]);
            *converts = u8::from(match rule.encounter {
                Encounter::Any => predators.has_closer(metric, from, range),
                Encounter::Closest => (predators.closest(metric, from, range))
                    .is_some_and(|predator| !prey.has_closer(metric, from, predator)),
            });
        }
    }
}
