//! One rank's tile, and a slice of time on it.
//!
//! Its blocks and their unions need no message. What they leave deferred lies near the tile's edge,
//! and is resolved together with the halo, whose cells and ticks the neighbours resolve in the same
//! way. The window's rim is marked, since ticks from further out are unknown.

mod last_pass;
mod overlap;

use self::last_pass::Losses;
use super::block_kernel::{BlockKernel, Scratch};
use super::blocks::{Blocks, each_of, place_in};
use super::classes::Classes;
use super::deferred::{Scope, Tick};
use super::halo::Halo;
use super::lone_block::LoneBlockKernel;
use super::neighbourhood::{NeighbourhoodKernel, Neighbourhoods, Stencil};
use super::numbered::{NumberedKernel, NumberedLaw};
use super::outcomes::OutcomeTable;
use super::packed::Packed;
use super::reference;
use super::sleep::Sleep;
use super::ticks::Slice;

use super::window::{Frame, Window};
use crate::error::Error;
use crate::geometry::{Adjacency, Region, Size};
use crate::kinetics::System;
use crate::kinetics::neighbourhood::Plan;
use crate::parallel::Comm;
use crate::simd::{Isa, Kernel};
use crate::world::NO_DATA;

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
    pub(super) adjacency: Adjacency,
    pub(super) stencil: Stencil,
    /// For each block, the habitat class of each cell of its [`Scratch`], from 0. The list is
    /// empty unless a rate depends on the class, and on no more than two cells.
    habitat: Vec<Packed>,
    /// Takes the place of the `habitat` for rates that read the cells.
    pub(super) classes: Classes,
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
    /// How many slices have overlapped their messages with work.
    #[cfg(test)]
    pub overlaps: usize,
}

