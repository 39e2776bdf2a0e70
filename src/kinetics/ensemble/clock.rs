//! The attempts that the runs of a group share, and which of a draw's words serves what.

use std::sync::LazyLock;

use crate::kinetics::events::{EventTable, highest_total_rate};
use crate::random::{Purpose, Stream};
use crate::simd::{MAX_LANES, mix};

/// The attempts that have one salt.
pub const BATCH: usize = 128;

/// The numbers of an attempt's draws. The word of `EVENT` picks the neighbour with its low bits, and
/// its high ones are the shared digits of the event's number. Each run's own digits are from `DIGITS` on.
pub const PLACE: usize = 0;
pub const EVENT: usize = 1;
pub const AMONG_OTHERS: usize = 2;
pub const DIGITS: usize = 3;
/// Of the first attempt of a block: two digits with which each run chooses its attempt in that block.
pub const CHOICE: usize = 9;

/// What the draws of each attempt of a batch are made from, with the salt.
pub static ADDRESSES: LazyLock<[u64; BATCH + MAX_LANES]> =
    LazyLock::new(|| std::array::from_fn(|n| mix::place(n as u64)));

/// The number of attempts that a site makes in a generation: the fewest that the rates allow.
pub fn attempts(tables: &[EventTable], exchange: f64) -> f64 {
    highest_total_rate(tables) + exchange
}

/// How many attempts the group draws for each that a run makes. Each run takes one of every block of
/// so many, which leaves its own law as it is.
///
/// Runs that have little else to draw would otherwise be nearly the same, above all from a common start,
/// and a few groups could not show how much they vary.
pub fn block(tables: &[EventTable], attempts: f64, has_common_start: bool) -> usize {
    let highest = tables.iter().flat_map(|own| &own.events).map(|own| own.rate).fold(0.0, f64::max);
    match (has_common_start, highest / attempts) {
        (true, 0.5..) => 4,
        (true, 0.25..) | (false, 0.8..) => 2,
        _ => 1,
    }
}

/// The salt and the number of attempts of each batch in a `generation`, of which a run makes so many on average.
pub fn batches(
    group: u64,
    generation: u64,
    attempts: f64,
    block: usize,
) -> impl Iterator<Item = (u64, usize)> {
    let mut draws = Stream::new(group, Purpose::EnsembleSalts, generation).draws();
    // Rounded at random, so that the clock is right on average and nothing is carried over.
    let count = (attempts + draws.fraction()) as u64 * block as u64;
    (0..count)
        .step_by(BATCH)
        .map(move |done| (draws.word(), (count - done).min(BATCH as u64) as usize))
}
