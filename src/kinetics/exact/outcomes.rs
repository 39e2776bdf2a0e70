//! The outcome of an attempt, by inversion with a guide table.
//!
//! An attempt's random word stands for a uniform number from -exchange to the bound on the
//! reactions. A negative number is an exchange. Each event that fits the two cells then has an
//! interval as long as its rate, and the numbers above all intervals change nothing. The guide
//! table gives the outcome for the word's highest byte, unless an interval ends within that bucket.

use crate::kinetics::events::{EventTable, Pair, mirrored};
use crate::kinetics::process::CurrentTables;
use crate::world::EMPTY;

/// The guide table has a bucket for each value of a word's highest byte.
const BUCKETS: usize = 256;
const UNDECIDED: u16 = u16::MAX;

/// The state of a neighbour behind a wall. In wrapping arithmetic it comes just before [`EMPTY`].
pub const WALL: u8 = EMPTY.wrapping_sub(1);

/// The outcomes of attempts, with a row for each habitat class, state of the actor and state of the
/// neighbour. A wall is one more state of the neighbour.
#[derive(Clone)]
pub struct OutcomeTable {
    /// The number of attempts that a site makes in a generation.
    pub rate: f64,
    states: usize,
    exchange: f64,
    /// The outcomes of each row in order, each with the end of its interval.
    rows: Vec<Vec<(f64, Pair)>>,
    /// For each row and bucket, the two states of the outcome, or [`UNDECIDED`].
    guide: Vec<[u16; BUCKETS]>,
}

impl OutcomeTable {
    pub fn new(tables: &CurrentTables, exchange: f64) -> Self {
        let rows = Vec::from_iter(tables.by_class.iter().flat_map(rows));
        let (rate, states) = (tables.rate_bound() + exchange, tables.by_class[0].states);
        let mut all = Self { rate, states, exchange, rows, guide: Vec::new() };
        let lowest: [f64; BUCKETS] =
            std::array::from_fn(|bucket| all.number((bucket as u64) << 56));
        for row in &all.rows {
            let (mut buckets, mut start) = ([UNDECIDED; BUCKETS], 0);
            for &(end, outcome) in row {
                // The last bucket that begins below the end may reach beyond it.
                let stop = lowest.partition_point(|&number| number < end);
                let sure = if end == f64::INFINITY { stop } else { stop.saturating_sub(1) };
                buckets[start..sure.max(start)].fill(u16::from_le_bytes(outcome));
                start = stop;
            }
            all.guide.push(buckets);
        }
        all
    }

    /// The uniform number that a random `word` stands for.
    fn number(&self, word: u64) -> f64 {
        (word >> 11) as f64 / (1u64 << 53) as f64 * self.rate - self.exchange
    }

    /// The states of a `pair` after an attempt that has drawn this `word`.
    #[inline(always)]
    pub fn of(&self, class: u8, pair: Pair, word: u64) -> Pair {
        let row = usize::from(class) * self.states * (self.states + 1) + row_of(pair, self.states);
        match self.guide[row][(word >> 56) as usize] {
            UNDECIDED => self.search(row, word),
            outcome => outcome.to_le_bytes(),
        }
    }

    #[cold]
    fn search(&self, row: usize, word: u64) -> Pair {
        let (row, number) = (&self.rows[row], self.number(word));
        row[row.partition_point(|&(end, _)| end <= number)].1
    }
}

#[inline(always)]
fn row_of([actor, other]: Pair, states: usize) -> usize {
    usize::from(actor) * (states + 1) + usize::from(other.wrapping_sub(WALL))
}

/// The rows of one habitat class, in the order of [`row_of`].
fn rows(table: &EventTable) -> Vec<Vec<(f64, Pair)>> {
    let (states, alone) = (table.states as u8, table.of_sites());
    let pairs = || {
        (0..states).flat_map(move |actor| {
            [WALL].into_iter().chain(0..states).map(move |other| [actor, other])
        })
    };
    let swapped = |pair: Pair| if pair[1] == WALL { pair } else { mirrored(pair) };
    let mut rows = Vec::from_iter(pairs().map(|pair| vec![(0.0, swapped(pair))]));
    let at_walls = alone.on_pairs().filter(|(from, ..)| from[1] == EMPTY);
    let at_walls = at_walls.map(|(from, to, event)| ([from[0], WALL], to, event));
    for (from, to, event) in table.on_pairs().chain(at_walls) {
        let row = &mut rows[row_of(from, table.states)];
        row.push((row[row.len() - 1].0 + event.rate, to));
    }
    rows.iter_mut().zip(pairs()).for_each(|(row, pair)| row.push((f64::INFINITY, pair)));
    rows
}
