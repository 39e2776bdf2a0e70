//! The intervals of a tick's events. The tables and the reference both take them from here.

use super::rule_set::{Change, Event, RuleSet};
use crate::kinetics::is_valid_rate;

pub const NO_CHANGE: Change = [0; 2];

/// Stands for a tick that has met an invalid rate. No other change has this bit.
pub const FAULT: Change = [0x80, 0];

/// A total may pass its bound by this share, which is more than rounding can account for.
pub const SLACK: f64 = 1e-9;

/// An event whose rate is invalid, or makes the total too high.
pub struct Fault {
    pub event: Event,
    pub rate: f64,
    /// The total rate of the events up to this one.
    pub total: f64,
}

/// The uniform number below a clock's `rate` that the highest 53 bits of a `word` stand for.
#[inline(always)]
pub fn number(word: u64, rate: f64) -> f64 {
    (word >> 11) as f64 * (rate / (1u64 << 53) as f64)
}

/// Gives the end and the change of each of the `events`' intervals to `each`. `rate` evaluates a rule
/// at the site, or if it is mirrored, at the neighbour. The total may not pass the `bound`.
#[inline]
pub fn intervals(
    rules: &RuleSet,
    events: &[Event],
    bound: f64,
    mut rate: impl FnMut(usize, bool) -> f64,
    mut each: impl FnMut(f64, Change),
) -> Result<(), Fault> {
    let bound = if rules.is_synchronous() { 1.0 } else { bound };
    let mut total = 0.0;
    for &event in events {
        let rate = event.rule.map_or(rules.exchange, |rule| rate(rule, event.is_mirrored));
        total += event.weight * rate.max(0.0);
        if (event.rule.is_some() && !is_valid_rate(rate)) || total > bound * (1.0 + SLACK) {
            return Err(Fault { event, rate, total });
        }
        each(total, event.change);
    }
    Ok(())
}
