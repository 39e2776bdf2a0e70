//! Ticks that wait for those of other blocks, and the pass that applies them or defers them again.
//!
//! A tick may be applied as soon as every earlier tick that touches its cells has been. Ticks from
//! outside a region touch only its rim, so the rim is marked. A tick that touches a mark must wait,
//! and so must all later ticks that touch its cells, which it marks in turn.

use std::array::from_fn;

use super::outcomes::OutcomeTable;
use super::window::{MARK, OpenSides, Window};
use crate::geometry::Region;
use crate::simd::members;

/// The ticks that must wait are picked out of this many at a time, so that applying them needs no
/// branch.
pub const SET: usize = 64;

/// Which of up to [`SET`] ticks have left a mark, with the latest in the lowest bit.
#[derive(Default)]
pub struct Marks(u64);

impl Marks {
    /// Notes the `cell` that the next tick has left.
    #[inline(always)]
    pub fn push(&mut self, cell: u8) {
        self.0 = self.0.wrapping_mul(2).wrapping_add((cell & MARK).into());
    }

    /// The set of the ticks that must wait, after this `count` of ticks.
    #[inline(always)]
    pub fn set(self, count: usize) -> u64 {
        self.0.reverse_bits() >> (SET - count)
    }
}

#[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Tick {
    /// Its [`Order::key`](super::ticks::Order::key).
    pub key: u64,
    /// The word that picks the event. Its lowest byte is the habitat class of the site that acts.
    pub word: u64,
    /// The indices in the window of the site that acts, and of the neighbour that it picks.
    pub cells: [u64; 2],
}

impl Tick {
    #[inline(always)]
    pub fn indices(&self) -> [usize; 2] {
        [self.cells[0] as usize, self.cells[1] as usize]
    }

    pub fn class(&self) -> u8 {
        self.word as u8
    }
}

/// A rectangle in the window's coordinates, whose ticks are resolved together.
pub struct Scope {
    pub local: Region,
    pub open: OpenSides,
    /// The depth of its rim.
    pub rim: usize,
}

impl Scope {
    /// Its region, with each open side moved outwards by this many `cells`.
    pub fn grown(&self, cells: isize) -> Region {
        let moved = |edges: [usize; 3], side: usize, by: isize| {
            from_fn(|axis| edges[axis].wrapping_add_signed(by * isize::from(self.open[axis][side])))
        };
        Region::between(moved(self.local.corner(), 0, -cells), moved(self.local.ends(), 1, cells))
    }

    /// Merges two sorted `lists` of ticks, and applies those that need not wait for anything outside
    /// the scope. It adds the others to `waiting`. `watch` is told the index of each cell that a
    /// tick touches, and its value before and after.
    pub fn resolve(
        &self,
        lists: [&[Tick]; 2],
        waiting: &mut Vec<Tick>,
        window: &mut Window,
        outcomes: &OutcomeTable,
        mut watch: impl FnMut(usize, u8, u8),
    ) {
        let (frame, cells, outcomes) = (window.frame, &mut window.cells[..], outcomes.lookup());
        frame.mark_rim(cells, (self.local, self.open), self.rim, true);
        let (first_waiting, [mut a, mut b]) = (waiting.len(), lists);
        while let Some(any) = a.first().or(b.first()) {
            let (mut ticks, mut marks) = ([any; SET], Marks::default());
            let count = merge(&mut a, &mut b, &mut ticks);
            for tick in &ticks[..count] {
                let [site, other] = tick.indices();
                let before = [cells[site], cells[other]];
                let after =
                    outcomes.of(tick.class(), before, (tick.word >> 56) as u8, || tick.word);
                [cells[site], cells[other]] = after;
                watch(site, before[0], after[0]);
                watch(other, before[1], after[1]);
                marks.push(after[0]);
            }
            waiting.extend(members(marks.set(count)).map(|number| *ticks[number % SET]));
        }
        frame.mark_rim(cells, (self.local, self.open), self.rim, false);
        for tick in &waiting[first_waiting..] {
            tick.indices().into_iter().for_each(|index| cells[index] &= !MARK);
        }
    }
}

/// Moves the earliest ticks from the fronts of two sorted lists to `merged`, and returns their
/// number. Only the images of one tick have equal keys.
#[inline(always)]
pub fn merge<'a>(a: &mut &'a [Tick], b: &mut &'a [Tick], merged: &mut [&'a Tick; SET]) -> usize {
    if a.is_empty() || b.is_empty() {
        let rest = if a.is_empty() { b } else { a };
        let taken = rest.split_off(..SET.min(rest.len())).unwrap_or_default();
        merged.iter_mut().zip(taken).for_each(|(slot, tick)| *slot = tick);
        return taken.len();
    }
    let (mut from_a, mut from_b) = (0, 0);
    for slot in merged {
        let (Some(next_a), Some(next_b)) = (a.get(from_a), b.get(from_b)) else { break };
        let is_a = next_a.key <= next_b.key;
        *slot = std::hint::select_unpredictable(is_a, next_a, next_b);
        (from_a, from_b) = (from_a + usize::from(is_a), from_b + usize::from(!is_a));
    }
    (*a, *b) = (&a[from_a..], &b[from_b..]);
    from_a + from_b
}
