//! The plain twin of the fast search: every bot looks at every other.

use super::rule::{Encounter, Rule};
use crate::herd::Herd;
use crate::species::predator_of;

/// Converts the first `owned` bots of `herd`, all at once. The others are ghosts.
pub fn convert(rule: &Rule, herd: &mut Herd, owned: usize) {
    let (metric, before) = (rule.metric(), herd.species.clone());
    for (bot, &own) in before[..owned].iter().enumerate() {
        let mut rivals_in_range = (0..herd.len())
            .filter(|&other| before[other] != own)
            .map(|other| (metric.distance_squared(herd.position(bot), herd.position(other)), other))
            .filter(|&(distance, _)| distance <= metric.range_squared);
        let is_predator = |(_, other): (f64, usize)| before[other] == predator_of(own);
        let converts = match rule.encounter {
            Encounter::Any => rivals_in_range.any(is_predator),
            Encounter::Closest => rivals_in_range
                .min_by(|a, b| a.0.total_cmp(&b.0).then(herd.id[a.1].cmp(&herd.id[b.1])))
                .is_some_and(is_predator),
        };
        if converts {
            herd.species[bot] = predator_of(own);
        }
    }
}
