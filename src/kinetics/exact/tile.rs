//! One rank's tile, and a slice of time on it.
//!
//! Its blocks and their unions need no message. What they leave deferred lies near the tile's edge,
//! and is resolved together with the halo, whose cells and ticks the neighbours resolve in the same
//! way. The window's rim is marked, since ticks from further out are unknown.
//!
//! That last pass rests on two bets, both nearly sure: that the unknown does not spread through the
//! halo, and that no activity reaches a sleeping block. If any rank has lost one, all ranks undo
//! the pass, and repeat it with a deeper halo or with every block awake.

use ndarray::ArrayView2;

use super::block_kernel::{BlockKernel, Scratch};
use super::blocks::{Blocks, each_of, halves, place_in};
use super::classes::Classes;
use super::deferred::{Scope, Tick};
use super::halo::Halo;
use super::lone_block::LoneBlockKernel;
use super::neighbourhood::{NeighbourhoodKernel, Neighbourhoods};
use super::outcomes::OutcomeTable;
use super::packed::Packed;
use super::reference;
use super::sleep::Sleep;
use super::ticks::Slice;
use super::well_mixed::WellMixedKernel;
use super::window::{Frame, MARK, Window};
use crate::error::Error;
use crate::geometry::{Neighbours, Region, Size};
use crate::kinetics::System;
use crate::kinetics::neighbourhood::Plan;
use crate::parallel::Comm;
use crate::simd::{Isa, Kernel};

/// Called with the window and the cells of a block, before a slice may change them.
pub type BeforeChange<'a> = &'a mut dyn FnMut(&Window, Region);

