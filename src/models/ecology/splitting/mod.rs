//! The parallel schedule: operator splitting in a fixed order, so that all noise is local.
//!
//! A pass advances one class of bonds by a short time, each pair by its exact law. Swapping two
//! sites commutes with their reactions, so a pair draws the two on their own.

mod draws;
mod exchange;
mod order;
mod outcomes;
mod react;
mod slots;

#[cfg(test)]
mod tests;

use self::draws::SWAP;
use self::order::Order;
use self::outcomes::Outcomes;
use self::react::Reactions;
use self::slots::{MOST_TICKS, Slot};
use super::events::{EventTable, mirrored};
use super::pass::{Pair, Pairs, Pass, Scheme, Site};
use super::probability::Probability;
use crate::random::{Purpose, Stream};
use crate::simd::Vector;
use crate::simd::mix::{self, Draws};

#[derive(Clone)]
pub struct Splitting {
    order: Order,
    /// For a pass of 1 tick, of 2, and so on. A model without reactions has none.
    reactions: Vec<Reactions>,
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
    pub fn new(events: &EventTable, exchange: f64, neighbours: usize, accuracy: u64) -> Self {
        let order = Order::new(events.load(), exchange, neighbours, accuracy);
        // A site picks a given neighbour in one attempt of so many.
        let tick = 1.0 / (order.ticks() as f64 * neighbours as f64);
        let lengths = (1..=MOST_TICKS).filter(|_| events.load() > 0.0);
        let reactions =
            lengths.map(|ticks| Reactions::new(Outcomes::new(events, ticks as f64 * tick)));
        Self { order, reactions: reactions.collect() }
    }

    #[inline(always)]
    fn reactions(&self, action: &Action) -> Option<&Reactions> {
        (action.ticks > 0 && !self.reactions.is_empty()).then(|| &self.reactions[action.ticks - 1])
    }

    #[inline(always)]
    fn play_planes<V: Vector, const N: usize, const STATES: usize>(
        &self,
        action: &Action,
        mut pairs: Pairs,
    ) {
        let salt = action.salts[pairs.half];
        exchange::play::<V, N>(&mut pairs, salt, action.swap);
        if let Some(reactions) = self.reactions(action) {
            reactions.play::<V, N, STATES>(&mut pairs, salt);
        }
    }
}

impl Scheme for Splitting {
    type Action = Action;

    fn for_each_pass(&self, seed: u64, generation: u64, play: &mut dyn FnMut(Pass<Action>)) {
        let mut draws = Stream::new(seed, Purpose::EcologySalts, generation).draws();
        self.order.for_each(generation, &mut |Slot { pairing, swap, ticks }| {
            play(Pass {
                pairing,
                action: Action { swap, ticks, salts: [draws.word(), draws.word()] },
            });
        });
    }

    fn address(word_number: u64) -> u64 {
        mix::place(word_number)
    }

    fn play_pair(&self, action: &Action, Site { address, half, bit }: Site, pair: Pair) -> Pair {
        let draws = Draws::new(address, action.salts[half]);
        let swaps = action.swap.exceeds(|place| draws.word(SWAP + place) >> bit & 1 == 1);
        let pair = if swaps { mirrored(pair) } else { pair };
        self.reactions(action).map_or(pair, |reactions| reactions.play_pair(draws, bit, pair))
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
}
