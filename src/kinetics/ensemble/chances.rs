//! Which event a run's random number chooses.
//!
//! The number has 62 binary digits. Each run draws the highest six for itself, and the group shares
//! the rest, so every chance is exact for each run. Exchange has the lowest numbers, and the events
//! of a single site follow. The events of a pair have the highest numbers, from the top down, so
//! that their ranges do not depend on the events of a single site.

use std::ops::Range;

use crate::kinetics::Transition;
use crate::kinetics::events::EventTable;

pub const RUN_DIGITS: usize = 6;
pub const SHARED_DIGITS: usize = 56;
pub const NUMBERS: u64 = 1 << (RUN_DIGITS + SHARED_DIGITS);

/// A range that would leave a gap of at most this many numbers takes them too. That is more than
/// rounding can account for, and far too few to show as a rate.
const SLACK: u64 = 1 << 14;

/// The range of numbers that choose exchange, if a site makes `attempts` attempts in a generation.
pub fn of_exchange(rate: f64, attempts: f64) -> Range<u64> {
    0..width(rate, attempts).min(NUMBERS)
}

fn width(rate: f64, attempts: f64) -> u64 {
    (rate / attempts * NUMBERS as f64) as u64
}

/// The range of numbers that choose each of a `table`'s events.
pub fn of_events(
    table: &EventTable,
    exchange: f64,
    attempts: f64,
) -> Vec<(Transition, Range<u64>)> {
    let mut ends = vec![of_exchange(exchange, attempts).end; table.states];
    let mut starts = vec![NUMBERS; table.states.pow(2)];
    let mut all = Vec::new();
    for event in &table.events {
        if let Transition::Site { from, .. } = event.transition {
            let start = ends[usize::from(from)];
            ends[usize::from(from)] = (start + width(event.rate, attempts)).min(NUMBERS);
            all.push((event.transition, start..ends[usize::from(from)]));
        }
    }
    for event in &table.events {
        if let Transition::Pair { from, .. } = event.transition {
            let (lowest, end) = (ends[usize::from(from[0])], starts[table.index(from)]);
            // The busiest pairs use all numbers, but for rounding.
            let start = Some(end.saturating_sub(width(event.rate, attempts)))
                .filter(|&start| start > lowest + SLACK);
            starts[table.index(from)] = start.unwrap_or(lowest);
            all.push((event.transition, start.unwrap_or(lowest)..end));
        }
    }
    all
}
