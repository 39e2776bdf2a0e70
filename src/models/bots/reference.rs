//! The reference implementation of the neighbour search, which compares all pairs of bots.

use super::rule::{BotRule, Encounter};
use crate::world::{Particles, predator_of};

/// Roughly the time that one pair of bots takes.
pub const SECONDS_A_PAIR: f64 = 3e-9;

/// Converts the first `owned` bots of `particles`, all at once. The other bots are ghosts. If
/// `must_stop` returns true, the species are left undefined.
pub fn convert(
    rule: &BotRule,
    particles: &mut Particles,
    owned: usize,
    must_stop: &mut dyn FnMut() -> bool,
) {
    let (metric, before) = (rule.metric(), particles.species.clone());
    for (bot, &species) in before[..owned].iter().enumerate().take_while(|_| !must_stop()) {
        let mut rivals_in_range = (0..particles.len())
            .filter(|&other| before[other] != species)
            .map(|other| {
                (metric.distance_squared(particles.position(bot), particles.position(other)), other)
            })
            .filter(|&(distance, _)| distance <= metric.range_squared);
        let is_predator = |(_, other): (f64, usize)| before[other] == predator_of(species);
        let converts = match rule.encounter {
            Encounter::Any => rivals_in_range.any(is_predator),
            Encounter::Closest => rivals_in_range
                .min_by(|a, b| a.0.total_cmp(&b.0).then(particles.id[a.1].cmp(&particles.id[b.1])))
                .is_some_and(is_predator),
        };
        if converts {
            particles.species[bot] = predator_of(species);
        }
    }
}