impl Tile {
    /// An empty tile, with a halo of this `depth`.
    pub fn new(system: &System, adjacency: Adjacency, depth: usize, comm: &Comm) -> Self {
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
            adjacency,
            stencil: Stencil::new(blocks, frame),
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
            #[cfg(test)]
            overlaps: 0,
        }
    }

    /// Overwrites cells, as [`Window::write`] does.
    pub fn write(&mut self, region: Region, states: &[u8]) {
        self.window.write(region, states);
        self.forget_derived();
    }

    /// Declares the halo and the sleeping blocks out of date. If one rank does, all ranks must.
    pub fn forget_derived(&mut self) {
        if !std::mem::replace(&mut self.is_halo_stale, true) {
            self.sleep.wake_all();
        }
    }

    /// Gives the cells of a `region` their habitat `classes`, which count from 1.
    pub fn write_habitat(&mut self, region: Region, classes: &[u8]) {
        self.window.write_gaps(region, classes);
        self.classes.write(region, classes);
        for block in each_of(self.blocks.span(region)) {
            let Some(habitat) = self.habitat.get_mut(place_in(self.span, block)) else { return };
            let frame = Frame { owned: self.blocks.cells(block), margins: self.blocks.border() };
            let part = region.intersection(frame.owned);
            let each = frame.rows(frame.local(part)).flatten().zip(part.cut_from(region, classes));
            each.filter(|&(_, class)| class != NO_DATA)
                .for_each(|(index, class)| habitat.set(index, class - 1));
        }
    }

    /// The habitat class at a `place` of the tile, from 0, for rates that depend on two cells alone.
    pub(super) fn class_at(&self, place: [usize; 3]) -> u8 {
        let block = self.blocks.span(Region::at(place, Size::new(1, 1)));
        let index =
            Frame { owned: self.blocks.cells(block), margins: self.blocks.border() }.index(place);
        self.habitat.get(place_in(self.span, block)).map_or(0, |classes| classes.get(index))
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
        if self.kernel == Kernel::Reference {
            return self.simulate_plainly(slice, before_change);
        }
        if std::mem::take(&mut self.is_halo_stale) {
            self.halo.exchange(&mut self.window, &[], &self.comm);
        }
        self.classes.fill_margins(&mut self.halo, &self.comm);
        self.sleep.update(&self.window);
        let mut losses = match self.zones() {
            Some(zones) => self.simulate_with_overlap(&zones, slice, before_change),
            None => {
                self.resolve_span(self.span, slice, before_change);
                let has_seams = (0..3).any(|axis| self.blocks.has_seams(axis));
                if has_seams { self.resolve_with_halo(slice) } else { Losses::NONE }
            }
        };
        while losses != Losses::NONE {
            if losses.needs_depth {
                self.deepen_halo();
            }
            if losses.needs_waking {
                let sleepers = each_of(self.span).filter(|&block| self.sleep.is_asleep(block));
                let sleepers = Vec::from_iter(sleepers);
                self.sleep.wake_all();
                sleepers
                    .into_iter()
                    .for_each(|block| self.simulate_block(block, slice, before_change));
            }
            losses = self.resolve_with_halo(slice);
        }
        self.deferred.clear();
    }

    fn simulate_plainly(&mut self, slice: Slice<Law>, before_change: BeforeChange) {
        let Self { blocks, span, ref adjacency, .. } = *self;
        each_of(span).for_each(|block| before_change(&self.window, blocks.cells(block)));
        let mut window = Window { cells: std::mem::take(&mut self.window.cells), ..self.window };
        match slice.outcomes {
            Law::Pairs(outcomes) => {
                reference::simulate(
                    blocks,
                    adjacency,
                    slice.with(outcomes),
                    &mut window,
                    |place| self.class_at(place),
                );
            }
            Law::Neighbourhoods(plan) => {
                let (slice, classes) = (slice.with(plan), self.classes.bytes());
                let result = reference::simulate_neighbourhoods(
                    blocks,
                    adjacency,
                    slice,
                    &mut window,
                    classes,
                );
                self.fault = self.fault.take().or(result.err());
            }
        }
        self.window = window;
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
        let Some(halves) = self.blocks.halves(span) else {
            let is_awake = !self.sleep.is_asleep(span);
            if is_awake {
                self.simulate_block(span, slice, before_change);
            }
            return is_awake;
        };
        let resolve = |half| (self.deferred.len(), self.resolve_span(half, slice, before_change));
        let [(first, true), (middle, true)] = halves.map(resolve) else { return false };
        self.join(self.scope_of(span), [first, middle], slice);
        true
    }

    /// The cells of a `span`, with the sides at which ticks of other blocks can touch them.
    fn scope_of(&self, span: Region) -> Scope {
        let cells = self.blocks.cells(span);
        Scope {
            local: self.window.frame.local(cells),
            open: self.blocks.open_sides(cells),
            rim: self.blocks.rim(),
        }
    }

    /// Resolves the last two lists of deferred ticks within a `scope`. They begin at the places `first`
    /// and `middle`, and are replaced by the ticks that still wait.
    fn join(&mut self, scope: Scope, [first, middle]: [usize; 2], slice: Slice<Law>) {
        let lists = [&self.deferred[first..middle], &self.deferred[middle..]];
        let (waiting, window, mut ignore) = (&mut self.waiting, &mut self.window, |_, _, _| {});
        match slice.outcomes {
            Law::Pairs(outcomes) => scope.resolve(lists, waiting, window, outcomes, ignore),
            Law::Neighbourhoods(plan) => {
                let (classes, stencil, fault) =
                    (self.classes.bytes(), &self.stencil, &mut self.fault);
                Neighbourhoods { plan, classes, stencil, fault }.resolve(
                    &scope,
                    lists,
                    waiting,
                    window,
                    &mut ignore,
                );
            }
        }
        self.deferred.truncate(first);
        self.deferred.append(&mut self.waiting);
    }

    fn simulate_block(&mut self, block: Region, slice: Slice<Law>, before_change: BeforeChange) {
        let Self {
            blocks, ref mut window, ref adjacency, ref mut scratch, ref mut deferred, ..
        } = *self;
        before_change(window, blocks.cells(block));
        let no_habitat = Packed::default();
        let habitat = self.habitat.get(place_in(self.span, block)).unwrap_or(&no_habitat);
        let isa = if let Kernel::Vector(isa) = self.kernel { isa } else { Isa::PORTABLE };
        let (outcomes, slice) = (slice.outcomes, slice.with(()));
        let law = match outcomes {
            Law::Pairs(outcomes) if blocks.is_numbered => NumberedLaw::Pairs(outcomes, habitat),
            Law::Pairs(outcomes) => {
                let slice = slice.with(outcomes);
                return isa.run(BlockKernel {
                    blocks,
                    block,
                    slice,
                    window,
                    habitat,
                    scratch,
                    deferred,
                });
            }
            Law::Neighbourhoods(plan) => {
                let (classes, stencil, words) =
                    (self.classes.bytes(), &self.stencil, &mut scratch.words);
                let neighbourhoods =
                    Neighbourhoods { plan, classes, stencil, fault: &mut self.fault };
                if blocks.count.cells() > 1 {
                    return isa.run(NeighbourhoodKernel {
                        blocks,
                        block,
                        slice,
                        neighbourhoods,
                        window,
                        words,
                        deferred,
                    });
                } else if !blocks.is_numbered {
                    return isa.run(LoneBlockKernel { slice, neighbourhoods, window, words });
                }
                let tally = neighbourhoods.tally(window);
                NumberedLaw::Neighbourhoods(neighbourhoods, tally)
            }
        };
        isa.run(NumberedKernel { slice, law, adjacency, window, words: &mut scratch.words });
    }
}
