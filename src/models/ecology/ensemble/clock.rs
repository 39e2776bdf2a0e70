//! The attempts that the runs of a group share, and which of a draw's words serves what.

use std::sync::LazyLock;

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

/// What the draws of each attempt of a batch are made from, with the salt.
pub static ADDRESSES: LazyLock<[u64; BATCH + MAX_LANES]> =
    LazyLock::new(|| std::array::from_fn(|n| mix::place(n as u64)));

/// The salt and the number of attempts of each batch in a `generation`, which has so many on average.
pub fn batches(group: u64, generation: u64, attempts: f64) -> impl Iterator<Item = (u64, usize)> {
    let mut draws = Stream::new(group, Purpose::EnsembleSalts, generation).draws();
    // Rounded at random, so that the clock is right on average and nothing is carried over.
    let count = (attempts + draws.fraction()) as u64;
    (0..count)
        .step_by(BATCH)
        .map(move |done| (draws.word(), (count - done).min(BATCH as u64) as usize))
}
