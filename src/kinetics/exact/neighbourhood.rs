//! Ticks whose rates read the cells around their two own.
//!
//! Two ticks commute unless a cell of one is within the rates' reach of a cell of the other. So a tick
//! that is deferred marks all cells within that reach of its two, and a rim is as much deeper. A
//! later tick still looks for marks only on its own two cells. Nothing is cached: a tick that an
//! event fits reads its neighbourhood from the window.

use super::blocks::Blocks;
use super::deferred::{SET, Scope, Tick, merge};
use super::ticks::{BATCH, Choices, Field, GapSums, Order, Slice, Words, batches, event_word};
use super::window::{Frame, MARK, Window, flipped};
use crate::error::Error;
use crate::geometry::Region;
use crate::kinetics::neighbourhood::{Change, FAULT, Grid, NO_CHANGE, Plan, Sites};
use crate::simd::{Vector, Vectorized};

/// Calls a method of a kernel whose constant parameter is [`Neighbourhoods::usual_directions`].
macro_rules! with_directions {
    ($directions:expr, $kernel:ident.$method:ident$(::<$vector:ident>)?($($argument:expr),*)) => {
        match $directions {
            4 => $kernel.$method::<$($vector,)? 4>($($argument),*),
            8 => $kernel.$method::<$($vector,)? 8>($($argument),*),
            _ => $kernel.$method::<$($vector,)? 0>($($argument),*),
        }
    };
}
pub(super) use with_directions;

#[inline(always)]
fn kind_at<const USUAL: usize>(cells: &[u8], classes: &[u8], index: usize) -> usize {
    let class = if USUAL > 0 { 0 } else { classes.get(index).copied().unwrap_or(0) };
    usize::from(cells[index] / 2 + class)
}

/// The steps in a window from a cell to those around it.
#[derive(Clone, Default)]
pub struct Stencil {
    /// The step of each direction.
    pub steps: Vec<isize>,
    /// The steps to the cell itself, and to each cell within the rates' reach.
    within_reach: Vec<isize>,
}

impl Stencil {
    pub fn new(blocks: Blocks, frame: Frame) -> Self {
        if blocks.is_numbered {
            return Self::default();
        }
        let steps = |count| {
            blocks
                .geometry
                .offsets_within(count)
                .into_iter()
                .map(|offset| frame.size().step(offset))
        };
        Self { steps: steps(1).collect(), within_reach: steps(blocks.reach).chain([0]).collect() }
    }
}

/// What a tick needs to read a window.
pub struct Neighbourhoods<'a> {
    pub plan: &'a Plan,
    /// The [`Classes::bytes`](super::classes::Classes::bytes) of the window.
    pub classes: &'a [u8],
    pub stencil: &'a Stencil,
    /// The first invalid rate that a tick has met. Such a tick does nothing.
    pub fault: &'a mut Option<Error>,
}

