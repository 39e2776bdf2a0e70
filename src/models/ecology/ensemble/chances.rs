//! Which event a run's random number chooses.
//!
//! The number has 62 binary digits. The highest six are the run's own, and the group shares the rest, so
//! every chance is exact for each run. Exchange has the lowest numbers, and the events of a site follow.
//! Those of a pair have the highest, from the top down, so that they do not depend on the site's.

use crate::models::Transition;
use crate::models::ecology::events::EventTable;
use crate::models::ecology::multispin::change::{Change, Source, sources};
use crate::models::ecology::multispin::units::{Threshold, Units};
use crate::models::ecology::pass::Pair;
use crate::simd::Vector;

pub const OWN_DIGITS: usize = 6;
pub const SHARED_DIGITS: usize = 56;
pub const NUMBERS: u64 = 1 << (OWN_DIGITS + SHARED_DIGITS);

/// How many numbers an event has, which is attempted at this `rate` among so many `attempts`. It is
/// a hair short, so that rounding cannot make a site's events overlap.
pub fn width(rate: f64, attempts: f64) -> u64 {
    (rate / attempts * (NUMBERS - (1 << 20)) as f64) as u64
}

/// A number that others are compared with.
#[derive(Clone)]
pub struct Bound {
    own: Threshold,
    shared: u64,
}

impl Bound {
    fn new(number: u64) -> Self {
        let number = number.min(NUMBERS - 1);
        Self {
            own: Threshold::new((number >> SHARED_DIGITS) as u32),
            shared: number % (1 << SHARED_DIGITS),
        }
    }

    /// The runs whose number is lower, given their own digits and the `shared` ones.
    #[inline(always)]
    pub fn exceeds<V: Vector>(&self, own: &Units<V>, shared: V) -> V {
        own.below::<OWN_DIGITS>(&self.own, V::splat(self.shared).exceeds(shared))
    }
}

/// States, or pairs of them, whose events are the same.
#[derive(Clone)]
pub struct Kind<T> {
    pub members: Vec<T>,
    /// Each with the far end of its numbers.
    pub events: Vec<(Bound, Change)>,
}

/// Of one class of habitat.
#[derive(Clone)]
pub struct Chances {
    pub exchange: Option<Bound>,
    pub sites: Vec<Kind<u8>>,
    pub pairs: Vec<Kind<Pair>>,
}

impl Chances {
    pub fn new(table: &EventTable, exchange: f64, attempts: f64) -> Self {
        let (mut sites, mut pairs) =
            (vec![Vec::new(); table.states], vec![Vec::new(); table.states.pow(2)]);
        let swaps = width(exchange, attempts);
        for event in &table.events {
            let width = width(event.rate, attempts);
            match event.transition {
                Transition::Site { from, to } => {
                    let row: &mut Row = &mut sites[usize::from(from)];
                    row.push((
                        row.last().map_or(swaps, |own| own.0) + width,
                        [Source::State(to), Source::Itself],
                    ));
                }
                Transition::Pair { from, to } => {
                    let row: &mut Row = &mut pairs[table.index(from)];
                    row.push((row.last().map_or(NUMBERS, |own| own.0) - width, sources(from, to)));
                }
            }
        }
        Self {
            exchange: (swaps > 0).then(|| Bound::new(swaps)),
            sites: kinds((0..).zip(&sites)),
            pairs: kinds(table.pairs().zip(&pairs)),
        }
    }
}

type Row = Vec<(u64, [Source; 2])>;

fn kinds<'a, T>(rows: impl Iterator<Item = (T, &'a Row)>) -> Vec<Kind<T>> {
    let mut groups: Vec<(&Row, Vec<T>)> = Vec::new();
    for (member, row) in rows.filter(|(_, row)| !row.is_empty()) {
        match groups.iter_mut().find(|(own, _)| *own == row) {
            Some((_, members)) => members.push(member),
            None => groups.push((row, vec![member])),
        }
    }
    let event = |&(end, sources): &(u64, _)| (Bound::new(end), Change::new(sources));
    groups
        .into_iter()
        .map(|(row, members)| Kind { members, events: row.iter().map(event).collect() })
        .collect()
}
