//! The clock of a group: the attempts that its runs share, and the purpose of each random word of
//! an attempt.

use std::sync::LazyLock;

use crate::kinetics::events::{EventTable, highest_total_rate};
use crate::random::{Purpose, Stream};
use crate::simd::{MAX_LANES, mix};

/// The number of attempts in a batch, which have one salt.
pub const BATCH: usize = 128;

/// The number of the draw that gives the site. The constants below number the other draws.
pub const PLACE: usize = 0;
/// Its low bits pick the neighbour, and its high bits are the shared digits of the event's number.
pub const EVENT: usize = 1;
/// Picks the neighbour in a well-mixed world.
pub const AMONG_OTHERS: usize = 2;
/// The first of a draw for each digit of the event's number that the runs do not share.
pub const DIGITS: usize = 3;
/// The first of two draws with which each run chooses its attempt in a block. They are made for the
/// first attempt of the block.
pub const CHOICE: usize = 9;

/// The input of the generator for each attempt of a batch, beside the salt.
pub static ADDRESSES: LazyLock<[u64; BATCH + MAX_LANES]> =
    LazyLock::new(|| std::array::from_fn(|n| mix::place(n as u64)));

/// The number of attempts that a site makes in a generation: the fewest that the rates allow.
pub fn attempts(tables: &[EventTable], exchange: f64) -> f64 {
    highest_total_rate(tables) + exchange
}

/// The length of a block: how many attempts the group draws for each attempt that a run makes. Each
/// run takes a random attempt of every block, which leaves its law unchanged.
///
/// Where one event has most of the rate, runs have little else to draw. Without blocks they would
/// be nearly the same, above all from a common start, and a few groups could not show how much runs
/// vary.
pub fn block(tables: &[EventTable], attempts: f64, has_common_start: bool) -> usize {
    let highest =
        tables.iter().flat_map(|table| &table.events).map(|event| event.rate).fold(0.0, f64::max);
    match (has_common_start, highest / attempts) {
        (true, 0.5..) => 4,
        (true, 0.25..) | (false, 0.8..) => 2,
        _ => 1,
    }
}

/// The salt and the number of attempts of each batch of a `generation`, in which a run makes
/// `attempts` attempts on average.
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
