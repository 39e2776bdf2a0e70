//! The clock of a group: the attempts that its runs share, and the purpose of each random word of
//! an attempt.

use std::sync::LazyLock;

use crate::kinetics::epochs::Epoch;
use crate::random::Draws;
use crate::simd::{MAX_LANES, mix};

/// The number of attempts in a batch, which have one salt.
pub const BATCH: usize = 128;

/// The number of the draw that gives the site. The constants below number the other draws.
pub const PLACE: usize = 0;
/// Its low bits pick the neighbour, and its high bits are the shared digits of the event's number.
pub const EVENT: usize = 1;
/// Picks the neighbour, unless the lattice is square.
pub const AMONG_OTHERS: usize = 2;
/// The first of a draw for each digit of the event's number that the runs do not share.
pub const DIGITS: usize = 3;
/// The first of two draws that decide which runs take the attempt.
pub const CHOICE: usize = 9;
/// If the rates read the cells, each run has a number of its own. Eight draws from this one on have
/// the highest byte of each.
pub const RUN_BYTES: usize = 11;
/// The first of a draw for each run, which has the rest of that number.
pub const RUN_NUMBERS: usize = 19;

/// The input of the generator for each attempt of a batch, beside the salt.
pub static ADDRESSES: LazyLock<[u64; BATCH + MAX_LANES]> =
    LazyLock::new(|| std::array::from_fn(|n| mix::place(n as u64)));

/// How many attempts the group draws for each attempt that a run makes: 1, 2 or 4. Each run takes
/// each attempt with the inverse as its chance, which leaves it a Poisson clock.
///
/// Where one event has most of the rate, runs have little else to draw. Without this thinning they
/// would be nearly the same, above all from a common start, and a few groups could not show how
/// much runs vary.
pub fn thinning(epoch: &Epoch, has_common_start: bool) -> usize {
    let events = epoch.tables.iter().flat_map(|table| &table.events);
    let highest = events.map(|event| event.rate).fold(0.0, f64::max);
    match (has_common_start, highest / epoch.attempts()) {
        (true, 0.5..) => 4,
        (true, 0.25..) | (false, 0.8..) => 2,
        _ => 1,
    }
}

/// The [`thinning`] for rates that read the cells. Those make runs part ways sooner, since a run's
/// chances differ with every cell in which it differs.
pub fn thinning_of_neighbourhoods(has_common_start: bool) -> usize {
    if has_common_start { 4 } else { 1 }
}

/// The salt and the number of attempts of each batch of an epoch, in which the group draws
/// `attempts` attempts on average.
pub fn batches(draws: &mut Draws, attempts: f64) -> impl Iterator<Item = (u64, usize)> {
    let count = draws.poisson(attempts);
    (0..count)
        .step_by(BATCH)
        .map(move |done| (draws.word(), (count - done).min(BATCH as u64) as usize))
}