impl Neighbourhoods<'_> {
    /// The number of directions on a square lattice with one class, and else 0. The kernels are
    /// compiled for the usual cases.
    pub fn usual_directions(&self) -> usize {
        let rules = &self.plan.rules;
        if self.classes.is_empty() && rules.geometry.is_square() { rules.directions() } else { 0 }
    }

    /// The number of sites of each kind in a `window`, if the rates need that.
    pub fn tally(&self, window: &Window) -> Vec<u64> {
        let rules = &self.plan.rules;
        if rules.needs_tally { window.tally(self.classes, rules.kinds()) } else { Vec::new() }
    }

    #[inline(always)]
    pub fn kind<const USUAL: usize>(&self, cells: &[u8], index: usize) -> usize {
        kind_at::<USUAL>(cells, self.classes, index)
    }

    /// Whether any event fits two cells that have no mark.
    #[inline(always)]
    pub fn may_act(&self, [site, other]: [u8; 2]) -> bool {
        self.plan.partners[usize::from(site / 2) % 32] >> (other / 2 % 32) & 1 == 1
    }

    /// The change at a tick of the two cells with these `indices`.
    #[inline(always)]
    pub fn change<const USUAL: usize>(
        &mut self,
        cells: &[u8],
        indices: [usize; 2],
        tally: &[u64],
        bucket: u8,
        word: impl FnOnce() -> u64,
    ) -> Change {
        let (classes, steps) = (self.classes, &self.stencil.steps[..]);
        let sites =
            Grid::<_, USUAL> { kind: |index| kind_at::<USUAL>(cells, classes, index), steps };
        self.change_on(&sites, indices, tally, bucket, word)
    }

    /// Like [`Neighbourhoods::change`], on any `sites`.
    #[inline(always)]
    pub fn change_on(
        &mut self,
        sites: &impl Sites,
        pair: [usize; 2],
        tally: &[u64],
        bucket: u8,
        word: impl FnOnce() -> u64,
    ) -> Change {
        let change = self.plan.change(sites, pair, tally, bucket, word);
        if change != FAULT {
            return change;
        }
        self.note_fault(sites, pair, tally);
        NO_CHANGE
    }

    #[cold]
    #[inline(never)]
    fn note_fault(&mut self, sites: &impl Sites, pair: [usize; 2], tally: &[u64]) {
        if self.fault.is_none() {
            *self.fault = self.plan.plain_change(sites, pair, tally, 0).err();
        }
    }

    /// Applies a tick whose cells have no mark.
    #[inline(always)]
    fn apply<const USUAL: usize>(
        &mut self,
        cells: &mut [u8],
        [site, other]: [usize; 2],
        bucket: u8,
        word: impl FnOnce() -> u64,
    ) {
        let change = self.change::<USUAL>(cells, [site, other], &[], bucket, word);
        // Without the stores, the next ticks need not wait for this one's lookups.
        if change != NO_CHANGE {
            cells[other] = flipped(cells[other], change[1]);
            cells[site] = flipped(cells[site], change[0]);
        }
    }

    /// Sets or clears the marks of a deferred tick.
    #[inline(always)]
    fn mark(&self, cells: &mut [u8], [site, other]: [usize; 2], is_marked: bool) {
        for &step in &self.stencil.within_reach {
            for index in [site.wrapping_add_signed(step), other.wrapping_add_signed(step)] {
                cells[index] = if is_marked { cells[index] | MARK } else { cells[index] & !MARK };
            }
        }
    }

    /// [`Scope::resolve`] for these ticks.
    pub fn resolve(
        mut self,
        scope: &Scope,
        lists: [&[Tick]; 2],
        waiting: &mut Vec<Tick>,
        window: &mut Window,
        watch: &mut dyn FnMut(usize, u8, u8),
    ) {
        let (Window { frame, cells }, first_waiting) = (window, waiting.len());
        frame.mark_rim(cells, (scope.local, scope.open), scope.rim, true);
        with_directions!(
            self.usual_directions(),
            self.merge_and_apply(lists, waiting, cells, watch)
        );
        frame.mark_rim(cells, (scope.local, scope.open), scope.rim, false);
        waiting[first_waiting..].iter().for_each(|tick| self.mark(cells, tick.indices(), false));
    }

    fn merge_and_apply<const USUAL: usize>(
        &mut self,
        [mut a, mut b]: [&[Tick]; 2],
        waiting: &mut Vec<Tick>,
        cells: &mut [u8],
        watch: &mut dyn FnMut(usize, u8, u8),
    ) {
        while let Some(any) = a.first().or(b.first()) {
            let mut ticks = [any; SET];
            let count = merge(&mut a, &mut b, &mut ticks);
            for &tick in &ticks[..count] {
                let indices @ [site, other] = tick.indices();
                let before = [cells[site], cells[other]];
                if (before[0] | before[1]) & MARK != 0 {
                    self.mark(cells, indices, true);
                    waiting.push(*tick);
                } else if self.may_act(before) {
                    self.apply::<USUAL>(cells, indices, (tick.word >> 56) as u8, || tick.word);
                    watch(site, before[0], cells[site]);
                    watch(other, before[1], cells[other]);
                }
            }
        }
    }
}