/// What tells the outcome of a tick.
#[derive(Clone, Copy)]
pub enum Law<'a> {
    /// The rates depend on the tick's two cells alone.
    Pairs(&'a OutcomeTable),
    Neighbourhoods(&'a Plan),
}

#[derive(Clone)]
pub struct Tile {
    pub blocks: Blocks,
    /// The blocks of the tile.
    pub span: Region,
    pub window: Window,
    /// For each block, the habitat class of each cell of its [`Scratch`], from 0. The list is
    /// empty unless a rate depends on the class, and on no more than two cells.
    habitat: Vec<Packed>,
    /// Takes the place of the `habitat` for rates that read the cells.
    classes: Classes,
    /// The first invalid rate that one of this rank's ticks has met.
    pub fault: Option<Error>,
    kernel: Kernel,
    scratch: Box<Scratch>,
    /// The ticks that wait, in a sorted list for each span that has been resolved.
    deferred: Vec<Tick>,
    /// Room for the ticks that a pass defers again.
    waiting: Vec<Tick>,
    sleep: Sleep,
    halo: Halo,
    /// Whether cells have been written since the margins were last filled.
    is_halo_stale: bool,
    comm: Comm,
    /// How often the last pass was repeated for a deeper halo, and for sleeping blocks.
    #[cfg(test)]
    pub repeats: [usize; 2],
}

impl Tile {
    /// An empty tile, with a halo of this `depth`.
    pub fn new(system: &System, depth: usize, comm: &Comm) -> Self {
        let (blocks, classes) = (Blocks::of(system), system.process.classes);
        let owned = blocks.decomposition(comm.size()).region(comm.rank());
        let (span, frame) = (blocks.span(owned), Frame { owned, margins: blocks.margins(depth) });
        let bordered =
            |block| Frame { owned: blocks.cells(block), margins: blocks.border() }.size();
        let is_packed = classes > 1 && system.process.neighbourhood_rules().is_none();
        let habitat = each_of(span).take_while(|_| is_packed);
        Self {
            blocks,
            span,
            window: Window::empty(frame),
            habitat: habitat
                .map(|block| Packed::zeros(bordered(block).cells() + 1, classes))
                .collect(),
            classes: Classes::new(&system.process, frame),
            fault: None,
            kernel: system.kernel,
            scratch: Box::new(Scratch::new()),
            deferred: Vec::new(),
            waiting: Vec::new(),
            sleep: Sleep::new(blocks, span, &system.process),
            halo: Halo::new(blocks, frame, comm),
            is_halo_stale: true,
            comm: comm.clone(),
            #[cfg(test)]
            repeats: [0; 2],
        }
    }

    /// Overwrites cells, as [`Window::write`] does.
    pub fn write(&mut self, x: usize, y: usize, states: ArrayView2<u8>) {
        self.window.write(x, y, states);
        self.forget_derived();
    }

    /// Declares the halo and the sleeping blocks out of date. If one rank does, all ranks must.
    pub fn forget_derived(&mut self) {
        if !std::mem::replace(&mut self.is_halo_stale, true) {
            self.sleep.wake_all();
        }
    }

    /// Gives cells their habitat `classes`, which count from 1, from column `x` and row `y` on.
    pub fn write_habitat(&mut self, x: usize, y: usize, classes: ArrayView2<u8>) {
        self.classes.write(x, y, classes);
        let (written, margins) =
            (Region { x, y, size: Size::of_array(classes) }, self.blocks.border());
        for block in each_of(self.blocks.span(written)) {
            let Some(habitat) = self.habitat.get_mut(place_in(self.span, block)) else { return };
            let frame = Frame { owned: self.blocks.cells(block), margins };
            let part = written.intersection(frame.owned);
            let classes = classes.slice(Region { x: part.x - x, y: part.y - y, ..part }.slice());
            let indices = frame.rows(frame.local(part)).flatten();
            indices.zip(classes).for_each(|(index, class)| habitat.set(index, class - 1));
        }
    }

    /// Writes the number of cells of each species, from species 1 on.
    pub fn count(&self, counts: &mut [u64]) {
        counts.fill(0);
        for block in each_of(self.span) {
            match self.sleep.counts_of(block) {
                Some(known) => counts.iter_mut().zip(known).for_each(|(sum, count)| *sum += count),
                None => self.window.add_counts(self.blocks.cells(block), counts),
            }
        }
    }

    /// # Collective
    pub fn simulate(&mut self, slice: Slice<Law>, before_change: BeforeChange) {
        // The kernel of pair rules for a well-mixed world is as plain as a reference would be.
        let is_plain = matches!(slice.outcomes, Law::Pairs(_))
            && self.blocks.geometry.neighbours == Neighbours::All;
        if self.kernel == Kernel::Reference && !is_plain {
            return self.simulate_plainly(slice, before_change);
        }
        if std::mem::take(&mut self.is_halo_stale) {
            self.halo.exchange(&mut self.window, &[], &self.comm);
        }
        self.classes.fill_margins(&mut self.halo, &self.comm);
        self.sleep.update(&self.window);
        self.resolve_span(self.span, slice, before_change);
        let mut is_settled = !(0..2).any(|axis| self.blocks.has_seams(axis));
        while !is_settled {
            let [needs_depth, needs_waking] = self.resolve_with_halo(slice);
            if needs_depth {
                self.deepen_halo();
            }
            if needs_waking {
                let sleepers = each_of(self.span).filter(|&block| self.sleep.is_asleep(block));
                let sleepers = Vec::from_iter(sleepers);
                self.sleep.wake_all();
                sleepers
                    .into_iter()
                    .for_each(|block| self.simulate_block(block, slice, before_change));
            }
            is_settled = !needs_depth && !needs_waking;
        }
        self.deferred.clear();
    }

    fn simulate_plainly(&mut self, slice: Slice<Law>, before_change: BeforeChange) {
        let Self { blocks, span, ref habitat, .. } = *self;
        each_of(span).for_each(|block| before_change(&self.window, blocks.cells(block)));
        let outcomes = match slice.outcomes {
            Law::Pairs(outcomes) => outcomes,
            Law::Neighbourhoods(plan) => {
                let (window, classes) = (&mut self.window, self.classes.bytes());
                let result =
                    reference::simulate_neighbourhoods(blocks, slice.with(plan), window, classes);
                self.fault = self.fault.take().or(result.err());
                return;
            }
        };
        let margins = blocks.border();
        let class = |x, y| {
            let block = blocks.span(Region { x, y, size: Size::new(1, 1) });
            let index = Frame { owned: blocks.cells(block), margins }.index(x, y);
            habitat.get(place_in(span, block)).map_or(0, |classes| classes.get(index))
        };
        reference::simulate(blocks, slice.with(outcomes), &mut self.window, class);
    }

    /// Simulates the blocks of a `span` as far as nothing outside it matters, and adds the other
    /// ticks to the deferred ones. Returns whether all its blocks are awake. If not, their seams are
    /// left to the last pass, which can be undone.
    fn resolve_span(
        &mut self,
        span: Region,
        slice: Slice<Law>,
        before_change: BeforeChange,
    ) -> bool {
        let Some(halves) = halves(span) else {
            let is_awake = !self.sleep.is_asleep(span);
            if is_awake {
                self.simulate_block(span, slice, before_change);
            }
            return is_awake;
        };
        let resolve = |half| (self.deferred.len(), self.resolve_span(half, slice, before_change));
        let [(first, true), (middle, true)] = halves.map(resolve) else { return false };
        let cells = self.blocks.cells(span);
        let scope =
            Scope { local: self.window.frame.local(cells), open: self.blocks.open_sides(cells) };
        let lists = [&self.deferred[first..middle], &self.deferred[middle..]];
        let (waiting, window, mut ignore) = (&mut self.waiting, &mut self.window, |_, _, _| {});
        match slice.outcomes {
            Law::Pairs(outcomes) => scope.resolve(lists, waiting, window, outcomes, ignore),
            Law::Neighbourhoods(plan) => {
                Neighbourhoods::new(plan, window.frame, self.classes.bytes(), &mut self.fault)
                    .resolve(&scope, lists, waiting, window, &mut ignore);
            }
        }
        self.deferred.truncate(first);
        self.deferred.append(&mut self.waiting);
        true
    }

    fn simulate_block(&mut self, block: Region, slice: Slice<Law>, before_change: BeforeChange) {
        let Self { blocks, window, scratch, deferred, .. } = self;
        before_change(window, blocks.cells(block));
        let no_habitat = Packed::default();
        let habitat = self.habitat.get(place_in(self.span, block)).unwrap_or(&no_habitat);
        let isa = if let Kernel::Vector(isa) = self.kernel { isa } else { Isa::PORTABLE };
        let slice = match slice.outcomes {
            Law::Pairs(outcomes) => slice.with(outcomes),
            Law::Neighbourhoods(plan) => {
                let (blocks, slice, words) = (*blocks, slice.with(()), &mut scratch.words);
                let neighbourhoods =
                    Neighbourhoods::new(plan, window.frame, self.classes.bytes(), &mut self.fault);
                return match blocks.count.cells() {
                    1 => isa.run(LoneBlockKernel { slice, neighbourhoods, window, words }),
                    _ => isa.run(NeighbourhoodKernel {
                        blocks,
                        block,
                        slice,
                        neighbourhoods,
                        window,
                        words,
                        deferred,
                    }),
                };
            }
        };
        if blocks.geometry.neighbours == Neighbours::All {
            let (cells, words) = (&mut window.cells, &mut scratch.words);
            isa.run(WellMixedKernel { slice, cells, habitat, words });
        } else {
            isa.run(BlockKernel {
                blocks: *blocks,
                block,
                slice,
                window,
                habitat,
                scratch,
                deferred,
            });
        }
    }

    /// The last pass. Returns whether any rank needs a deeper halo, and whether any has disturbed a
    /// sleeping block. In both cases the pass is undone.
    ///
    /// # Collective
    fn resolve_with_halo(&mut self, slice: Slice<Law>) -> [bool; 2] {
        let Self { blocks, window, sleep, deferred, waiting, .. } = self;
        // This sort merges runs that are sorted already.
        deferred.sort_by_key(|tick| tick.key);
        let (frame, arrivals) = (window.frame, self.halo.exchange(window, deferred, &self.comm));
        let open = [0, 1].map(|axis| [blocks.has_seams(axis); 2]);
        // The index and the earlier value of each cell that has changed, with room for one more.
        let (mut changes, mut changed) =
            (vec![(0, 0); 2 * (deferred.len() + arrivals.len()) + 1], 0);
        let mut note = |index: usize, before: u8, after: u8| {
            changes[changed] = (index, before);
            changed += usize::from((before ^ after) & !MARK != 0);
        };
        let scope = Scope { local: blocks.readable(frame.size()), open };
        let (lists, mut fault) = ([&deferred[..], arrivals], None);
        match slice.outcomes {
            Law::Pairs(outcomes) => scope.resolve(lists, waiting, window, outcomes, note),
            Law::Neighbourhoods(plan) => {
                Neighbourhoods::new(plan, frame, self.classes.bytes(), &mut fault)
                    .resolve(&scope, lists, waiting, window, &mut note);
            }
        }

        // The border must be right too, since it decides whether the blocks beside it may sleep.
        let needed = frame.around(frame.owned, blocks.border());
        let is_needed = |index| needed.contains(frame.place(index));
        let is_unknown = waiting.drain(..).any(|tick| tick.indices().into_iter().any(is_needed));
        let disturbs =
            |&(index, _): &(usize, u8)| sleep.is_disturbed_at(window, frame.place(index));
        let is_disturbed = sleep.sleepers > 0 && changes[..changed].iter().any(disturbs);
        let mut losses = [is_unknown, is_disturbed].map(u64::from);
        self.comm.all_reduce(&mut losses);
        if losses == [0; 2] {
            self.fault = self.fault.take().or(fault);
        } else {
            changes[..changed]
                .iter()
                .rev()
                .for_each(|&(index, before)| window.cells[index] = before);
            #[cfg(test)]
            (0..2).for_each(|cause| self.repeats[cause] += usize::from(losses[cause] > 0));
        }
        losses.map(|ranks| ranks > 0)
    }

    /// Doubles the depth of the halo, which then stays so.
    ///
    /// # Collective
    fn deepen_halo(&mut self) {
        let old = self.window.frame;
        self.window = self.window.with_margins(self.blocks.margins(2 * old.margins.longer_side()));
        let new = self.window.frame;
        let [dx, dy] =
            [new.margins.width - old.margins.width, new.margins.height - old.margins.height];
        for tick in &mut self.deferred {
            let places = tick.indices().map(|index| old.place(index));
            tick.cells = places.map(|[x, y]| ((y + dy) * new.pitch() + x + dx) as u64);
        }
        self.halo = Halo::new(self.blocks, new, &self.comm);
        self.classes.set_margins(new.margins);
        self.classes.fill_margins(&mut self.halo, &self.comm);
    }
}
