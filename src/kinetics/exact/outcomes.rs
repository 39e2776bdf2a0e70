//! The outcome of a tick, by inversion with a guide table.
//!
//! A tick's random word stands for a uniform number below the clock's rate R. Each event that fits
//! the two cells has an interval as long as its rate, exchange first, and the numbers above all
//! intervals change nothing. The guide table gives the outcome for the word's highest byte, unless
//! an interval ends within that bucket. It has the outcome for marked cells too: both get marked.
//!
//! A bond gets ticks from both its sites. So where both have the same events and degree, a tick does half of
//! what its site would do, and half of what the neighbour would do if it had picked that site. No
//! rate changes, but R is halved where only one of the two can act, as for a predator and its prey.

use std::ops::RangeInclusive;

use super::window::{MARK, WALL, cell_of};
use crate::kinetics::Transition;
use crate::kinetics::epochs::Epoch;
use crate::kinetics::events::{EventTable, mirrored};

/// The guide table has a bucket for each value of a word's highest byte.
const BUCKETS: usize = 256;

/// A uniform number has this many of a word's highest bits.
pub const NUMBER_BITS: u32 = 53;
const BUCKET_SHIFT: u32 = NUMBER_BITS - BUCKETS.ilog2();

const UNDECIDED: u16 = u16::MAX;

/// The cell that acts and the cell that it picks, as `window.rs` stores them.
type CellPair = [u8; 2];

/// The outcomes of one pair of cells in order, each with the end of its interval.
type Row<End> = Vec<(End, CellPair)>;

#[derive(Clone)]
pub struct OutcomeTable {
    /// The rate of a site's clock.
    pub rate: f64,
    /// The number of values that a cell can have, with and without a mark.
    values: usize,
    /// A row for each habitat class and each two cells without marks.
    rows: Vec<Row<u64>>,
    /// For each bucket, where its page begins. Buckets with no end of an interval between them
    /// share a page, so a simple model's table is small.
    guide: [u32; BUCKETS],
    /// For each bucket, whether any interval ends within it.
    is_split: [bool; BUCKETS],
    /// A page has an entry for each class and each two cells: the two cells of the outcome, or
    /// [`UNDECIDED`].
    pages: Vec<u16>,
}

impl OutcomeTable {
    /// The table of an `epoch`, which will be used on this many `sites`. If their ticks are too few
    /// to pay for the guide table, it gets one page that leaves every outcome to the search.
    pub fn new(epoch: &Epoch, sites: f64, has_even_bonds: bool) -> Self {
        let values = 2 * (epoch.tables[0].states + 1);
        let is_shared = has_even_bonds && epoch.tables.len() == 1;
        let rows = epoch.tables.iter().flat_map(|table| rows(table, epoch.exchange, is_shared));
        let rows = Vec::from_iter(rows);
        let rate = rows.iter().flatten().map(|&(end, _)| end).fold(0.0, f64::max);
        let number = |end: f64| (end / rate * (1u64 << NUMBER_BITS) as f64) as u64;
        let in_numbers =
            |row: Row<f64>| row.into_iter().map(|(end, to)| (number(end), to)).collect();
        let rows = rows.into_iter().map(in_numbers).collect();
        let (guide, is_split) = ([0; BUCKETS], [false; BUCKETS]);
        let mut table = Self { rate, values, rows, guide, is_split, pages: Vec::new() };

        let mut begins_page = [false; BUCKETS + 1];
        begins_page[0] = true;
        for &(end, _) in table.rows.iter().flatten() {
            let [below, above] =
                [end >> BUCKET_SHIFT, end.div_ceil(1 << BUCKET_SHIFT)].map(|n| n as usize);
            (begins_page[below], begins_page[above]) = (true, true);
            table.is_split[below..above].fill(true);
        }
        let pages = begins_page[..BUCKETS].iter().filter(|&&begins| begins).count();
        if (pages * epoch.tables.len() * values * values) as f64 > sites * rate {
            table.add_page(0..=u64::MAX, epoch.tables.len() as u8);
            return table;
        }
        let mut page = 0;
        for (bucket, &begins_page) in begins_page[..BUCKETS].iter().enumerate() {
            if begins_page {
                page = table.pages.len() as u32;
                let lowest = (bucket as u64) << BUCKET_SHIFT;
                table.add_page(lowest..=lowest | !(!0 << BUCKET_SHIFT), epoch.tables.len() as u8);
            }
            table.guide[bucket] = page;
        }
        table
    }

