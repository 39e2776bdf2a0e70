//! A guide table, which gives the change at a tick from the highest byte of its word alone, unless an
//! interval ends within that bucket.

use std::collections::HashMap;

use super::rule_set::Change;
use super::tick::{FAULT, number};

/// A [`Change`] with four bits for each cell, or [`UNDECIDED`].
pub type PackedChange = u8;

/// The change that this would stand for is rare, and is found by the search too.
pub const UNDECIDED: PackedChange = !0;

/// Rows that would need more pages than this are left to the search.
const MOST_PAGES: usize = 1024;

type Page = [PackedChange; 256];

#[inline(always)]
pub fn unpacked(change: PackedChange) -> Change {
    [change & 15, change >> 4]
}

#[inline(always)]
fn packed([site, other]: Change) -> PackedChange {
    site | other << 4
}

#[derive(Debug, Default)]
pub struct Guide {
    /// The page of each row. Rows whose intervals end in the same buckets share one.
    page_of_row: Vec<u16>,
    pages: Vec<Page>,
}

impl Guide {
    /// The guide to some `rows` of intervals, for a clock of this `rate`.
    pub fn new<'a>(rows: impl Iterator<Item = &'a [(f64, Change)]>, rate: f64) -> Self {
        let [lowest, highest] = [0, !0 >> 8].map(|rest| {
            Vec::from_iter((0..256u64).map(|bucket| number(bucket << 56 | rest, rate)))
        });
        let (mut pages, mut known) = (vec![[UNDECIDED; 256]], HashMap::new());
        let mut page_of = |row: &[(f64, Change)]| {
            // For each interval, the first bucket that reaches its end, and the first beyond that.
            let buckets = |&(end, change): &(f64, Change)| {
                let below_end = |numbers: &[f64]| numbers.partition_point(|&number| number < end);
                (below_end(&highest), below_end(&lowest), change)
            };
            *known.entry(Vec::from_iter(row.iter().map(buckets))).or_insert_with_key(|intervals| {
                if pages.len() == MOST_PAGES {
                    return 0;
                }
                let (mut page, mut first) = ([UNDECIDED; 256], 0);
                for &(end, next, change) in
                    intervals.iter().take_while(|(.., change)| *change != FAULT)
                {
                    page[first.min(end)..end].fill(packed(change));
                    first = next;
                }
                pages.push(page);
                pages.len() as u16 - 1
            })
        };
        // Most rows are the one that has no events.
        let mut latest = None;
        let page_of_row = rows.map(|row| match latest {
            Some((same, page)) if std::ptr::eq(same, row) => page,
            _ => latest.insert((row, page_of(row))).1,
        });
        Self { page_of_row: page_of_row.collect(), pages }
    }

    #[inline(always)]
    pub fn change(&self, row: usize, bucket: u8) -> PackedChange {
        self.pages[usize::from(self.page_of_row[row])][usize::from(bucket)]
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.page_of_row[..]) + size_of_val(&self.pages[..])
    }
}