/// The work of one block in one slice. It is done in the window itself.
pub struct NeighbourhoodKernel<'a> {
    pub blocks: Blocks,
    /// The block, as a span.
    pub block: Region,
    pub slice: Slice<()>,
    pub neighbourhoods: Neighbourhoods<'a>,
    pub window: &'a mut Window,
    pub words: &'a mut Words,
    /// The list to which the deferred ticks are added.
    pub deferred: &'a mut Vec<Tick>,
}

impl Vectorized for NeighbourhoodKernel<'_> {
    #[inline(always)]
    fn run<V: Vector>(self) {
        with_directions!(self.neighbourhoods.usual_directions(), self.simulate::<V>())
    }
}

impl NeighbourhoodKernel<'_> {
    #[inline(always)]
    fn simulate<V: Vector, const USUAL: usize>(self) {
        let Self { blocks, block, slice, window: Window { frame, cells }, words, deferred, .. } =
            self;
        let (mut neighbourhoods, owned) = (self.neighbourhoods, blocks.cells(block));
        let choices = Choices::new(blocks.geometry, owned.size);
        let around = frame.around(owned, blocks.border());
        // The ticks visit the rows in no order, so the processor would not fetch them ahead.
        for row in frame.rows(around) {
            cells[row].iter().step_by(64).for_each(V::prefetch);
        }
        frame.mark_rim(cells, (frame.local(owned), blocks.open_sides(owned)), blocks.rim(), true);

        let (first, mut gaps) = (deferred.len(), 0);
        let mut draws = slice.draws(blocks.number(block));
        for (salt, count) in batches(&mut draws, choices.drawn_in(slice), BATCH) {
            words.draw_for::<V>(choices, salt);
            let batch = Batch { words, choices, salt, count, gaps, sums: &GapSums::of(words) };
            batch.apply::<USUAL>(&mut neighbourhoods, owned, frame, cells, deferred);
            gaps += batch.sums.up_to(count - 1);
        }
        let order = Order::new(blocks.number(block), gaps, &mut draws);
        deferred[first..].iter_mut().for_each(|tick| tick.key = order.key(tick.key));
        for row in frame.rows(around) {
            cells[row].iter_mut().for_each(|cell| *cell &= !MARK);
        }
    }
}

struct Batch<'a> {
    words: &'a Words,
    choices: Choices,
    salt: u64,
    count: usize,
    /// The sum of the gaps of the batches before.
    gaps: u64,
    sums: &'a GapSums,
}

impl Batch<'_> {
    /// Applies or defers the ticks of a `block` that lies in a window of this `frame`.
    #[inline(never)]
    fn apply<const USUAL: usize>(
        &self,
        neighbourhoods: &mut Neighbourhoods,
        block: Region,
        frame: &Frame,
        cells: &mut [u8],
        deferred: &mut Vec<Tick>,
    ) {
        let (corner, size) = (frame.index(block.corner()), frame.size());
        let (events, is_square) =
            (self.words.field(Field::Event), USUAL > 0 || self.choices.is_square);
        // If no event involves the neighbour, the site stands in for it, and fewer ticks wait.
        let (steps, stride) =
            (&neighbourhoods.stencil.steps[..], isize::from(neighbourhoods.plan.rules.has_pairs));
        for (tick, &event) in events.iter().enumerate().take(self.count) {
            let ([x, y, z, direction], true) =
                self.choices.of_tick(is_square, |field| self.words.field(field)[tick])
            else {
                continue;
            };
            let site = corner + size.number([x.into(), y.into(), z.into()]);
            let other = site.wrapping_add_signed(steps[usize::from(direction)] * stride);
            let before = [cells[site], cells[other]];
            let is_marked = (before[0] | before[1]) & MARK != 0;
            if !(is_marked | neighbourhoods.may_act(before)) {
                continue;
            }
            let word = move || event_word(self.salt, tick, event);
            if is_marked {
                neighbourhoods.mark(cells, [site, other], true);
                let key = self.gaps + self.sums.up_to(tick);
                deferred.push(Tick { key, word: word(), cells: [site as u64, other as u64] });
            } else {
                neighbourhoods.apply::<USUAL>(cells, [site, other], (event >> 8) as u8, word);
            }
        }
    }
}