    /// Adds a page with the outcomes that are the same for all these `numbers`.
    fn add_page(&mut self, numbers: RangeInclusive<u64>, classes: u8) {
        let ((lowest, highest), values) = (numbers.into_inner(), self.values as u8);
        for class in 0..classes {
            for pair in (0..values).flat_map(|a| (0..values).map(move |b| [a, b])) {
                let entry = match self.interval(class, pair, lowest) {
                    _ if (pair[0] | pair[1]) & MARK != 0 => Some(pair.map(|cell| cell | MARK)),
                    (end, outcome) => (end > highest || end == u64::MAX).then_some(outcome),
                };
                self.pages.push(entry.map_or(UNDECIDED, u16::from_le_bytes));
            }
        }
    }

    /// The end and the outcome of the interval that holds a `number`. It ignores marks.
    fn interval(&self, class: u8, pair: CellPair, number: u64) -> (u64, CellPair) {
        let unmarked = self.values / 2;
        let row = &self.rows[usize::from(class) * unmarked * unmarked + row_of(pair, unmarked)];
        row.get(row.partition_point(|&(end, _)| end <= number)).copied().unwrap_or((u64::MAX, pair))
    }

    /// A `pair` without marks after a tick that has drawn this `word`. This is the definition that
    /// [`Lookup::of`] must match.
    pub fn search(&self, class: u8, pair: CellPair, word: u64) -> CellPair {
        self.interval(class, pair, word >> (64 - NUMBER_BITS)).1
    }

    /// A word that has the same outcomes as the `word` that begins with this `bucket`. The bucket
    /// alone is nearly always enough.
    #[inline(always)]
    pub fn deciding_bits(&self, bucket: u8, word: impl FnOnce() -> u64) -> u64 {
        if self.is_split[usize::from(bucket)] { word() } else { u64::from(bucket) << 56 }
    }

    /// Keeps the drawing of the `word` out of a kernel's loop.
    #[cold]
    #[inline(never)]
    fn search_lazily(&self, class: u8, pair: CellPair, word: impl FnOnce() -> u64) -> CellPair {
        self.search(class, pair, word())
    }

    #[inline(always)]
    pub fn lookup(&self) -> Lookup<'_> {
        Lookup { table: self, pages: &self.pages, values: self.values }
    }
}

/// A copy of what a kernel's loop reads of a table, which the compiler can keep in registers.
#[derive(Clone, Copy)]
pub struct Lookup<'a> {
    table: &'a OutcomeTable,
    pages: &'a [u16],
    values: usize,
}

impl Lookup<'_> {
    /// A `pair` after a tick whose word has this `bucket` as its highest byte. The whole `word` is
    /// seldom needed.
    #[inline(always)]
    pub fn of(self, class: u8, pair: CellPair, bucket: u8, word: impl FnOnce() -> u64) -> CellPair {
        let (actor, other) = (usize::from(pair[0]), usize::from(pair[1]));
        let entry = (usize::from(class) * self.values + actor) * self.values + other;
        match self.pages[self.table.guide[usize::from(bucket)] as usize + entry] {
            UNDECIDED => self.table.search_lazily(class, pair, word),
            outcome => outcome.to_le_bytes(),
        }
    }
}

/// The row of a `pair` within its class, if a cell without a mark can have this many `values`.
fn row_of([actor, other]: CellPair, values: usize) -> usize {
    usize::from(actor / 2) * values + usize::from(other / 2)
}

/// The rows of one habitat class, in the order of [`row_of`]. If the `table` `is_shared` by all
/// sites, the two sites of a bond share its events.
fn rows(table: &EventTable, exchange: f64, is_shared: bool) -> Vec<Row<f64>> {
    let values = table.states + 1;
    let mut rows = vec![Row::new(); values * values];
    let mut add = |from: CellPair, to: CellPair, rate: f64| {
        let row = &mut rows[row_of(from, values)];
        row.push((row.last().map_or(0.0, |&(end, _)| end) + rate, to));
    };
    // Two equal states have an interval for it too, so that the other intervals begin alike.
    for pair in table.pairs().map(|pair| pair.map(cell_of)).filter(|_| exchange > 0.0) {
        add(pair, mirrored(pair), exchange);
    }
    for (from, to, event) in table.on_pairs() {
        let (from, to) = (from.map(cell_of), to.map(cell_of));
        if is_shared {
            add(from, to, event.rate / 2.0);
            add(mirrored(from), mirrored(to), event.rate / 2.0);
        } else {
            add(from, to, event.rate);
        }
    }
    for event in &table.events {
        if let Transition::Site { from, to } = event.transition {
            add([cell_of(from), WALL], [cell_of(to), WALL], event.rate);
        }
    }
    rows
}
