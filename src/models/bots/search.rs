//! The neighbour search, by cell lists.
//!
//! In plain form (`reference.rs`), every bot looks at every other. Here the bots of each species in
//! each bin form a linked list. Two loads tell whether a bot has any predator in the 2x2 bins
//! around it, and only then are distances computed. No branch depends on the positions: every list
//! is filled by always writing, and counting only what is kept.
//!
//! A crowded bin makes a long list. Once the lists have cost more than k-d trees would, those take
//! over the rest of the patch. Both find the same bots.

use std::ops::Range;

use super::rule::{Encounter, Rule};
use crate::particles::cell_list::{CellIndex, CellList};
use crate::particles::domain::Domain;
use crate::particles::kd_tree::KdTree;
use crate::particles::metric::Metric;
use crate::world::{Particles, predator_of, prey_of};

/// Bots whose lists stay in the L1 cache.
const BATCH: usize = 256;

/// The links that cost as much as a bot's search in the trees, and as its part in building them.
const LINKS_A_SEARCH: isize = 32;
const LINKS_A_BUILD: isize = 8;

/// The links that are followed without asking whether to stop.
const LINKS_A_POLL: isize = 1 << 16;

/// A bot's index plus one. A chain ends in 0.
type Link = u32;

/// The links that the lists may still cost. The loops draw a budget of a few at a time, so that the one
/// test of it also tells them when to poll.
struct Reserve<'a> {
    links: isize,
    must_stop: &'a mut dyn FnMut() -> bool,
}

impl Reserve<'_> {
    /// Tops up a `budget` that is overdrawn. Returns false if the lists must be left.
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

#[derive(Clone, Default)]
pub struct Search {
    /// For each bot, where in `heads` it is chained, and where its predators' square begins.
    slots: Vec<u32>,
    corners: Vec<u32>,
    /// A table of slots for each species.
    heads: Vec<Link>,
    next: Vec<Link>,
    /// 1 for a bot that converts.
    converts: Vec<u8>,
    /// Bots of a batch, each with the next link of one of its chains.
    pairs: Vec<(u32, Link)>,
}

impl Search {
    /// The most that the search takes for each bot of the largest patch.
    pub const BYTES_PER_BOT: usize = 13 + CellList::MOST_BYTES_PER_BOT + KdTree::BYTES_PER_BOT;

    /// About the most that a bot takes in a crowd.
    pub const SECONDS_A_BOT: f64 = 3e-6;

    /// Converts the first `owned` bots of `particles`, all at once. The others are ghosts, which
    /// the patch sees at the `images`. If it `must_stop`, which then stays so, their species mean nothing.
    #[inline(always)]
    pub fn convert(
        &mut self,
        rule: &Rule,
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
        let reserve = &mut Reserve { links: LINKS_A_BUILD * particles.len() as isize, must_stop };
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
            let CellIndex { own, first } = cell_list.index_of([x, y]);
            (*slot, *corner) =
                (cell_list.table(species) + own, cell_list.table(predator_of(species)) + first);
        }
        let ghosts = images.zip(&particles.species[owned..]);
        let slot = |(image, &species)| cell_list.table(species) + cell_list.index_of(image).own;
        self.slots.extend(ghosts.map(slot));
    }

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

    /// Finds the `bots` that have a predator in range. Returns what is left of a `budget` of links,
    /// and has not finished if the `reserve` cannot cover that.
    #[inline(always)]
    fn find_predators(
        &mut self,
        cell_list: CellList,
        metric: Metric,
        particles: &Particles,
        bots: Range<usize>,
        mut budget: isize,
        reserve: &mut Reserve,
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
                let (own, other) = (bots.start + bot as usize, link as usize - 1);
                let distance = metric.distance_squared([xs[own], ys[own]], [xs[other], ys[other]]);
                let is_converted =
                    converts[bot as usize] | u8::from(distance <= metric.range_squared);
                converts[bot as usize] = is_converted;
                pairs[count % (4 * BATCH)] = (bot, next[other]);
                count += usize::from((next[other] != 0) & (is_converted == 0));
            }
        }
        budget
    }

    /// Spares those of the caught `bots` that have prey closer than any predator. The `budget` is
    /// as in `find_predators`.
    #[inline(always)]
    fn keep_if_prey_is_closer(
        &mut self,
        cell_list: CellList,
        metric: Metric,
        particles: &Particles,
        bots: Range<usize>,
        mut budget: isize,
        reserve: &mut Reserve,
    ) -> isize {
        let (heads, next) = (&self.heads[..], &self.next[..]);
        let (xs, ys) = (&particles.x[..next.len()], &particles.y[..next.len()]);
        for (bot, converts) in
            bots.clone().zip(&mut self.converts[bots]).filter(|(_, own)| **own == 1)
        {
            if !reserve.covers(&mut budget) {
                break;
            }
            let (own, position) = (particles.species[bot], particles.position(bot));
            let first = self.corners[bot] - cell_list.table(predator_of(own));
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
            *converts = u8::from(closest(predator_of(own)) < closest(prey_of(own)));
        }
        budget
    }

    /// Decides afresh for the bots from the `first` on.
    #[inline(never)]
    fn search_trees(
        &mut self,
        rule: &Rule,
        particles: &Particles,
        first: usize,
        must_stop: &mut dyn FnMut() -> bool,
    ) {
        let trees = (1..=3).map(|species| KdTree::new(particles, species, must_stop));
        let Some(trees) = trees.collect::<Option<Vec<_>>>() else { return };
        let metric = rule.metric();
        // No bot has this id, so one exactly at the range is closer.
        let range = (metric.range_squared, u32::MAX);
        for (bot, converts) in self.converts.iter_mut().enumerate().skip(first) {
            if bot.is_multiple_of(BATCH) && must_stop() {
                return;
            }
            let (own, from) = (particles.species[bot], particles.position(bot));
            let [predators, prey] =
                [predator_of(own), prey_of(own)].map(|species| &trees[usize::from(species) - 1]);
            *converts = u8::from(match rule.encounter {
                Encounter::Any => predators.has_closer(metric, from, range),
                Encounter::Closest => (predators.closest(metric, from, range))
                    .is_some_and(|predator| !prey.has_closer(metric, from, predator)),
            });
        }
    }
}
