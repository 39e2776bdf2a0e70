//! The parallel schedule of stream version 1, kept so that its runs can be resumed and replayed.
//!
//! Each pass draws one pairing for the whole lattice, and that noise does not average out. An event
//! of rate r has the probability r / n in each of n passes, and an exchange, which either site can
//! begin, twice that.

mod kernel;

use self::kernel::Kinds;
use super::pass::{Pair, Pairing, Pairs, Pass, Scheme, Site};
use super::probability::Probability;
use super::rates::{Rates, Reaction};
use crate::random::{Purpose, Stream, philox};
use crate::simd::Vector;
use crate::world::EMPTY;

/// At `accuracy` 1, the passes for each unit of rate, and so one over the probability in each.
const REACTION_PASSES: f64 = 16.0;
const EXCHANGE_PASSES: [f64; 4] = [2.0, 4.0, 8.0, 16.0];

#[derive(Clone, Copy)]
pub struct Action {
    /// Without it the pairs react: draw 0 says which cell is the actor, and the rest what it does.
    exchange: Option<Probability>,
    key: u32,
    salt: u64,
}

impl Action {
    /// What is mixed into the Philox counters for one `draw`. No column reaches these bits.
    fn salt(&self, half: usize, draw: usize) -> u64 {
        self.salt ^ ((2 * draw + half) as u64) << 56
    }
}

#[derive(Clone)]
pub struct RandomPairings {
    neighbours: usize,
    reactions: u64,
    /// By the actor's state, then the target's: the probability to act, and that to leave a gap.
    chances: [[[Probability; 2]; 16]; 16],
    kinds: Kinds,
    /// Passes with the full probability. Another, with a lower one, makes up the rate exactly.
    exchanges: u64,
    full: Probability,
    remainder: Probability,
}

impl RandomPairings {
    pub fn new(rates: &Rates, exchange: f64, neighbours: usize, accuracy: u64) -> Self {
        // A replacement counts twice, being a selection and a reproduction at once.
        let load = |actor, target| match rates.reaction(actor, target) {
            Reaction { acts, .. } if target == EMPTY => acts,
            Reaction { clears, acts } => clears + 2.0 * (acts - clears),
        };
        let busiest = rates.pairs().map(|(a, b)| load(a, b) + load(b, a)).fold(0.0, f64::max);
        let reactions = (busiest * REACTION_PASSES * accuracy as f64).ceil();
        let mut chances = [[[Probability::ZERO; 2]; 16]; 16];
        for (actor, target) in rates.pairs() {
            let Reaction { clears, acts } = rates.reaction(actor, target);
            chances[usize::from(actor)][usize::from(target)] =
                [acts, clears].map(|rate| Probability::new(2.0 * rate / reactions.max(1.0)));
        }
        let passes = |per_unit: f64| 2.0 * exchange * per_unit;
        let choices = EXCHANGE_PASSES.map(|per_unit| per_unit * accuracy as f64);
        let per_unit =
            choices.into_iter().find(|&own| passes(own) >= reactions).unwrap_or(choices[3]);
        let exchanges = passes(per_unit);
        Self {
            neighbours,
            reactions: reactions as u64,
            kinds: Kinds::new(&chances),
            chances,
            exchanges: exchanges as u64,
            full: Probability::new(1.0 / per_unit),
            remainder: Probability::new((exchanges - exchanges as u64 as f64) / per_unit),
        }
    }
}

impl Scheme for RandomPairings {
    type Action = Action;

    fn for_each_pass(
        &self,
        seed: u64,
        generation: u64,
        play: &mut dyn FnMut(Pass<Action>) -> bool,
    ) {
        let mut draws = Stream::new(seed, Purpose::EcologyPlan, generation).draws();
        let exchanges = self.exchanges + u64::from(self.remainder != Probability::ZERO);
        let mut exchanged = 0;
        for pass in 0..exchanges + self.reactions {
            // Both kinds are spread evenly over the generation.
            let middle = |done: u64, others: u64| u128::from(2 * done + 1) * u128::from(others);
            let exchange = (middle(exchanged, self.reactions)
                < middle(pass - exchanged, exchanges))
            .then_some(if exchanged < self.exchanges { self.full } else { self.remainder });
            exchanged += u64::from(exchange.is_some());
            let (word, salt) = (draws.word(), draws.word());
            let number = word as usize % self.neighbours;
            let action = Action { exchange, key: (word >> 32) as u32, salt };
            if !play(Pass { pairing: Pairing::new(number / 2, number % 2), action }) {
                return;
            }
        }
    }

    fn address(word_number: u64) -> u64 {
        word_number
    }

    fn play_pair(&self, action: &Action, site: Site, _: [u8; 2], mut pair: Pair) -> Pair {
        let bit = |draw| {
            let counter = site.address ^ action.salt(site.half, draw);
            let words = philox([counter as u32, (counter >> 32) as u32], action.key);
            words[site.bit / 32] >> (site.bit % 32) & 1 == 1
        };
        match action.exchange {
            _ if pair[0] == pair[1] => {}
            Some(chance) if chance.exceeds(bit) => pair.reverse(),
            Some(_) => {}
            None => {
                let (actor, target) = if bit(0) { (1, 0) } else { (0, 1) };
                let [acts, clears] =
                    self.chances[usize::from(pair[actor])][usize::from(pair[target])];
                let digits = |place| bit(place + 1);
                if acts.exceeds(digits) {
                    pair[target] = if clears.exceeds(digits) { EMPTY } else { pair[actor] };
                }
            }
        }
        pair
    }

    #[inline(always)]
    fn play_pairs<V: Vector>(&self, action: &Action, pairs: Pairs) {
        match action.exchange {
            Some(chance) => kernel::exchange::<V>(pairs, action, chance),
            None => self.kinds.react::<V>(pairs, action),
        }
    }
}
