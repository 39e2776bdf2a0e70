//! The parallel schedule: operator splitting in a fixed order, so that all noise is local.
//!
//! A pass advances one class of bonds by a short time, each pair by its exact law. Swapping two
//! sites of one habitat commutes with their reactions, so a pair draws the two on their own.

use std::cell::OnceCell;

use super::bond::Bond;
use super::draws::{ALONE, SWAP};
use super::exchange;
use super::order::{Load, Order};
use super::outcomes::Outcomes;
use super::pass::{DrawAddress, MOST_TICKS, Pairs, Pass};
use super::react::Reactor;
use crate::kinetics::events::{EventTable, Pair, mirrored};
use crate::kinetics::process::CurrentTables;
use crate::random::{Purpose, Stream};
use crate::simd::Vector;
use crate::simd::mix::Draws;

#[derive(Clone)]
pub struct Scheme {
    tables: CurrentTables,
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

impl Scheme {
    pub fn new(tables: CurrentTables, exchange: f64, neighbours: usize, accuracy: u64) -> Self {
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
    fn time(&self, pass: &Pass) -> f64 {
        pass.ticks as f64 / (self.order.ticks() as f64 * self.neighbours as f64)
    }

    #[inline(always)]
    fn reacts(&self, pass: &Pass) -> bool {
        pass.ticks > 0 && !self.reactors.is_empty()
    }

    fn reactor(&self, pass: &Pass, classes: [u8; 2]) -> &Reactor {
        let (tables, [first, second]) = (&self.tables.by_class, classes.map(usize::from));
        let index = ((pass.ticks - 1) * tables.len() + first) * tables.len() + second;
        self.reactors[index].get_or_init(|| {
            Reactor::new(Outcomes::new(
                &Bond::new(&tables[first], &tables[second]),
                self.time(pass),
            ))
        })
    }

    #[inline(always)]
    fn play_planes<V: Vector, const N: usize, const STATES: usize>(
        &self,
        pass: &Pass,
        mut pairs: Pairs,
    ) {
        let (salt, paired, mut habitat) =
            (pass.salts[pairs.half], pairs.paired, pairs.classes.take());
        exchange::play::<V, N>(&mut pairs, salt, pass.swap);
        let count = if self.reacts(pass) { self.tables.by_class.len() as u8 } else { 0 };
        for first in 0..count {
            for second in 0..count {
                let among = match &mut habitat {
                    Some(classes) => classes.select(paired, [first, second]),
                    None => Some(paired),
                };
                if let Some(among) = among {
                    let is_sparse = count > 1;
                    self.reactor(pass, [first, second])
                        .play::<V, N, STATES>(&mut pairs, among, is_sparse, salt);
                }
            }
        }
    }

    pub fn begin(&mut self, generation: u64) {
        if self.tables.update(generation) {
            *self = Self::new(self.tables.clone(), self.exchange, self.neighbours, self.accuracy);
        }
    }

    pub fn for_each_pass(&self, seed: u64, generation: u64, play: &mut dyn FnMut(Pass) -> bool) {
        let mut draws = Stream::new(seed, Purpose::EcologySalts, generation).draws();
        self.order.for_each(generation, &mut |pass| {
            play(Pass { salts: [draws.word(), draws.word()], ..pass })
        });
    }

    pub fn play_pair(&self, pass: &Pass, site: DrawAddress, classes: [u8; 2], pair: Pair) -> Pair {
        let draws = Draws::new(site.address, pass.salts[site.half]);
        let swaps = pass.swap.exceeds(|place| draws.word(SWAP + place) >> site.bit & 1 == 1);
        let pair = if swaps { mirrored(pair) } else { pair };
        match self.reacts(pass) {
            true => self.reactor(pass, classes).play_pair(draws, site.bit, pair),
            false => pair,
        }
    }

    #[inline(always)]
    pub fn play_pairs<V: Vector>(&self, pass: &Pass, pairs: Pairs) {
        match pairs.planes {
            1 => self.play_planes::<V, 1, 2>(pass, pairs),
            2 => self.play_planes::<V, 2, 4>(pass, pairs),
            3 => self.play_planes::<V, 3, 8>(pass, pairs),
            _ => self.play_planes::<V, 4, 16>(pass, pairs),
        }
    }

    pub fn plays_alone(&self, pass: &Pass) -> bool {
        pass.ticks > 0 && !self.alone.is_empty()
    }

    /// As the first cell of a pair whose second has no events.
    pub fn play_alone(&self, pass: &Pass, site: DrawAddress, class: u8, state: u8) -> u8 {
        let (tables, class) = (&self.tables.by_class, usize::from(class));
        let outcomes = self.alone[(pass.ticks - 1) * tables.len() + class].get_or_init(|| {
            let (own, none) = (tables[class].of_sites(), EventTable::new(tables[class].states, []));
            Outcomes::by_words(&Bond::new(&own, &none), self.time(pass))
        });
        let salt = pass.salts[site.half % 2].rotate_left(32 * (site.half / 2) as u32);
        outcomes.rare([state, 0], Draws::new(site.address, salt).word(ALONE + site.bit))[0]
    }
}
