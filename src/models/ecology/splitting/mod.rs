//! The parallel schedule: operator splitting in a fixed order, so that all noise is local.
//!
//! A pass advances one class of bonds by a short time, each pair by its exact law. Swapping two
//! sites of one habitat commutes with their reactions, so a pair draws the two on their own.

mod bond;
mod draws;
mod exchange;
mod order;
mod outcomes;
mod react;
mod slots;

#[cfg(test)]
mod tests;

use std::cell::OnceCell;

use self::bond::Bond;
use self::draws::{ALONE, SWAP};
use self::order::{Load, Order};
use self::outcomes::Outcomes;
use self::react::Reactor;
use self::slots::{MOST_TICKS, Slot};
use super::events::{EventTable, Tables};
use super::pass::{Pair, Pairs, Pass, Scheme, Site, mirrored};
use super::probability::Probability;
use crate::random::{Purpose, Stream};
use crate::simd::Vector;
use crate::simd::mix::{self, Draws};

#[derive(Clone)]
pub struct Splitting {
    tables: Tables,
    exchange: f64,
    neighbours: usize,
    accuracy: u64,
    order: Order,
    /// For a pass of 1 tick, of 2, and so on, and then for the classes of a pair's cells. Each is
    /// worked out when it is first needed. A model without reactions has none.
    reactors: Vec<OnceCell<Reactor>>,
    /// The same for a cell without a partner, and its class. A model without site events has none.
    alone: Vec<OnceCell<Outcomes>>,
}

#[derive(Clone, Copy)]
pub struct Action {
    swap: Probability,
    /// As in [`Slot`].
    ticks: usize,
    /// One for each half.
    salts: [u64; 2],
}

impl Splitting {
    pub fn new(tables: Tables, exchange: f64, neighbours: usize, accuracy: u64) -> Self {
        let (load, classes) = (Load::of(&tables.by_class, neighbours), tables.by_class.len());
        Self {
            order: Order::new(load, exchange, neighbours, accuracy),
            reactors: vec![
                OnceCell::new();
                MOST_TICKS * classes * classes * usize::from(load.events > 0.0)
            ],
            alone: vec![OnceCell::new(); MOST_TICKS * classes * usize::from(load.has_site_events)],
            tables,
            exchange,
            neighbours,
            accuracy,
        }
    }

    /// How long the two sites of a pair pick only each other in a pass. A site shares its own
    /// events among its bonds in the same way.
    fn time(&self, action: &Action) -> f64 {
        action.ticks as f64 / (self.order.ticks() as f64 * self.neighbours as f64)
    }

    #[inline(always)]
    fn reacts(&self, action: &Action) -> bool {
        action.ticks > 0 && !self.reactors.is_empty()
    }

    fn reactor(&self, action: &Action, classes: [u8; 2]) -> &Reactor {
        let (tables, [first, second]) = (&self.tables.by_class, classes.map(usize::from));
        let index = ((action.ticks - 1) * tables.len() + first) * tables.len() + second;
        self.reactors[index].get_or_init(|| {
            Reactor::new(Outcomes::new(
                &Bond::new(&tables[first], &tables[second]),
                self.time(action),
            ))
        })
    }

    #[inline(always)]
    fn play_planes<V: Vector, const N: usize, const STATES: usize>(
        &self,
        action: &Action,
        mut pairs: Pairs,
    ) {
        let (salt, paired, mut habitat) =
            (action.salts[pairs.half], pairs.paired, pairs.classes.take());
        exchange::play::<V, N>(&mut pairs, salt, action.swap);
        let count = if self.reacts(action) { self.tables.by_class.len() as u8 } else { 0 };
        for first in 0..count {
            for second in 0..count {
                let among = match &mut habitat {
                    Some(classes) => classes.select(paired, [first, second]),
                    None => Some(paired),
                };
                if let Some(among) = among {
                    let is_sparse = count > 1;
                    self.reactor(action, [first, second])
                        .play::<V, N, STATES>(&mut pairs, among, is_sparse, salt);
                }
            }
        }
    }
}

impl Scheme for Splitting {
    type Action = Action;

    fn begin(&mut self, generation: u64) {
        if self.tables.update(generation) {
            *self = Self::new(self.tables.clone(), self.exchange, self.neighbours, self.accuracy);
        }
    }

    fn for_each_pass(
        &self,
        seed: u64,
        generation: u64,
        play: &mut dyn FnMut(Pass<Action>) -> bool,
    ) {
        let mut draws = Stream::new(seed, Purpose::EcologySalts, generation).draws();
        self.order.for_each(generation, &mut |Slot { pairing, swap, ticks }| {
            play(Pass {
                pairing,
                action: Action { swap, ticks, salts: [draws.word(), draws.word()] },
            })
        });
    }

    fn address(word_number: u64) -> u64 {
        mix::place(word_number)
    }

    fn play_pair(&self, action: &Action, site: Site, classes: [u8; 2], pair: Pair) -> Pair {
        let draws = Draws::new(site.address, action.salts[site.half]);
        let swaps = action.swap.exceeds(|place| draws.word(SWAP + place) >> site.bit & 1 == 1);
        let pair = if swaps { mirrored(pair) } else { pair };
        match self.reacts(action) {
            true => self.reactor(action, classes).play_pair(draws, site.bit, pair),
            false => pair,
        }
    }

    #[inline(always)]
    fn play_pairs<V: Vector>(&self, action: &Action, pairs: Pairs) {
        match pairs.planes {
            1 => self.play_planes::<V, 1, 2>(action, pairs),
            2 => self.play_planes::<V, 2, 4>(action, pairs),
            3 => self.play_planes::<V, 3, 8>(action, pairs),
            _ => self.play_planes::<V, 4, 16>(action, pairs),
        }
    }

    fn plays_alone(&self, action: &Action) -> bool {
        action.ticks > 0 && !self.alone.is_empty()
    }

    /// As the first cell of a pair whose second has no events.
    fn play_alone(&self, action: &Action, site: Site, class: u8, state: u8) -> u8 {
        let (tables, class) = (&self.tables.by_class, usize::from(class));
        let outcomes = self.alone[(action.ticks - 1) * tables.len() + class].get_or_init(|| {
            let (own, none) = (tables[class].of_sites(), EventTable::new(tables[class].states, []));
            Outcomes::by_words(&Bond::new(&own, &none), self.time(action))
        });
        let salt = action.salts[site.half % 2].rotate_left(32 * (site.half / 2) as u32);
        outcomes.rare([state, 0], Draws::new(site.address, salt).word(ALONE + site.bit))[0]
    }
}
